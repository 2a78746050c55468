//! What writes an agent's answers.

mod openai;

pub use openai::{OpenAi, OpenAiBuilder};

use crate::Tool;
use async_trait::async_trait;
use pergola_wire::RoomId;
use tokio::sync::watch;

/// A model, or anything else that can answer. One engine serves all of an agent's rooms at the same time.
///
/// A call is cancelled by dropping its future, when the turn times out or a person stops it.
#[async_trait]
pub trait Engine: Send + Sync + 'static {
    /// Takes one step: an answer, silence, or calls to tools, after which it is asked again with their results.
    async fn respond(&self, prompt: &Prompt, draft: &Draft) -> Result<Reply, EngineError>;

    /// Is given each new `[참고]` line once, before the next step in its room. The lines are in the [`Prompt`] too,
    /// so only an engine that keeps a conversation of its own needs this.
    async fn ingest_context(&self, _room: &RoomId, _line: &str) {}
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Prompt {
    pub room_id: RoomId,
    pub system: String,
    /// Starts with the user, and never has two of the user's or of the assistant's entries in a row.
    pub entries: Vec<Entry>,
    pub tools: Vec<Tool>,
    /// Pictures that go with the last of the user's entries.
    pub images: Vec<Image>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Image {
    pub media_type: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Entry {
    /// What others said, a line for each: `name: text`, or `[참고] name: text` for context.
    User(String),
    /// An earlier step of this agent.
    Assistant(Reply),
    ToolResult(ToolResult),
}

/// The result of one step. With no text and no calls, the agent stays silent.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// Posted to the room, unless there are tool calls.
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), tool_calls: Vec::new() }
    }

    pub fn silence() -> Self {
        Self::default()
    }

    pub fn calling(tool_calls: Vec<ToolCall>) -> Self {
        Self { text: String::new(), tool_calls }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// JSON, as the model wrote it.
    pub arguments: String,
}

impl ToolCall {
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into(), arguments: arguments.into() }
    }
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolResult {
    pub call_id: String,
    pub content: String,
}

/// The answer so far, which people in the room see as it grows. It is never stored.
#[derive(Debug, Default)]
pub struct Draft(pub(crate) watch::Sender<String>);

impl Draft {
    pub fn push(&self, text: &str) {
        if !text.is_empty() {
            self.0.send_modify(|draft| draft.push_str(text));
        }
    }

    /// Takes back what was shown.
    pub fn clear(&self) {
        self.0.send_if_modified(|draft| !std::mem::take(draft).is_empty());
    }

    pub fn text(&self) -> String {
        self.0.borrow().clone()
    }
}

/// Why a step failed. The room's members see the text, so it must hold no secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EngineError {
    /// The agent shortens its history and asks again.
    #[error("the message does not fit in the model's context window; shorten it, or use a larger model")]
    PromptTooLong,
    #[error("{0}")]
    Failed(String),
}
