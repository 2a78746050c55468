//! `--wait`: which agents have yet to deal with the messages that this run sent.

use pergola_sdk::rules::routing::addresses;
use pergola_sdk::wire::{ParticipantId, RoomId, Seq, TurnState};
use pergola_sdk::{Event, EventKind};
use std::collections::HashSet;

#[derive(Default)]
pub struct Waiting {
    /// Rooms whose replay is over, so that a message of one's own is one from this run.
    live_rooms: HashSet<RoomId>,
    awaited: HashSet<(ParticipantId, Seq)>,
    any_failed: bool,
}

impl Waiting {
    pub fn observe(&mut self, Event { room, state, kind, .. }: &Event) {
        match kind {
            EventKind::CaughtUp => drop(self.live_rooms.insert(room.id().clone())),
            EventKind::Message(message) if state.is_mine(message) && self.live_rooms.contains(room.id()) => {
                let agents =
                    state.participants.iter().filter(|member| member.is_agent() && member.id != state.participant_id);
                let awaited = agents.filter(|agent| agent.online || addresses(&message.metadata.mentions(), agent));
                self.awaited.extend(awaited.map(|agent| (agent.id.clone(), message.seq)));
            }
            // A reply is replayed after a lost link, and the turn frame that went with it is not.
            EventKind::Message(reply) => {
                if let Some(answered) = reply.participant_id.clone().zip(reply.reply_to_seq) {
                    self.awaited.remove(&answered);
                }
            }
            EventKind::Turn(turn)
                if !turn.is_open() && self.awaited.remove(&(turn.participant_id.clone(), turn.seq)) =>
            {
                self.any_failed |= turn.state.is_some_and(TurnState::can_retry);
            }
            _ => {}
        }
    }

    pub fn is_over(&self) -> bool {
        self.awaited.is_empty()
    }

    pub fn any_failed(&self) -> bool {
        self.any_failed
    }
}
