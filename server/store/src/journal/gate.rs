//! What a pool passes through to give out a connection.

use super::{Journal, settle::Commits};
use futures_util::future::Either;
use sqlx::{Sqlite, SqlitePool, Transaction, pool::PoolConnection};
use std::sync::Arc;

#[derive(Clone)]
pub enum Gate {
    Reader(Arc<Journal>),
    /// For a reader that can do without the latest messages.
    Open,
    Writer(Arc<Journal>),
    /// For a writer of what is made again from the log if it is lost, and so needs no sync.
    Indexer(Arc<Journal>),
}

impl Gate {
    /// While the database cannot be written, a reader is given a transaction.
    pub async fn acquire(
        &self,
        pool: &SqlitePool,
    ) -> sqlx::Result<Either<PoolConnection<Sqlite>, Transaction<'static, Sqlite>>> {
        Ok(match self {
            Self::Reader(journal) if journal.settle().await.is_err() => Either::Right(journal.stand_in().await?),
            Self::Reader(_) | Self::Open => Either::Left(pool.acquire().await?),
            Self::Writer(journal) => Either::Left(journal.settled_writer().await?),
            Self::Indexer(journal) => {
                let mut connection = pool.acquire().await?;
                journal.set(&mut connection, Commits::Unsynced).await?;
                Either::Left(connection)
            }
        })
    }
}
