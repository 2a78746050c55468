//! What a ballot leads to: the next phase, or the end.

use super::ballot::{Passed, awaited, put_forward};
use super::ending::{self, Ending};
use super::{Context, Subject, brief};
use pergola_wire::runs::{Phase, Proposal, RunEvent, RunMark};
use pergola_wire::{build, limits};

pub fn has_too_many_versions(cx: &mut Context<'_>) -> bool {
    let is_over = cx.state.versions > limits::RUN_VERSIONS;
    if is_over {
        ending::end(cx, Ending::NoConsensus, format!("none of {} versions passed", limits::RUN_VERSIONS));
    }
    is_over
}

/// Goes on to the next phase, and ends a run that has nothing left to decide or do.
pub fn advance(cx: &mut Context<'_>, passed: Passed, to: Phase) {
    open(cx, passed, to);
    if !cx.run().is_closed() && !cx.state.until_idle {
        ending::finish(cx);
    }
}

/// Goes on to the next phase. If that has nothing to decide, the standing version is the run's result.
pub fn open(cx: &mut Context<'_>, _: Passed, to: Phase) {
    let has_version = cx.run().proposal.is_some();
    let approvals = if has_version { format!("{}. ", brief::approvals(cx.run())) } else { String::new() };
    let thread = cx.state.gate().filter(|_| has_version).map(|gate| gate.name.clone());
    enter(cx, to, &approvals, thread);
}

pub(super) fn enter(cx: &mut Context<'_>, to: Phase, preface: &str, opened: Option<String>) {
    let seq = cx.next_seq();
    let state = &mut *cx.state;
    let from = std::mem::replace(&mut state.run.phase, to);
    state.phase_seq = seq;
    if state.run.is_closed() {
        put_forward(state, (state.stage().subject == Subject::Work).then(|| build!(Proposal { seq })));
    }
    let delivered_to = state.ids(|_| true);
    let starts_work = to == Phase::Open && state.until_idle && !state.run.assigns_steps();
    let wakes = if starts_work { delivered_to.clone() } else { awaited(state) };
    let text = format!("{preface}{}", brief::phase(&state.run));
    let event = Some(RunEvent::Phase);
    cx.write(text, build!(RunMark { event, from: Some(from), to: Some(to), thread: opened, delivered_to, wakes }));
}
