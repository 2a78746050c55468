//! Where a person approves a phase, has it done again, sets parameters or stops the run.

use super::{answers, findings, round, rounds};
use crate::run::ending::{self, Ending};
use crate::run::{Context, invalid, steps};
use pergola_wire::runs::{Act, ActKind, Assignment, SourceKind};
use pergola_wire::{Participant, Problem};

pub fn pass(cx: &mut Context<'_>, by: &Participant, step: &Assignment, act: &Act) -> Result<(), Problem> {
    let overrides: Option<Vec<_>> = match act.kind {
        ActKind::Override => act.text.split([',', '\n']).map(setting).collect(),
        ActKind::Approve | ActKind::SendBack | ActKind::Reject => Some(Vec::new()),
        _ => None,
    };
    let overrides =
        overrides.ok_or_else(|| invalid("Approve, send back or reject, or set parameters as in name=1.5, other=2"))?;
    let seq = cx.next_seq();
    let mut mark = steps::close(cx, step);
    mark.counted_as = Some(act.kind);
    let text = format!("{}: {}", act.kind.as_str().replace('_', " ").to_uppercase(), act.text.trim());
    cx.write(text.trim_end().to_owned(), mark);
    for (name, value) in overrides {
        findings::set_parameter(cx, name, value, (SourceKind::Person, by.display_name.clone()), seq);
    }
    match act.kind {
        ActKind::Reject => ending::end(cx, Ending::Stopped, format!("{} rejected it", by.display_name)),
        ActKind::SendBack => rounds::repeat_phase(cx),
        _ => {
            if act.kind == ActKind::Override && round(cx).verdict.is_some() {
                rounds::judge_round(cx);
            }
            rounds::next_phase(cx);
        }
    }
    Ok(())
}

fn setting(pair: &str) -> Option<(String, f64)> {
    let (name, value) = pair.split_once('=').filter(|(name, _)| !name.trim().is_empty())?;
    let value = value.trim().parse().ok().filter(|value: &f64| value.is_finite())?;
    Some((answers::short(name), value))
}
