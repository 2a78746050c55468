//! Erasing the start of a room's log.

use super::sql::{self, Connection};
use super::steps::{STEP_BYTES, STEP_ENTRIES};
use super::{Result, Store, entries, erasure, files, listed, shared, threads, to_json, to_seq, to_sql};
use pergola_wire::{Metadata, RoomId, Seq, Timestamp};

impl Store {
    pub async fn first_seq(&self, room: &RoomId) -> Result<Seq> {
        let query = sql::query_scalar(
            "SELECT coalesce((SELECT min(seq) FROM entries WHERE room_id = $1 AND seq > coalesce(expired_through, 0)),
                             expired_through, 1) FROM rooms WHERE id = $1",
        );
        Ok(to_seq(query.bind(room.as_str()).fetch_optional(&self.readers).await?.unwrap_or(1)))
    }

    /// With their days.
    pub async fn rooms_with_retention(&self) -> Result<Vec<(RoomId, u32)>> {
        let query = sql::query_as::<(String, i64)>("SELECT id, retention_days FROM rooms WHERE retention_days > 0");
        let rows = query.fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(id, days)| (id.into(), days.try_into().unwrap_or(u32::MAX))).collect())
    }

    /// Erases some of the entries from before `cutoff`. A run in progress keeps its own. Returns `None` if there were
    /// none, and otherwise the rooms that now have letters about their copies.
    pub async fn trim(&self, room: &RoomId, cutoff: Timestamp) -> Result<Option<Vec<RoomId>>> {
        let mut step = self.steps.begin().await?;
        let tx = &mut step.tx;
        shared::lock_rooms(tx, &[room.as_str()]).await?;
        let query = sql::query_scalar::<i64>("SELECT coalesce(expired_through, 0) FROM rooms WHERE id = $1");
        let after = query.bind(room.as_str()).fetch_optional(&mut *tx).await?.unwrap_or(0);
        let query = sql::query_as::<(i64, i64, bool)>(concat!(
            "SELECT seq, ",
            listed::entry_bytes!(),
            ", created_at < $2 AND NOT EXISTS (SELECT 1 FROM runs WHERE room_id = $1 AND is_active AND task_seq <= seq)
             FROM entries WHERE room_id = $1 AND seq > $3 ORDER BY seq LIMIT $4",
        ));
        let query = query.bind(room.as_str()).bind(cutoff.unix_micros()).bind(after).bind(STEP_ENTRIES);
        let start = query.fetch_all(&mut *tx).await?;
        let count = listed::count_within(STEP_BYTES, start.iter().map(|(_, bytes, _)| *bytes));
        let old = start[..count].iter().take_while(|(.., is_old)| *is_old);
        let Some(&(through, ..)) = old.last() else { return Ok(None) };
        files::discard_sent(tx, room, to_seq(after)..=to_seq(through)).await?;
        for erase in [
            "DELETE FROM runs WHERE room_id = $1 AND task_seq <= $2",
            // The last turn stays, because it may be its agent's cursor.
            "DELETE FROM turns WHERE participant_id IN (SELECT id FROM participants WHERE room_id = $1) AND seq < $2",
            "DELETE FROM turn_prompts WHERE participant_id IN (SELECT id FROM participants WHERE room_id = $1) AND seq <= $2",
            "DELETE FROM inbox WHERE room_id = $1 AND needs_action = FALSE AND seq <= $2",
            "UPDATE rooms SET expired_through = $2 WHERE id = $1",
        ] {
            sql::query(erase).bind(room.as_str()).bind(through).execute(&mut *tx).await?;
        }
        erasure::clear_turns(tx, room, to_seq(after)..=to_seq(through)).await?;
        threads::expire_replies(tx, room, through).await?;
        erase_entries(tx, room, through).await?;
        let holders = erasure::recall_copies(tx, room, to_seq(after), to_seq(through)).await?;
        step.commit().await?;
        Ok(Some(holders))
    }
}

/// Two kinds of entry stay as deleted messages: the root of a thread that has younger replies, and the last entry,
/// which says where the log ends.
async fn erase_entries(tx: &mut Connection, room: &RoomId, through: i64) -> Result<()> {
    let last = to_sql(entries::last_seq(tx, room).await?);
    let erase = sql::query(
        "DELETE FROM entries WHERE room_id = $1 AND seq <= $2 AND seq < $3
         AND NOT EXISTS (SELECT 1 FROM entries reply WHERE reply.root_message_id = entries.id
                         AND (reply.seq > $2 OR reply.seq = $3))",
    );
    erase.bind(room.as_str()).bind(through).bind(last).execute(&mut *tx).await?;
    let empty = sql::query(
        "UPDATE entries SET content = '', metadata = $3, is_pinned = NULL, is_deleted = TRUE
         WHERE room_id = $1 AND seq <= $2 AND change IS NULL AND is_deleted IS NULL",
    );
    let marks = serde_json::json!({Metadata::DELETED_AT: Timestamp::now(), Metadata::INGEST_ONLY: true});
    empty.bind(room.as_str()).bind(through).bind(to_json(Some(&marks))).execute(tx).await?;
    Ok(())
}
