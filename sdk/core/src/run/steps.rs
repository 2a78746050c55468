//! Steps that are given to members: one answer each, in time, and sealed where others must not see it yet.

use super::brief::Way;
use super::ending::{self, Ending};
use super::showing::{reveal, shown, step_mark};
use super::state::{Batch, Failure, Sealed};
use super::{Context, invalid};
use pergola_wire::runs::{Act, ActKind, Assignment, Question, RunEvent, RunMark, StepFailure, StepKind};
use pergola_wire::teams::Absence;
use pergola_wire::{ErrorCode, Participant, ParticipantId, Problem, Seq, build, limits};

/// For an answer that cannot be read.
const ATTEMPTS: u32 = 3;
const PLACEHOLDER: &str = "(sealed until all have answered)";

pub fn assign(cx: &mut Context<'_>, step: StepKind, members: Vec<ParticipantId>) {
    assign_together(cx, &[(step, members)]);
}

/// Starts a batch, which is known by its first step. With nobody to give it to, it is over at once.
pub fn assign_together(cx: &mut Context<'_>, steps: &[(StepKind, Vec<ParticipantId>)]) {
    let size = steps.iter().map(|(_, members)| members.len()).sum();
    cx.state.batch = Batch { step: steps[0].0, size, ..Batch::default() };
    for (step, members) in steps.iter().filter(|(_, members)| !members.is_empty()) {
        give(cx, *step, members.clone(), 0);
    }
    go_on_if_through(cx);
}

fn give(cx: &mut Context<'_>, step: StepKind, members: Vec<ParticipantId>, attempt: u32) {
    let seq = cx.next_seq();
    for member in &members {
        let is_timed = cx.state.is_agent(member) || (cx.state.clock.times_people && step != StepKind::Checkpoint);
        let due_at = is_timed.then(|| cx.state.clock.step_ends(cx.now()));
        cx.state.run.assignments.push(build!(Assignment { member: member.clone(), step, seq, due_at, attempt }));
        cx.state.member_state(member).is_reminded = false;
    }
    cx.state.clock.last_progress = cx.now();
    let again = if attempt > 0 { "That could not be read. " } else { "" };
    let instruction = cx.protocol().instruction(cx.run(), step, Way::Markers);
    let text = format!("{}: {again}{instruction}", cx.state.names(&members));
    let mut mark = step_mark(cx, step);
    mark.event = Some(RunEvent::Assigned);
    mark.delivered_to.clone_from(&members);
    mark.wakes = members;
    cx.write(text, mark);
}

pub(super) fn answer(cx: &mut Context<'_>, by: &Participant, act: &Act) -> Result<(), Problem> {
    let Some(assignment) = cx.run().assignment(&by.id).cloned() else {
        return Err(Problem::new(ErrorCode::GateClosed, "It is not your turn in this run; wait for it, or add a note"));
    };
    if act.seen_seq.is_some_and(|seen| seen < assignment.seq) {
        let detail = "That answers an earlier step, which is over; read the run, and answer again";
        return Err(Problem::new(ErrorCode::StaleVote, detail));
    }
    cx.protocol().hear(cx, by, &assignment, act)
}

/// An ordinary message that the run has an interest in. A person's is never refused for being out of turn.
pub(super) fn take_text(
    cx: &mut Context<'_>,
    by: &Participant,
    text: &str,
    seen_seq: Option<Seq>,
) -> Result<(), Problem> {
    if by.is_agent() || cx.run().assignment(&by.id).is_some() {
        return answer(cx, by, &build!(Act { text: text.to_owned(), seen_seq }));
    }
    write_aside(cx, by, text);
    cx.hint(by, "it is not your turn. Send it again when it is.", RunMark::default());
    Ok(())
}

/// Tells a person once that their chat was not taken for their step.
pub(super) fn point_to_step(cx: &mut Context<'_>, person: &Participant) {
    let Some(step) = cx.run().assignment(&person.id).map(|open| open.step) else { return };
    if !std::mem::replace(&mut cx.state.member_state(&person.id).is_reminded, true) {
        let instruction = cx.protocol().instruction(cx.run(), step, Way::Markers);
        let mark = step_mark(cx, step);
        cx.hint(person, &format!("it is chat, and the run still waits for you. {instruction}"), mark);
    }
}

/// Writes a member's message that answers no step.
pub fn write_aside(cx: &mut Context<'_>, by: &Participant, text: &str) {
    let number = Some(cx.count_message(&by.id));
    let delivered_to = cx.state.ids(|member| member.id != by.id);
    cx.write(text.to_owned(), build!(RunMark { number, delivered_to }));
}

/// Takes an answer in words. `read` is given it once it is written, and says whether it could be read.
pub fn take_words(
    cx: &mut Context<'_>,
    assignment: &Assignment,
    act: &Act,
    read: impl FnOnce(&mut Context<'_>, &str, Seq) -> bool,
) -> Result<(), Problem> {
    if !matches!(act.kind, ActKind::Answer | ActKind::Say | ActKind::Remark) {
        let instruction = cx.protocol().instruction(cx.run(), assignment.step, Way::Markers);
        return Err(invalid(format!("Answer your step in words. {instruction}")));
    }
    let text = act.text.trim();
    let seq = cx.next_seq();
    let is_sealed = assignment.step.is_sealed();
    let mut mark = close(cx, assignment);
    mark.is_sealed = is_sealed.then_some(true);
    cx.write(if is_sealed { PLACEHOLDER } else { shown(text) }.to_owned(), mark);
    if !read(cx, text, seq) {
        ask_again(cx, assignment);
    } else if is_sealed {
        cx.state.batch.sealed.push(Sealed { by: assignment.member.clone(), placeholder: seq, text: text.to_owned() });
    }
    go_on_if_through(cx);
    Ok(())
}

/// Returns the mark for the member's answer.
pub fn close(cx: &mut Context<'_>, assignment: &Assignment) -> RunMark {
    let by = &assignment.member;
    cx.state.run.assignments.retain(|open| open.member != *by);
    cx.state.member_state(by).has_missed = false;
    let mut mark = step_mark(cx, assignment.step);
    mark.number = Some(cx.count_message(by));
    mark.delivered_to = cx.state.ids(|member| member.id != *by);
    mark
}

/// Whether an answer that does not say what it has seen may be a late one to a step that was missed.
pub fn may_be_late(cx: &Context<'_>, by: &ParticipantId, act: &Act) -> bool {
    act.seen_seq.is_none() && cx.state.members.get(by).is_some_and(|member| member.has_missed)
}

/// For a step that has been closed with an answer that could not be read.
pub fn ask_again(cx: &mut Context<'_>, assignment: &Assignment) {
    if assignment.attempt + 1 < ATTEMPTS {
        give(cx, assignment.step, vec![assignment.member.clone()], assignment.attempt + 1);
    } else {
        note_miss(cx, assignment, Absence::Failed, "its answer could not be read");
    }
}

/// Fails the open assignments that match.
pub(super) fn miss(cx: &mut Context<'_>, is_meant: impl Fn(&Assignment) -> bool, absence: Absence, why: &str) {
    let missed: Vec<_> = cx.state.run.assignments.extract_if(.., |assignment| is_meant(assignment)).collect();
    for assignment in &missed {
        note_miss(cx, assignment, absence, why);
    }
    if !missed.is_empty() {
        go_on_if_through(cx);
    }
}

/// The notice is for people: it goes to no agent.
fn note_miss(cx: &mut Context<'_>, assignment: &Assignment, absence: Absence, why: &str) {
    let id = &assignment.member;
    let text = format!("{} error: {why}", cx.run().name_of(id));
    cx.state.member_state(id).has_missed = true;
    if let Some(member) = cx.state.member_mut(id) {
        member.failure = Some(build!(StepFailure { seq: assignment.seq, absence }));
    }
    cx.state.batch.failures += 1;
    cx.state.failure = Some(Failure { text: text.clone(), seq: assignment.seq });
    let mut mark = step_mark(cx, assignment.step);
    mark.event = Some(RunEvent::Missed);
    mark.members = Some(vec![id.clone()]);
    if absence == Absence::Failed {
        cx.write_error(text, mark, Some(assignment.seq));
    } else {
        cx.write(text, mark);
    }
}

pub fn go_on_if_through(cx: &mut Context<'_>) {
    if !cx.run().assignments.is_empty() || cx.run().outcome.is_some() {
        return;
    }
    reveal(cx);
    if cx.run().messages >= limits::RUN_MESSAGES {
        ending::end(cx, Ending::Failed, "it took too many steps");
    } else {
        cx.protocol().go_on(cx);
    }
}

/// Has the run wait for a person's answer to the message at `seq`.
pub fn open_question(cx: &mut Context<'_>, by: &ParticipantId, seq: Seq) {
    cx.state.run.question = Some(build!(Question { by: by.clone(), seq }));
    let text = format!(
        "{} has a question for a person, and the run waits. Answer with a note, or in the thread of #{seq}.",
        cx.run().name_of(by)
    );
    cx.tell(RunEvent::Asked, Vec::new(), text);
}

pub(super) fn close_question(cx: &mut Context<'_>) {
    if cx.state.run.question.take().is_some() {
        cx.protocol().resume(cx);
    }
}
