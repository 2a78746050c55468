//! Where a run stands, in words, for people and for models.

use super::{Subject, marker};
use crate::prompt::indented;
use crate::protocols;
use pergola_wire::runs::{ActKind, Quorum, Run, RunEvent, RunMember, RunOutcome};
use pergola_wire::{Message, ParticipantId, Seq};

/// How a member acts. Each is told of one way only.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Markers,
    /// The tools of Pergola's own agents.
    Tools,
    Mcp,
}

pub fn outcome(outcome: RunOutcome) -> &'static str {
    match outcome {
        RunOutcome::Agreed => "Agreed",
        RunOutcome::Answered => "Answered",
        RunOutcome::NoConsensus => "No consensus",
        RunOutcome::TimedOut => "Timed out",
        RunOutcome::Stopped => "Stopped",
        RunOutcome::Failed | _ => "Failed",
    }
}

pub(crate) fn names(run: &Run, is_meant: impl Fn(&RunMember) -> bool) -> String {
    let meant = run.members.iter().filter(|member| is_meant(member));
    meant.map(|member| member.name.as_str()).collect::<Vec<_>>().join(", ")
}

fn subject(run: &Run) -> Subject {
    protocols::of(run.kind).stage(run.phase).subject
}

pub(super) fn opening(run: &Run) -> String {
    let introduction = protocols::of(run.kind).introduce(run);
    match run.max_steps {
        Some(steps) => format!("{introduction} It stops after {steps} model calls."),
        None => format!("{introduction} It has no cap on model calls."),
    }
}

/// Whose approval a vote needs.
pub(super) fn needed(run: &Run) -> String {
    let quorum = match run.quorum {
        Quorum::Majority => "most of",
        Quorum::First => "two of",
        Quorum::Unanimous | _ => "all of",
    };
    let voters = names(run, |member| member.is_voter);
    match run.members.iter().find(|member| member.has_last_word) {
        Some(person) => format!("{quorum} {voters}, and {} has the last word", person.name),
        None => format!("{quorum} {voters}"),
    }
}

pub(crate) fn approvals(run: &Run) -> String {
    let standing = run.proposal.clone().unwrap_or_default();
    let ayes = names(run, |member| member.approves == Some(true));
    format!("{ayes} approved version {} (#{})", standing.version, standing.seq)
}

/// What the current phase is for.
pub fn phase(run: &Run) -> String {
    protocols::of(run.kind).describe_phase(run)
}

/// What can be done now in a run whose members speak freely.
pub fn how_to_act(run: &Run, way: Way) -> String {
    let subject = subject(run);
    let by = |kind| match (way, kind) {
        (Way::Markers, ActKind::Approve | ActKind::Ready) => {
            format!("send {} and nothing else", marker::written(kind, subject))
        }
        (Way::Markers, _) => format!("start a message with {}", marker::written(kind, subject)),
        (Way::Tools, ActKind::Propose | ActKind::Ready) => format!("call {kind}"),
        (Way::Tools, _) => format!("call vote with {kind}"),
        (Way::Mcp, _) => format!("call act_in_run with the kind {kind}"),
    };
    let can_send_back = protocols::of(run.kind).stage(run.phase).back_to.is_some();
    match subject {
        Subject::Nothing => String::new(),
        Subject::Readiness => format!("When you have finished, {}.", by(ActKind::Ready)),
        _ if run.proposal.is_none() => format!("To propose, {} and give the whole text.", by(ActKind::Propose)),
        Subject::Work if can_send_back => format!(
            "If the work is sound, {}. To have it done again, {} and give the reason.",
            by(ActKind::Approve),
            by(ActKind::SendBack)
        ),
        Subject::Commit => format!(
            "To accept the commit exactly as it is, {}. If anything has to change, {} and say what.",
            by(ActKind::Approve),
            by(ActKind::Reject)
        ),
        Subject::Proposal if run.has_one_version => format!(
            "To accept it exactly as written, {}. If anything has to change, {} and say what.",
            by(ActKind::Approve),
            by(ActKind::Reject)
        ),
        Subject::Work => format!("When your share is done, {}.", by(ActKind::Approve)),
        Subject::Proposal | Subject::FinalAnswer => format!(
            "To accept it exactly as written, {}. If you have a condition or an objection, {} and give it. \
             To replace it, {} and give the whole text.",
            by(ActKind::Approve),
            by(ActKind::Reject),
            by(ActKind::Propose)
        ),
    }
}

/// A notice, with a last line for clients that have only markers.
pub(crate) fn with_how_to_act(news: &str, run: &Run) -> String {
    format!("{news}\n{}", how_to_act(run, Way::Markers))
}

/// Takes that line off, for an agent that is told how to act apart from the notices.
pub fn drop_how_to_act(entry: &mut Message) {
    if matches!(entry.metadata.run().and_then(|mark| mark.event), Some(RunEvent::Proposed | RunEvent::Reminder)) {
        entry.content.truncate(entry.content.rfind('\n').unwrap_or(entry.content.len()));
    }
}

/// What an agent asks its model when that has said yes with other words.
pub fn closed_question(run: &Run) -> String {
    let version = run.proposal.as_ref().map_or("the proposal".to_owned(), |it| format!("version {}", it.version));
    let question = match subject(run) {
        Subject::Readiness => "Have you finished exploring?".to_owned(),
        Subject::Work => "Do you approve the work of this phase exactly as it is, with no condition?".to_owned(),
        Subject::Nothing | Subject::Proposal | Subject::FinalAnswer | Subject::Commit => {
            format!("Do you accept {version} exactly as written, with no condition and no change?")
        }
    };
    format!("{question} Answer with one word, YES or NO.")
}

/// The standing proposal. Further lines are indented, so that it cannot pass for anything around it.
pub fn proposal(run: &Run) -> String {
    let Some(standing) = &run.proposal else { return "There is no proposal yet.".to_owned() };
    let title = protocols::of(run.kind).proposal_title(standing.version);
    match &standing.by {
        Some(author) => format!("{title}, by {}:\n  {}", run.name_of(author), indented(&standing.text)),
        None => format!("{title}: the work of this phase is done."),
    }
}

/// The run's card, as text.
pub fn status(run: &Run) -> String {
    format!("Task: {}\n{}", indented(&run.task), progress(run))
}

fn progress(run: &Run) -> String {
    let mut lines = vec![match run.outcome {
        Some(ending) => format!("{}: {}.", outcome(ending), run.detail.as_deref().unwrap_or_default()),
        None => phase(run),
    }];
    if run.proposal.is_some() {
        lines.push(proposal(run));
    }
    lines.extend(protocols::of(run.kind).details(run));
    if let Some(question) = &run.question {
        lines.push(format!(
            "{} asks a person (#{}), who answers with a note.",
            run.name_of(&question.by),
            question.seq
        ));
    }
    let yes = if subject(run) == Subject::Readiness { "Ready" } else { "Approved" };
    let groups = [
        (yes, names(run, |member| member.approves == Some(true))),
        ("Rejected", names(run, |member| member.approves == Some(false))),
        ("Waiting for", names(run, |member| member.is_awaited)),
    ];
    for (label, names) in groups.into_iter().filter(|(_, names)| !names.is_empty()) {
        lines.push(format!("{label}: {names}."));
    }
    lines.join("\n")
}

/// How far the run has come, and what `me` may do about it.
pub fn for_member(run: &Run, me: &ParticipantId, way: Way) -> String {
    if let Some(assignment) = run.assignment(me) {
        return format!("{}\n{}", progress(run), protocols::of(run.kind).instruction(run, assignment.step, way));
    }
    let mut lines = vec![format!("The team: {}.", names(run, |member| !member.has_left)), progress(run)];
    let gate = run.threads.iter().find(|thread| run.is_closed() && Some(&thread.id) == run.gate_thread.as_ref());
    let own: Vec<_> = run.threads.iter().filter(|thread| thread.members.contains(me)).map(|it| &*it.name).collect();
    match gate {
        Some(gate) if !gate.members.contains(me) => {
            lines.push("You have no vote, and can send nothing until the voters have decided.".to_owned());
        }
        Some(_) if subject(run) == Subject::Readiness => {
            lines.push(format!("Share nothing yet. {}", how_to_act(run, way)));
        }
        Some(_) => lines.push(format!("What you write goes to the voters. {}", how_to_act(run, way))),
        None if own.is_empty() => {}
        None => lines.push(format!("Your threads, each a conversation among some of the team: {}.", own.join(", "))),
    }
    lines.join("\n")
}

/// Of a room's `runs`, newest first, the one with this task. Without, it is the one in progress, or else the latest.
/// `how` tells the caller's user how to name one.
pub fn choose<'r>(runs: &'r [Run], task: Option<Seq>, how: &str) -> Result<&'r Run, String> {
    if let Some(task) = task {
        let named = runs.iter().find(|run| run.task_seq == task);
        return named.ok_or_else(|| format!("no recent run has the task #{task}; check the number"));
    }
    let open: Vec<_> = runs.iter().rev().filter(|run| run.outcome.is_none()).collect();
    match open[..] {
        [] => runs.first().ok_or_else(|| "this room has had no run; start one".to_owned()),
        [only] => Ok(only),
        _ => {
            let title = |run: &&Run| format!("#{} ({})", run.task_seq, run.task.chars().take(40).collect::<String>());
            let titles: Vec<_> = open.iter().map(title).collect();
            Err(format!("several runs are in progress: {}; {how}", titles.join(", ").replace('\n', " ")))
        }
    }
}
