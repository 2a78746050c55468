//! A turn's account of what its model was given and called, which people read under **?**.

use crate::engine::ToolResult;
use crate::{Api, Tool, tool};
use parking_lot::{Mutex, MutexGuard};
use pergola_wire::briefing::{Given, Omission, PromptPart, SeqRange, ToolUse};
use pergola_wire::{RoomId, Seq, build};
use std::time::Duration;

/// An answer waits no longer for its account to be stored.
const PATIENCE: Duration = Duration::from_secs(2);
const TOOL_CALLS: usize = 200;

#[derive(Default)]
pub struct Account(Mutex<State>);

#[derive(Default)]
struct State {
    given: Given,
    stored: Given,
}

impl Account {
    /// `further_tokens` are those of the tools, the pictures and the earlier steps.
    pub fn set_prompt(&self, prompt: &Given, further_tokens: usize, window: Option<usize>) {
        let given = &mut self.lock().given;
        given.items.clone_from(&prompt.items);
        given.tokens = prompt.tokens + further_tokens;
        given.window = window;
    }

    pub fn used_fallback(&self) -> bool {
        self.lock().given.used_fallback
    }

    pub fn set_used_fallback(&self) {
        self.lock().given.used_fallback = true;
    }

    /// `tool` is `None` if the model named one that there is not.
    pub fn add_call(&self, tool: Option<&Tool>, result: &ToolResult) {
        let cited = tool.filter(|tool| tool::is_about_room(tool)).map(|_| tool::cited(&result.content));
        let call = build!(ToolUse {
            name: tool.map_or("unknown", |tool| &tool.name).to_owned(),
            has_failed: result.has_failed(),
            messages: SeqRange::covering(cited.into_iter().flatten()),
        });
        let calls = &mut self.lock().given.tool_calls;
        calls.truncate(TOOL_CALLS - 1);
        calls.push(call);
    }

    /// The messages with a file that did not fit the prompt.
    pub fn messages_with_cut_files(&self) -> Vec<Seq> {
        let state = self.lock();
        let files = state.given.items.iter().filter(|item| item.part == PromptPart::Files);
        let cut = files.filter(|item| item.omission == Some(Omission::Cut));
        let mut messages: Vec<_> = cut.flat_map(|item| &item.messages).map(|range| range.first).collect();
        messages.dedup();
        messages
    }

    pub async fn store(&self, api: &Api, room: &RoomId, question: Seq) {
        let given = self.lock().given.clone();
        if api.is_anygarden() || given == self.lock().stored {
            return;
        }
        if let Ok(Ok(())) = tokio::time::timeout(PATIENCE, api.set_given(room.as_str(), question, &given)).await {
            self.lock().stored = given;
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }
}
