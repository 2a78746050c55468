//! SQLite's journal, which makes a commit cheap when messages come fast.
//!
//! An insert into `entries` rewrites pages of its indexes, and now and then waits for a checkpoint. So plain messages are
//! committed as one record of a [`file`], and *settled*, which is moved into `entries`, many records at a time and while
//! commits go on. No other statement sees the difference, because a pool's [`Gate`] settles before it gives out a connection.

mod file;

use super::{Result, StoreError, metadata_column, to_seq};
use file::{LARGEST_RECORD_BYTES, MOST_UNSETTLED_BYTES, Record, Ring};
use parking_lot::Mutex;
use pergola_wire::{Message, RoomId, Seq};
use serde_json::json;
use sqlx::{QueryBuilder, Sqlite, SqliteConnection, SqlitePool, pool::PoolConnection};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A commit of fewer messages gains less than writing them twice costs.
const FEWEST_MESSAGES: usize = 8;
/// Keeps settling short, since other statements wait for it.
const FULL_BYTES: usize = 1024 * 1024;
const RECORDS_PER_INSERT: usize = 1024;

pub struct Journal {
    path: PathBuf,
    key: i64,
    writer: SqlitePool,
    readers: SqlitePool,
    /// `None` until it is written to, and after a wipe or a failed write.
    ring: tokio::sync::Mutex<Option<Ring>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The number of the last record.
    last: i64,
    unsettled: Vec<Arc<Record>>,
    unsettled_bytes: usize,
    /// For the rooms with unsettled messages: where the log ends, and in which record.
    ends: HashMap<RoomId, (Seq, i64)>,
    is_settling: bool,
}

/// What a pool passes through to give out a connection.
#[derive(Clone)]
pub enum Gate {
    Reader(Arc<Journal>),
    Writer(Arc<Journal>),
    /// For a reader that can do without the latest messages.
    Open,
}

impl Gate {
    pub async fn acquire(&self, pool: &SqlitePool) -> sqlx::Result<PoolConnection<Sqlite>> {
        match self {
            Self::Reader(journal) => journal.settle().await?,
            Self::Writer(journal) => return journal.settled_writer().await,
            Self::Open => {}
        }
        pool.acquire().await
    }
}

/// What a journal's file held at one moment.
pub struct Leftovers(Vec<u8>);

impl Leftovers {
    pub fn beside(database: &Path) -> Result<Self> {
        let path = file::path_beside(database);
        file::read(&path).map(Self).map_err(|error| failed(format!("cannot read {}: {error}", path.display())))
    }

    /// Adds those that this database lacks. Its server may be doing the same.
    pub async fn settle(&self, connection: &mut SqliteConnection) -> Result<()> {
        let table = sqlx::query("SELECT 1 FROM sqlite_schema WHERE name = 'journal_end'");
        if self.0.is_empty() || table.fetch_optional(&mut *connection).await?.is_none() {
            return Ok(());
        }
        let key = sqlx::query_scalar("SELECT key FROM journal_end").fetch_one(&mut *connection).await?;
        let records = Vec::from_iter(file::records(&self.0, key).into_iter().map(Arc::new));
        Ok(insert(connection, &records).await?)
    }
}

impl Journal {
    /// The database's [`Leftovers`] have to be settled first.
    pub async fn open(database: &Path, writer: SqlitePool, readers: SqlitePool) -> Result<Arc<Self>> {
        let (last, key) = sqlx::query_as("SELECT number, key FROM journal_end").fetch_one(&writer).await?;
        let state = Mutex::new(State { last, ..State::default() });
        Ok(Arc::new(Self { path: file::path_beside(database), key, writer, readers, ring: None.into(), state }))
    }

    /// Whether a commit of this many messages should go here. While any are unsettled, an insert would wait for them.
    pub fn is_worthwhile(&self, messages: usize) -> bool {
        messages >= FEWEST_MESSAGES || !self.state.lock().unsettled.is_empty()
    }

    /// Commits all the messages and returns true, or leaves them all to be inserted in the usual way. Only the one task
    /// that makes appends may call it.
    pub async fn take(self: &Arc<Self>, messages: &[&Message]) -> Result<bool> {
        let record = Record { number: self.state.lock().last + 1, rows: encode(messages)? };
        if record.size() > LARGEST_RECORD_BYTES {
            return Ok(false);
        }
        let mut ring = self.ring.lock().await;
        if ring.is_none() || self.state.lock().unsettled_bytes + record.size() > MOST_UNSETTLED_BYTES {
            self.settle().await?;
        }
        let Some(ends) = self.ends_after(messages).await? else { return Ok(false) };

        let (record, written) = self.write(ring.take(), record).await?;
        match written {
            Ok(written) => {
                *ring = Some(written);
                self.add(record, ends);
            }
            Err(error) => {
                tracing::warn!(%error, path = %self.path.display(), "cannot write the journal");
                // It may be on disk all the same. Settling its number with no rows makes it void.
                self.add(Record { rows: "[]".into(), ..record }, HashMap::new());
            }
        }
        Ok(ring.is_some())
    }

    async fn write(self: &Arc<Self>, ring: Option<Ring>, record: Record) -> Result<(Record, std::io::Result<Ring>)> {
        let journal = self.clone();
        let writing = tokio::task::spawn_blocking(move || {
            let ring = ring.map_or_else(|| Ring::create(&journal.path, journal.key), Ok);
            let written = ring.and_then(|mut ring| ring.write(&record).map(|()| ring));
            (record, written)
        });
        writing.await.map_err(failed)
    }

    fn add(self: &Arc<Self>, record: Record, ends: HashMap<&RoomId, Seq>) {
        let mut state = self.state.lock();
        state.last = record.number;
        state.ends.extend(ends.into_iter().map(|(room, end)| (room.clone(), (end, record.number))));
        state.unsettled_bytes += record.size();
        state.unsettled.push(Arc::new(record));
        if state.unsettled_bytes >= FULL_BYTES && !state.is_settling {
            state.is_settling = true;
            let journal = self.clone();
            tokio::spawn(async move {
                // If it fails, the next statement tries again and reports the error.
                journal.settle().await.ok();
                journal.state.lock().is_settling = false;
            });
        }
    }

    /// Stands in for the constraints of `entries`: `None` unless each message follows the end of a room that exists.
    async fn ends_after<'a>(&self, messages: &[&'a Message]) -> Result<Option<HashMap<&'a RoomId, Seq>>> {
        let mut ends = HashMap::new();
        let mut unknown = Vec::new();
        for room in messages.iter().map(|message| &message.room_id) {
            if let Some((end, _)) = self.state.lock().ends.get(room) {
                ends.insert(room, *end);
            } else {
                unknown.push(room);
            }
        }
        if !unknown.is_empty() {
            let query = sqlx::query_scalar(
                "SELECT json_group_object(id, (SELECT coalesce(max(seq), 0) FROM entries WHERE room_id = rooms.id))
                 FROM rooms WHERE id IN (SELECT value FROM json_each(?))",
            );
            let stored: String = query.bind(json!(unknown).to_string()).fetch_one(&self.readers).await?;
            let stored: HashMap<RoomId, i64> = serde_json::from_str(&stored).map_err(failed)?;
            ends.extend(unknown.into_iter().filter_map(|room| Some((room, to_seq(*stored.get(room)?)))));
        }
        for message in messages {
            match ends.get_mut(&message.room_id) {
                Some(end) if end.next() == message.seq => *end = message.seq,
                _ => return Ok(None),
            }
        }
        Ok(Some(ends))
    }

    /// Sees to it that nothing from before the last call is left in the file, since it may have been erased.
    pub async fn wipe(&self) -> Result<()> {
        // A new file costs more to sync, so a busy one stays.
        if self.ring.lock().await.as_mut().is_some_and(Ring::is_renewed) {
            return Ok(());
        }
        self.remove_file().await
    }

    async fn remove_file(&self) -> Result<()> {
        // Commits wait only for the second, which has little left to do.
        self.settle().await?;
        let mut ring = self.ring.lock().await;
        self.settle().await?;
        *ring = None;
        file::remove(&self.path).map_err(failed)
    }

    /// Leaves the file alone if this process has not written it, since a running server may have.
    pub async fn close(&self) -> Result<()> {
        if self.ring.lock().await.is_none() {
            return Ok(self.settle().await?);
        }
        self.remove_file().await
    }

    async fn settle(&self) -> sqlx::Result<()> {
        if !self.state.lock().unsettled.is_empty() {
            self.settled_writer().await?;
        }
        Ok(())
    }

    /// The writer's connection, once all that was committed before this call is settled. Safe to cancel, since the
    /// database passes over a record that it has had.
    async fn settled_writer(&self) -> sqlx::Result<PoolConnection<Sqlite>> {
        let needed = self.state.lock().last;
        let mut connection = self.writer.acquire().await?;
        if self.state.lock().unsettled.first().is_none_or(|oldest| oldest.number > needed) {
            return Ok(connection);
        }
        let records = self.state.lock().unsettled.clone();
        insert(&mut connection, &records).await?;

        let settled = records.last().map_or(needed, |record| record.number);
        let mut state = self.state.lock();
        state.unsettled.drain(..records.len());
        state.unsettled_bytes -= records.iter().map(|record| record.size()).sum::<usize>();
        state.ends.retain(|_, (_, record)| *record > settled);
        Ok(connection)
    }
}

async fn insert(connection: &mut SqliteConnection, records: &[Arc<Record>]) -> sqlx::Result<()> {
    for records in records.chunks(RECORDS_PER_INSERT) {
        let mut query = QueryBuilder::<Sqlite>::new("INSERT INTO journal ");
        query.push_values(records, |mut row, record| {
            row.push_bind(record.number).push_bind(&record.rows);
        });
        query.build().persistent(false).execute(&mut *connection).await?;
    }
    Ok(())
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
