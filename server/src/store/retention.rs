//! Erasing the start of a room's log.

use super::{Result, Store, entries, shared, sql, to_json, to_seq, to_sql};
use pergola_wire::{Metadata, RoomId, Seq, Timestamp};

/// Keeps each transaction short, since others wait for it.
const ENTRIES_PER_STEP: u32 = 1000;

impl Store {
    pub async fn first_seq(&self, room: &RoomId) -> Result<Seq> {
        let query = sql::query_scalar("SELECT coalesce(min(seq), 1) FROM entries WHERE room_id = $1");
        Ok(to_seq(query.bind(room.as_str()).fetch_one(&self.readers).await?))
    }

    /// With their days.
    pub async fn rooms_with_retention(&self) -> Result<Vec<(RoomId, u32)>> {
        let query = sql::query_as::<(String, i64)>("SELECT id, retention_days FROM rooms WHERE retention_days > 0");
        let rows = query.fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(id, days)| (id.into(), days.try_into().unwrap_or(u32::MAX))).collect())
    }

    /// Erases some of the entries from before `cutoff`, and returns whether there were any. A run in progress keeps
    /// its own. The last entry is emptied and stays, because it says where the log ends.
    pub async fn trim(&self, room: &RoomId, cutoff: Timestamp) -> Result<bool> {
        let mut tx = self.writer.begin().await?;
        shared::lock_rooms(&mut tx, &[room.as_str()]).await?;
        let query = sql::query_as::<(i64, bool)>(
            "SELECT seq, created_at < $2 AND NOT EXISTS (SELECT 1 FROM runs WHERE room_id = $1 AND is_active AND task_seq <= seq)
             FROM entries WHERE room_id = $1 ORDER BY seq LIMIT $3",
        );
        let start =
            query.bind(room.as_str()).bind(cutoff.unix_micros()).bind(ENTRIES_PER_STEP).fetch_all(&mut tx).await?;
        let Some(&(through, _)) = start.iter().take_while(|(_, is_old)| *is_old).last() else { return Ok(false) };
        for erase in [
            "DELETE FROM files WHERE room_id = $1 AND seq <= $2",
            "DELETE FROM runs WHERE room_id = $1 AND task_seq <= $2",
            "DELETE FROM turns WHERE participant_id IN (SELECT id FROM participants WHERE room_id = $1) AND seq < $2",
        ] {
            sql::query(erase).bind(room.as_str()).bind(through).execute(&mut tx).await?;
        }
        let last = to_sql(entries::last_seq(&mut tx, room).await?);
        let erase = sql::query("DELETE FROM entries WHERE room_id = $1 AND seq <= $2 AND seq < $3");
        let mut erased = erase.bind(room.as_str()).bind(through).bind(last).execute(&mut tx).await?;
        if through == last {
            let empty = sql::query(
                "UPDATE entries SET content = '', metadata = $3
                 WHERE room_id = $1 AND seq = $2 AND change IS NULL AND metadata ->> 'deleted_at' IS NULL",
            );
            let marks = serde_json::json!({Metadata::DELETED_AT: Timestamp::now(), Metadata::INGEST_ONLY: true});
            erased += empty.bind(room.as_str()).bind(last).bind(to_json(Some(&marks))).execute(&mut tx).await?;
        }
        tx.commit().await?;
        Ok(erased > 0)
    }
}
