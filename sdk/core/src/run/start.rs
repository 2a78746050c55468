//! A request for a run, checked against the room.

use super::{Context, Moment, ballot, brief, invalid, state::Clock, state::State};
use crate::{names, protocols, room::wake, spending::check_budget};
use pergola_wire::runs::{NewRun, Phase, Quorum, RunEvent, RunKind, RunMark, RunMember};
use pergola_wire::{ErrorCode, Kind, Participant, ParticipantId, Problem, build, limits};
use std::time::Duration;

const LONGEST_DEADLINE_SECONDS: u32 = 30 * 24 * 3600;

pub(super) fn prepare(
    new: &NewRun,
    starter: &Participant,
    roster: &[Participant],
    at: Moment,
) -> Result<State, Problem> {
    check(new)?;
    let protocol = protocols::of(new.kind);
    let setup = protocol.set_up(new, starter, roster)?;
    let new = &setup.request;
    if new.quorum == Quorum::First && !setup.takes_quorum_first {
        return Err(invalid("This kind of run does not take the quorum first; use unanimous or majority"));
    }
    if setup.step_seconds == Some(0) {
        return Err(invalid("A step needs at least a second; allow more"));
    }

    let mut run = setup.run;
    run.members = members(new, starter, roster)?;
    let least = protocol.least_voters();
    if run.members.iter().filter(|member| member.is_voter).count() < least {
        let detail = format!("A {} needs at least {least} voters; name another, or add an agent to the room", new.kind);
        return Err(invalid(detail));
    }
    run.lead = lead(new, &run.members)?;
    run.room_id = starter.room_id.clone();
    run.kind = new.kind;
    run.task = new.task.trim().to_owned();
    run.task_seq = at.last_seq.next();
    run.about = new.about;
    run.has_one_version = new.has_one_version;
    run.started_by = starter.id.clone();
    run.started_at = at.now;
    run.quorum = new.quorum;
    run.budget = new.budget.filter(|budget| budget.is_limited());
    let agents = run.members.iter().filter(|member| member.is_agent).count() as u32;
    run.max_steps =
        Some(new.max_steps.unwrap_or_else(|| protocol.usual_calls(&run, agents))).filter(|steps| *steps > 0);

    let seconds = new.deadline_seconds.or(setup.usual_seconds);
    let clock = Clock {
        deadline: seconds.map(|seconds| at.now + Duration::from_secs(seconds.into())),
        is_deadline_chosen: new.deadline_seconds.is_some(),
        last_progress: at.now,
        step_seconds: setup.step_seconds.unwrap_or(setup.usual_step_seconds),
        times_people: setup.step_seconds.is_some(),
        ..Clock::default()
    };
    let mut state = State { run, clock, until_idle: new.until_idle, ..State::default() };
    lay_gates(&mut state, new, setup.gates)?;
    Ok(state)
}

/// Writes the task and the first notice, and lets the protocol begin.
pub(super) fn announce(cx: &mut Context<'_>) {
    let run = cx.run().clone();
    let wakes = if run.is_closed() { ballot::awaited(cx.state) } else { vec![run.lead.clone()] };
    // Whoever starts a run has the first step only by a notice, since nobody answers a message of their own.
    let (own, others) = wakes.into_iter().partition(|id| *id == run.started_by);
    let delivered_to = cx.state.ids(|_| true);
    cx.write(run.task.clone(), build!(RunMark { delivered_to, wakes: others }));
    cx.write(
        brief::opening(&run),
        build!(RunMark { event: Some(RunEvent::Started), wakes: own, max_steps: run.max_steps }),
    );
    cx.protocol().begin(cx);
}

/// Phases may share a thread, because a vote is on a version and not on a thread.
fn lay_gates(state: &mut State, new: &NewRun, gates: &[(Phase, &str)]) -> Result<(), Problem> {
    if !new.threads.keys().all(|key| gates.iter().any(|(phase, _)| key.eq_ignore_ascii_case(phase.as_str()))) {
        let known: Vec<_> = gates.iter().map(|(phase, _)| phase.as_str()).collect();
        return Err(invalid(format!("A gate is named for a phase that has none; use only [{}]", known.join(", "))));
    }
    let members = state.ids(|member| member.is_voter || member.has_last_word);
    for (phase, usual) in gates {
        let given = new.threads.iter().find(|(key, _)| key.eq_ignore_ascii_case(phase.as_str()));
        let name = names::title(given.map_or(usual, |(_, name)| name))?;
        if state.thread(name).is_none() {
            state.add_thread(name, members.clone());
        }
        let id = state.thread(name).map(|thread| thread.id.clone()).unwrap_or_default();
        state.gates.insert(phase.to_string(), id);
    }
    Ok(())
}

fn check(new: &NewRun) -> Result<(), Problem> {
    new.budget.as_ref().map(check_budget).transpose()?;
    let complaint = if new.kind == RunKind::Unknown {
        protocols::NO_SUCH_KIND
    } else if new.quorum == Quorum::Unknown {
        "There is no such quorum; use unanimous or majority"
    } else if new.has_one_version && (new.kind != RunKind::Gate || new.until_idle) {
        "Only a plain gate can have just one version; leave out has_one_version"
    } else if new.task.trim().is_empty() {
        "The task is empty; say what is to be decided"
    } else if new.task.len() > limits::TASK_BYTES {
        "A task has at most 16 KiB; shorten it"
    } else if new.voters.len() + new.helpers.len() > limits::RUN_MEMBERS {
        "A run has at most 64 members; choose fewer"
    } else if new.deadline_seconds.is_some_and(|seconds| !(1..=LONGEST_DEADLINE_SECONDS).contains(&seconds)) {
        "A deadline is from 1 second to 30 days; choose another"
    } else if new.client_id.as_ref().is_some_and(|id| id.len() > limits::CLIENT_ID_BYTES) {
        "client_id is too long; use a UUID"
    } else {
        return Ok(());
    };
    Err(invalid(complaint))
}

/// The member of the room that `name` means, if the starter may give them work.
pub fn find<'a>(name: &str, starter: &Participant, roster: &'a [Participant]) -> Result<&'a Participant, Problem> {
    let Some(member) = roster.iter().find(|member| is_called(name, &member.display_name, member.id.as_str())) else {
        let name = &name[..name.floor_char_boundary(64)];
        let detail = format!("There is no {name} in this room; check the name, or add them");
        return Err(Problem::new(ErrorCode::NotFound, detail));
    };
    Ok(wake::check(starter.account_id(), member)?.member())
}

/// Voters first. By default those are the agents that have no other part.
fn members(new: &NewRun, starter: &Participant, roster: &[Participant]) -> Result<Vec<RunMember>, Problem> {
    let find = |name: &String| find(name, starter, roster);
    let mut voters: Vec<_> = new.voters.iter().map(find).collect::<Result<_, _>>()?;
    let helpers: Vec<_> = new.helpers.iter().map(find).collect::<Result<_, _>>()?;
    let last_word = new.last_word.as_ref().map(find).transpose()?;
    if voters.is_empty() {
        voters.extend(wake::agents_for(starter.account_id(), roster).filter(|agent| !helpers.contains(agent)));
    }
    if voters.is_empty() || voters.len() > limits::RUN_MEMBERS {
        return Err(invalid("A run has 1 to 64 voters; name them, or add an agent to the room"));
    }
    if last_word.is_some_and(|person| person.kind != Kind::User) {
        return Err(invalid("The last word is for a person with an account; name one"));
    }
    let mut members: Vec<RunMember> = Vec::new();
    for member in voters.iter().chain(&helpers).chain(&last_word) {
        if members.iter().all(|earlier| earlier.id != member.id) {
            members.push(build!(RunMember {
                id: member.id.clone(),
                name: member.display_name.clone(),
                is_agent: member.is_agent(),
                is_voter: voters.contains(member),
                has_last_word: last_word == Some(member),
            }));
        }
    }
    Ok(members)
}

fn lead(new: &NewRun, members: &[RunMember]) -> Result<ParticipantId, Problem> {
    let mut voters = members.iter().filter(|member| member.is_voter);
    let lead = match &new.lead {
        Some(name) => voters.find(|voter| is_called(name, &voter.name, voter.id.as_str())),
        None => voters.find(|voter| voter.is_agent).or(members.first()),
    };
    lead.map(|lead| lead.id.clone()).ok_or_else(|| invalid("The lead is not among the voters; name one who is"))
}

pub fn is_called(given: &str, name: &str, id: &str) -> bool {
    given == id
        || (given.len() <= 4 * 64 + 1
            && names::fold(given.trim().trim_start_matches(crate::mentions::SIGNS)) == names::fold(name))
}
