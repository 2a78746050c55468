//! The words after a slash command, and the messages and requests that they name.

use anyhow::Context;
use pergola_sdk::wire::{Approval, Message, Seq};
use pergola_sdk::{Api, Room};

pub fn split_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

pub fn number(text: &str) -> anyhow::Result<Seq> {
    text.trim_start_matches('#')
        .parse()
        .map(Seq)
        .ok()
        .with_context(|| format!("{text} is not a message's number, such as 12"))
}

/// Typing it ties an answer to the request that was read, and not to one that has taken its place.
pub fn approval_code(approval: &Approval) -> String {
    approval.id.chars().filter(char::is_ascii_alphanumeric).take(4).collect()
}

pub async fn message_at(api: &Api, room: &Room, seq: Seq) -> anyhow::Result<Message> {
    let found = api.message_at(room.id().as_str(), seq).await?;
    found.with_context(|| format!("there is no message #{seq} in this room"))
}
