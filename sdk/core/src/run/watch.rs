//! What happens without a member's doing: time passes, members leave, agents fail or run out of work.

use super::ending::{self, Ending};
use super::state::Failure;
use super::{Context, ballot, brief, clock, steps};
use pergola_wire::runs::{Assignment, RunEvent, RunMark, StepFailure};
use pergola_wire::teams::Absence;
use pergola_wire::{ParticipantId, Seq, build};

pub fn tick(cx: &mut Context<'_>) {
    let now = cx.now();
    if now >= clock::ends_at(cx.state) {
        let why = format!("{}{}", clock::limit(cx.state), ending::what_is_missing(cx.state));
        ending::end(cx, Ending::TimedOut, why);
    } else if cx.run().assigns_steps() {
        let why = format!("no answer within {} s", cx.state.clock.step_seconds);
        steps::miss(cx, |step| step.due_at.is_some_and(|due| due <= now), Absence::Timeout, &why);
    } else if now >= clock::next_deadline(cx.state) {
        remind(cx, clock::unreminded(cx.state));
    }
}

/// With no agent at work, waiting longer for one would change nothing. One that is offline may yet come back.
pub fn idle(cx: &mut Context<'_>, offline: &[ParticipantId]) {
    if cx.run().assigns_steps() || !cx.state.clock.awaiting_approval.is_empty() {
        return;
    }
    let agents = cx.state.ids(|member| member.is_agent && !offline.contains(&member.id));
    let mut silent = clock::unreminded(cx.state);
    silent.retain(|id| agents.contains(id));
    let awaits_only_agents = ballot::awaited(cx.state).iter().all(|id| agents.contains(id));
    let ends_when_idle = cx.state.until_idle || (cx.run().has_one_version && cx.run().proposal.is_some());
    if !silent.is_empty() {
        remind(cx, silent);
    } else if ends_when_idle && offline.is_empty() && awaits_only_agents {
        run_dry(cx);
    }
}

pub fn run_dry(cx: &mut Context<'_>) {
    if let Some(failure) = cx.state.failure.clone() {
        ending::end(cx, Ending::Failed, failure.text);
    } else if cx.run().is_closed() {
        let why = format!("its agents have nothing more to say{}", ending::what_is_missing(cx.state));
        ending::end(cx, Ending::NoConsensus, why);
    } else {
        ending::end(cx, Ending::Stopped, "its agents have nothing more to do");
    }
}

fn remind(cx: &mut Context<'_>, members: Vec<ParticipantId>) {
    for id in &members {
        cx.state.member_state(id).is_reminded = true;
    }
    let news = format!("{}: the run is waiting for you.", cx.state.names(&members));
    cx.tell(RunEvent::Reminder, members, brief::with_how_to_act(&news, cx.run()));
}

/// An assigned step is missed, unless its own time limit is still running. A vote waits, and says for whom.
pub fn absent(cx: &mut Context<'_>, agent: &ParticipantId, seq: Seq, absence: Absence) {
    if cx.run().assigns_steps() {
        let why = if absence == Absence::Offline { "it is offline" } else { "it gave no answer" };
        if absence != Absence::Timeout {
            steps::miss(cx, is_step(agent, seq), absence, why);
        }
    } else if absence == Absence::Offline && ballot::awaited(cx.state).contains(agent) {
        set_failure(cx, agent, seq, absence);
        let text = format!("{} is offline, and the run is waiting for it.", cx.run().name_of(agent));
        cx.write(text, build!(RunMark { event: Some(RunEvent::Missed), members: Some(vec![agent.clone()]) }));
    }
}

pub fn step_failed(cx: &mut Context<'_>, agent: &ParticipantId, seq: Seq, why: &str) {
    if cx.run().assigns_steps() {
        return steps::miss(cx, is_step(agent, seq), Absence::Failed, why);
    }
    set_failure(cx, agent, seq, Absence::Failed);
    cx.state.failure = Some(Failure { text: format!("{} failed: {why}", cx.run().name_of(agent)), seq });
}

fn is_step(agent: &ParticipantId, seq: Seq) -> impl Fn(&Assignment) -> bool {
    move |step| step.member == *agent && step.seq == seq
}

fn set_failure(cx: &mut Context<'_>, agent: &ParticipantId, seq: Seq, absence: Absence) {
    if let Some(member) = cx.state.member_mut(agent) {
        member.failure = Some(build!(StepFailure { seq, absence }));
    }
}

/// Its vote goes with it, and the number of votes that are needed stays.
pub fn left(cx: &mut Context<'_>, id: &ParticipantId) {
    let is_closed = cx.run().is_closed();
    let Some(member) = cx.state.member_mut(id) else { return };
    member.has_left = true;
    if is_closed {
        member.approves = None;
    }
    let name = member.name.clone();
    if is_closed && !ballot::can_still_agree(cx.state) {
        return ending::end(cx, Ending::NoConsensus, format!("{name} left, and it cannot pass without them"));
    }
    if cx.run().lead == *id {
        let voters = cx.state.ids(|member| member.is_voter);
        let next = voters.iter().find(|voter| cx.state.is_agent(voter)).or(voters.first());
        cx.state.run.lead = next.cloned().unwrap_or_default();
    }
    tell_awaited(cx, RunEvent::Left, format!("{name} has left the run."));
    steps::miss(cx, |step| step.member == *id, Absence::Left, "it left the run");
}

pub fn deleted(cx: &mut Context<'_>, seq: Seq) {
    cx.state.batch.sealed.retain(|answer| answer.placeholder != seq);
    if let Some(failure) = cx.state.failure.as_mut().filter(|failure| failure.seq == seq) {
        failure.text = "a step failed, and its error was deleted".to_owned();
    }
    if seq == cx.run().task_seq {
        cx.state.run.task.clear();
        return ending::end(cx, Ending::Stopped, "its task was deleted");
    }
    if cx.run().question.as_ref().is_some_and(|question| question.seq == seq) {
        return steps::close_question(cx);
    }
    let Some(standing) = cx.state.run.proposal.as_mut().filter(|standing| standing.seq == seq) else { return };
    standing.text.clear();
    let version = standing.version;
    if cx.run().has_one_version {
        return ending::end(cx, Ending::Stopped, "its only version was deleted");
    }
    // Nobody can approve a text that is gone.
    if cx.run().is_closed() {
        ballot::put_forward(cx.state, None);
        tell_awaited(cx, RunEvent::Withdrawn, format!("Version {version} was deleted, so its votes no longer count."));
    }
}

/// Where steps are assigned, only a step wakes.
fn tell_awaited(cx: &mut Context<'_>, event: RunEvent, text: String) {
    let awaited = if cx.run().assigns_steps() { Vec::new() } else { ballot::awaited(cx.state) };
    cx.tell(event, awaited, text);
}
