//! The database. All SQL lives in this crate, and the rest of the server knows only [`Store`]'s methods.
//!
//! It is SQLite, where one connection writes and two pools read, or PostgreSQL, which nodes can share; `sql` hides
//! the difference, and `shared` has what only the second needs. Frequent writes share commits through `group`.
//!
//! An `async fn` is compiled in the crate that awaits it, which a quick build may not optimise. So the methods that do much
//! work return a boxed future.

mod accounts;
mod agents;
mod backup;
mod chunks;
mod clearing;
mod connect;
mod copy;
mod decisions;
mod entries;
mod entry_row;
mod erasure;
mod files;
mod group;
mod holds;
mod inbox;
mod invites;
mod journal;
mod ledger;
mod letters;
mod listed;
mod machines;
mod members;
mod passages;
mod projects;
mod providers;
mod push;
mod retention;
mod room_parts;
mod rooms;
mod run_parts;
mod runs;
mod schedules;
mod search;
mod sent;
mod shared;
mod sign_ins;
mod skills;
mod small_writes;
mod space;
mod sql;
mod standing;
mod steps;
mod subscriptions;
mod talk;
#[cfg(test)]
mod tests;
mod threads;
mod turns;
mod unread;
mod usage;
mod webhooks;
mod writer;

pub use accounts::{AccountRecord, Credentials, Installation};
pub use backup::back_up;
pub use chunks::{CHUNK_BYTES, Upload};
pub use decisions::DecisionPage;
pub use entries::Page;
pub use files::{StoredFile, page_of};
pub use holds::{Hold, Placed};
pub use inbox::StoredItem;
pub use invites::Acceptance;
pub use ledger::Refusal;
pub use listed::{Listed, in_batches};
pub use machines::MachineRecord;
pub use providers::ProviderRecord;
pub use push::Delivery;
pub use rooms::{RoomRecord, Snapshot};
pub use search::{Filter, Recalled};
pub use shared::{Change, Lease, Listener, RoomLock};
pub use sign_ins::NewSignIn;
pub use subscriptions::SubscriptionRecord;
pub use usage::Scope;
pub use writer::{Append, PresenceChange};

use aws_lc_rs::digest::SHA256;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use futures_util::future::BoxFuture;
use pergola_wire::{Message, Seq, Timestamp};
use serde::{Serialize, de::DeserializeOwned};
use sql::Pool;
use std::{convert::Infallible, sync::Arc};

#[derive(Clone)]
pub struct Store {
    readers: Pool,
    /// Only for what a post waits for: the check of its sender, and what its room's task reads.
    urgent_readers: Pool,
    writer: Pool,
    steps: steps::Steps,
    appends: group::Queue<Arc<Append>>,
    read_marks: group::Queue<unread::Mark>,
    ledger: group::Queue<ledger::Write>,
    small_writes: group::Queue<small_writes::SmallWrite>,
    segments: search::Segments,
    sent_ids: sent::SentIds,
    /// This process among those that share a PostgreSQL database.
    node: Option<shared::Node>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// The write rests on something that is no longer so: a name or `seq` is taken, or a row is gone or in use.
    #[error("the write conflicts with what is stored")]
    Conflict,
    /// The link to the database broke, so a commit may have happened or not.
    #[error("{0}")]
    Lost(String),
    #[error("{0}")]
    Database(String),
}

pub type Result<T> = std::result::Result<T, StoreError>;

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        let Some(cause) = error.as_database_error() else {
            let is_lost = matches!(error, sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::PoolTimedOut);
            return if is_lost { Self::Lost(error.to_string()) } else { Self::Database(error.to_string()) };
        };
        match cause.try_downcast_ref::<sqlx::postgres::PgDatabaseError>().map_or("", |cause| cause.code()) {
            _ if cause.is_unique_violation() || cause.is_foreign_key_violation() => Self::Conflict,
            // A deadlock.
            "40P01" => Self::Conflict,
            // The server is stopping or starting, or has ended the session.
            "57P01" | "57P02" | "57P03" | "25P03" => Self::Lost(cause.message().to_owned()),
            _ => Self::Database(cause.message().to_owned()),
        }
    }
}

impl Store {
    /// The same store, but none of its reads waits behind a search, an export or a report.
    pub fn urgent(&self) -> Self {
        Self { readers: self.urgent_readers.clone(), ..self.clone() }
    }

    /// Keeps the tables and indexes up behind the writes, and erased text off the disk.
    pub fn upkeep(&self) -> BoxFuture<'_, Infallible> {
        Box::pin(async {
            let lagging = Self { readers: self.readers.lagging(), writer: self.writer.lagging(), ..self.clone() };
            let settling = async {
                match self.writer.journal() {
                    Some(journal) => journal.keep_settling().await,
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                never = settling => never,
                never = lagging.keep_indexing() => never,
                never = lagging.keep_indexing_sent_ids() => never,
                never = self.keep_wiping_logs() => never,
            }
        })
    }

    pub async fn ping(&self) -> Result<()> {
        sql::query("SELECT 1 FROM installation").execute(&self.urgent_readers).await?;
        Ok(())
    }

    pub async fn ping_writer(&self) -> Result<()> {
        Ok(self.writer.begin_append().await?.commit().await?)
    }

    pub async fn close(&self) {
        if let Some(journal) = self.writer.journal() {
            // If it fails, the next start settles what is left.
            journal.close().await.ok();
        }
        // The writer goes last, because the last connection folds the write-ahead log into the database file.
        self.readers.close().await;
        self.urgent_readers.close().await;
        self.writer.close().await;
    }
}

/// A new id. These sort by time, which keeps inserts at the end of an index.
pub fn new_id<Id: for<'a> From<&'a str>>() -> Id {
    Id::from(uuid::Uuid::now_v7().hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()))
}

/// What is stored and compared in place of a secret or a long text. A fast hash is enough, because secrets are random.
pub fn digest(content: &(impl AsRef<[u8]> + ?Sized)) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(aws_lc_rs::digest::digest(&SHA256, content.as_ref()))
}

fn metadata_column(message: &Message) -> Option<String> {
    (!message.metadata.is_empty()).then(|| message.metadata.to_json())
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
