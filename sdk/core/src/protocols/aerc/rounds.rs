//! The course of an analysis: which steps follow which, and how it ends.

use super::{Memory, conflicts, findings, judge, record, round};
use crate::run::ending::{self, Ending};
use crate::run::{Context, brief, start::is_called, steps};
use pergola_wire::build;
use pergola_wire::runs::{Phase, Round, RunEvent, RunMark, StepKind, Tier, Verdict};

const ESTIMATORS: usize = 5;
/// Where a person may ask to be consulted.
const CHECKPOINTS: [(Phase, &str); 4] = [
    (Phase::Analyze, "after_plan"),
    (Phase::RunTools, "after_do"),
    (Phase::CrossReview, "after_check"),
    (Phase::Converge, "after_act"),
];

pub fn begin(cx: &mut Context<'_>) {
    let rounds = &mut record(cx).rounds;
    let last = rounds.last().cloned().unwrap_or_default();
    rounds.push(build!(Round { parameters: last.parameters, conflicts: last.conflicts }));
    begin_phase(cx, Phase::Analyze);
}

fn begin_phase(cx: &mut Context<'_>, to: Phase) {
    let from = std::mem::replace(&mut cx.state.run.phase, to);
    let was_unread = round(cx).is_unread;
    cx.remember(&Memory { was_unread, ..cx.memory() });
    let number = Some(record(cx).rounds.len() as u32);
    let mark = build!(RunMark { event: Some(RunEvent::Phase), from: Some(from), to: Some(to), round: number });
    cx.write(brief::phase(cx.run()), mark);
    let agents = cx.state.ids(|member| member.is_voter);
    let has_estimates = !round(cx).unknowns.is_empty() && record(cx).assessment.tier != Tier::Lite;
    match to {
        Phase::Analyze => steps::assign(cx, StepKind::Analyze, agents),
        Phase::RunTools => assign_to_lead(cx, StepKind::Execute),
        Phase::CrossReview => assign_reviews(cx),
        _ if has_estimates => steps::assign(cx, StepKind::Estimate, agents.into_iter().take(ESTIMATORS).collect()),
        _ => assign_to_lead(cx, StepKind::Extract),
    }
}

fn assign_to_lead(cx: &mut Context<'_>, step: StepKind) {
    steps::assign(cx, step, vec![cx.run().lead.clone()]);
}

/// The coordinator's own review is part of listing the conflicts.
fn assign_reviews(cx: &mut Context<'_>) {
    let named = record(cx).options.devils_advocate.clone();
    let is_rigorous = record(cx).assessment.tier == Tier::Rigorous;
    let reviewers = cx.state.ids(|member| member.is_voter && member.id != cx.run().lead);
    let is_named = |id: &&_| named.iter().any(|name| is_called(name, cx.run().name_of(id), ""));
    let devil = reviewers.iter().find(is_named).or(reviewers.last()).filter(|_| is_rigorous).cloned();
    let (devil, others) = reviewers.into_iter().partition(|agent| Some(agent) == devil.as_ref());
    steps::assign_together(cx, &[(StepKind::Review, others), (StepKind::Challenge, devil)]);
}

/// Takes back what the phase has settled, and begins it again.
pub fn repeat_phase(cx: &mut Context<'_>) {
    let before = record(cx).rounds.iter().nth_back(1).cloned().unwrap_or_default();
    let was_unread = cx.memory::<Memory>().was_unread;
    let round = round(cx);
    round.is_unread = was_unread;
    round.verdict = None;
    round.decisions.clear();
    for conflict in before.conflicts {
        if round.conflicts.iter().all(|open| open.id != conflict.id) {
            round.conflicts.push(conflict);
        }
    }
    for estimate in std::mem::take(&mut round.estimates) {
        round.parameters.remove(&estimate.parameter);
        round.unknowns.push(estimate.parameter);
    }
    begin_phase(cx, cx.run().phase);
}

/// Every step of the batch is over.
pub fn go_on(cx: &mut Context<'_>) {
    let batch = cx.state.batch.clone();
    let has_failed = batch.failures > 0 && 2 * batch.failures >= batch.size;
    let failure = cx.state.failure_text();
    if batch.failures > 0 {
        // The errors stay in their notices, where erasing reaches them.
        let alarm = format!("A step to {} failed for {} of {}", batch.step, batch.failures, batch.size);
        round(cx).alarms.push(alarm);
    }
    match batch.step {
        StepKind::Analyze if has_failed => {
            ending::end(cx, Ending::Failed, format!("half or more of the analyses failed; {failure}"));
        }
        StepKind::Conclude if has_failed => {
            ending::end(cx, Ending::Failed, format!("no final answer was written; {failure}"));
        }
        StepKind::Conclude => conclude(cx),
        StepKind::Estimate => {
            let figures = cx.memory::<Memory>().figures;
            let has_estimated = |name: &String| figures.values().any(|all| all.len() > 1 && all.contains_key(name));
            steps::assign(cx, StepKind::Revise, cx.state.ids(|member| has_estimated(&member.name)));
        }
        StepKind::Revise => {
            findings::combine_estimates(cx);
            assign_to_lead(cx, StepKind::Extract);
        }
        step => {
            // A conflict that nobody could report is not an agreement.
            round(cx).is_unread |= has_failed;
            if step == StepKind::Extract {
                judge_round(cx);
            }
            end_phase(cx);
        }
    }
}

pub fn is_checkpoint(name: &str) -> bool {
    CHECKPOINTS.iter().any(|(_, own)| *own == name)
}

fn end_phase(cx: &mut Context<'_>) {
    let phase = cx.run().phase;
    let asked = &record(cx).options.human_gate_phases;
    if CHECKPOINTS.iter().any(|(own, name)| *own == phase && asked.iter().any(|given| given == name)) {
        steps::assign(cx, StepKind::Checkpoint, cx.state.ids(|member| member.has_last_word));
    } else {
        next_phase(cx);
    }
}

pub fn judge_round(cx: &mut Context<'_>) {
    let aerc = record(cx);
    let number = aerc.rounds.len() as u32;
    let max_rounds = aerc.assessment.max_rounds;
    let verdict = if max_rounds == 1 { Verdict::SingleRound } else { judge(&aerc.rounds, max_rounds) };
    let round = round(cx);
    round.alarms.extend(round.unknowns.iter().map(|name| format!("{name} has no value")));
    round.verdict = Some(verdict);
    let open = if round.is_unread {
        "but its conflicts could not be established".to_owned()
    } else {
        format!("with {} open", conflicts(round.conflicts.len()))
    };
    let text = format!("Round {number}: {}, {open}.", verdict.as_str().replace('_', " "));
    cx.write(text, build!(RunMark { event: Some(RunEvent::Round), round: Some(number) }));
}

pub fn next_phase(cx: &mut Context<'_>) {
    match (cx.run().phase, round(cx).verdict) {
        (Phase::Analyze, _) => begin_phase(cx, Phase::RunTools),
        (Phase::RunTools, _) => begin_phase(cx, Phase::CrossReview),
        (Phase::CrossReview, _) => begin_phase(cx, Phase::Converge),
        (_, Some(Verdict::Converging | Verdict::Slow)) => begin(cx),
        _ => assign_to_lead(cx, StepKind::Conclude),
    }
}

fn conclude(cx: &mut Context<'_>) {
    let rounds = record(cx).rounds.len();
    let last = round(cx).clone();
    let open = match last.conflicts.len() {
        _ if last.is_unread => "its conflicts could not be established".to_owned(),
        count @ (0 | 1) => format!("{} is open", conflicts(count)),
        count => format!("{} are open", conflicts(count)),
    };
    match last.verdict.unwrap_or_default() {
        Verdict::Converged => ending::end(cx, Ending::Settled, open),
        Verdict::SingleRound => {
            let is_clear = last.conflicts.is_empty() && !last.is_unread;
            let ending = if is_clear { Ending::Answered } else { Ending::NoConsensus };
            ending::end(cx, ending, format!("it had one round, so convergence was not tested; {open}"));
        }
        verdict => ending::end(cx, Ending::NoConsensus, format!("it was {verdict} after {rounds} rounds; {open}")),
    }
}
