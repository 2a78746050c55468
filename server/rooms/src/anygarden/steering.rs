//! Makes an Anygarden agent answer just what it is asked.
//!
//! It knows none of our marks. It finds its name and task prefixes in the text, and runs `/delegate` by itself. Where
//! that would be wrong, an invisible character breaks what it looks for.

use pergola_core::policy::{is_delegating, is_task};
use pergola_core::{names::fold, room::routing::addresses};
use pergola_wire::{Message, Metadata, NoticeKind, Participant};
use serde_json::json;

const WORD_JOINER: char = '\u{2060}';
const DELEGATE: &str = "/delegate ";

pub fn steer(message: &mut Message, agent: &Participant, is_asked: bool) {
    let metadata = &message.metadata;
    if metadata.is_set(Metadata::HIDDEN) || metadata.is_set(Metadata::DELETED_AT) {
        // The one thing that makes even an orchestrator skip a message is a query for another representative.
        message.metadata.insert("room_query", json!({"representative_agent_id": "nobody"}));
        message.root_message_id = None;
        message.parent_message_id = None;
        return;
    }
    let is_context = !is_asked && message.participant_id.as_ref() != Some(&agent.id);
    if is_context {
        if addresses(&message.metadata.mentions(), agent) {
            message.metadata.remove(Metadata::MENTIONS);
        }
        message.metadata.insert(Metadata::INGEST_ONLY, true);
    }
    if names_nobody(message) || (is_context && names(&message.content, agent)) {
        message.content = message.content.replace('@', &format!("@{WORD_JOINER}"));
    }
    if is_task(&message.content) && (is_context || names_nobody(message)) {
        message.content.insert(0, WORD_JOINER);
    }
    if message.content.contains(DELEGATE) {
        message.content = message.content.replace(DELEGATE, &format!("/{WORD_JOINER}delegate "));
    }
}

fn names(text: &str, agent: &Participant) -> bool {
    text.contains('@') && fold(text).contains(&format!("@{}", fold(&agent.display_name)))
}

/// Its names are quoted, are meant for another room, or are in a run, which itself decides whom it wakes.
fn names_nobody(message: &Message) -> bool {
    message.metadata.notice_kind().is_some_and(NoticeKind::quotes_members)
        || is_delegating(message)
        || message.metadata.is_set(Metadata::RUN)
}
