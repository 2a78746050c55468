//! What a room's task can be asked to do.

use super::Outbox;
use pergola_core::amend::Amendment;
use pergola_core::teams::Sign;
use pergola_wire::rest::TurnFilter;
use pergola_wire::runs::{Act, NewRun};
use pergola_wire::teams::{Task, TaskPatch};
use pergola_wire::{ApprovalAnswer, MessageId, RunId, Seq, StreamedText, Turn};
use pergola_wire::{CloseReason, Message, Outgoing, ParticipantId, Problem, Report, Resume, RoomId, ServerFrame};
use std::sync::Arc;
use tokio::sync::oneshot;

pub enum Command {
    Join(Box<Joining>),
    Leave(Arc<Outbox>),
    Write(Box<Write>),
    Signal(ParticipantId, Signal),
    /// Passes a frame to the sockets that did not offer `pergola.v1`.
    TellPlain(Box<ServerFrame>),
    /// Passes a frame to one member's sockets.
    Tell(ParticipantId, Box<ServerFrame>),
    Refresh(oneshot::Sender<()>),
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
    /// Whether it offered `pergola.v1`.
    pub extended: bool,
    pub resume: Resume,
    /// The store does not have the entry that `resume` names.
    pub position_unknown: bool,
    /// Where the log begins.
    pub first_seq: Seq,
    pub wants_ready: bool,
    pub pending_rooms: Vec<RoomId>,
}

/// Something that is passed on but not stored.
#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Signal {
    Typing(bool),
    Stream(Box<StreamedText>),
}

/// Something to store, in the room's order.
pub struct Write {
    pub by: ParticipantId,
    /// That of the token it came with, which may have been revoked while it waited.
    pub token_version: i64,
    pub action: Action,
    pub responder: Responder,
}

pub enum Action {
    Post(Outgoing),
    Report(Report),
    Amend {
        message: MessageId,
        amendment: Amendment,
        is_server_admin: bool,
    },
    /// Releases what the chain limit holds.
    Continue,
    Stop(TurnFilter),
    Retry(TurnFilter),
    Approve(ApprovalAnswer),
    Run(RunAction),
    /// From an Anygarden agent, on the entry that it is to answer.
    Sign(Seq, Sign),
    /// Changes the task with this number, or adds one.
    Task(Option<u32>, TaskPatch),
    DeleteTask(u32),
    /// From the webhook with this name, whose id is the write's `by`.
    Hook(String, Outgoing),
}

pub enum RunAction {
    Start(Box<NewRun>),
    Act(RunId, Act),
    /// The run has used up its steps or its budget, as the text says.
    Exhausted(RunId, String),
}

pub enum Responder {
    Socket { outbox: Arc<Outbox>, extended: bool },
    Request(oneshot::Sender<Result<Outcome, Problem>>),
}

pub enum Outcome {
    Posted(Message),
    /// The message had been stored before.
    Repeated(Message),
    Amended(Message),
    Reported,
    Unchanged,
    Turns(Vec<Turn>),
    Task(Task),
}

impl Write {
    /// Whether it came by a socket whose later writes must not count: one that lost its access, or one whose
    /// earlier reports failed to be stored, since a later report would move the cursor past them.
    pub fn is_void(&self) -> bool {
        let Responder::Socket { outbox, .. } = &self.responder else { return false };
        outbox.close_reason().is_some_and(|reason| !reason.can_reconnect() || reason == CloseReason::ServerFault)
    }

    pub fn client_id(&self) -> Option<&String> {
        match &self.action {
            Action::Post(Outgoing { client_id, .. })
            | Action::Hook(_, Outgoing { client_id, .. })
            | Action::Run(RunAction::Act(_, Act { client_id, .. })) => client_id.as_ref(),
            Action::Run(RunAction::Start(new)) => new.client_id.as_ref(),
            _ => None,
        }
    }
}

impl Outcome {
    /// The result of [`Action::Post`], [`Action::Amend`] or [`Action::Continue`].
    pub fn into_message(self) -> Message {
        match self {
            Self::Posted(message) | Self::Repeated(message) | Self::Amended(message) => message,
            Self::Reported | Self::Unchanged | Self::Turns(_) | Self::Task(_) => {
                unreachable!("this action gives no message")
            }
        }
    }

    /// The turns that the action changed.
    pub fn into_turns(self) -> Vec<Turn> {
        if let Self::Turns(turns) = self { turns } else { Vec::new() }
    }
}
