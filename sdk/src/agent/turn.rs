//! One turn: steps of the engine, with tool calls between them, and then the reply.

use super::attachments::Files;
use super::history::{self, History};
use super::{Shared, patiently, prompt, streaming::Streamer};
use crate::engine::{Draft, EngineError, Entry, Prompt, ToolCall, ToolResult};
use crate::{Room, RoomState, text};
use futures_util::future::join_all;
use pergola_core::access::{self, Permission};
use pergola_wire::{Message, Seq, limits};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MAX_STEPS: usize = 16;
const TOOL_RESULT_BYTES: usize = 16 * 1024;
/// Leaves room for the note that says a reply was cut.
const REPLY_BYTES: usize = limits::CONTENT_BYTES - 64;

/// What the session keeps up to date while a turn runs, and each step reads afresh.
#[derive(Clone)]
pub struct Mind(Arc<Mutex<Knowledge>>);

pub struct Knowledge {
    pub room: Arc<RoomState>,
    pub history: History,
    /// The last context line that the engine has been given.
    pub ingested: Seq,
}

impl Mind {
    pub fn new(room: Arc<RoomState>) -> Self {
        Self(Arc::new(Mutex::new(Knowledge { room, history: History::new(0, false), ingested: Seq(0) })))
    }

    pub fn lock(&self) -> MutexGuard<'_, Knowledge> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub enum Ending {
    /// The reply is stored.
    Answered(String),
    Silent,
    Failed(String),
    TimedOut,
}

pub struct Turn {
    pub shared: Arc<Shared>,
    pub room: Room,
    pub mind: Mind,
    pub question: Message,
}

impl Turn {
    pub async fn run(self) -> Ending {
        let me = self.room.state().me().cloned().unwrap_or_default();
        if let Err(refusal) = access::check(Some(me.role), false, Permission::Post) {
            return Ending::Failed(refusal.detail);
        }
        let (draft, name) = (Draft::default(), me.display_name.as_str());
        let (room, reply_to_seq) = (&self.room, self.question.seq);
        let mut streamer = Streamer { room, name, reply_to_seq, draft: draft.0.subscribe(), sent: String::new() };
        let reply = tokio::select! {
            reply = tokio::time::timeout(self.shared.agent.turn_timeout, self.think(&draft)) => match reply {
                Ok(Ok(reply)) => reply,
                Ok(Err(error)) => return Ending::Failed(error.to_string()),
                Err(_) => return Ending::TimedOut,
            },
            never = streamer.run() => match never {},
        };
        let Some(answer) = prompt::answer(&reply, name) else { return Ending::Silent };
        streamer.flush();
        // The timeout no longer applies: an answer that exists waits for the server, however long that takes.
        match patiently(|| room.answer_turn(&self.question, text::cut(answer, REPLY_BYTES))).await {
            Ok(stored) => Ending::Answered(stored.content),
            Err(error) => Ending::Failed(format!("the reply could not be posted: {error}")),
        }
    }

    async fn think(&self, draft: &Draft) -> Result<String, EngineError> {
        let own = Some(self.question.metadata.attachments()).filter(|files| !files.is_empty());
        let attachments = own.unwrap_or_else(|| self.mind.lock().history.recent_files());
        let files = Files::fetch(&self.shared.api, self.room.id(), &attachments).await;
        let (mut steps, mut taken, mut limit) = (Vec::new(), 0, usize::MAX);
        while taken < MAX_STEPS {
            self.pass_on_context().await;
            draft.clear();
            let prompt = self.prompt(&files, &steps, limit);
            match self.shared.agent.engine.respond(&prompt, draft).await {
                Ok(reply) if reply.tool_calls.is_empty() => return Ok(reply.text),
                Ok(reply) => {
                    let results = join_all(reply.tool_calls.iter().map(|call| self.call(call))).await;
                    steps.push(Entry::Assistant(reply));
                    steps.extend(results.into_iter().map(Entry::ToolResult));
                    taken += 1;
                }
                Err(EngineError::PromptTooLong) => {
                    let given = limit.min(self.mind.lock().history.bytes().max(files.bytes()));
                    limit = shorter(given).ok_or(EngineError::PromptTooLong)?;
                }
                Err(error) => return Err(error),
            }
        }
        Err(EngineError::Failed(format!(
            "the model was still calling tools after {MAX_STEPS} steps; ask for less at once"
        )))
    }

    async fn pass_on_context(&self) {
        let lines = {
            let mind = self.mind.lock();
            mind.history.context_after(mind.ingested, &mind.room.view())
        };
        for (seq, line) in lines {
            self.shared.agent.engine.ingest_context(self.room.id(), &line).await;
            self.mind.lock().ingested = seq;
        }
    }

    /// `limit` is for the history and for the files, each.
    fn prompt(&self, files: &Files, steps: &[Entry], limit: usize) -> Prompt {
        let (agent, mind) = (&self.shared.agent, self.mind.lock());
        let question = history::spoken(&self.question, &mind.room) + &files.as_lines(limit);
        let mut entries = mind.history.conversation(question, &mind.room.view(), limit);
        entries.extend_from_slice(steps);
        let system = prompt::system(&agent.system_prompt, &mind.room, &self.question, &entries);
        Prompt {
            room_id: self.room.id().clone(),
            system,
            entries,
            tools: agent.tools.clone(),
            images: files.images.clone(),
        }
    }

    async fn call(&self, call: &ToolCall) -> ToolResult {
        let outcome = match self.shared.agent.tools.iter().find(|tool| tool.name == call.name) {
            Some(tool) => tool.call(&call.arguments).await,
            None => Err(format!("there is no tool named {}", call.name)),
        };
        let content = outcome.unwrap_or_else(|failure| format!("Error: {failure}"));
        ToolResult { call_id: call.id.clone(), content: text::cut(&content, TOOL_RESULT_BYTES) }
    }
}

/// The next limit to try: half, and none once little is left. `None` if there was none to give up.
fn shorter(given: usize) -> Option<usize> {
    match given {
        0 => None,
        1..256 => Some(0),
        _ => Some(given / 2),
    }
}
