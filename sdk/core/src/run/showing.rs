//! How answers to steps appear in the log, sealed ones included.

use super::{Context, state::Sealed};
use pergola_wire::build;
use pergola_wire::runs::{RunEvent, RunMark, StepKind};

const NO_REPLY: &str = "(no reply)";

pub(super) fn step_mark(cx: &Context<'_>, step: StepKind) -> RunMark {
    build!(RunMark { step: Some(step), round: cx.protocol().round(cx.run()) })
}

pub fn shown(answer: &str) -> &str {
    if answer.is_empty() { NO_REPLY } else { answer }
}

pub(super) fn reveal(cx: &mut Context<'_>) {
    let mut sealed = std::mem::take(&mut cx.state.batch.sealed);
    let is_anonymous = cx.protocol().is_anonymous(cx.run());
    // Neither order tells who answered first, which the placeholders show.
    let place = |answer: &Sealed| cx.run().members.iter().position(|member| member.id == answer.by);
    sealed.sort_by(|a, b| if is_anonymous { a.text.cmp(&b.text) } else { place(a).cmp(&place(b)) });
    for Sealed { by, placeholder, text } in sealed {
        let mut mark = step_mark(cx, cx.state.batch.step);
        mark.delivered_to = cx.state.ids(|_| true);
        mark.event = is_anonymous.then_some(RunEvent::Revealed);
        cx.write(shown(&text).to_owned(), mark);
        if let Some(line) = cx.lines.last_mut() {
            line.author = (!is_anonymous).then_some(by);
            line.erased_with.push(placeholder);
        }
    }
}
