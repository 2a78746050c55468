//! Moving records into `entries`.
//!
//! That commit is not synced, since the journal has the records on disk. It keeps them until [`Journal::sync`].

use super::{Journal, file::Record};
use sqlx::{QueryBuilder, Sqlite, SqliteConnection, Transaction, pool::PoolConnection};
use std::{convert::Infallible, sync::Arc, time::Duration};

/// Keeps settling short, since other statements wait for it.
const FULL_BYTES: usize = 1024 * 1024;
/// Long enough for a message to have been delivered, and for the next of a burst to have come.
const LULL: Duration = Duration::from_millis(10);
const RECORDS_PER_INSERT: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Commits {
    Synced,
    /// A power cut may undo the latest of them, each as a whole.
    Unsynced,
}

impl Journal {
    /// Settles ahead of the statements that would otherwise wait for it.
    pub async fn keep_settling(&self) -> Infallible {
        loop {
            self.added.notified().await;
            if let Err(error) = self.settle_when_due().await {
                tracing::warn!(%error, "cannot move messages from the journal into the database");
            }
        }
    }

    async fn settle_when_due(&self) -> sqlx::Result<()> {
        while self.state.lock().needed_bytes() < FULL_BYTES {
            let last = self.state.lock().last;
            tokio::time::sleep(LULL).await;
            if self.state.lock().last == last {
                return self.settle().await;
            }
        }
        self.sync().await
    }

    pub(super) async fn settle(&self) -> sqlx::Result<()> {
        let needed = self.state.lock().last;
        if self.lacks(needed) {
            self.settle_on(&mut *self.writer.acquire().await?, needed).await?;
        }
        Ok(())
    }

    /// Returns once the database has on disk all that was committed before this call.
    pub(super) async fn sync(&self) -> sqlx::Result<()> {
        let written_bytes = self.state.lock().written_bytes;
        if self.state.lock().synced_bytes < written_bytes {
            sync_log(&mut *self.settled_writer().await?).await?;
            let mut state = self.state.lock();
            state.synced_bytes = state.synced_bytes.max(written_bytes);
        }
        Ok(())
    }

    /// The writer's connection, once all that was committed before this call is settled. Its commits are synced.
    pub(super) async fn settled_writer(&self) -> sqlx::Result<PoolConnection<Sqlite>> {
        let needed = self.state.lock().last;
        let mut connection = self.writer.acquire().await?;
        self.settle_on(&mut connection, needed).await?;
        self.set(&mut connection, Commits::Synced).await?;
        Ok(connection)
    }

    /// For reading on a full disk: a transaction that has settled in memory, and is there to be rolled back.
    pub(super) async fn stand_in(&self) -> sqlx::Result<Transaction<'static, Sqlite>> {
        let mut connection = self.writer.acquire().await?;
        sqlx::raw_sql("PRAGMA temp_store = MEMORY").execute(&mut *connection).await?;
        let mut tx = Transaction::begin(connection, None).await?;
        let records = self.state.lock().unsettled.clone();
        insert(&mut tx, &records).await?;
        Ok(tx)
    }

    /// Whether a record up to this number is unsettled.
    fn lacks(&self, number: i64) -> bool {
        self.state.lock().unsettled.first().is_some_and(|oldest| oldest.number <= number)
    }

    /// Safe to cancel, since the database passes over a record that it has had.
    async fn settle_on(&self, writer: &mut SqliteConnection, needed: i64) -> sqlx::Result<()> {
        if !self.lacks(needed) {
            return Ok(());
        }
        self.set(writer, Commits::Unsynced).await?;
        let records = self.state.lock().unsettled.clone();
        insert(writer, &records).await?;

        let settled = records.last().map_or(needed, |record| record.number);
        let mut state = self.state.lock();
        state.unsettled.drain(..records.len());
        state.ends.retain(|_, (_, record)| *record > settled);
        Ok(())
    }

    /// If this fails or is cancelled, the setting is not known, and the next call makes it anew.
    pub(super) async fn set(&self, writer: &mut SqliteConnection, commits: Commits) -> sqlx::Result<()> {
        if self.state.lock().commits.take() != Some(commits) {
            let pragma = match commits {
                Commits::Synced => "PRAGMA synchronous = FULL",
                Commits::Unsynced => "PRAGMA synchronous = NORMAL",
            };
            sqlx::raw_sql(pragma).execute(writer).await?;
        }
        self.state.lock().commits = Some(commits);
        Ok(())
    }
}

pub(super) async fn insert(connection: &mut SqliteConnection, records: &[Arc<Record>]) -> sqlx::Result<()> {
    for records in records.chunks(RECORDS_PER_INSERT) {
        let mut query = QueryBuilder::<Sqlite>::new("INSERT INTO journal ");
        query.push_values(records, |mut row, record| {
            row.push_bind(record.number).push_bind(&record.rows);
        });
        // Each length is another statement, and only the shortest comes often.
        query.build().persistent(records.len() == 1).execute(&mut *connection).await?;
    }
    Ok(())
}

/// A synced commit takes all earlier ones to the disk with it. This one writes a page and changes nothing.
pub(super) async fn sync_log(connection: &mut SqliteConnection) -> sqlx::Result<()> {
    sqlx::raw_sql("PRAGMA user_version = 0").execute(connection).await?;
    Ok(())
}
