//! What a room's task can be asked to do.

use super::{Client, Outbox};
use pergola_core::room::{Outcome, Write};
use pergola_wire::{
    AccountId, CloseReason, ParticipantId, Problem, Resume, RoomId, Seq, ServerFrame, StreamedText, Timestamp,
};
use std::sync::Arc;
use tokio::sync::oneshot;

pub enum Command {
    Join(Box<Joining>),
    Leave(Arc<Outbox>),
    Write(Box<Request>),
    Signal(ParticipantId, Signal),
    /// Passes a frame to the sockets that did not offer `pergola.v1`.
    TellPlain(Box<ServerFrame>),
    /// Passes a frame to one member's sockets.
    Tell(ParticipantId, Box<ServerFrame>),
    /// Reads the store again. With an account, that one's is the only membership that has changed.
    Refresh(Option<AccountId>, oneshot::Sender<()>),
    /// This person has opened the app, or closed it.
    Presence(ParticipantId),
    /// Another node may have moved the room on.
    Sync,
    /// A signal from a socket on another node.
    Overheard(ParticipantId, Signal),
}

/// A socket that has been authorised and wants the room's frames.
pub struct Joining {
    pub participant: ParticipantId,
    pub token_version: i64,
    pub outbox: Arc<Outbox>,
    pub client: Client,
    /// When its request came in. Of an agent's two sockets the later stays, whichever the room hears of first.
    pub arrived_at: Timestamp,
    pub resume: Resume,
    /// The store does not have the entry that `resume` names.
    pub position_unknown: bool,
    /// Where the log begins.
    pub first_seq: Seq,
    pub wants_ready: bool,
    /// It asks for each part of its replay.
    pub is_paced: bool,
    pub pending_rooms: Vec<RoomId>,
}

/// Something that is passed on but not stored.
#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Signal {
    Typing(bool),
    Stream(Box<StreamedText>),
}

/// A write, and where its outcome goes.
pub struct Request {
    pub write: Write,
    pub responder: Responder,
}

pub enum Responder {
    Socket { outbox: Arc<Outbox>, extended: bool },
    Request(oneshot::Sender<Result<Outcome, Problem>>),
}

impl Request {
    /// Whether it came by a socket whose later writes must not count: one that lost its access, or one whose
    /// earlier reports failed to be stored, since a later report would move the cursor past them.
    pub fn is_void(&self) -> bool {
        let Responder::Socket { outbox, .. } = &self.responder else { return false };
        outbox.close_reason().is_some_and(|reason| !reason.can_reconnect() || reason == CloseReason::ServerFault)
    }
}
