//! One turn: steps of the engine, with tool calls between them, and then the reply.

use super::attachments::Files;
use super::history::{self, History};
use super::{Shared, clock::Clock, meter::Meter, patiently, prompt, streaming::Streamer};
use crate::engine::{Draft, EngineError, Entry, Prompt, Reply, Shown, ToolCall, ToolResult};
use crate::{Room, RoomState, http, text, tool};
use futures_util::future::join_all;
use pergola_core::access::{self, Permission};
use pergola_wire::{Message, Seq, limits};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const MAX_STEPS: usize = 16;
const RETRIES: usize = 3;
const FIRST_WAIT: Duration = Duration::from_millis(400);
/// A server that asks for a longer wait fails the turn at once, so that people see why and can retry.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const NO_IMAGES_NOTE: &str = "\n  (You cannot see the attached images. Say so if it matters.)";
/// Leaves room for the note that says a reply was cut.
const REPLY_BYTES: usize = limits::CONTENT_BYTES - 64;

/// What the session keeps up to date while a turn runs, and each step reads afresh.
#[derive(Clone)]
pub struct Mind(Arc<Mutex<Knowledge>>);

pub struct Knowledge {
    pub room: Arc<RoomState>,
    pub history: History,
    pub notes: String,
    /// The last context line that the engine has been given.
    pub ingested: Seq,
    /// Held while a call is open in the ledger.
    pub calling: Arc<tokio::sync::Mutex<()>>,
}

impl Mind {
    pub fn new(room: Arc<RoomState>) -> Self {
        Self(Arc::new(Mutex::new(Knowledge {
            room,
            history: History::new(0, false),
            notes: String::new(),
            calling: Arc::default(),
            ingested: Seq(0),
        })))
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
    pub draft: Draft,
    pub clock: Clock,
}

/// What a turn has learnt that its engine can take.
struct Fit {
    /// For the history and for the files, each.
    bytes: usize,
    images: bool,
}

impl Turn {
    pub async fn run(self) -> Ending {
        let me = self.room.state().me().cloned().unwrap_or_default();
        if let Err(refusal) = access::check(Some(me.role), false, Permission::Post) {
            return Ending::Failed(refusal.detail);
        }
        let (room, name, reply_to_seq) = (&self.room, me.display_name.as_str(), self.question.seq);
        let mut streamer =
            Streamer { room, name, reply_to_seq, draft: self.draft.shown.subscribe(), sent: Shown::default() };
        let reply = tokio::select! {
            reply = self.think() => match reply {
                Ok(reply) => self.keep_notes(reply).await,
                Err(error) => return Ending::Failed(error.to_string()),
            },
            () = self.clock.run_out(self.shared.agent.turn_timeout) => return Ending::TimedOut,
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

    async fn think(&self) -> Result<String, EngineError> {
        let own = Some(self.question.metadata.attachments()).filter(|files| !files.is_empty());
        let attachments = own.unwrap_or_else(|| self.mind.lock().history.recent_files());
        let files = Files::fetch(&self.shared.api, self.room.id(), &attachments).await;
        let (mut steps, mut fit) =
            (Vec::new(), Fit { bytes: usize::MAX, images: !self.shared.agent.engine.is_text_only() });
        for _ in 0..MAX_STEPS {
            let reply = self.step(&files, &steps, &mut fit).await?;
            if reply.tool_calls.is_empty() {
                return Ok(reply.text);
            }
            let names: Vec<_> = reply.tool_calls.iter().map(|call| call.name.as_str()).collect();
            self.draft.show_activity(&names.join(", "));
            let results = join_all(reply.tool_calls.iter().map(|call| self.call(call))).await;
            steps.push(Entry::Assistant(reply));
            steps.extend(results.into_iter().map(Entry::ToolResult));
        }
        Err(EngineError::Failed(format!(
            "the model was still calling tools after {MAX_STEPS} steps; ask for less at once"
        )))
    }

    /// Asks the engine until it gives a reply, or there is nothing left to try.
    async fn step(&self, files: &Files, steps: &[Entry], fit: &mut Fit) -> Result<Reply, EngineError> {
        let mut waits = http::backoff(FIRST_WAIT, LONGEST_WAIT).take(RETRIES);
        loop {
            self.pass_on_context().await;
            self.draft.clear();
            match self.metered(&self.prompt(files, steps, fit)).await {
                Err(EngineError::PromptTooLong) => {
                    let given = fit.bytes.min(self.mind.lock().history.bytes().max(files.bytes()));
                    fit.bytes = shorter(given).ok_or(EngineError::PromptTooLong)?;
                }
                Err(EngineError::ImagesRefused) if fit.images => fit.images = false,
                Err(EngineError::Transient { detail, wait }) => {
                    let wait = waits.next().map(|own| wait.unwrap_or(own)).filter(|wait| *wait <= LONGEST_WAIT);
                    self.draft.clear();
                    tokio::time::sleep(wait.ok_or(EngineError::Failed(detail))?).await;
                }
                outcome => return outcome,
            }
        }
    }

    async fn metered(&self, prompt: &Prompt) -> Result<Reply, EngineError> {
        let Shared { agent, api, .. } = &*self.shared;
        let calling = self.mind.lock().calling.clone();
        let sole = self.clock.paused(calling.lock_owned()).await;
        let starting =
            Meter::start(api, self.question.seq, agent.engine.model().unwrap_or_default(), prompt, &self.draft, sole);
        let meter = self.clock.paused(starting).await.map_err(|refusal| EngineError::Failed(refusal.to_string()))?;
        let outcome = agent.engine.respond(prompt, &self.draft).await;
        self.clock.paused(meter.end(&outcome)).await;
        outcome
    }

    fn writes_notes_by_marker(&self) -> bool {
        let agent = &self.shared.agent;
        agent.engine.is_text_only() && agent.tools.iter().any(|tool| tool.name == tool::NOTES)
    }

    /// Stores the notes that end a reply, and returns the rest.
    async fn keep_notes(&self, reply: String) -> String {
        let Some((rest, notes)) = prompt::split_notes(&reply).filter(|_| self.writes_notes_by_marker()) else {
            return reply;
        };
        let (notes, me) =
            (&notes[..notes.floor_char_boundary(limits::NOTES_BYTES)], self.room.state().participant_id.clone());
        patiently(|| self.shared.api.set_notes(self.room.id().as_str(), &me, notes)).await.ok();
        rest.to_owned()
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

    fn prompt(&self, files: &Files, steps: &[Entry], fit: &Fit) -> Prompt {
        let (agent, mind) = (&self.shared.agent, self.mind.lock());
        let unseen = if fit.images || files.images.is_empty() { "" } else { NO_IMAGES_NOTE };
        let question = history::spoken(&self.question, &mind.room) + &files.as_lines(fit.bytes) + unseen;
        let mut entries = mind.history.conversation(question, &mind.room.view(), fit.bytes);
        entries.extend_from_slice(steps);
        let system = prompt::system(&agent.system_prompt, &mind.room, &self.question, &entries);
        Prompt {
            room_id: self.room.id().clone(),
            participant_id: mind.room.participant_id.clone(),
            system: system + &prompt::notes(&mind.notes, self.writes_notes_by_marker()),
            entries,
            tools: if agent.engine.is_text_only() { Vec::new() } else { agent.tools.clone() },
            images: if fit.images { files.images.clone() } else { Vec::new() },
        }
    }

    async fn call(&self, call: &ToolCall) -> ToolResult {
        let outcome = async {
            let tool = self.shared.agent.tools.iter().find(|tool| tool.name == call.name);
            let tool = tool.ok_or_else(|| format!("there is no tool named {}", call.name))?;
            // A person sees the arguments as the tool will read them, without escapes or repeated keys.
            let read = serde_json::from_str::<serde_json::Value>(&call.arguments).map(|json| format!("{json:#}"));
            let arguments = read.as_deref().unwrap_or(&call.arguments);
            if tool.is_risky {
                self.draft.approval(&tool.name, arguments).await?;
            }
            tool.call(arguments, tool::Context { api: self.shared.api.clone(), room: self.room.clone() }).await
        };
        let content = outcome.await.unwrap_or_else(|failure| format!("Error: {failure}"));
        ToolResult { call_id: call.id.clone(), content: text::cut(&content, tool::RESULT_BYTES) }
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
