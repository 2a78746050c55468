//! A member's message: who answers it, and what else it sets going.

use super::Planner;
use crate::room::Outcome;
use crate::store::Entry;
use pergola_core::routing::Scene;
use pergola_core::teams::{Sign, answered_request};
use pergola_wire::teams::{ErrandKind, ScheduleMark};
use pergola_wire::{Attachment, ErrorCode, Message, Metadata, Outgoing, Participant, Problem};

impl Planner<'_> {
    /// With a `schedule`, the sender is not there, so the text is none of a run's business.
    pub(super) fn post(
        &mut self,
        sender: &Participant,
        outgoing: &Outgoing,
        schedule: Option<&ScheduleMark>,
    ) -> Result<Outcome, Problem> {
        self.check_not_archived()?;
        let files = self.take_files(sender, outgoing)?;
        let not_found = || Problem::new(ErrorCode::NotFound, "Thread root not found");
        let thread = outgoing.thread_root_id.as_ref().map(|id| self.lookups.threads.get(id).ok_or_else(not_found));
        let thread = thread.transpose()?.cloned();
        if outgoing.reply_to_seq.is_some_and(|question| !self.state.turns.is_open(&sender.id, question)) {
            return Err(Problem::new(ErrorCode::TurnClosed, "That turn is over, so the reply was not stored"));
        }
        let errand = self.find_errand(sender, outgoing)?;
        let for_run = if schedule.is_some() { Vec::new() } else { self.offer_to_run(sender, outgoing)? };

        // Nothing is refused from here on.
        let mut message = self.message_from(sender, outgoing);
        message.root_message_id = thread.as_ref().map(|thread| thread.root.clone());
        message.parent_message_id.clone_from(&message.root_message_id);
        if let Some(question) = outgoing.reply_to_seq {
            self.append.turns.extend(self.state.turns.answer(&sender.id, question, message.seq, self.now));
        }
        if !for_run.is_empty() {
            message.metadata.set_list(Metadata::ATTACHMENTS, &files);
            return Ok(self.write_lines(Some(message), for_run));
        }

        let echoed = outgoing.metadata.text(Metadata::REQUEST_ID).and_then(answered_request);
        let answers = outgoing.reply_to_seq.or(echoed).or(outgoing.seen_seq);
        let failure = echoed.zip(Sign::of_text(&message.content));
        failure.into_iter().for_each(|(seq, sign)| self.hear(&sender.id, seq, sign));
        let is_for_errand = sender.is_agent() && self.state.errands.take_answer(&message, answers);
        let is_on_floor = thread.is_none() && failure.is_none() && !is_for_errand;
        let going = errand.as_ref().and_then(|errand| errand.going());

        let (clock, flow, _) = self.state.at(self.now);
        let nominee =
            flow.floor.nominee(clock, sender, &message.content, answers).filter(|_| is_on_floor && going.is_none());
        let scene = Scene::new(clock.room, clock.roster).after_addressing(flow.last_addressed.as_ref());
        let scene = thread.as_ref().map_or(scene, |thread| scene.in_thread(thread.last_agent.as_ref()));
        // The names in a task are for the sub-room.
        let is_delegating = errand.as_ref().is_some_and(|errand| errand.kind == ErrandKind::Delegation);
        let text = if is_delegating { "" } else { &message.content };
        let route = scene.nominating(nominee).quiet(is_delegating || going.is_some()).route(sender, text);
        route.stamp(&mut message, sender);
        if is_on_floor && let Some(next) = flow.floor.follow(clock, sender, &message, &route, answers) {
            super::floor::nominate(&mut message, &next);
        }
        message.metadata.set_list(Metadata::ATTACHMENTS, &files);
        schedule.into_iter().for_each(|mark| message.metadata.set(Metadata::SCHEDULE, mark));
        let asked = errand.map(|errand| (self.ask(&errand, sender, &mut message), errand));
        self.append.entries.push(Entry::Message(message.clone()));

        if sender.is_agent() {
            let threads = self.lookups.threads.values_mut();
            for thread in threads.filter(|thread| Some(&thread.root) == message.root_message_id.as_ref()) {
                thread.last_agent.clone_from(&message.participant_id);
            }
            if !route.wakes.is_empty() {
                self.lengthen_chain(message.seq);
            }
        } else {
            self.end_chain(message.seq);
            if let ([agent], None) = (&route.wakes[..], &message.root_message_id) {
                self.state.flow.last_addressed = Some(agent.clone());
            }
        }
        asked.into_iter().for_each(|(ask, errand)| self.send_errand(ask, errand));
        Ok(Outcome::Posted(message))
    }

    /// The next entry, not yet routed.
    pub(super) fn message_from(&mut self, sender: &Participant, outgoing: &Outgoing) -> Message {
        let mut message = self.next_entry(&sender.display_name, outgoing.content.clone());
        message.participant_id = Some(sender.id.clone());
        message.client_id.clone_from(&outgoing.client_id);
        message.reply_to_seq = outgoing.reply_to_seq;
        message.metadata = outgoing.metadata.clone();
        message
    }

    fn take_files(&mut self, sender: &Participant, outgoing: &Outgoing) -> Result<Vec<Attachment>, Problem> {
        let files = outgoing.attachments.iter().map(|id| self.lookups.files.remove(&(sender.id.clone(), id.clone())));
        let gone =
            || Problem::new(ErrorCode::NotFound, "An attached file has expired or was already sent; attach it again");
        files.collect::<Option<_>>().ok_or_else(gone)
    }
}
