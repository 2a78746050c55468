//! Changes to the task list, and the notices that they make.

use super::{Batch, batch::put_in_thread, chain};
use crate::room::board::{self, Editor, Events};
use crate::room::{Effect, Outcome, State, Thread, sight, wake};
use pergola_wire::teams::{Task, TaskEvent, TaskMark, TaskPatch};
use pergola_wire::{ErrorCode, Message, Metadata, NoticeKind, Participant, Problem, RunId, Seq, build};

pub fn change(
    batch: &mut Batch<'_>,
    by: &Participant,
    number: Option<u32>,
    patch: &TaskPatch,
) -> Result<Outcome, Problem> {
    batch.check_not_archived()?;
    let decision = being_carried_out_by(batch, by);
    let State { board, roster, .. } = &mut *batch.state;
    let editor = Editor { member: by, roster, now: batch.now };
    let (number, events) = match number {
        Some(number) => (number, board.change(number, patch, editor)?),
        None => {
            let number = board.add(patch, decision, editor)?;
            (number, vec![(number, board::first_event(board.task(number)?))])
        }
    };
    announce(batch, by, events);
    Ok(Outcome::Task(batch.state.board.task(number)?.clone()))
}

pub fn delete(batch: &mut Batch<'_>, by: &Participant, number: u32) -> Result<Outcome, Problem> {
    batch.check_not_archived()?;
    if by.is_agent() {
        return Err(Problem::new(ErrorCode::Forbidden, "Only a person can delete a task; mark it done instead"));
    }
    let (task, events) = batch.state.board.remove(number)?;
    announce(batch, by, events);
    Ok(Outcome::Task(task))
}

/// Tells the room what `by` has done to the list, and stores it.
pub fn announce(batch: &mut Batch<'_>, by: &Participant, events: Events) {
    for (number, event) in events {
        if let Ok(task) = batch.state.board.task(number).cloned() {
            tell(batch, by, &task, event);
        }
    }
    // Only its last state is stored, however often a batch changes it.
    batch.effects.retain(|effect| !matches!(effect, Effect::Board(_)));
    batch.effects.push(Effect::Board(batch.state.board.clone()));
}

fn tell(batch: &mut Batch<'_>, by: &Participant, task: &Task, event: TaskEvent) {
    let assignee = task.assignee.as_ref().filter(|_| event != TaskEvent::Finished);
    let assignee = assignee.and_then(|id| batch.state.roster.member(id)).cloned();
    let to_tell = assignee.as_ref().filter(|assignee| is_to_be_told(assignee, by, task, event));
    let told = to_tell.filter(|assignee| !assignee.is_agent() || wake::check(by.account_id(), assignee).is_ok());
    let mark = build!(TaskMark {
        number: task.number,
        title: task.title.clone(),
        by_name: by.display_name.clone(),
        assignee_name: assignee.as_ref().map(|member| member.display_name.clone()),
        event: Some(event),
        waits_for: batch.state.board.waits_for(task),
        is_barred: to_tell.is_some() && told.is_none(),
    });
    let wakes_agent = told.is_some_and(Participant::is_agent);

    let mut notice = batch.next_quoting_notice(NoticeKind::Task, by.account_id(), told.map(|member| &member.id));
    notice.content = headline(&mark);
    if wakes_agent {
        notice.content += &instructions(batch.state, task);
    }
    notice.metadata.set(Metadata::TASK, &mark);
    keep_from_wary_agents(batch.state, by, task, &mut notice);
    place_in_thread(batch, task, event, &mut notice);
    let seq = notice.seq;
    batch.append(notice);
    match (wakes_agent, by.is_agent()) {
        (true, true) => chain::lengthen(batch, seq),
        (true, false) => chain::end(batch, seq),
        (false, _) => {}
    }
}

/// An agent is woken only for work that it can start. It may have to wake itself, since a turn does one task.
fn is_to_be_told(assignee: &Participant, by: &Participant, task: &Task, event: TaskEvent) -> bool {
    let is_own_doing = assignee.id == by.id;
    if !assignee.is_agent() {
        return !is_own_doing;
    }
    !task.is_blocked && (!is_own_doing || event == TaskEvent::Unblocked || task.decision.is_some())
}

fn headline(mark: &TaskMark) -> String {
    let TaskMark { by_name: by, number, title, .. } = mark;
    let assignee = mark.assignee_name.as_deref().unwrap_or("nobody");
    let mut text = match mark.event() {
        TaskEvent::Assigned => format!("{by} assigned task {number} to {assignee}: {title}"),
        TaskEvent::Unblocked => format!("Task {number}, for {assignee}, can start now: {title}"),
        TaskEvent::Reopened => format!("{by} reopened task {number}, for {assignee}: {title}"),
        TaskEvent::Finished => format!("{by} finished task {number}: {title}"),
        TaskEvent::Added | _ => format!("{by} added task {number}: {title}"),
    };
    if !mark.waits_for.is_empty() && mark.event() != TaskEvent::Finished {
        text += &format!("\nIt waits for task {}.", board::numbers(&mark.waits_for));
    }
    if mark.is_barred {
        text += &format!("\n{assignee} was not woken, because {by} may not address it. Mention it here to start it.");
    }
    text
}

/// What an agent that is to start needs, beside the title.
fn instructions(state: &State, task: &Task) -> String {
    let mut text = String::new();
    if !task.description.is_empty() {
        text += &format!("\n{}", task.description);
    }
    if task.decision.is_some() || state.board.after(task.number).next().is_some() {
        text +=
            "\nOthers are waiting for it. Once you have done it, set its state to done in the task list, or say so.";
    }
    text
}

/// The notice is on behalf of `by`, which must not make others' words in it pass for those of a caller.
fn keep_from_wary_agents(state: &State, by: &Participant, task: &Task, notice: &mut Message) {
    let mut authors = [&task.written_by, &task.described_by].into_iter().flatten();
    if authors.any(|author| Some(author) != by.account_id()) {
        sight::withhold(notice, state, |viewer| viewer.sees_task(task));
    }
}

/// A task's first notice starts its thread. That it is finished is news for the whole room.
fn place_in_thread(batch: &mut Batch<'_>, task: &Task, event: TaskEvent, notice: &mut Message) {
    // Retention may have erased the root.
    match task.thread_root_id.clone().filter(|root| batch.facts.threads.contains_key(root)) {
        Some(_) if event == TaskEvent::Finished => {}
        Some(root) => put_in_thread(notice, Some(root)),
        None => {
            batch.state.board.set_thread(task.number, notice.id.clone());
            batch.facts.threads.insert(notice.id.clone(), Thread::new(&notice.id));
        }
    }
}

/// The decision whose handover an agent is answering, so that tasks which it adds with its tool belong to that too.
fn being_carried_out_by(batch: &Batch<'_>, agent: &Participant) -> Option<RunId> {
    handed_to(batch, agent, batch.state.turns.current(&agent.id)?)
}

pub fn handed_to(batch: &Batch<'_>, agent: &Participant, question: Seq) -> Option<RunId> {
    let notice = batch.facts.messages.get(&question)?;
    let mark = notice.metadata.handover()?;
    batch.state.viewer(&agent.id, true).is_asked(notice).then_some(mark.decision)
}
