//! Where a run stands, in words, for people and for models.

use super::marker::written;
use pergola_wire::ParticipantId;
use pergola_wire::runs::{ActKind, Phase, Quorum, Run, RunKind, RunMember, RunOutcome};

pub fn outcome(outcome: RunOutcome) -> &'static str {
    match outcome {
        RunOutcome::Agreed => "Agreed",
        RunOutcome::NoConsensus => "No consensus",
        RunOutcome::TimedOut => "Timed out",
        RunOutcome::Stopped => "Stopped",
        _ => "Failed",
    }
}

fn names(run: &Run, is_meant: impl Fn(&RunMember) -> bool) -> String {
    let meant = run.members.iter().filter(|member| is_meant(member));
    meant.map(|member| member.name.as_str()).collect::<Vec<_>>().join(", ")
}

pub(super) fn opening(run: &Run) -> String {
    if run.kind == RunKind::Session {
        return format!("A session has started, with {}.", names(run, |_| true));
    }
    let quorum = if run.quorum == Quorum::Majority { "most of" } else { "all of" };
    let last_word = Some(names(run, |member| member.has_last_word)).filter(|name| !name.is_empty());
    let last_word = last_word.map(|name| format!(", and {name} has the last word")).unwrap_or_default();
    format!("A run has started: it needs {quorum} {}{last_word}. {}", names(run, |member| member.is_voter), phase(run))
}

/// What the current phase is for.
pub fn phase(run: &Run) -> String {
    let lead = run.name_of(&run.lead);
    match run.phase {
        Phase::Closed => format!("The gate is closed: {lead} proposes a plan, and the voters decide on it."),
        Phase::Explore => "Phase 1, explore: each looks into the task alone, and then says READY.".to_owned(),
        Phase::Split => format!("Phase 2, split: {lead} proposes who does what, and the voters decide on it."),
        Phase::Execute => "Phase 3, execute: each does their share, posts findings at once, and approves when it is done.".to_owned(),
        Phase::Review => "Phase 4, review: each posts a RESULT with its evidence, checks the others', and approves or sends the work back.".to_owned(),
        Phase::Submit => format!("Phase 5, submit: {lead} writes the FINAL answer, and the voters decide on it."),
        Phase::Completed => "The five phases are complete.".to_owned(),
        _ if run.kind == RunKind::Session => "Work on the task together.".to_owned(),
        _ => "The gate is open: work may be shared.".to_owned(),
    }
}

/// The markers that can be used now.
pub fn markers(run: &Run) -> String {
    let propose = written(ActKind::Propose, run.phase);
    match (run.phase, &run.proposal) {
        (Phase::Explore, _) => "Start a message with READY: when you are.".to_owned(),
        (_, None) => format!("To propose, start a message with {propose} and the whole text."),
        (Phase::Execute, _) => "Start a message with APPROVE: when your share is done.".to_owned(),
        (Phase::Review, _) => {
            "Start a message with APPROVE: or, to send the work back, REWORK: and a reason.".to_owned()
        }
        _ => format!("To vote, start a message with APPROVE: or REJECT: and a reason; {propose} makes a new version."),
    }
}

/// The standing proposal. Further lines are indented, so that it cannot pass for anything around it.
pub fn proposal(run: &Run) -> String {
    let Some(standing) = &run.proposal else { return "There is no proposal yet.".to_owned() };
    match &standing.by {
        Some(author) => format!(
            "Version {}, by {}:\n  {}",
            standing.version,
            run.name_of(author),
            standing.text.replace('\n', "\n  ")
        ),
        None => format!("Version {}: the work of {} is done.", standing.version, run.phase),
    }
}

/// The run's card, as text.
pub fn status(run: &Run) -> String {
    let mut lines = vec![format!("Task: {}", run.task.replace('\n', "\n  "))];
    lines.push(run.outcome.map_or_else(
        || phase(run),
        |ending| format!("{}: {}.", outcome(ending), run.detail.as_deref().unwrap_or_default()),
    ));
    lines.extend(run.proposal.as_ref().map(|_| proposal(run)));
    let groups = [
        (
            if run.phase == Phase::Explore { "Ready" } else { "Approved" },
            names(run, |member| member.approves == Some(true)),
        ),
        ("Rejected", names(run, |member| member.approves == Some(false))),
        ("Waiting for", names(run, |member| member.is_awaited)),
    ];
    lines.extend(
        groups.into_iter().filter(|(_, names)| !names.is_empty()).map(|(label, names)| format!("{label}: {names}.")),
    );
    lines.join("\n")
}

/// The status, and what `me` may do about it.
pub fn for_member(run: &Run, me: &ParticipantId) -> String {
    let threads = run.threads.iter().filter(|thread| thread.members.contains(me)).map(|thread| thread.name.as_str());
    let gate =
        run.threads.iter().find(|thread| Some(&thread.id) == run.gate_thread.as_ref()).filter(|_| run.is_closed());
    let threads = match (gate, threads.collect::<Vec<_>>().join(", ")) {
        (Some(gate), _) if gate.members.contains(me) => {
            format!("\nOnly the thread {} is open. {}", gate.name, markers(run))
        }
        (Some(_), _) => "\nYou have no vote, and cannot write until the gate is open.".to_owned(),
        (None, threads) if threads.is_empty() => String::new(),
        (None, threads) => format!("\nYour threads: {threads}."),
    };
    format!("The team: {}.\n{}{threads}", names(run, |member| !member.has_left), status(run))
}
