//! What open tabs are told of.

use pergola_core::room::{Effect, LogEntry, State, inbox::InboxChange};
use pergola_wire::{AccountId, ChangeKind, Message, ParticipantId, RoomId, Seq};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub enum News {
    /// Anyone's list of rooms may have changed, or other news may have been lost.
    Directory,
    /// The room's settings have changed, or it is gone.
    Room(RoomId),
    /// The account has changed, or which rooms it is in.
    Account(AccountId),
    Growth(Growth),
    /// `read_seq` is where the mark has moved to, if it has.
    Read {
        person: AccountId,
        room: RoomId,
        read_seq: Option<Seq>,
        has_seen: bool,
    },
}

/// What one commit means for a room's counts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Growth {
    pub room: RoomId,
    /// The end of the log before it, and after.
    pub after: Seq,
    pub last_seq: Seq,
    pub added: Vec<Counted>,
    pub deleted: Vec<Counted>,
    /// The people whose inbox has changed.
    pub called: Vec<ParticipantId>,
    /// Any item in the room may have closed, or have other text.
    pub touches_items: bool,
}

/// A message that counts as unread, and its sender.
pub type Counted = (Seq, Option<ParticipantId>);

impl Growth {
    /// `state` already includes the effects. `None` if they change no count.
    pub fn of(state: &State, effects: &[Effect]) -> Option<Self> {
        let counted = |message: &Message| {
            message.root_message_id.is_none().then(|| (message.seq, message.participant_id.clone()))
        };
        let mut growth = Self { room: state.room.id.clone(), last_seq: state.last_seq, ..Self::default() };
        let entries = effects.iter().filter_map(Effect::entry).count();
        growth.after = Seq(state.last_seq.0 - entries as u64);
        for effect in effects {
            match effect {
                Effect::Entry(LogEntry::Message(message)) => growth.added.extend(counted(message)),
                Effect::Entry(LogEntry::Update(update)) => {
                    growth.touches_items |= update.change.kind.erases_text();
                    growth
                        .deleted
                        .extend(counted(&update.message).filter(|_| update.change.kind == ChangeKind::Delete));
                }
                Effect::Inbox(InboxChange::Open(item) | InboxChange::List(item) | InboxChange::Close(item)) => {
                    growth.called.push(item.person.clone());
                }
                Effect::Inbox(InboxChange::CloseFailure(_)) | Effect::Board(_) => growth.touches_items = true,
                Effect::Turn(_)
                | Effect::ImposedTurn(_)
                | Effect::Release(..)
                | Effect::Flow(_)
                | Effect::Run(_)
                | Effect::PastRun(_)
                | Effect::Copy { .. }
                | Effect::SharedFile { .. }
                | Effect::Errands(_)
                | Effect::Inbox(InboxChange::Follow { .. })
                | Effect::Letter(..)
                | Effect::LetterRead(_)
                | Effect::Schedule(..) => {}
            }
        }
        growth.called.sort();
        (entries > 0 || growth.touches_items || !growth.called.is_empty()).then_some(growth)
    }
}
