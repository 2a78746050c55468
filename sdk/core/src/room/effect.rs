//! What a plan asks the server to store.

use super::{Flow, board::Board, copies::Place, errands::Errands, errands::Letter, inbox::InboxChange};
use crate::run::Machine;
use pergola_wire::teams::Schedule;
use pergola_wire::{FileId, Message, MessageUpdate, Release, RoomId, Seq, Timestamp, Turn};
use serde::Serialize;
use std::ops::Range;

/// A batch's effects are stored in one commit, or not at all.
#[derive(Clone, Debug)]
pub enum Effect {
    /// The next entry of the log.
    Entry(LogEntry),
    /// A turn, as its agent reported it.
    Turn(Turn),
    /// A turn that a person or the server changed, of which its agent has to be told.
    ImposedTurn(Turn),
    /// Held entries now go to the agents.
    Release(Range<Seq>, Release),
    Flow(Box<Flow>),
    Run(Box<Machine>),
    /// The record of a run that has ended, of which nobody is told.
    PastRun(Box<Machine>),
    /// The entry at `copy` holds text of the one at `source`.
    Copy {
        source: Place,
        copy: Place,
    },
    /// The message at `seq` has another room's file, under an id of its own.
    SharedFile {
        source: FileId,
        copy: FileId,
        seq: Seq,
    },
    Errands(Errands),
    Board(Board),
    Inbox(InboxChange),
    Letter(RoomId, Box<Letter>),
    /// The letter with this id has been acted on.
    LetterRead(String),
    /// A schedule as it now stands, and the due time that it has dealt with.
    Schedule(Schedule, Timestamp),
}

/// It is serialised as the frame that carries it.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type")]
pub enum LogEntry {
    #[serde(rename = "message")]
    Message(Message),
    #[serde(rename = "message_updated")]
    Update(MessageUpdate),
}

impl Effect {
    pub fn entry(&self) -> Option<&LogEntry> {
        if let Self::Entry(entry) = self { Some(entry) } else { None }
    }

    pub fn turn(&self) -> Option<&Turn> {
        if let Self::Turn(turn) | Self::ImposedTurn(turn) = self { Some(turn) } else { None }
    }
}

impl LogEntry {
    pub fn seq(&self) -> Seq {
        match self {
            Self::Message(message) => message.seq,
            Self::Update(update) => update.change.seq,
        }
    }

    /// The message itself, or the one that it changed.
    pub fn message(&self) -> &Message {
        match self {
            Self::Message(message) | Self::Update(MessageUpdate { message, .. }) => message,
        }
    }

    pub fn message_mut(&mut self) -> &mut Message {
        match self {
            Self::Message(message) | Self::Update(MessageUpdate { message, .. }) => message,
        }
    }
}
