//! Decides what a batch of writes stores: authorises, drops repeats, routes, and gives each entry its `seq`.
//!
//! Planning moves the state ahead of the store. If the commit fails, the task throws that state away and reloads.

mod amend;
mod automation;
mod errands;
mod floor;
mod post;
mod runs;
mod tasks;

use super::{Action, Outcome, Write, lookups::Lookups, state::State};
use crate::store::{Append, Entry, new_id};
use pergola_core::access::{self, Permission};
use pergola_core::routing::{Scene, stamp_notice};
use pergola_core::{names, teams::Sign};
use pergola_wire::{ApprovalAnswer, ErrorCode, Kind, Message, Metadata, NoticeKind, Participant, ParticipantId};
use pergola_wire::{Problem, Release, Seq, Timestamp, Turn, build};

pub struct Plan {
    pub append: Append,
    /// One for each write, in order.
    pub outcomes: Vec<Result<Outcome, Problem>>,
}

pub fn plan(state: &mut State, batch: &[Write], lookups: Lookups, now: Timestamp) -> Plan {
    let (flow_before, run_before, errands_before) = (state.flow.clone(), state.run.clone(), state.errands.clone());
    let append = Append { room_id: state.room.id.clone(), ..Append::default() };
    let mut planner = Planner { state, lookups, append, now };
    planner.before_writes();
    planner.read_letters();
    planner.post_schedules();
    let outcomes = batch.iter().enumerate().map(|(place, write)| planner.apply(place, write)).collect();
    planner.settle_errands();
    planner.pass_floor();
    planner.after_writes();
    let Planner { state, mut append, .. } = planner;
    state.flow.is_waiting = state.flow.floor.about().is_some() || !state.errands.is_empty();
    append.errands = (state.errands != errands_before).then(|| state.errands.clone());
    append.flow = (state.flow != flow_before).then(|| state.flow.clone());
    append.runs.extend(state.run.iter().filter(|run| run_before.as_ref() != Some(run)).cloned());
    Plan { append, outcomes }
}

struct Planner<'a> {
    state: &'a mut State,
    lookups: Lookups,
    append: Append,
    now: Timestamp,
}

impl Planner<'_> {
    fn apply(&mut self, place: usize, write: &Write) -> Result<Outcome, Problem> {
        if self.state.token_version(&write.by).is_some_and(|current| current > write.token_version) {
            return Err(Problem::new(ErrorCode::Unauthenticated, "Invalid or expired token"));
        }
        let member = match &write.action {
            Action::Hook(name, _) => Some(automation::webhook(&write.by, name)),
            _ => self.state.member(&write.by).cloned(),
        };
        let needs = if matches!(write.action, Action::Report(_) | Action::Sign(..)) {
            Permission::Read
        } else {
            Permission::Post
        };
        access::check(member.as_ref().map(|member| member.role), false, needs)?;
        let member = member.unwrap_or_default();
        let key = write.client_id().map(|client_id| (member.id.clone(), client_id.clone()));
        if let Some(stored) = key.as_ref().and_then(|key| self.lookups.sent.get(key)) {
            return Ok(Outcome::Repeated(stored.clone()));
        }
        let outcome = self.carry_out(place, member, &write.action)?;
        if let (Some(key), Outcome::Posted(message)) = (key, &outcome) {
            self.lookups.sent.insert(key, message.clone());
        }
        Ok(outcome)
    }

    fn carry_out(&mut self, place: usize, member: Participant, action: &Action) -> Result<Outcome, Problem> {
        match (action, member.is_agent()) {
            (Action::Run(action), _) => self.run_action(&member, action),
            (Action::Post(outgoing), _) => self.post(&member, outgoing, None),
            (Action::Hook(_, outgoing), _) => self.post_from_webhook(&member, outgoing),
            (Action::Task(number, patch), _) => self.change_task(&member, *number, patch),
            (Action::DeleteTask(number), _) => self.delete_task(&member, *number),
            (Action::Sign(seq, sign), _) => {
                self.hear(&member.id, *seq, *sign);
                Ok(Outcome::Unchanged)
            }
            (Action::Amend { message, amendment, is_server_admin }, _) => {
                self.amend(&member, message, amendment, *is_server_admin)
            }
            (Action::Report(report), true) => {
                if report.seq <= self.state.visible(true) {
                    let turn = self.state.turns.report(&member, report, self.now);
                    if let Some(turn) = &turn {
                        self.after_report(turn);
                        self.hear(&member.id, turn.seq, Sign::of_turn(turn));
                    }
                    self.append.turns.extend(turn);
                }
                Ok(Outcome::Reported)
            }
            (Action::Continue, false) => self.resume_chain(&member),
            (Action::Stop(filter), false) => {
                let stopped = self.state.turns.stop(filter, self.now);
                for turn in &stopped {
                    self.state.flow.floor.withdraw(turn.seq);
                    self.hear(&turn.participant_id, turn.seq, Sign::of_turn(turn));
                }
                Ok(self.changed(stopped))
            }
            (Action::Retry(_), false) => {
                let turns = self.lookups.retryable.remove(&place).into_iter().flatten();
                let reopened: Vec<_> = turns.filter_map(|turn| self.state.turns.retry(turn, self.now)).collect();
                self.append.reopened.extend_from_slice(&reopened);
                Ok(self.changed(reopened))
            }
            (Action::Approve(answer), false) => self.approve(&member, answer),
            (Action::Report(_), false) => Err(Problem::new(ErrorCode::Forbidden, "Only agents report turns")),
            (_, true) => Err(Problem::new(ErrorCode::Forbidden, "Only a person can stop, retry, continue or approve")),
        }
    }

    /// Passes on what an agent has shown to whatever is waiting for it.
    fn hear(&mut self, agent: &ParticipantId, seq: Seq, sign: Sign) {
        self.state.flow.floor.hear(agent, seq, sign);
        self.state.errands.hear(agent, seq, sign);
    }

    fn check_not_archived(&self) -> Result<(), Problem> {
        match self.state.room.archived_at {
            Some(_) => Err(Problem::new(ErrorCode::Forbidden, "This room is archived; a room admin can unarchive it")),
            None => Ok(()),
        }
    }

    /// Counts an entry by which an agent wakes another.
    fn lengthen_chain(&mut self, seq: Seq) {
        let limit = self.state.room.chain_limit;
        if self.state.flow.chain.agent_wakes_agent(seq, limit) {
            let text = format!(
                "The agents are paused: they reached the chain limit of {limit} with no person between. \
                 Continue to let them go on, or write a message."
            );
            self.notice(NoticeKind::ChainLimit, text);
        }
    }

    /// A person has acted with this entry, so what was held before it goes to the agents as context.
    fn end_chain(&mut self, seq: Seq) {
        if let Some(held_from) = self.state.flow.chain.person_speaks() {
            self.release(held_from..seq, true);
        }
    }

    fn resume_chain(&mut self, person: &Participant) -> Result<Outcome, Problem> {
        let nothing_held = || Problem::new(ErrorCode::Conflict, "The agents are not paused, so nothing is held");
        let held_from = self.state.flow.chain.resume().ok_or_else(nothing_held)?;
        self.release(held_from..self.state.last_seq.next(), false);
        self.state.flow.floor.resume(self.now);
        let text = format!("{} let the agents continue.", person.display_name);
        Ok(Outcome::Posted(self.notice(NoticeKind::ChainContinued, text)))
    }

    /// The notice is the lasting record of who decided.
    fn approve(&mut self, person: &Participant, answer: &ApprovalAnswer) -> Result<Outcome, Problem> {
        let over = || Problem::new(ErrorCode::Conflict, "That tool call is no longer waiting for an answer");
        let agent = self.state.member(&answer.participant_id).cloned().ok_or_else(over)?;
        if person.kind == Kind::Guest || !agent.listens_to(person.account_id()) {
            let detail = format!("Only team members who may address {} can decide; ask one", agent.display_name);
            return Err(Problem::new(ErrorCode::Forbidden, detail));
        }
        let turn = self.state.turns.approve(answer, self.now).ok_or_else(over)?;
        let tool = turn.approval.as_ref().map_or("", |approval| &approval.tool);
        let verb = if answer.allow { "allowed" } else { "did not allow" };
        self.notice(
            NoticeKind::Approval,
            format!("{} {verb} {} to use {tool}.", person.display_name, agent.display_name),
        );
        Ok(self.changed(vec![turn]))
    }

    fn release(&mut self, held: std::ops::Range<Seq>, as_context: bool) {
        self.append.releases.push((held, build!(Release { at: self.now, as_context })));
    }

    fn notice(&mut self, kind: NoticeKind, text: String) -> Message {
        let mut notice = self.next_entry(names::SERVER, text);
        notice.metadata.insert(Metadata::SYSTEM_ORIGIN, kind.as_str());
        notice.metadata.insert(Metadata::INGEST_ONLY, true);
        self.append.entries.push(Entry::Message(notice.clone()));
        notice
    }

    /// The start of a notice that quotes members, and mentions `to`.
    fn quoting(&mut self, kind: NoticeKind, to: Option<&ParticipantId>) -> Message {
        let mut notice = self.next_entry(names::SERVER, String::new());
        stamp_notice(&mut notice, kind, to, Scene::new(&self.state.room, &self.state.roster));
        notice
    }

    fn next_entry(&mut self, sender_name: &str, content: String) -> Message {
        self.state.last_seq = self.state.last_seq.next();
        build!(Message {
            id: new_id(),
            room_id: self.state.room.id.clone(),
            seq: self.state.last_seq,
            sender_name: sender_name.to_owned(),
            content,
            created_at: self.now,
        })
    }

    fn changed(&mut self, turns: Vec<Turn>) -> Outcome {
        self.append.turns.extend_from_slice(&turns);
        Outcome::Turns(turns)
    }
}
