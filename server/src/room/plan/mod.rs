//! Decides what a batch of writes stores: authorises, drops repeats, routes, and gives each entry its `seq`.
//!
//! Planning moves the state ahead of the store. If the commit fails, the task throws that state away and reloads.

mod runs;

use super::{Action, Outcome, Write, lookups::Lookups, state::State};
use crate::store::{Append, Entry, new_id};
use pergola_core::access::{self, Permission};
use pergola_core::amend::Amendment;
use pergola_core::{names, protocol::Input, routing::Scene};
use pergola_wire::{ApprovalAnswer, Attachment, Change, MessageId, MessageUpdate, rest::TurnFilter};
use pergola_wire::{ErrorCode, Message, Metadata, NoticeKind, Outgoing, Participant, Problem, Release, Seq};
use pergola_wire::{Kind, Timestamp, Turn, build};

pub struct Plan {
    pub append: Append,
    /// One for each write, in order.
    pub outcomes: Vec<Result<Outcome, Problem>>,
}

pub fn plan(state: &mut State, batch: &[Write], lookups: Lookups, now: Timestamp) -> Plan {
    let (flow_before, run_before) = (state.flow.clone(), state.run.clone());
    let append = Append { room_id: state.room.id.clone(), ..Append::default() };
    let mut planner = Planner { state, lookups, append, now };
    planner.before_writes();
    let outcomes = batch.iter().enumerate().map(|(place, write)| planner.apply(place, write)).collect();
    planner.after_writes();
    let Planner { state, mut append, .. } = planner;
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
        let member = self.state.member(&write.by).cloned();
        let needs = if matches!(write.action, Action::Report(_)) { Permission::Read } else { Permission::Post };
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
            (Action::Post(outgoing), _) => self.post(&member, outgoing),
            (Action::Amend { message, amendment, is_server_admin }, _) => {
                self.amend(&member, message, amendment, *is_server_admin)
            }
            (Action::Report(report), true) => {
                if report.seq <= self.state.visible(true) {
                    let turn = self.state.turns.report(&member, report, self.now);
                    turn.iter().for_each(|turn| self.after_report(turn));
                    self.append.turns.extend(turn);
                }
                Ok(Outcome::Reported)
            }
            (Action::Continue, false) => self.resume_chain(&member),
            (Action::Stop(filter), false) => {
                let stopped = self.state.turns.stop(filter, self.now);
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

    fn post(&mut self, sender: &Participant, outgoing: &Outgoing) -> Result<Outcome, Problem> {
        self.check_not_archived()?;
        let files = self.take_files(sender, outgoing)?;
        let not_found = || Problem::new(ErrorCode::NotFound, "Thread root not found");
        let thread = outgoing.thread_root_id.as_ref().map(|id| self.lookups.threads.get(id).ok_or_else(not_found));
        let thread = thread.transpose()?.cloned();
        if outgoing.reply_to_seq.is_some_and(|question| !self.state.turns.is_open(&sender.id, question)) {
            return Err(Problem::new(ErrorCode::TurnClosed, "That turn is over, so the reply was not stored"));
        }
        let (seq, for_run) = (self.state.last_seq.next(), self.offer_to_run(sender, outgoing)?);
        if let Some(question) = outgoing.reply_to_seq {
            self.append.turns.extend(self.state.turns.answer(&sender.id, question, seq, self.now));
        }

        let State { room, roster, flow, .. } = &*self.state;
        let scene = Scene::new(room, roster).after_addressing(flow.last_addressed.as_ref());
        let scene = thread.as_ref().map_or(scene, |thread| scene.in_thread(thread.last_agent.as_ref()));
        let route = scene.route(sender, &outgoing.content);
        let mut message = self.next_entry(&sender.display_name, outgoing.content.clone());
        message.participant_id = Some(sender.id.clone());
        message.root_message_id = thread.map(|thread| thread.root);
        message.parent_message_id.clone_from(&message.root_message_id);
        message.client_id.clone_from(&outgoing.client_id);
        message.reply_to_seq = outgoing.reply_to_seq;
        message.metadata = outgoing.metadata.clone();
        route.stamp(&mut message, sender);
        message.metadata.set_list(Metadata::ATTACHMENTS, &files);
        if !for_run.is_empty() {
            return Ok(self.write_lines(Some(message), for_run));
        }
        self.append.entries.push(Entry::Message(message.clone()));

        if sender.is_agent() {
            self.after_agent(&message, !route.wakes.is_empty());
        } else {
            if let Some(held_from) = self.state.flow.chain.person_speaks() {
                self.release(held_from..seq, true);
            }
            if let ([agent], None) = (&route.wakes[..], &message.root_message_id) {
                self.state.flow.last_addressed = Some(agent.clone());
            }
        }
        Ok(Outcome::Posted(message))
    }

    fn take_files(&mut self, sender: &Participant, outgoing: &Outgoing) -> Result<Vec<Attachment>, Problem> {
        let files = outgoing.attachments.iter().map(|id| self.lookups.files.remove(&(sender.id.clone(), id.clone())));
        let gone =
            || Problem::new(ErrorCode::NotFound, "An attached file has expired or was already sent; attach it again");
        files.collect::<Option<_>>().ok_or_else(gone)
    }

    fn amend(
        &mut self,
        by: &Participant,
        id: &MessageId,
        amendment: &Amendment,
        is_server_admin: bool,
    ) -> Result<Outcome, Problem> {
        if *amendment != Amendment::Delete {
            self.check_not_archived()?;
        }
        let is_visible = |message: &&mut Message| message.seq <= self.state.visible(by.is_agent());
        let target = self
            .lookups
            .targets
            .get_mut(id)
            .filter(is_visible)
            .ok_or_else(|| Problem::new(ErrorCode::NotFound, "Message not found"))?;
        if amendment.apply(target, by, is_server_admin, self.now)? {
            self.state.last_seq = self.state.last_seq.next();
            let change = build!(Change {
                id: new_id(),
                seq: self.state.last_seq,
                kind: amendment.kind(),
                participant_id: by.id.clone(),
                created_at: self.now
            });
            self.append.entries.push(Entry::Update(build!(MessageUpdate { message: target.clone(), change })));
        }
        let target = target.clone();
        if *amendment == Amendment::Delete {
            self.append.turns.extend(self.state.turns.stop(&build!(TurnFilter { seq: Some(target.seq) }), self.now));
            self.inform_run(Input::Deleted(target.seq));
        }
        Ok(Outcome::Amended(target))
    }

    fn check_not_archived(&self) -> Result<(), Problem> {
        match self.state.room.archived_at {
            Some(_) => Err(Problem::new(ErrorCode::Forbidden, "This room is archived; a room admin can unarchive it")),
            None => Ok(()),
        }
    }

    fn after_agent(&mut self, message: &Message, wakes_another: bool) {
        let threads = self.lookups.threads.values_mut();
        for thread in threads.filter(|thread| Some(&thread.root) == message.root_message_id.as_ref()) {
            thread.last_agent.clone_from(&message.participant_id);
        }
        let limit = self.state.room.chain_limit;
        if wakes_another && self.state.flow.chain.agent_wakes_agent(message.seq, limit) {
            let text = format!(
                "The agents are paused: they reached the chain limit of {limit} with no person between. \
                 Continue to let them go on, or write a message."
            );
            self.notice(NoticeKind::ChainLimit, text);
        }
    }

    fn resume_chain(&mut self, person: &Participant) -> Result<Outcome, Problem> {
        let nothing_held = || Problem::new(ErrorCode::Conflict, "The agents are not paused, so nothing is held");
        let held_from = self.state.flow.chain.resume().ok_or_else(nothing_held)?;
        self.release(held_from..self.state.last_seq.next(), false);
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
