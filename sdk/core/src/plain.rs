//! A message as an `anygarden.v1` agent is sent it.
//!
//! Such an agent knows none of our marks. It finds its name and task prefixes in the text, and runs `/delegate` by
//! itself. Where that would be wrong, an invisible character breaks what it looks for.

use crate::policy::{is_delegating, is_task};
use pergola_wire::{Message, Metadata, NoticeKind};

const WORD_JOINER: char = '\u{2060}';
const DELEGATE: &str = "/delegate ";

/// Whether [`adapt`] may change the message.
pub fn differs(message: &Message) -> bool {
    is_context(message) || names_nobody(message) || message.content.contains(DELEGATE)
}

pub fn adapt(message: &mut Message, context_window_enabled: bool) {
    if is_context(message) {
        message.metadata.remove(Metadata::MENTIONS);
        if context_window_enabled {
            message.metadata.insert(Metadata::INGEST_ONLY, true);
        }
    }
    if is_context(message) || names_nobody(message) {
        message.content = message.content.replace('@', &format!("@{WORD_JOINER}"));
        break_task_prefix(&mut message.content);
    }
    message.content = message.content.replace(DELEGATE, &format!("/{WORD_JOINER}delegate "));
}

/// Every SDK's agents answer a text that opens with a task prefix.
pub fn break_task_prefix(text: &mut String) {
    if is_task(text) {
        text.insert(0, WORD_JOINER);
    }
}

fn is_context(message: &Message) -> bool {
    message.metadata.release().is_some_and(|release| release.as_context)
}

/// Its names are quoted, or are meant for another room.
fn names_nobody(message: &Message) -> bool {
    message.metadata.notice_kind().is_some_and(NoticeKind::quotes_members) || is_delegating(message)
}
