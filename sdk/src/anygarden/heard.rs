//! What an agent has heard in a room. An Anygarden server gives no briefing, so this stands in for one.

use crate::RoomState;
use pergola_core::room::sight::is_query_result;
use pergola_wire::{Message, Seq, briefing::Briefing, build};
use std::collections::BTreeMap;

const MESSAGES: usize = 200;

#[derive(Default)]
pub struct Heard {
    /// With whether it is context, and not an exchange of the agent's own.
    messages: BTreeMap<Seq, (Message, bool)>,
    has_earlier: bool,
}

impl Heard {
    pub fn add_context(&mut self, message: Message) {
        self.add(message, true);
    }

    pub fn add_exchange(&mut self, question: Message, reply: Option<Message>) {
        for message in [question].into_iter().chain(reply) {
            self.add(message, false);
        }
    }

    /// The flags are applied on the way out too, so that turning one off also hides what was taken in before.
    pub fn briefing(&self, question: &Message, room: &RoomState) -> Briefing {
        let view = room.view();
        let mut briefing =
            build!(Briefing { description: room.room.description.clone(), has_earlier: self.has_earlier });
        for (message, is_context) in self.messages.values() {
            if *is_context && view.bars_context(is_query_result(message)).is_some() {
                continue;
            }
            if !is_context && !room.is_mine(message) {
                briefing.answered.push(message.seq);
            }
            let thread = message.root_message_id.as_ref().unwrap_or(&message.id);
            if question.root_message_id.as_ref() == Some(thread) {
                briefing.thread.push(message.clone());
            } else {
                briefing.recent.push(message.clone());
            }
        }
        briefing.roots = briefing.recent.clone();
        briefing
    }

    fn add(&mut self, message: Message, is_context: bool) {
        self.messages.insert(message.seq, (message, is_context));
        if self.messages.len() > MESSAGES {
            self.messages.pop_first();
            self.has_earlier = true;
        }
    }
}
