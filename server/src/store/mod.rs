//! The database. All SQL lives under this module, and the rest of the server knows only [`Store`]'s methods.
//!
//! One connection writes and a pool reads. Appends to rooms' logs share commits through [`writer`].

mod accounts;
mod entries;
mod files;
mod invites;
mod ledger;
mod letters;
mod members;
mod projects;
mod rooms;
mod runs;
mod schedules;
mod turns;
mod unread;
mod webhooks;
mod writer;

pub use accounts::{AccountRecord, Credentials, Installation};
pub use entries::{Entry, Page, Thread};
pub use ledger::{Refusal, Scope};
pub use members::Member;
pub use rooms::{Flow, RoomRecord, Snapshot};
pub use writer::Append;

use pergola_wire::{Seq, Timestamp};
use serde::{Serialize, de::DeserializeOwned};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Sqlite, SqlitePool, Transaction};
use std::path::Path;

const READERS: u32 = 4;
/// Room for a prepared statement of every batch size, beside all the others.
const CACHED_STATEMENTS: usize = 256;

#[derive(Clone)]
pub struct Store {
    readers: SqlitePool,
    writer: SqlitePool,
    appends: writer::Queue,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The write rests on something that is no longer so: a name or `seq` is taken, or a row is gone or in use.
    #[error("the write conflicts with what is stored")]
    Conflict,
    #[error("{0}")]
    Database(String),
}

pub type Result<T> = std::result::Result<T, StoreError>;

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error.as_database_error() {
            Some(cause) if cause.is_unique_violation() || cause.is_foreign_key_violation() => Self::Conflict,
            Some(cause) => Self::Database(cause.message().to_owned()),
            None => Self::Database(error.to_string()),
        }
    }
}

impl Store {
    /// Opens the database, creating it or bringing its schema up to date.
    pub async fn open(path: &Path) -> Result<Self> {
        let options = SqliteConnectOptions::new()
            .filename(path)
            .synchronous(SqliteSynchronous::Full)
            .statement_cache_capacity(CACHED_STATEMENTS);
        let pool = || SqlitePoolOptions::new().test_before_acquire(false);
        let writing = options.clone().create_if_missing(true).journal_mode(SqliteJournalMode::Wal);
        // Deleted text is overwritten, not left in free pages.
        let writing = writing.pragma("secure_delete", "ON");
        let writer = pool().max_connections(1).idle_timeout(None).max_lifetime(None).connect_with(writing).await?;
        sqlx::migrate!("../migrations/sqlite").run(&writer).await.map_err(|error| match error {
            sqlx::migrate::MigrateError::VersionMissing(_) => {
                StoreError::Database("it was written by a newer Pergola; upgrade this one".into())
            }
            other => StoreError::Database(other.to_string()),
        })?;
        let readers = pool().max_connections(READERS).connect_lazy_with(options.read_only(true));
        Ok(Self { readers, appends: writer::spawn(writer.clone()), writer })
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT 1 FROM installation").execute(&self.readers).await?;
        Ok(())
    }

    pub async fn close(&self) {
        // The writer goes last, because the last connection folds the write-ahead log into the database file.
        self.readers.close().await;
        self.writer.close().await;
    }
}

type Tx = Transaction<'static, Sqlite>;

async fn begin(writer: &SqlitePool) -> Result<Tx> {
    Ok(writer.begin_with("BEGIN IMMEDIATE").await?)
}

/// A new id. These sort by time, which keeps inserts at the end of an index.
pub fn new_id<Id: for<'a> From<&'a str>>() -> Id {
    Id::from(uuid::Uuid::now_v7().hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()))
}

fn to_json(value: Option<&impl Serialize>) -> Option<String> {
    value.map(|value| serde_json::json!(value).to_string())
}

fn from_json<T: DeserializeOwned>(column: Option<&str>) -> Option<T> {
    serde_json::from_str(column?).ok()
}

fn now() -> i64 {
    Timestamp::now().unix_micros()
}

fn to_sql(seq: Seq) -> i64 {
    seq.0.try_into().unwrap_or(i64::MAX)
}

fn to_seq(column: i64) -> Seq {
    Seq(column.try_into().unwrap_or(0))
}
