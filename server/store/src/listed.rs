//! A page of the largest messages is 25 MiB. So a page is first listed, without its text, and then loaded in batches.

use super::entry_row::messages;
use super::sql::{self, On};
use super::{Result, Store};
use pergola_wire::{FileId, FoundIn, Message, MessageId, Metadata, ThreadSummary, build};
use std::collections::HashMap;

/// How much of a page is in memory at a time.
pub(super) const BATCH_BYTES: i64 = 256 * 1024;

/// An entry's size in SQL. Neither database has to read the text to tell it.
macro_rules! entry_bytes {
    () => {
        "CAST(octet_length(content) + coalesce(octet_length(metadata), 0) AS BIGINT)"
    };
}
pub(super) use entry_bytes;

/// A message that is yet to be loaded.
#[derive(Clone, Debug, Default)]
pub struct Listed {
    pub id: MessageId,
    pub(super) bytes: i64,
    pub(super) thread: Option<ThreadSummary>,
    /// The file and the text that a search found it by.
    pub(super) passage: Option<(FileId, String)>,
}

impl Listed {
    pub(super) fn of(message: &Message) -> Self {
        let bytes = message.content.len() + serde_json::json!(message.metadata).to_string().len();
        Self { id: message.id.clone(), bytes: bytes as i64, ..Self::default() }
    }

    pub(super) fn from_row((id, bytes): (String, i64)) -> Self {
        Self { id: id.into(), bytes, ..Self::default() }
    }

    /// `None` if it was found by a file that it no longer has.
    fn complete(&self, mut message: Message) -> Option<Message> {
        message.thread.clone_from(&self.thread);
        if let Some((id, text)) = &self.passage {
            let file = message.metadata.attachments().into_iter().find(|file| file.id == *id)?;
            message.metadata.set(Metadata::FOUND_IN, &build!(FoundIn { name: file.name, text: text.clone() }));
        }
        Some(message)
    }
}

impl Store {
    /// The messages as they now stand, in the same order. One that has expired meanwhile is left out.
    pub async fn load(&self, listed: &[Listed]) -> Result<Vec<Message>> {
        load(&self.readers, listed).await
    }
}

pub(super) async fn load(on: impl Into<On<'_>>, listed: &[Listed]) -> Result<Vec<Message>> {
    if listed.is_empty() {
        return Ok(Vec::new());
    }
    let mut query = sql::build("SELECT * FROM entries WHERE id IN ");
    query.push_rows([sql::padded(listed).map(|listed| listed.id.as_str().into())]);
    let loaded = messages(query.fetch_all(on).await?);
    let mut by_id: HashMap<_, _> = loaded.into_iter().map(|message| (message.id.clone(), message)).collect();
    Ok(listed.iter().filter_map(|listed| listed.complete(by_id.remove(&listed.id)?)).collect())
}

pub fn in_batches(mut listed: Vec<Listed>) -> Vec<Vec<Listed>> {
    let mut batches = Vec::new();
    while !listed.is_empty() {
        let count = count_within(BATCH_BYTES, listed.iter().map(|listed| listed.bytes));
        batches.push(listed.drain(..count).collect());
    }
    batches
}

/// How many of the first sizes fit in `limit`. The very first always does.
pub(super) fn count_within(limit: i64, sizes: impl Iterator<Item = i64>) -> usize {
    let mut total = 0;
    let mut count = 0;
    for size in sizes {
        total += size;
        if count > 0 && total > limit {
            break;
        }
        count += 1;
    }
    count
}
