//! SQLite's journal, which makes the commit of a plain message one short write.
//!
//! An insert into `entries` rewrites pages of its indexes, and waits for other writes and for checkpoints. So plain
//! messages are committed as a record of a [`file`], and [`settle`] moves them into `entries` afterwards. No other
//! statement sees the difference, because a pool's [`Gate`] settles before it gives out a connection.

mod file;
mod gate;
mod leftovers;
mod settle;

pub use gate::Gate;
pub use leftovers::Leftovers;

use super::{Result, StoreError, metadata_column};
use file::{LARGEST_RECORD_BYTES, MOST_NEEDED_BYTES, Record, Ring};
use parking_lot::Mutex;
use pergola_wire::{Message, RoomId, Seq};
use serde_json::json;
use settle::Commits;
use sqlx::SqlitePool;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio::sync::Notify;

/// The last entry of each room.
type Ends = HashMap<RoomId, Seq>;

pub struct Journal {
    path: PathBuf,
    key: i64,
    writer: SqlitePool,
    readers: SqlitePool,
    /// `None` until it is written to, and after a record that is void.
    ring: tokio::sync::Mutex<Option<Ring>>,
    state: Mutex<State>,
    added: Notify,
}

#[derive(Default)]
struct State {
    /// The number of the last record.
    last: i64,
    unsettled: Vec<Arc<Record>>,
    /// For the rooms with unsettled messages: where the log ends, and in which record.
    ends: HashMap<RoomId, (Seq, i64)>,
    /// Of all records so far.
    written_bytes: u64,
    /// Of those that the database has on disk.
    synced_bytes: u64,
    /// How the writer is set. `None` if that is not known.
    commits: Option<Commits>,
}

impl State {
    /// Of the records that a start after a power cut may need.
    fn needed_bytes(&self) -> usize {
        (self.written_bytes - self.synced_bytes) as usize
    }
}

impl Journal {
    /// The database's [`Leftovers`] have to be settled first.
    pub async fn open(database: &Path, writer: SqlitePool, readers: SqlitePool) -> Result<Arc<Self>> {
        let (last, key) = sqlx::query_as("SELECT number, key FROM journal_end").fetch_one(&writer).await?;
        let path = file::path_beside(database);
        let state = Mutex::new(State { last, ..State::default() });
        Ok(Arc::new(Self { path, key, writer, readers, ring: None.into(), state, added: Notify::new() }))
    }

    /// Commits all the messages and returns true, or leaves them all to be inserted in the usual way. Only the one task
    /// that makes appends may call it.
    pub async fn take(&self, messages: &[&Message]) -> Result<bool> {
        let record = Record { number: self.state.lock().last + 1, rows: encode(messages)? };
        if record.size() > LARGEST_RECORD_BYTES {
            return Ok(false);
        }
        let mut ring = self.ring.lock().await;
        if ring.is_none() || self.state.lock().needed_bytes() + record.size() > MOST_NEEDED_BYTES {
            self.sync().await?;
        }
        let (mut ends, unknown) = self.unsettled_ends(messages);
        let is_one_busy_room = ends.len() == 1 && unknown.is_empty();
        let writing = self.write(ring.take(), record, is_one_busy_room);
        // The check runs while the disk works, since it all but never fails.
        let (outcome, stored_ends) = tokio::join!(biased; writing, self.stored_ends(unknown));
        let (record, written) = outcome?;
        ends.extend(stored_ends.into_iter().flatten());
        match written {
            Ok(written) if advance(&mut ends, messages) => {
                *ring = Some(written);
                self.add(record, ends);
                return Ok(true);
            }
            Ok(_) => {}
            Err(error) => tracing::warn!(%error, path = %self.path.display(), "cannot write the journal"),
        }
        // It may be on disk all the same. Settling its number with no rows makes it void.
        self.add(Record { rows: "[]".into(), ..record }, Ends::new());
        self.sync().await?;
        Ok(false)
    }

    /// A room that is alone has nothing to do until its sync ends, and waking a thread and being woken by it takes as long
    /// as a quick sync. Only then is this thread blocked: other rooms would use the time, and a slow disk holds up sockets.
    async fn write(&self, ring: Option<Ring>, record: Record, is_alone: bool) -> Result<(Record, io::Result<Ring>)> {
        let may_block = is_alone && ring.as_ref().is_some_and(Ring::is_quick);
        let path = self.path.clone();
        let key = self.key;
        let write = move || {
            let ring = ring.map_or_else(|| Ring::create(&path, key), Ok);
            let written = ring.and_then(|mut ring| ring.write(&record).map(|()| ring));
            (record, written)
        };
        if may_block { Ok(write()) } else { tokio::task::spawn_blocking(write).await.map_err(failed) }
    }

    fn add(&self, record: Record, ends: Ends) {
        let mut state = self.state.lock();
        state.last = record.number;
        state.ends.extend(ends.into_iter().map(|(room, end)| (room, (end, record.number))));
        state.written_bytes += record.size() as u64;
        state.unsettled.push(Arc::new(record));
        self.added.notify_one();
    }

    /// Where the logs of these messages' rooms end in the journal, and the rooms that have nothing in it.
    fn unsettled_ends(&self, messages: &[&Message]) -> (Ends, Vec<RoomId>) {
        let state = self.state.lock();
        let mut ends = Ends::new();
        let mut others = Vec::new();
        for of_room in messages.chunk_by(|a, b| a.room_id == b.room_id) {
            let room = of_room[0].room_id.clone();
            match state.ends.get(&room) {
                Some((end, _)) => ends.extend([(room, *end)]),
                None => others.push(room),
            }
        }
        (ends, others)
    }

    /// Where those of these rooms that exist end in `entries`.
    async fn stored_ends(&self, rooms: Vec<RoomId>) -> Result<Ends> {
        if rooms.is_empty() {
            return Ok(Ends::new());
        }
        let query = sqlx::query_scalar(
            "SELECT json_group_object(id, (SELECT coalesce(max(seq), 0) FROM entries WHERE room_id = rooms.id))
             FROM rooms WHERE id IN (SELECT value FROM json_each(?))",
        );
        let ends: String = query.bind(json!(rooms).to_string()).fetch_one(&self.readers).await?;
        serde_json::from_str(&ends).map_err(failed)
    }

    /// Sees to it that nothing from before the last call is left in the file, since it may have been erased.
    pub async fn wipe(&self) -> Result<()> {
        // A file that grows costs more to sync, so a busy one stays as it is.
        if self.ring.lock().await.as_mut().is_some_and(Ring::is_renewed) {
            return Ok(());
        }
        // Commits wait only for the second, which has little left to do.
        self.sync().await?;
        let mut ring = self.ring.lock().await;
        self.sync().await?;
        match ring.take() {
            Some(used) => *ring = Some(used.emptied().map_err(failed)?),
            None => file::remove(&self.path).map_err(failed)?,
        }
        Ok(())
    }

    /// Leaves the file alone if this process has not written it, since a running server may have.
    pub async fn close(&self) -> Result<()> {
        let mut ring = self.ring.lock().await;
        self.sync().await?;
        if ring.take().is_some() {
            file::remove(&self.path).map_err(failed)?;
        }
        Ok(())
    }
}

/// Stands in for the constraints of `entries`: whether each message follows the end of a room that exists.
fn advance(ends: &mut Ends, messages: &[&Message]) -> bool {
    for message in messages {
        match ends.get_mut(&message.room_id) {
            Some(end) if end.next() == message.seq => *end = message.seq,
            _ => return false,
        }
    }
    true
}

/// In the order of the columns of the trigger `journal_settled`.
fn encode(messages: &[&Message]) -> Result<String> {
    let rows = messages.iter().map(|message| {
        (
            &message.room_id,
            message.seq,
            &message.id,
            &message.participant_id,
            &message.sender_name,
            &message.client_id,
            message.reply_to_seq,
            message.created_at.unix_micros(),
            metadata_column(message),
            &message.content,
        )
    });
    serde_json::to_string(&Vec::from_iter(rows)).map_err(failed)
}

fn failed(error: impl ToString) -> StoreError {
    StoreError::Database(error.to_string())
}
