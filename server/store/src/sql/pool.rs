//! Connections to either database.

use crate::journal::{Gate, Journal};
use futures_util::future::Either;
use sqlx::{PgConnection, PgPool, Postgres, SqlSafeStr, Sqlite, SqliteConnection, SqlitePool};
use sqlx::{Result, Transaction, pool::PoolConnection};
use std::sync::Arc;

#[derive(Clone)]
pub enum Pool {
    Sqlite(SqlitePool, Gate),
    Postgres(PgPool),
}

/// Dropping a transaction rolls it back.
pub enum Connection {
    Sqlite(PoolConnection<Sqlite>),
    SqliteTx(Transaction<'static, Sqlite>),
    Postgres(PoolConnection<Postgres>),
    PostgresTx(Transaction<'static, Postgres>),
}

pub enum Raw<'a> {
    Sqlite(&'a mut SqliteConnection),
    Postgres(&'a mut PgConnection),
}

impl Pool {
    pub async fn acquire(&self) -> Result<Connection> {
        Ok(match self {
            Self::Sqlite(pool, gate) => match gate.acquire(pool).await? {
                Either::Left(connection) => Connection::Sqlite(connection),
                Either::Right(tx) => Connection::SqliteTx(tx),
            },
            Self::Postgres(pool) => Connection::Postgres(pool.acquire().await?),
        })
    }

    /// Settling adds only to `entries`, which no view reads, so a read that does not name it need not wait for the journal.
    pub async fn acquire_for(&self, sql: &str) -> Result<Connection> {
        match self {
            Self::Sqlite(_, Gate::Reader(_)) if !sql.contains("entries") => self.lagging().acquire().await,
            Self::Sqlite(..) | Self::Postgres(_) => self.acquire().await,
        }
    }

    /// A transaction that runs alone among its kind, so that what it has read still holds when it writes.
    pub async fn begin(&self) -> Result<Connection> {
        self.begin_with("BEGIN IMMEDIATE", "BEGIN; SELECT pg_advisory_xact_lock(hashtext('pergola'))").await
    }

    /// For appends, which on PostgreSQL lock only their own rooms.
    pub async fn begin_append(&self) -> Result<Connection> {
        self.begin_with("BEGIN IMMEDIATE", "BEGIN").await
    }

    /// Reads as of one moment.
    pub async fn begin_read(&self) -> Result<Connection> {
        self.begin_with("BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await
    }

    async fn begin_with(&self, sqlite: &'static str, postgres: &'static str) -> Result<Connection> {
        Ok(match self {
            Self::Sqlite(pool, gate) => Connection::SqliteTx(match gate.acquire(pool).await? {
                Either::Left(connection) => Transaction::begin(connection, Some(sqlite.into_sql_str())).await?,
                Either::Right(tx) => tx,
            }),
            Self::Postgres(pool) => Connection::PostgresTx(pool.begin_with(postgres).await?),
        })
    }

    /// The writer's, on SQLite.
    pub fn journal(&self) -> Option<&Arc<Journal>> {
        if let Self::Sqlite(_, Gate::Writer(journal)) = self { Some(journal) } else { None }
    }

    /// The same connections, but they do not wait for the journal. Readers may so lack the latest messages, and the
    /// writer's commits are not synced.
    pub fn lagging(&self) -> Self {
        match self {
            Self::Sqlite(pool, Gate::Reader(_) | Gate::Open) => Self::Sqlite(pool.clone(), Gate::Open),
            Self::Sqlite(pool, Gate::Writer(journal) | Gate::Indexer(journal)) => {
                Self::Sqlite(pool.clone(), Gate::Indexer(journal.clone()))
            }
            Self::Postgres(_) => self.clone(),
        }
    }

    pub async fn close(&self) {
        match self {
            Self::Sqlite(pool, _) => pool.close().await,
            Self::Postgres(pool) => pool.close().await,
        }
    }
}

impl Connection {
    pub async fn commit(self) -> Result<()> {
        match self {
            Self::SqliteTx(tx) => tx.commit().await,
            Self::PostgresTx(tx) => tx.commit().await,
            Self::Sqlite(_) | Self::Postgres(_) => Ok(()),
        }
    }

    pub fn raw(&mut self) -> Raw<'_> {
        match self {
            Self::Sqlite(connection) => Raw::Sqlite(connection),
            Self::SqliteTx(tx) => Raw::Sqlite(tx),
            Self::Postgres(connection) => Raw::Postgres(connection),
            Self::PostgresTx(tx) => Raw::Postgres(tx),
        }
    }
}

/// Where a statement runs.
pub enum On<'a> {
    Pool(&'a Pool),
    Connection(&'a mut Connection),
}

impl<'a> From<&'a Pool> for On<'a> {
    fn from(pool: &'a Pool) -> Self {
        Self::Pool(pool)
    }
}

impl<'a> From<&'a mut Connection> for On<'a> {
    fn from(connection: &'a mut Connection) -> Self {
        Self::Connection(connection)
    }
}
