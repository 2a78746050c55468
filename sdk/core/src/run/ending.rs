//! How a run ends.

use super::{Context, ballot, brief, showing, state::State};
use pergola_wire::build;
use pergola_wire::runs::{Phase, RunEvent, RunMark, RunOutcome};

/// Agreement by votes is not among these: only a ballot that has passed leads to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// A protocol that takes no votes has found its result settled, which counts as agreed.
    Settled,
    Answered,
    NoConsensus,
    TimedOut,
    Stopped,
    Failed,
}

/// A stop or a timeout after the last vote has passed still counts as agreed.
pub fn end(cx: &mut Context<'_>, ending: Ending, why: impl Into<String>) {
    let outcome = match ending {
        _ if cx.run().proposal.is_some() && !cx.run().is_closed() => return end_as_agreed(cx),
        Ending::Settled if !ballot::takes_votes(cx.state) => {
            cx.state.run.phase = Phase::Completed;
            return end_as_agreed(cx);
        }
        Ending::Answered => RunOutcome::Answered,
        Ending::Settled | Ending::NoConsensus => RunOutcome::NoConsensus,
        Ending::TimedOut => RunOutcome::TimedOut,
        Ending::Stopped => RunOutcome::Stopped,
        Ending::Failed => RunOutcome::Failed,
    };
    record(cx, outcome, why.into());
}

/// Ends a run that has no more to do. It has agreed if its last vote has passed.
pub fn finish(cx: &mut Context<'_>) {
    end(cx, Ending::NoConsensus, "no version passed");
}

fn end_as_agreed(cx: &mut Context<'_>) {
    let how = cx.protocol().agreement(cx.run());
    record(cx, RunOutcome::Agreed, how);
}

fn record(cx: &mut Context<'_>, outcome: RunOutcome, why: String) {
    showing::reveal(cx);
    let text = format!("{}: {why}.", brief::outcome(outcome));
    let mark = build!(RunMark { event: Some(RunEvent::Ended), outcome: Some(outcome) });
    if outcome == RunOutcome::Failed {
        cx.write_error(text, mark, cx.state.failure.as_ref().map(|failure| failure.seq));
    } else {
        cx.write(text, mark);
    }
    cx.state.failure = None;
    cx.state.run.ends_at = cx.now();
    let run = &mut cx.state.run;
    run.assignments.clear();
    run.question = None;
    run.outcome = Some(outcome);
    run.detail = Some(why);
}

/// Goes after the reason for an ending.
pub(super) fn what_is_missing(state: &State) -> String {
    let rejected = state.ids(|member| member.approves == Some(false));
    let awaited = state.names(&ballot::awaited(state));
    match (&state.run.question, state.run.proposal.as_ref().filter(|_| !state.run.assigns_steps())) {
        _ if !state.run.is_closed() => String::new(),
        (Some(question), _) => format!("; it was waiting for an answer to #{}", question.seq),
        (None, Some(standing)) if !rejected.is_empty() => {
            format!("; {} rejected version {}", state.names(&rejected), standing.version)
        }
        (None, Some(standing)) => format!("; {awaited} did not vote on version {}", standing.version),
        (None, None) => format!("; it was waiting for {awaited}"),
    }
}
