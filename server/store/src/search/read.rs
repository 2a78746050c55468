//! Reading blocks.

use super::Shelf;
use super::catalogue::{BLOCKS_PER_READ, Block};
use super::needle::Needle;
use crate::entry_row::{ENTRY_FIELDS, EntryRow};
use crate::{Listed, Result, Store, sql};
use pergola_core::search::Document;
use pergola_wire::{FileId, Message, Timestamp};
use serde::Deserialize;
use sqlx_macros::FromRow;
use std::collections::BTreeMap;

/// The most text of one shelf that is ranked. Only very long messages, or an index that is far behind, come to it.
const RANKED_BYTES: usize = 4 * 1024 * 1024;

/// A message, or a passage of one of its files.
#[derive(Clone)]
pub struct Item {
    /// For a passage, it has that as its content.
    pub message: Message,
    /// The file, and the passage's number in it.
    pub passage: Option<(FileId, u32)>,
    position: i64,
    /// For a passage, the size of its message's own text.
    text_bytes: i64,
}

#[derive(Deserialize, FromRow)]
struct Row {
    position: i64,
    file_id: Option<String>,
    number: i64,
    text_bytes: i64,
    #[sqlx(flatten)]
    entry: EntryRow,
}

/// The items to rank. Past [`RANKED_BYTES`], the oldest make way.
#[derive(Default)]
pub(super) struct Shortlist {
    pub items: BTreeMap<(Timestamp, bool, i64), Item>,
    pub has_overflowed: bool,
    bytes: usize,
}

impl Shortlist {
    pub fn add(&mut self, item: Item) {
        self.bytes += item.message.content.len();
        if let Some(same) = self.items.insert(item.order(), item) {
            self.bytes -= same.message.content.len();
        }
        while self.bytes > RANKED_BYTES
            && let Some((_, oldest)) = self.items.pop_first()
        {
            self.bytes -= oldest.message.content.len();
            self.has_overflowed = true;
        }
    }
}

impl Item {
    /// The message itself. If it was found by a passage, it says which.
    pub fn listed(&self) -> Listed {
        let listed = Listed::of(&self.message);
        let Some((file, _)) = &self.passage else { return listed };
        let passage = Some((file.clone(), self.message.content.clone()));
        Listed { bytes: listed.bytes + self.text_bytes, passage, ..listed }
    }

    /// Sorts the later after the earlier, and is the same for the same row.
    pub(super) fn order(&self) -> (Timestamp, bool, i64) {
        (self.message.created_at, self.passage.is_some(), self.position)
    }

    pub(super) fn document<'a>(&'a self, thread: Option<&'a str>) -> Document<'a> {
        let place = thread.filter(|_| self.passage.is_none()).map(|thread| (thread, self.message.seq.0));
        Document { text: &self.message.content, sender: &self.message.sender_name, place }
    }
}

impl From<Row> for Item {
    fn from(Row { position, file_id, number, text_bytes, entry }: Row) -> Self {
        Self { message: entry.into(), passage: file_id.map(|id| (id.into(), number as u32)), position, text_bytes }
    }
}

impl Store {
    /// Gives `take` what is in these blocks and holds all the needles. An edited message may come more than once.
    pub(super) async fn read(
        &self,
        shelf: Shelf,
        blocks: &[Block<'_>],
        needles: &[Needle],
        mut take: impl FnMut(Item) + Send,
    ) -> Result<()> {
        let ranges: Vec<_> =
            blocks.iter().map(|block| (block.room.as_str(), block.span.first, block.span.last)).collect();
        let mut edited = Vec::new();
        let sort_out = |row: Row| match row.entry.target_seq {
            Some(seq) => edited.push((row.entry.room_id, seq)),
            None => take(row.into()),
        };
        self.rows(shelf, &ranges, needles, sort_out).await?;
        let ranges: Vec<_> = edited.iter().map(|(room, seq)| (room.as_str(), *seq, *seq)).collect();
        self.rows(shelf, &ranges, needles, |row| take(row.into())).await
    }

    async fn rows(
        &self,
        shelf: Shelf,
        ranges: &[(&str, i64, i64)],
        needles: &[Needle],
        mut take: impl FnMut(Row) + Send,
    ) -> Result<()> {
        for ranges in ranges.chunks(BLOCKS_PER_READ) {
            let mut query = sql::build::<Row>(match shelf {
                Shelf::Log => {
                    "SELECT *, CAST(NULL AS TEXT) AS file_id, CAST(0 AS BIGINT) AS number, CAST(0 AS BIGINT) AS text_bytes
                     FROM entries r WHERE (change = 'edit' OR (change IS NULL"
                }
                Shelf::Files => {
                    "SELECT r.position, r.file_id, r.number, r.content, e.room_id, e.seq, e.id, e.participant_id,
                            e.sender_name, e.client_id, e.root_message_id, e.reply_to_seq, e.created_at, e.change,
                            e.target_seq, e.metadata, CAST(octet_length(e.content) AS BIGINT) AS text_bytes
                     FROM passages r CROSS JOIN files f CROSS JOIN entries e
                     WHERE f.id = r.file_id AND e.room_id = f.room_id AND e.seq = f.seq AND ((TRUE"
                }
            });
            for needle in needles {
                query.push(" AND ");
                needle.push_in("r.content", &mut query);
            }
            query.push(")) AND (");
            for (place, &(room, first, last)) in sql::padded(ranges).enumerate() {
                query.push(if place == 0 { "r.room_id = " } else { " OR r.room_id = " }).push_bind(room);
                query.push(&format!(" AND r.{} BETWEEN ", shelf.key())).push_bind(first).push(" AND ").push_bind(last);
            }
            query.push(")");
            let columns = format!("position, file_id, number, text_bytes, json_array({ENTRY_FIELDS})");
            query.fetch_each_packed(&columns, &self.readers, &mut take).await?;
        }
        Ok(())
    }
}
