//! When a run and its steps run out of time. The limits that suit agents do not run while it waits for a person.

use super::{ballot, state::State};
use pergola_wire::{ParticipantId, Timestamp};
use std::time::Duration;

/// For a run with no deadline.
const IDLE_LIMIT: Duration = Duration::from_secs(30 * 60);
const LONGEST_SILENCE: Duration = Duration::from_secs(5 * 60);
const PERSON_LIMIT: Duration = Duration::from_secs(pergola_wire::limits::PERSON_WAIT_SECONDS);

fn is_paused(state: &State) -> bool {
    let awaits_person = !state.clock.awaiting_approval.is_empty()
        || state.protocol().is_paced_by_people()
        || ballot::awaited(state).iter().any(|member| !state.is_agent(member));
    state.run.question.is_some() || (awaits_person && !state.clock.is_deadline_chosen)
}

pub fn ends_at(state: &State) -> Timestamp {
    let clock = &state.clock;
    if is_paused(state) {
        return clock.last_progress + PERSON_LIMIT;
    }
    clock.deadline.unwrap_or(clock.last_progress + IDLE_LIMIT)
}

/// Why the time is up.
pub fn limit(state: &State) -> &'static str {
    match state.clock.deadline {
        _ if is_paused(state) => "nobody answered for three days",
        Some(_) => "the deadline passed",
        None => "nobody wrote for 30 minutes",
    }
}

pub fn next_deadline(state: &State) -> Timestamp {
    let ends_at = ends_at(state);
    let due = state.run.assignments.iter().filter_map(|step| step.due_at).fold(ends_at, Ord::min);
    if unreminded(state).is_empty() {
        return due;
    }
    let silence = (ends_at.since(state.clock.last_progress) / 2).min(LONGEST_SILENCE);
    due.min(state.clock.last_progress + silence)
}

/// Where steps are assigned, the step is the only reminder.
pub fn unreminded(state: &State) -> Vec<ParticipantId> {
    let mut awaited = if state.run.assigns_steps() { Vec::new() } else { ballot::awaited(state) };
    awaited.retain(|id| state.members.get(id).is_none_or(|member| !member.is_reminded));
    awaited
}

/// Starts or ends a pause, after each input.
pub fn update(state: &mut State, now: Timestamp) {
    if is_paused(state) {
        state.clock.paused_since.get_or_insert(now);
    } else if let Some(since) = state.clock.paused_since.take() {
        state.clock.deadline = state.clock.deadline.map(|deadline| deadline + now.since(since));
        state.clock.last_progress = now;
    }
    state.run.ends_at = ends_at(state);
}

/// An agent's step has no limit while its tool call waits, and then starts afresh.
pub fn await_approvals(state: &mut State, agents: &[ParticipantId], now: Timestamp) {
    if state.clock.awaiting_approval == agents {
        return;
    }
    for assignment in &mut state.run.assignments {
        if agents.contains(&assignment.member) {
            assignment.due_at = None;
        } else if state.clock.awaiting_approval.contains(&assignment.member) {
            assignment.due_at = Some(state.clock.step_ends(now));
        }
    }
    state.clock.awaiting_approval = agents.to_vec();
    state.clock.last_progress = now;
}

pub fn allow_for_downtime(state: &mut State, up_since: Timestamp) {
    if state.clock.last_progress >= up_since {
        return;
    }
    for due in state.run.assignments.iter_mut().filter_map(|assignment| assignment.due_at.as_mut()) {
        *due = state.clock.step_ends(up_since);
    }
    state.clock.last_progress = up_since;
    state.run.ends_at = ends_at(state);
}
