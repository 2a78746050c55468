//! Carrying out a decision: its text goes to an agent, and the agent's answer becomes tasks.

use super::{Batch, chain, tasks};
use crate::decision::breakdown::{self, Draft, Piece};
use crate::names::fold;
use crate::room::board::{self, Board, Editor};
use crate::room::wait::{Waiter, request_id};
use crate::room::{Outcome, State, excerpt, sight};
use pergola_wire::decisions::Handover;
use pergola_wire::teams::{Task, TaskPatch};
use pergola_wire::{ErrorCode, Message, Metadata, NoticeKind, Participant, Problem, RunId, Seq, build, limits};
use std::collections::BTreeMap;

/// The tasks that were taken from an answer, and what could not be.
#[derive(Default)]
pub struct Taken {
    added: Vec<u32>,
    complaints: Vec<String>,
}

pub fn hand_over(batch: &mut Batch<'_>, by: &Participant, id: &RunId, agent: &str) -> Result<Outcome, Problem> {
    batch.check_not_archived()?;
    let conflict = |detail| Problem::new(ErrorCode::Conflict, detail);
    let run = batch.facts.decisions.get(id).ok_or_else(|| Problem::new(ErrorCode::NotFound, "Decision not found"))?;
    let agreed = run.proposal.as_ref().filter(|_| run.result().is_some());
    let agreed =
        agreed.ok_or_else(|| conflict("Nothing was agreed, so there is nothing to carry out; start a new run"))?;
    // The facts are from before this batch, which may have deleted either message.
    let standing = |seq| batch.message(seq).filter(|message| !message.metadata.is_set(Metadata::DELETED_AT)).cloned();
    let source = standing(agreed.seq).ok_or_else(|| conflict("The agreed text has been deleted; start a new run"))?;
    let task = standing(run.task_seq);
    let text = breakdown::request(&by.display_name, task.as_ref().map_or("(deleted)", |_| &run.task), &agreed.text);
    let agent = board::find_member(agent.trim(), by, &batch.state.roster)?.clone();
    if !agent.is_agent() {
        let detail = format!("{} is a person; choose one of the room's agents", agent.display_name);
        return Err(Problem::new(ErrorCode::Invalid, detail));
    }

    let mut notice = batch.next_quoting_notice(NoticeKind::Handover, by.account_id(), Some(&agent.id));
    let mark = build!(Handover {
        decision: id.clone(),
        seq: notice.seq,
        by_name: by.display_name.clone(),
        agent_name: agent.display_name
    });
    notice.content = text;
    notice.metadata.set(Metadata::HANDOVER, &mark);
    notice.metadata.insert(Metadata::REQUEST_ID, request_id(notice.seq));
    for source in [source].into_iter().chain(task) {
        sight::withhold_as(&mut notice, batch.state, &source);
        batch.record_copy(batch.place(source.seq), batch.place(notice.seq));
    }
    batch.state.flow.waits.open(Waiter::Person, &agent.id, notice.seq, batch.now);
    chain::end(batch, notice.seq);
    batch.append(notice.clone());
    Ok(Outcome::Posted(notice))
}

/// If the message answers a handover, moves its tasks to the list. One that is refused stays in the text.
pub fn take_tasks(batch: &mut Batch<'_>, agent: &Participant, question: Seq, answer: &mut Message) -> Option<Taken> {
    let decision = tasks::handed_to(batch, agent, question)?;
    let State { board, roster, .. } = &mut *batch.state;
    let by = Editor { member: agent, roster, now: batch.now };
    let mut taken = Taken::default();
    let mut numbers = BTreeMap::new();
    let mut new_tasks = Vec::new();
    let mut kept = Vec::new();
    for piece in breakdown::read(&answer.content) {
        let draft = match piece {
            Piece::Task(draft) => draft,
            Piece::Prose(line) => {
                kept.push(line);
                continue;
            }
        };
        let new = new_task(&draft);
        // It may have used its tool too, or be asked a second time.
        if let Some(same) = board.tasks().iter().find(|task| is_same(task, &new, &decision, &taken.added)) {
            numbers.insert(draft.label, same.number);
            kept.extend(draft.lines);
            continue;
        }
        match board.add(&new, Some(decision.clone()), by) {
            Ok(number) => {
                numbers.insert(draft.label, number);
                taken.added.push(number);
                new_tasks.push((number, draft));
            }
            Err(problem) => {
                taken.complaints.push(format!("TASK {} was not added. {problem}.", draft.label));
                kept.extend(draft.lines);
            }
        }
    }
    for (number, draft) in new_tasks {
        if let Err(problem) = arrange(board, number, &draft, &numbers, by) {
            taken.complaints.push(format!("Task {number} was left with nobody. {problem}."));
        }
    }
    if !taken.added.is_empty() {
        let rest = breakdown::remainder(&kept);
        answer.content =
            format!("{rest}\n\nAdded to the task list: {}.", board::numbers(&taken.added)).trim().to_owned();
    } else if taken.complaints.is_empty() && board.tasks().iter().all(|task| task.decision.as_ref() != Some(&decision))
    {
        let name = &agent.display_name;
        taken
            .complaints
            .push(format!("{name}'s answer holds no tasks. Carry the decision out again, or add them yourself."));
    }
    Some(taken)
}

/// Follows the answer that [`take_tasks`] was given.
pub fn announce(batch: &mut Batch<'_>, agent: &Participant, answer: &Message, taken: Taken) {
    if !taken.complaints.is_empty() {
        let mut notice = batch.next_quoting_notice(NoticeKind::Handover, agent.account_id(), None);
        notice.content = taken.complaints.join("\n");
        batch.record_copy(batch.place(answer.seq), batch.place(notice.seq));
        batch.append(notice);
    }
    let added = batch.state.board.tasks().iter().filter(|task| taken.added.contains(&task.number));
    let events = added.map(|task| (task.number, board::first_event(task))).collect();
    tasks::announce(batch, agent, events);
}

/// A title that is too long is cut, and opens the description whole.
fn new_task(draft: &Draft<'_>) -> TaskPatch {
    let mut title = draft.title.to_owned();
    let mut description = draft.details.join("\n");
    if title.chars().count() > limits::TITLE_CHARS {
        description = format!("{title}\n{description}");
        title = excerpt(&title, limits::TITLE_CHARS - 1);
    }
    build!(TaskPatch { title: Some(title), description: Some(description) })
}

/// One answer may give the same title twice, to two assignees.
fn is_same(task: &Task, new: &TaskPatch, decision: &RunId, added_now: &[u32]) -> bool {
    task.decision.as_ref() == Some(decision)
        && !added_now.contains(&task.number)
        && new.title.as_deref().map(fold) == Some(fold(&task.title))
}

/// The order comes first, so that nobody is given a task whose place in it is not known.
fn arrange(
    board: &mut Board,
    number: u32,
    draft: &Draft<'_>,
    numbers: &BTreeMap<u32, u32>,
    by: Editor<'_>,
) -> Result<(), Problem> {
    let missing =
        |label| Problem::new(ErrorCode::NotFound, format!("It comes after TASK {label}, which was not added"));
    let earlier = draft.after.iter().map(|label| numbers.get(label).copied().ok_or_else(|| missing(label)));
    board.change(number, &build!(TaskPatch { blocked_by: Some(earlier.collect::<Result<_, _>>()?) }), by)?;
    board.change(number, &build!(TaskPatch { assignee: draft.assignee.map(str::to_owned) }), by)?;
    Ok(())
}
