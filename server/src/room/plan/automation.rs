//! Messages that nobody typed: schedules' prompts, and webhooks' posts.

use super::Planner;
use crate::cron;
use crate::room::Outcome;
use crate::store::Entry;
use pergola_core::{plain, routing::Scene};
use pergola_wire::teams::{Schedule, ScheduleMark};
use pergola_wire::{Kind, Metadata, NoticeKind, Outgoing, Participant, ParticipantId, Problem, Role, Timestamp, build};

/// A webhook posts as a guest with no account, so only agents that anyone may address listen to it.
pub(super) fn webhook(id: &ParticipantId, name: &str) -> Participant {
    build!(Participant { id: id.clone(), display_name: name.to_owned(), kind: Kind::Guest })
}

impl Planner<'_> {
    /// It is no person, so it leaves the chain and the floor as they are.
    pub(super) fn post_from_webhook(&mut self, hook: &Participant, outgoing: &Outgoing) -> Result<Outcome, Problem> {
        self.check_not_archived()?;
        let mut message = self.message_from(hook, outgoing);
        plain::break_task_prefix(&mut message.content);
        Scene::new(&self.state.room, &self.state.roster)
            .quiet(true)
            .route(hook, &message.content)
            .stamp(&mut message, hook);
        message.metadata.insert(Metadata::WEBHOOK, true);
        self.append.entries.push(Entry::Message(message.clone()));
        Ok(Outcome::Posted(message))
    }

    /// The next due time is counted from now, so all that were missed give one post.
    pub(super) fn post_schedules(&mut self) {
        for place in 0..self.state.schedules.len() {
            let Some(due_at) = self.state.schedules[place].next_at.filter(|at| *at <= self.now) else { continue };
            let mut schedule = self.state.schedules[place].clone();
            self.post_schedule(&schedule, due_at);
            schedule.next_at = cron::next_after(&schedule, self.now).ok();
            schedule.is_over_budget = self.lookups.is_over_budget;
            self.append.schedules.push((schedule.clone(), due_at));
            self.state.schedules[place] = schedule;
        }
    }

    fn post_schedule(&mut self, schedule: &Schedule, due_at: Timestamp) {
        let author = self.state.member(&schedule.author).filter(|author| author.role != Role::Observer).cloned();
        let Some(author) = author.filter(|_| self.check_not_archived().is_ok()) else { return };
        let mark = build!(ScheduleMark { id: schedule.id.clone(), due_at });
        if !self.lookups.is_over_budget {
            if let Err(problem) = self.post(&author, &schedule.prompt.as_str().into(), Some(&mark)) {
                tracing::warn!(schedule = %schedule.id, %problem, "a scheduled prompt was refused");
            }
        } else if !schedule.is_over_budget {
            let text = "A scheduled prompt is being skipped, because the room's budget is used up.";
            self.notice(NoticeKind::Schedule, text.to_owned());
            if let Some(Entry::Message(notice)) = self.append.entries.last_mut() {
                notice.metadata.set(Metadata::SCHEDULE, &mark);
            }
        }
    }
}
