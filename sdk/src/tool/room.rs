//! The built-in tools that work on the room: its history, and the agent's notes.

use super::{Context, RESULT_BYTES, Tool};
use crate::agent::spoken;
use crate::{Error, RoomState, text};
use pergola_wire::{Message, Seq, build, limits, rest::ContextQuery};
use schemars::JsonSchema;
use serde::Deserialize;

pub const NOTES: &str = "update_notes";
const PAGE: u32 = 20;
/// So that a few long messages do not crowd out the rest.
const MESSAGE_BYTES: usize = RESULT_BYTES / 4;

#[derive(Deserialize, JsonSchema)]
struct Read {
    /// Only messages before this number
    before: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    text: String,
    /// Only messages before this number
    before: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
struct Notes {
    text: String,
}

/// `read_history` and `search_history`, which reach as far as the room's and the agent's context flags allow.
pub fn history() -> [Tool; 2] {
    [
        Tool::typed("read_history", "Reads this room's latest messages", |Read { before }, at| page(at, None, before)),
        Tool::typed("search_history", "Finds this room's messages that hold a text", |Search { text, before }, at| {
            page(at, Some(text), before)
        }),
    ]
    .map(Tool::read_only)
}

/// `update_notes`. The notes are part of every later prompt in that room.
pub fn notes() -> Tool {
    let description =
        format!("Replaces your notes on this room (at most {} bytes), which you always see", limits::NOTES_BYTES);
    Tool::typed(NOTES, description, |Notes { text }, Context { api, room }| async move {
        api.set_notes(room.id().as_str(), &room.state().participant_id, text).await.map(|_| "Saved.".to_owned())
    })
    .read_only()
}

pub fn is_about_room(tool: &Tool) -> bool {
    [NOTES, super::tasks::TASKS, "read_history", "search_history"].contains(&tool.name.as_str())
}

async fn page(Context { api, room }: Context, q: Option<String>, before: Option<u64>) -> Result<String, Error> {
    let query = build!(ContextQuery { q, before_seq: before.map(Seq), limit: Some(PAGE) });
    Ok(transcript(&api.context(room.id().as_str(), &query).await?, &room.state()))
}

/// `#12 name: text` for as many of the latest messages as fit in a result.
pub fn transcript(messages: &[Message], room: &RoomState) -> String {
    let line = |message: &Message| format!("#{} {}", message.seq, text::cut(&spoken(message, room), MESSAGE_BYTES));
    let mut spent = 0;
    let fitting = messages.iter().rev().map(line).take_while(|line| {
        spent += line.len() + 1;
        spent <= RESULT_BYTES
    });
    let mut lines: Vec<_> = fitting.collect();
    lines.reverse();
    if lines.is_empty() { "No messages.".to_owned() } else { lines.join("\n") }
}
