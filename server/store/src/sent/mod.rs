//! Recognising a message that is sent again, by its sender and its client id.
//!
//! PostgreSQL has a unique index for that. On SQLite, where one process makes every append, a new id costs no query and
//! no page: a filter in [`memory`] says that it is new, and it joins the table `sent_ids` later, with many others. Both
//! hold only hashes, so the entry itself has the last word.

mod memory;

use super::sql::{self, Value};
use super::{Append, Result, Store, StoreError, entry_row::messages, to_sql};
use memory::{Memory, SentId, key};
use parking_lot::{Mutex, MutexGuard};
use pergola_core::room::LogEntry;
use pergola_wire::{Message, ParticipantId, RoomId};
use serde::de::DeserializeOwned;
use serde_json::json;
use std::sync::Arc;
use std::{convert::Infallible, time::Duration};

const ROUND: Duration = Duration::from_secs(1);
/// How far `sent_ids` may be behind the log. The more ids join it at once, the more of them share a page, and the
/// more a start has to read.
const LAG_ENTRIES: i64 = 16 * 1024;
/// Keeps each transaction short, even if each id is on a page of its own.
const IDS_PER_WRITE: usize = 2048;
const ROWS_PER_READ: i64 = 16 * 1024;

#[derive(Clone, Default)]
pub(super) struct SentIds(Arc<Mutex<Memory>>);

impl SentIds {
    fn lock(&self) -> MutexGuard<'_, Memory> {
        self.0.lock()
    }

    /// Comes before the commit, so that nothing is ever stored and unknown. The ids of a failed append do no harm.
    pub fn note(&self, append: &Append) {
        let mut memory = self.lock();
        for entry in append.entries() {
            if let LogEntry::Message(Message { participant_id: Some(sender), client_id: Some(id), seq, .. }) = entry {
                memory.add_recent(key(sender.as_str(), id), to_sql(*seq));
            }
        }
    }
}

impl Store {
    /// The messages that the room already has under any of these senders and client ids.
    pub async fn already_sent(&self, room: &RoomId, sends: &[(&ParticipantId, &str)]) -> Result<Vec<Message>> {
        if sends.is_empty() {
            return Ok(Vec::new());
        }
        if self.is_shared() {
            let mut query =
                sql::build("SELECT * FROM entries WHERE client_id IS NOT NULL AND (participant_id, client_id) IN (");
            query.push_rows(sql::padded(sends).map(|(sender, id)| [Value::from(sender.as_str()), Value::from(*id)]));
            query.push(")");
            return Ok(messages(query.fetch_all(&self.readers).await?));
        }
        let (keys, recent_seqs) = {
            let memory = self.sent_ids.lock();
            let keys = sends.iter().map(|(sender, id)| key(sender.as_str(), id));
            let keys = Vec::from_iter(keys.filter(|key| memory.may_have(*key)));
            let recent_seqs = Vec::from_iter(keys.iter().flat_map(|key| memory.recent_seqs(*key)));
            (keys, recent_seqs)
        };
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let query = sql::query_as(
            "SELECT * FROM entries WHERE room_id = $1 AND seq IN (
                 SELECT seq FROM json_each($2) wanted CROSS JOIN sent_ids s WHERE s.key = wanted.value
                 UNION ALL SELECT value FROM json_each($3))",
        );
        let query = query.bind(room.as_str()).bind(json!(keys).to_string()).bind(json!(recent_seqs).to_string());
        let mut found = messages(query.fetch_all(&self.readers).await?);
        found.retain(|message| {
            let send = message.participant_id.as_ref().zip(message.client_id.as_deref());
            send.is_some_and(|send| sends.contains(&send))
        });
        Ok(found)
    }

    /// Reads the ids that `sent_ids` lacks from the log. It has to end before the first append.
    pub(super) async fn recover_sent_ids(&self) -> Result<()> {
        let (mut after, last) = self.unindexed_positions().await?;
        while after < last {
            let through = last.min(after + ROWS_PER_READ);
            let query = sql::query_scalar(
                "SELECT json_group_array(json_array(participant_id, client_id, seq)) FROM entries
                 WHERE position > $1 AND position <= $2 AND participant_id IS NOT NULL AND client_id IS NOT NULL",
            );
            let rows: Vec<(String, String, i64)> =
                parse(query.bind(after).bind(through).fetch_one(&self.readers).await?)?;
            for (sender, id, seq) in rows {
                self.sent_ids.lock().add_recent(key(&sender, &id), seq);
            }
            // After an upgrade it lacks them all.
            if self.sent_ids.lock().recent.len() as i64 >= 4 * LAG_ENTRIES {
                self.store_recent_ids(through).await?;
            }
            after = through;
        }
        Ok(())
    }

    pub(crate) async fn keep_indexing_sent_ids(&self) -> Infallible {
        if self.is_shared() {
            return std::future::pending().await;
        }
        loop {
            if let Err(error) = self.index_sent_ids().await {
                tracing::warn!(%error, "cannot add to the index of client ids");
            }
            tokio::time::sleep(ROUND).await;
        }
    }

    pub(super) async fn index_sent_ids(&self) -> Result<()> {
        if !self.sent_ids.lock().is_complete {
            self.fill_filter().await?;
        }
        self.drop_erased_ids().await?;
        let (indexed, last) = self.unindexed_positions().await?;
        if last - indexed >= LAG_ENTRIES {
            self.store_recent_ids(last).await?;
        }
        Ok(())
    }

    /// Where `sent_ids` ends, and where the log does.
    async fn unindexed_positions(&self) -> Result<(i64, i64)> {
        let query =
            sql::query_as("SELECT position, (SELECT coalesce(max(position), 0) FROM entries) FROM sent_ids_end");
        Ok(query.fetch_one(&self.readers).await?)
    }

    /// Until this has ended, every id is looked up.
    async fn fill_filter(&self) -> Result<()> {
        let mut next = Some(i64::MIN);
        while let Some(first) = next {
            let query = sql::query_scalar(
                "SELECT json_group_array(key) FROM (SELECT key FROM sent_ids WHERE key >= $1 ORDER BY key LIMIT $2)",
            );
            let keys: Vec<i64> = parse(query.bind(first).bind(ROWS_PER_READ).fetch_one(&self.readers).await?)?;
            next = keys.iter().max().and_then(|last| last.checked_add(1));
            let mut memory = self.sent_ids.lock();
            for key in keys {
                memory.add_to_filter(key);
            }
        }
        self.sent_ids.lock().is_complete = true;
        Ok(())
    }

    /// Moves the recent ids, which include those of all entries up to the position `through`, into `sent_ids`.
    async fn store_recent_ids(&self, through: i64) -> Result<()> {
        let recent: Vec<SentId> = self.sent_ids.lock().recent.iter().copied().collect();
        for ids in recent.chunks(IDS_PER_WRITE) {
            let insert =
                sql::query("INSERT OR IGNORE INTO sent_ids SELECT value ->> 0, value ->> 1 FROM jsonb_each($1)");
            insert.bind(json!(ids).to_string()).execute(&self.writer).await?;
            let mut memory = self.sent_ids.lock();
            for id in ids {
                memory.recent.remove(id);
            }
        }
        sql::query("UPDATE sent_ids_end SET position = $1").bind(through).execute(&self.writer).await?;
        Ok(())
    }

    /// Takes out the ids of entries that are gone.
    async fn drop_erased_ids(&self) -> Result<()> {
        loop {
            let query = sql::query_scalar(
                "SELECT json_group_array(json_array(position, participant_id, client_id, seq))
                 FROM (SELECT * FROM sent_ids_erased LIMIT $1)",
            );
            let erased: Vec<(i64, String, String, i64)> =
                parse(query.bind(IDS_PER_WRITE as i64).fetch_one(&self.readers).await?)?;
            if erased.is_empty() {
                return Ok(());
            }
            let positions = Vec::from_iter(erased.iter().map(|(position, ..)| position));
            let ids = Vec::from_iter(erased.iter().map(|(_, sender, id, seq)| (key(sender, id), *seq)));
            for id in &ids {
                self.sent_ids.lock().recent.remove(id);
            }
            let mut tx = self.writer.begin().await?;
            let delete = sql::query(
                "DELETE FROM sent_ids WHERE (key, seq) IN (SELECT value ->> 0, value ->> 1 FROM jsonb_each($1))",
            );
            delete.bind(json!(ids).to_string()).execute(&mut tx).await?;
            let done = sql::query("DELETE FROM sent_ids_erased WHERE position IN (SELECT value FROM json_each($1))");
            done.bind(json!(positions).to_string()).execute(&mut tx).await?;
            tx.commit().await?;
            if erased.len() < IDS_PER_WRITE {
                return Ok(());
            }
        }
    }
}

/// Many short rows are read as one JSON value, because SQLite's rows cross a thread one by one.
fn parse<T: DeserializeOwned>(rows: String) -> Result<Vec<T>> {
    serde_json::from_str(&rows).map_err(|error| StoreError::Database(error.to_string()))
}
