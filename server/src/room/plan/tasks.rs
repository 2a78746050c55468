//! Changes to the task list, and the notices that they make.

use super::Planner;
use crate::room::Outcome;
use crate::store::Entry;
use pergola_wire::teams::{TaskMark, TaskPatch};
use pergola_wire::{ErrorCode, Metadata, NoticeKind, Participant, Problem};

impl Planner<'_> {
    pub(super) fn change_task(
        &mut self,
        by: &Participant,
        number: Option<u32>,
        patch: &TaskPatch,
    ) -> Result<Outcome, Problem> {
        self.check_not_archived()?;
        let (task, mark) = self.state.board.change(number, patch, by, &self.state.roster, self.now)?;
        self.append.board = Some(self.state.board.clone());
        let Some(mark) = mark else { return Ok(Outcome::Task(task)) };

        let told = task.assignee.as_ref().filter(|id| mark.assignee_name.is_some() && **id != by.id);
        let wakes_agent = told.and_then(|id| self.state.member(id)).is_some_and(Participant::is_agent);
        let mut notice = self.quoting(NoticeKind::Task, told);
        notice.content = match &mark {
            TaskMark { by_name, number, title, assignee_name: Some(name), .. } => {
                format!("{by_name} assigned task {number} to {name}: {title}")
            }
            TaskMark { by_name, number, title, .. } => format!("{by_name} finished task {number}: {title}"),
        };
        notice.metadata.set(Metadata::TASK, &mark);
        let seq = notice.seq;
        self.append.entries.push(Entry::Message(notice));
        match (wakes_agent, by.is_agent()) {
            (true, true) => self.lengthen_chain(seq),
            (true, false) => self.end_chain(seq),
            (false, _) => {}
        }
        Ok(Outcome::Task(task))
    }

    pub(super) fn delete_task(&mut self, by: &Participant, number: u32) -> Result<Outcome, Problem> {
        self.check_not_archived()?;
        if by.is_agent() {
            return Err(Problem::new(ErrorCode::Forbidden, "Only a person can delete a task; mark it done instead"));
        }
        let task = self.state.board.remove(number)?;
        self.append.board = Some(self.state.board.clone());
        Ok(Outcome::Task(task))
    }
}
