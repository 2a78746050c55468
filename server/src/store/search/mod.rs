//! Finding any part of a word, in any script, alike on both databases.
//!
//! The log is cut into blocks of about 4 KiB, and [`signature`] rules out nearly all of those that do not hold the text.
//! The rest are read, as is the tail that [`index`] has not reached. The index only grows: an edit is indexed at its own
//! entry, and what was deleted is not found when its block is read.

mod index;
mod needle;
mod signature;

pub(super) use needle::Needle;

use super::{Result, Store, entries::EntryRow, sql};
use pergola_wire::{AccountId, Message};
use signature::{PART_BYTES, SLOT_BYTES};
use std::collections::{BTreeMap, BTreeSet};

/// Each entry `e` and, if it changed a message, that message `t` as it is now.
const CURRENT: &str = "entries e LEFT JOIN entries t ON t.room_id = e.room_id AND t.seq = e.target_seq";
const BLOCKS_PER_READ: usize = 32;
/// Reading this many beats the index, which knows nothing of rooms.
const FEW_ENTRIES: i64 = 10_000;

/// The positions after the first, through the second.
type Span = (i64, i64);

impl Store {
    /// The latest messages in an account's rooms that hold `text`, newest first.
    pub async fn search(&self, account: &AccountId, text: &str, limit: u32) -> Result<Vec<Message>> {
        let needle = Needle::new(text);
        let own = sql::query_scalar::<i64>(
            "SELECT CAST(coalesce(sum((SELECT max(seq) FROM entries WHERE room_id = p.room_id)), 0) AS BIGINT)
             FROM participants p WHERE account_id = $1",
        );
        let query = if own.bind(account.as_str()).fetch_one(&self.readers).await? <= FEW_ENTRIES {
            let mut query = sql::build::<EntryRow>(
                "SELECT * FROM entries WHERE room_id IN (SELECT room_id FROM participants WHERE account_id = ",
            );
            query.push_bind(account.as_str()).push(") AND ");
            needle.push_in("content", &mut query);
            query.push(" ORDER BY position + 0 DESC LIMIT ").push_bind(limit);
            query
        } else {
            let positions = self.find(account, &needle, limit).await?;
            if positions.is_empty() {
                return Ok(Vec::new());
            }
            let padded = positions.iter().cycle().take(positions.len().next_power_of_two());
            let mut query = sql::build("SELECT * FROM entries WHERE position IN ");
            query.push_rows([padded.map(|&position| position.into())]).push(" ORDER BY position DESC");
            query
        };
        Ok(query.fetch_all(&self.readers).await?.into_iter().map(Message::from).collect())
    }

    async fn find(&self, account: &AccountId, needle: &Needle, limit: u32) -> Result<Vec<i64>> {
        let tail = [(self.indexed().await?, i64::MAX)];
        let mut found = BTreeSet::from_iter(self.read(&tail, account, needle, limit).await?);
        // An edit finds an older message, which newer ones that are still unread would come before.
        let is_enough = |found: &BTreeSet<i64>, unread: i64| found.range(unread + 1..).count() >= limit as usize;
        if !is_enough(&found, tail[0].0) {
            for blocks in self.candidates(&needle.folded()).await?.rchunks(BLOCKS_PER_READ) {
                found.extend(self.read(blocks, account, needle, limit).await?);
                if is_enough(&found, blocks[0].0) {
                    break;
                }
            }
        }
        Ok(found.into_iter().rev().take(limit as usize).collect())
    }

    /// The blocks that may hold `text`, oldest first.
    async fn candidates(&self, text: &str) -> Result<Vec<Span>> {
        let query = sql::query_as::<(i64, Vec<u8>)>("SELECT after, ends FROM search_segments");
        let segments = query.fetch_all(&self.readers).await?.into_iter();
        let mut segments = BTreeMap::from_iter(segments.map(|(after, ends)| (after, (ends, [u8::MAX; SLOT_BYTES]))));
        for start in signature::probes(text).into_iter().map(|slot| slot * SLOT_BYTES) {
            let query = sql::query_as::<(i64, Vec<u8>)>(
                "SELECT after, (SELECT substr(bits, CAST($2 AS INTEGER), CAST($3 AS INTEGER)) FROM search_parts
                                WHERE segment = after AND part = $1) FROM search_segments",
            );
            let numbers = [start / PART_BYTES, start % PART_BYTES + 1, SLOT_BYTES];
            let query = numbers.into_iter().fold(query, |query, number| query.bind(number as i64));
            for (after, slot) in query.fetch_all(&self.readers).await? {
                if let Some((_, possible)) = segments.get_mut(&after) {
                    possible.iter_mut().zip(slot).for_each(|(possible, bits)| *possible &= bits);
                }
            }
        }
        let mut blocks = Vec::new();
        for (mut after, (ends, possible)) in segments {
            for (block, end) in ends.as_chunks().0.iter().copied().map(i64::from_le_bytes).enumerate() {
                if possible[block / 8] >> (block % 8) & 1 == 1 {
                    blocks.push((after, end));
                }
                after = end;
            }
        }
        Ok(blocks)
    }

    /// The positions of the newest messages that hold the needle, of those that these entries are or have changed.
    async fn read(&self, spans: &[Span], account: &AccountId, needle: &Needle, limit: u32) -> Result<Vec<i64>> {
        let mut query =
            sql::build::<(i64,)>(format!("SELECT DISTINCT coalesce(t.position, e.position) FROM {CURRENT} WHERE "));
        needle.push_in("coalesce(t.content, e.content)", &mut query);
        query.push(" AND (");
        for (place, &(after, through)) in spans.iter().cycle().take(spans.len().next_power_of_two()).enumerate() {
            query.push(if place == 0 { "e.position > " } else { " OR e.position > " }).push_bind(after);
            query.push(" AND e.position <= ").push_bind(through);
        }
        query.push(") AND e.room_id || '' IN (SELECT room_id FROM participants WHERE account_id = ");
        query.push_bind(account.as_str()).push(") ORDER BY 1 DESC LIMIT ").push_bind(limit);
        Ok(query.fetch_all(&self.readers).await?.into_iter().map(|(position,)| position).collect())
    }
}
