//! What a room is asked to do, what it needs to know for that, and what it answers.

use super::{amend::Amendment, copies::Place, wait::Sign};
use crate::run::Machine;
use pergola_wire::rest::TurnFilter;
use pergola_wire::runs::{Act, NewRun, Run};
use pergola_wire::teams::{Task, TaskPatch};
use pergola_wire::{ApprovalAnswer, Attachment, FileId, Message, MessageId, Outgoing, ParticipantId, Report, Room};
use pergola_wire::{RunId, ScheduleId, Seq, Timestamp, Turn};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// Something that a member does, in the room's order.
pub struct Write {
    pub by: ParticipantId,
    /// That of the token it came with, which may have been revoked while it waited.
    pub token_version: i64,
    pub action: Action,
}

pub enum Action {
    Post(Outgoing),
    /// From an agent that makes no reports: a message which says that it could not answer this entry.
    Excuse(Seq, Outgoing),
    /// Asks which agents would answer this message, and stores nothing.
    Preview(Outgoing),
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
    /// From an agent that makes no reports, on the entry that it is to answer.
    Sign(Seq, Sign),
    /// Changes the task with this number, or adds one.
    Task(Option<u32>, TaskPatch),
    DeleteTask(u32),
    /// Gives an agreed text to the agent with this name or id, to turn into tasks.
    CarryOut {
        decision: RunId,
        agent: String,
    },
    /// From the webhook with this name, whose id is the write's `by`.
    Hook(String, Outgoing),
}

pub enum RunAction {
    Start(Box<NewRun>),
    Act(RunId, Act),
    /// The run has used up its steps or its budget, as the text says.
    Exhausted(RunId, String),
}

/// What a batch needs from the store. The server fetches it first, so that planning does no I/O.
#[derive(Default)]
pub struct Facts {
    /// The stored messages that the batch sends again.
    pub sent: Vec<Message>,
    /// The stored messages that the batch changes, quotes or answers.
    pub messages: BTreeMap<Seq, Message>,
    /// Threads, by the id that a sender gave for them.
    pub threads: HashMap<MessageId, Thread>,
    /// Files that are uploaded and not yet sent, by who uploaded them.
    pub files: HashMap<(ParticipantId, FileId), Attachment>,
    /// Of the questions that the batch replies to, those on which an agent already has a turn.
    pub known_turns: HashSet<(ParticipantId, Seq)>,
    /// The turns that the batch's retries mean.
    pub retryable: Vec<(TurnFilter, Vec<Turn>)>,
    /// The copies of what is to be erased, and the copies of those, by their source.
    pub copies: HashMap<Place, Vec<Place>>,
    /// The runs that have ended, and that such a message answered a step of, or that are to be taken up again.
    pub past_runs: HashMap<RunId, Machine>,
    /// The runs that are to be carried out.
    pub decisions: HashMap<RunId, Run>,
    /// The rooms that a member may post in, if its text may send an errand to one.
    pub rooms: HashMap<ParticipantId, Vec<Room>>,
    /// When each schedule that is due now is due again.
    pub next_due: HashMap<ScheduleId, Timestamp>,
    /// A schedule is due, and the room's budget is used up.
    pub is_over_budget: bool,
}

#[derive(Clone, Debug)]
pub struct Thread {
    pub root: MessageId,
    /// The agent that spoke last in it, of those still in the room.
    pub last_agent: Option<ParticipantId>,
    pub followers: BTreeSet<ParticipantId>,
}

#[derive(Debug)]
pub enum Outcome {
    Posted(Message),
    /// The message had been stored before.
    Repeated(Message),
    Amended(Message),
    Reported,
    Unchanged,
    Turns(Vec<Turn>),
    Task(Task),
    Answerers(Vec<ParticipantId>),
}

impl Thread {
    /// One that has no replies yet.
    pub fn new(root: &MessageId) -> Self {
        Self { root: root.clone(), last_agent: None, followers: BTreeSet::new() }
    }
}

impl Action {
    pub fn client_id(&self) -> Option<&String> {
        match self {
            Self::Post(outgoing) | Self::Excuse(_, outgoing) | Self::Hook(_, outgoing) => outgoing.client_id.as_ref(),
            Self::Run(RunAction::Act(_, act)) => act.client_id.as_ref(),
            Self::Run(RunAction::Start(new)) => new.client_id.as_ref(),
            Self::Preview(_)
            | Self::Report(_)
            | Self::Amend { .. }
            | Self::Continue
            | Self::Stop(_)
            | Self::Retry(_)
            | Self::Approve(_)
            | Self::Run(_)
            | Self::Sign(..)
            | Self::Task(..)
            | Self::DeleteTask(_)
            | Self::CarryOut { .. } => None,
        }
    }
}

impl Outcome {
    /// The result of [`Action::Post`], [`Action::Amend`] or [`Action::Continue`].
    pub fn into_message(self) -> Message {
        match self {
            Self::Posted(message) | Self::Repeated(message) | Self::Amended(message) => message,
            Self::Reported | Self::Unchanged | Self::Turns(_) | Self::Task(_) | Self::Answerers(_) => {
                unreachable!("this action gives no message")
            }
        }
    }

    /// The turns that the action changed.
    pub fn into_turns(self) -> Vec<Turn> {
        if let Self::Turns(turns) = self { turns } else { Vec::new() }
    }
}
