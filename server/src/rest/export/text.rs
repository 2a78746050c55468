//! A room's messages as text.

use futures_util::{Stream, stream};
use pergola_core::markdown::{literal, quoted};
use pergola_core::{mentions::with_names, room::Roster, room::sight::is_run_prompt};
use pergola_store::{Page, Result, Store, in_batches};
use pergola_wire::{Attachment, Message, Metadata, Room, Seq, limits};
use std::collections::{BTreeMap, HashMap};

const ROOT_CHARS: usize = 60;

/// The log as it stood when the export began, however fast the room grows.
#[derive(Clone)]
pub struct Log {
    pub store: Store,
    pub room: Room,
    pub before: Seq,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    JsonLines,
    Markdown,
    /// With links to the files beside it in an archive.
    LinkedMarkdown,
}

impl Log {
    /// The next batch of messages, which is empty after the last.
    pub async fn page(&self, after: Seq) -> Result<Vec<Message>> {
        let page = Page { before: self.before, ..Page::first(limits::PAGE_MESSAGES, after) };
        for batch in in_batches(self.store.list_page(&self.room.id, &page).await?) {
            let messages = self.store.load(&batch).await?;
            if !messages.is_empty() {
                return Ok(messages);
            }
        }
        Ok(Vec::new())
    }

    pub fn text(self, style: Style) -> impl Stream<Item = Result<String>> {
        stream::try_unfold((self, Some(Seq(0))), move |(log, after)| async move {
            let Some(after) = after else { return Ok(None) };
            let mut messages = log.page(after).await?;
            let next = messages.last().map(|last| last.seq);
            messages.retain(|message| !is_run_prompt(message));
            let text = match style {
                Style::JsonLines => {
                    messages.iter().map(|message| format!("{}\n", serde_json::json!(message))).collect()
                }
                Style::Markdown | Style::LinkedMarkdown => log.markdown(after, &messages, style).await?,
            };
            Ok(Some((text, (log, next))))
        })
    }

    async fn markdown(&self, after: Seq, messages: &[Message], style: Style) -> Result<String> {
        let roster: Roster = self.store.members(&self.room.id).await?.into_iter().collect();
        let readable = |message: &Message| with_names(message, |id| Some(&roster.member(id)?.display_name));
        let mut text = if after == Seq(0) { format!("# {}\n", literal(&self.room.name)) } else { String::new() };
        let mut threads = HashMap::new();
        for message in messages {
            if let Some(id) = message.root_message_id.as_ref().filter(|id| !threads.contains_key(id))
                && let Some(root) = self.store.message(&self.room.id, id).await?
            {
                let start: String =
                    readable(&root).lines().next().unwrap_or_default().chars().take(ROOT_CHARS).collect();
                threads.insert(id, format!(" · in the thread of #{} “{}”", root.seq, literal(&start)));
            }
            let thread = message.root_message_id.as_ref().and_then(|id| threads.get(id));
            // The text is quoted, so that no message can pass for the heading of another or leave a code block open.
            text += &format!("\n{}\n\n{}", heading(message, thread), quoted(&readable(message)));
            text += &extras(message, style);
        }
        Ok(text)
    }
}

fn heading(message: &Message, thread: Option<&String>) -> String {
    let mut heading = format!("**{}** · {} · #{}", literal(&message.sender_name), message.created_at, message.seq);
    heading.extend(thread.map(String::as_str));
    if message.thread.is_some() {
        heading += " · starts a thread";
    }
    for (key, mark) in [(Metadata::EDITED_AT, " · edited"), (Metadata::DELETED_AT, " · deleted")] {
        if message.metadata.is_set(key) {
            heading += mark;
        }
    }
    heading
}

/// Its files and reactions.
fn extras(message: &Message, style: Style) -> String {
    let mut text = String::new();
    for (place, file) in message.metadata.attachments().iter().enumerate() {
        let name = literal(&file.name);
        text += &match style {
            Style::LinkedMarkdown => format!("\nAttached: [{name}]({})\n", path_in_archive(message, place, file)),
            Style::Markdown | Style::JsonLines => format!("\nAttached: {name}\n"),
        };
    }
    let mut reactions = BTreeMap::<_, Vec<_>>::new();
    for reaction in message.metadata.reactions() {
        reactions.entry(reaction.emoji).or_default().push(reaction.name);
    }
    for (emoji, names) in reactions {
        text += &format!("\nReaction {}: {}\n", literal(&emoji), literal(&names.join(", ")));
    }
    text
}

/// Unique, and safe on any system and in a link.
pub fn path_in_archive(message: &Message, place: usize, file: &Attachment) -> String {
    let name = file.name.replace(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '-'), "_");
    // File systems take 255 bytes, and the end has the extension.
    let name = &name[name.ceil_char_boundary(name.len().saturating_sub(200))..];
    format!("files/{}-{}-{name}", message.seq, place + 1)
}
