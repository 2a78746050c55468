//! Clearing away deleted rooms and dropped files, in steps. All that is left to do is in the store, so a restart or
//! another node goes on with it.

use super::sql::{self, Connection};
use super::steps::{STEP_BYTES, STEP_ENTRIES};
use super::{CHUNK_BYTES, Result, Store, erasure, files, letters, listed, now, shared, to_seq};
use pergola_wire::{ParticipantId, RoomId};

const STEP_CHUNKS: u64 = STEP_BYTES as u64 / CHUNK_BYTES as u64;
/// About as much work to delete.
const PASSAGES_PER_CHUNK: u64 = 128;
const STEP_FILES: u32 = 32;
const STEP_TURNS: u64 = 1000;

/// Each deletes a step's worth of the room `$1` from a table that has no limit on its rows.
const ROOM_ROWS: [&str; 5] = [
    "DELETE FROM inbox WHERE (participant_id, kind, subject) IN (
         SELECT participant_id, kind, subject FROM inbox WHERE room_id = $1 LIMIT 500)",
    "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE room_id = $1 LIMIT 20)",
    "DELETE FROM turns WHERE (participant_id, seq) IN (
         SELECT p.id, t.seq FROM participants p JOIN turns t ON t.participant_id = p.id WHERE p.room_id = $1 LIMIT 1000)",
    "DELETE FROM turn_prompts WHERE (participant_id, seq) IN (
         SELECT p.id, t.seq FROM participants p JOIN turn_prompts t ON t.participant_id = p.id
         WHERE p.room_id = $1 LIMIT 100)",
    "DELETE FROM participants WHERE id IN (SELECT id FROM participants WHERE room_id = $1 LIMIT 100)",
];

/// Each deletes up to `$2` of the oldest rows of the member `$1`. Its open turns and its cursor stay.
const OLD_TURNS: [&str; 2] = [
    "DELETE FROM turn_prompts WHERE participant_id = $1 AND seq IN (
         SELECT seq FROM turn_prompts WHERE participant_id = $1 ORDER BY seq LIMIT $2)",
    "DELETE FROM turns WHERE participant_id = $1 AND seq IN (
         SELECT seq FROM turns WHERE participant_id = $1 AND coalesce(state, '') NOT IN ('queued', 'running')
         AND seq < (SELECT max(seq) FROM turns WHERE participant_id = $1) ORDER BY seq LIMIT $2)",
];

impl Store {
    /// Takes one step with the files that are to be dropped. False if there are none.
    pub async fn clear_files(&self) -> Result<bool> {
        // A file's copies go first, since they would otherwise go with it, all in one step.
        let query = sql::query_scalar::<String>(
            "SELECT coalesce((SELECT min(id) FROM files WHERE source_id = f.id), f.id) FROM files f
             WHERE drop_at < $1 ORDER BY drop_at LIMIT $2",
        );
        let ids = query.bind(now()).bind(STEP_FILES).fetch_all(&self.readers).await?;
        if ids.is_empty() {
            return Ok(false);
        }
        let mut step = self.steps.begin().await?;
        let mut chunks_left = STEP_CHUNKS;
        for id in ids {
            chunks_left = clear_file(&mut step.tx, &id, chunks_left).await?;
            if chunks_left == 0 {
                break;
            }
        }
        step.commit().await?;
        Ok(true)
    }

    pub async fn deleted_room(&self) -> Result<Option<RoomId>> {
        let query = sql::query_scalar::<String>("SELECT room_id FROM deleted_rooms LIMIT 1");
        Ok(query.fetch_optional(&self.readers).await?.map(Into::into))
    }

    /// Takes one step with a deleted room, and returns the rooms that now have a letter about it. The files that a step
    /// discards have to be cleared before the next.
    pub async fn clear_room(&self, room: &RoomId) -> Result<Vec<RoomId>> {
        let mut step = self.steps.begin().await?;
        shared::lock_rooms(&mut step.tx, &[room.as_str()]).await?;
        let addressees = clear_room(&mut step.tx, room).await?;
        step.commit().await?;
        Ok(addressees)
    }
}

/// An agent has a turn for every message that it has read, which would all go with its membership in one transaction.
/// This deletes a step's worth beforehand, and returns whether that was all.
pub(super) async fn clear_old_turns(tx: &mut Connection, leaving: &[ParticipantId]) -> Result<bool> {
    let mut rows_left = STEP_TURNS;
    for member in leaving {
        for statement in OLD_TURNS {
            rows_left -= sql::query(statement).bind(member.as_str()).bind(rows_left as i64).execute(&mut *tx).await?;
            if rows_left == 0 {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Deletes up to this many chunks or their worth in passages, and the file once it is empty. Returns what is left over.
async fn clear_file(tx: &mut Connection, id: &str, mut chunks_left: u64) -> Result<u64> {
    let chunks = sql::query(
        "DELETE FROM file_chunks WHERE file_id = $1 AND number IN (
             SELECT number FROM file_chunks WHERE file_id = $1 LIMIT $2)",
    );
    chunks_left -= chunks.bind(id).bind(chunks_left as i64).execute(&mut *tx).await?;
    let passages = sql::query(
        "DELETE FROM passages WHERE position IN (SELECT position FROM passages WHERE file_id = $1 LIMIT $2)",
    );
    let passages = passages.bind(id).bind((chunks_left * PASSAGES_PER_CHUNK) as i64);
    chunks_left -= passages.execute(&mut *tx).await? / PASSAGES_PER_CHUNK;
    if chunks_left > 0 {
        sql::query("DELETE FROM files WHERE id = $1").bind(id).execute(tx).await?;
    }
    Ok(chunks_left)
}

async fn clear_room(tx: &mut Connection, room: &RoomId) -> Result<Vec<RoomId>> {
    let query = sql::query_as::<(i64, i64)>(concat!(
        "SELECT seq, ",
        listed::entry_bytes!(),
        " FROM entries WHERE room_id = $1 ORDER BY seq LIMIT $2"
    ));
    let start = query.bind(room.as_str()).bind(STEP_ENTRIES).fetch_all(&mut *tx).await?;
    let count = listed::count_within(STEP_BYTES, start.iter().map(|(_, bytes)| *bytes));
    if let Some(&(last, _)) = start[..count].last() {
        let first = to_seq(start[0].0);
        files::discard_sent(tx, room, first..=to_seq(last)).await?;
        let erase = sql::query("DELETE FROM entries WHERE room_id = $1 AND seq <= $2");
        erase.bind(room.as_str()).bind(last).execute(&mut *tx).await?;
        return erasure::recall_copies(tx, room, first.previous(), to_seq(last)).await;
    }
    let unsent = "UPDATE files SET drop_at = 0 WHERE id IN (SELECT id FROM files WHERE room_id = $1 LIMIT 500)";
    for statement in [unsent].into_iter().chain(ROOM_ROWS) {
        if sql::query(statement).bind(room.as_str()).execute(&mut *tx).await? > 0 {
            return Ok(Vec::new());
        }
    }
    // Only now, so that a question that was on its way to the room is answered too.
    let askers = letters::bounce(tx, room).await?;
    sql::query("DELETE FROM rooms WHERE id = $1").bind(room.as_str()).execute(tx).await?;
    Ok(askers)
}
