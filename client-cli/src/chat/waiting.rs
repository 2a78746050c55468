//! `--wait`: which agents have yet to deal with what this run asked of them.

use pergola_sdk::wire::{ParticipantId, RoomId, Seq, Turn, TurnState};
use pergola_sdk::{Event, EventKind};
use std::collections::{BTreeSet, HashSet};

#[derive(Default)]
pub struct Waiting {
    /// Rooms whose replay is over, so that a message of one's own is one from this run.
    live_rooms: HashSet<RoomId>,
    awaited: BTreeSet<(RoomId, Seq, ParticipantId)>,
    any_failed: bool,
}

impl Waiting {
    pub fn observe(&mut self, Event { room, state, kind, .. }: &Event) {
        match kind {
            EventKind::CaughtUp => drop(self.live_rooms.insert(room.id().clone())),
            EventKind::Message(message) if state.is_mine(message) && self.live_rooms.contains(room.id()) => {
                let agents = state.participants.iter().filter(|member| state.is_to_answer(member, message));
                self.awaited.extend(agents.map(|agent| (room.id().clone(), message.seq, agent.id.clone())));
            }
            // An agent that reports no turns does not say what it is answering, so it counts for the oldest question.
            EventKind::Message(reply) if reply.reply_to_seq.is_none() => {
                let is_its = |(_, _, agent): &&(_, _, ParticipantId)| Some(agent) == reply.participant_id.as_ref();
                if let Some(oldest) = self.awaited.iter().find(is_its).cloned() {
                    self.awaited.remove(&oldest);
                }
            }
            EventKind::Turn(turn) => self.settle(turn),
            EventKind::Changed | EventKind::Connected(_) => {
                let has_left = |(id, _, agent): &(RoomId, Seq, _)| id == room.id() && state.member(agent).is_none();
                self.any_failed |= self.awaited.extract_if(.., has_left).count() > 0;
            }
            _ => {}
        }
    }

    /// Awaits turns that this run has reopened.
    pub fn add(&mut self, turns: &[Turn]) {
        self.awaited.extend(turns.iter().map(key));
    }

    pub fn settle(&mut self, turn: &Turn) {
        if !turn.is_open() && self.awaited.remove(&key(turn)) {
            self.any_failed |= turn.state.is_some_and(TurnState::can_retry);
        }
    }

    /// The messages that are waited on.
    pub fn questions(&self) -> BTreeSet<(RoomId, Seq)> {
        self.awaited.iter().map(|(room, seq, _)| (room.clone(), *seq)).collect()
    }

    pub fn is_over(&self) -> bool {
        self.awaited.is_empty()
    }

    pub fn any_failed(&self) -> bool {
        self.any_failed
    }
}

fn key(turn: &Turn) -> (RoomId, Seq, ParticipantId) {
    (turn.room_id.clone(), turn.seq, turn.participant_id.clone())
}
