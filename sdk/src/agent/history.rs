//! What an agent remembers of one room, within a size budget.
//!
//! An answer is kept with its question, so that roles alternate however messages interleaved in the log. A question
//! whose turn failed is not kept at all.

use crate::engine::{Entry, Reply};
use crate::{RoomState, text};
use pergola_core::policy::{View, is_query_result};
use pergola_wire::{Attachment, Message, Metadata, Seq};
use std::collections::BTreeMap;

pub const CONTEXT_MARK: &str = "[참고]";
const CUT_NOTE: &str = "(Earlier messages were left out to save space.)";
/// No one message takes more than this share of the budget.
const MESSAGE_SHARE: usize = 4;
const FOLLOW_UPS: usize = 3;

pub struct History {
    items: BTreeMap<Seq, Item>,
    bytes: usize,
    budget: usize,
    /// Something older than the first item was dropped.
    truncated: bool,
}

enum Item {
    Context { line: String, is_query_result: bool },
    Exchange { question: String, reply: Option<String>, files: Vec<Attachment> },
}

impl Item {
    fn len(&self) -> usize {
        match self {
            Self::Context { line, .. } => line.len(),
            Self::Exchange { question, reply, .. } => question.len() + reply.as_ref().map_or(0, String::len),
        }
    }
}

impl History {
    pub fn new(budget: usize, truncated: bool) -> Self {
        Self { items: BTreeMap::new(), bytes: 0, budget, truncated }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn add_context(&mut self, message: &Message, room: &RoomState) {
        if !message.content.trim().is_empty() || message.metadata.is_set(Metadata::ATTACHMENTS) {
            let line = format!("{CONTEXT_MARK} {}", self.shortened(&spoken(message, room)));
            self.insert(message.seq, Item::Context { line, is_query_result: is_query_result(message) });
        }
    }

    /// `reply` is `None` if the agent stayed silent.
    pub fn add_exchange(&mut self, question: &Message, reply: Option<&str>, room: &RoomState) {
        let reply = reply.map(|reply| self.shortened(reply));
        self.insert(
            question.seq,
            Item::Exchange {
                question: self.shortened(&spoken(question, room)),
                reply,
                files: question.metadata.attachments(),
            },
        );
    }

    /// The files of the latest of the last few questions to have any, which a follow-up may be about.
    pub fn recent_files(&self) -> Vec<Attachment> {
        let questions = self
            .items
            .values()
            .rev()
            .filter_map(|item| if let Item::Exchange { files, .. } = item { Some(files) } else { None });
        questions.take(FOLLOW_UPS).find(|files| !files.is_empty()).cloned().unwrap_or_default()
    }

    /// The context lines after `seq` that the flags allow.
    pub fn context_after(&self, seq: Seq, view: &View) -> Vec<(Seq, String)> {
        let lines = self.allowed(view).filter(|(own, _)| **own > seq).filter_map(|(own, item)| match item {
            Item::Context { line, .. } => Some((*own, line.clone())),
            Item::Exchange { .. } => None,
        });
        lines.collect()
    }

    /// The conversation that ends with `question`, after at most `limit` bytes of history.
    pub fn conversation(&self, question: String, view: &View, limit: usize) -> Vec<Entry> {
        let mut spent = 0;
        let fitting = self.allowed(view).rev().take_while(|(_, item)| {
            spent += item.len();
            spent <= limit
        });
        let kept: Vec<_> = fitting.map(|(_, item)| item).collect();
        let mut said: Vec<&str> = Vec::from_iter((self.truncated || spent > limit).then_some(CUT_NOTE));
        let mut entries = Vec::new();
        for item in kept.into_iter().rev() {
            match item {
                Item::Context { line, .. } | Item::Exchange { question: line, reply: None, .. } => said.push(line),
                Item::Exchange { question, reply: Some(reply), .. } => {
                    said.push(question);
                    entries.extend([Entry::User(said.join("\n")), Entry::Assistant(Reply::text(reply))]);
                    said.clear();
                }
            }
        }
        said.push(&question);
        entries.push(Entry::User(said.join("\n")));
        entries
    }

    /// The flags are applied on the way out too, so that turning one off also hides what was taken in before.
    fn allowed(&self, view: &View) -> impl DoubleEndedIterator<Item = (&Seq, &Item)> {
        self.items.iter().filter(|(_, item)| match item {
            Item::Context { is_query_result, .. } => view.bars_context(*is_query_result).is_none(),
            Item::Exchange { .. } => true,
        })
    }

    fn shortened(&self, text: &str) -> String {
        text::cut(text, self.budget / MESSAGE_SHARE)
    }

    fn insert(&mut self, seq: Seq, item: Item) {
        self.bytes += item.len();
        self.bytes -= self.items.insert(seq, item).map_or(0, |replaced| replaced.len());
        if self.bytes > self.budget {
            self.truncated = true;
            // A quarter goes at once, so that the prompt's start stays the same for a while and servers can cache it.
            while self.bytes > self.budget - self.budget / 4
                && let Some((_, oldest)) = self.items.pop_first()
            {
                self.bytes -= oldest.len();
            }
        }
    }
}

/// `name: text`. Further lines are indented, so that nobody can write a line that looks like someone else's.
pub fn spoken(message: &Message, room: &RoomState) -> String {
    format!("{}: {}", message.sender_name, indented(room.readable(message).trim_start()))
}

pub fn indented(text: &str) -> String {
    let breaks = ['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];
    text.replace("\r\n", "\n").replace(breaks, "\n  ")
}
