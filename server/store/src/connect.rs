//! Opening a database, which creates it or brings its schema up to date.

use super::journal::{Gate, Journal, Leftovers};
use super::{Result, Store, StoreError, group::Queue, shared::Node, space, sql::Pool, steps::Steps};
use pergola_wire::rest::Secret;
use sqlx::migrate::MigrateError;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, PgConnection, Row};
use std::{path::Path, time::Duration};

/// In each of the two pools that read.
pub(super) const READERS: u32 = 4;
/// Two more connections listen and keep the node's lease.
const POSTGRES_WRITERS: u32 = 8;
/// Room for a prepared statement of every batch size, beside all the others.
const CACHED_STATEMENTS: usize = 256;
const PATIENCE: Duration = Duration::from_secs(10);
/// A connection that has rested this long is tried first, since the database may have restarted.
const REST: Duration = Duration::from_millis(500);

/// How PostgreSQL plans a prepared statement.
#[derive(Clone, Copy, PartialEq)]
enum Planning {
    /// It may keep one plan, which suits the average room. That saves time on the path of a message.
    Cached,
    /// For its values. In a room far above the average, a kept plan reads all of an agent's turns to find a few.
    EachTime,
}

impl Store {
    pub async fn open(path: &Path) -> Result<Self> {
        let options = SqliteConnectOptions::new()
            .filename(path)
            .synchronous(SqliteSynchronous::Full)
            .statement_cache_capacity(CACHED_STATEMENTS);
        let pool = || SqlitePoolOptions::new().test_before_acquire(false);
        let writing = options.clone().create_if_missing(true).journal_mode(SqliteJournalMode::Wal);
        // Deleted text is overwritten, not left in free pages.
        let writing = writing.pragma("secure_delete", "ON");
        // 8 MiB, which holds all the pages that settling the journal changes, so that on a full disk it can be done in memory.
        let writing = writing.pragma("cache_size", "-8192");
        let writer = pool().max_connections(1).idle_timeout(None).max_lifetime(None).connect_with(writing).await?;
        Leftovers::beside(path)?.settle(&mut *writer.acquire().await?).await?;
        sqlx_macros::migrate!("../../migrations/sqlite").run(&writer).await.map_err(migration_failed)?;
        if let Err(error) = space::allow_shrinking(&writer).await {
            tracing::warn!(%error, "cannot rewrite the database, so it will not shrink; free disk space and restart");
        }
        let options = options.read_only(true);
        let readers = pool().max_connections(READERS).connect_lazy_with(options.clone());
        let urgent_readers = pool().max_connections(READERS).connect_lazy_with(options);
        let journal = Journal::open(path, writer.clone(), urgent_readers.clone()).await?;
        let store = Self::new(
            Pool::Sqlite(readers, Gate::Reader(journal.clone())),
            Pool::Sqlite(urgent_readers, Gate::Reader(journal.clone())),
            Pool::Sqlite(writer, Gate::Writer(journal)),
            None,
        );
        store.recover_sent_ids().await?;
        Ok(store)
    }

    pub async fn connect(url: &Secret) -> Result<Self> {
        // The parser's complaint may quote the URL, with its password.
        let unreadable = || StoreError::Database("its URL is not like postgres://USER:PASSWORD@HOST/NAME".into());
        let url =
            Some(url.expose().trim()).filter(|url| url.starts_with("postgres://") || url.starts_with("postgresql://"));
        let options: PgConnectOptions = url.and_then(|url| url.parse().ok()).ok_or_else(unreadable)?;
        // PgBouncer refuses a connection that opens with settings which it does not track.
        let options = options.extra_float_digits(None);
        let options = options.application_name("pergola").statement_cache_capacity(CACHED_STATEMENTS);
        let connecting = tokio::time::timeout(PATIENCE, open_own_session(&options)).await;
        let mut first = connecting.map_err(|_| StoreError::Lost("it did not answer".into()))??;
        sqlx_macros::migrate!("../../migrations/postgres").run(&mut first).await.map_err(migration_failed)?;
        first.close().await?;
        let pool = |connections, planning| {
            let pool = PgPoolOptions::new().max_connections(connections).acquire_timeout(PATIENCE);
            let pool = pool.after_connect(move |connection, _| Box::pin(set_up_session(connection, planning)));
            let pool = pool.test_before_acquire(false).before_acquire(|connection, meta| {
                Box::pin(async move { Ok(meta.idle_for < REST || connection.ping().await.is_ok()) })
            });
            Pool::Postgres(pool.connect_lazy_with(options.clone()))
        };
        Ok(Self::new(
            pool(READERS, Planning::EachTime),
            pool(READERS, Planning::Cached),
            pool(POSTGRES_WRITERS, Planning::Cached),
            Some(Node::new(options.clone())),
        ))
    }

    fn new(readers: Pool, urgent_readers: Pool, writer: Pool, node: Option<Node>) -> Self {
        Self {
            readers,
            urgent_readers,
            steps: Steps::new(writer.clone()),
            appends: Queue::spawn(writer.clone(), node.clone()),
            read_marks: Queue::spawn(writer.clone(), None),
            ledger: Queue::spawn(writer.clone(), None),
            small_writes: Queue::spawn(writer.clone(), None),
            writer,
            segments: Default::default(),
            sent_ids: Default::default(),
            node,
        }
    }
}

/// Connects, and checks that a connection has one session to itself. Otherwise `LISTEN` and the lease would fail unseen.
async fn open_own_session(options: &PgConnectOptions) -> Result<PgConnection> {
    let mut first = options.connect().await?;
    let mut second = options.connect().await?;
    // A pooler that shares sessions hands out either the one that was freed last, or each in turn.
    let session = session_id(&mut first).await?;
    if session_id(&mut first).await? != session || session_id(&mut second).await? == session {
        let advice =
            "a pooler shares its sessions between clients; set pool_mode = session, or connect to PostgreSQL itself";
        return Err(StoreError::Database(advice.into()));
    }
    second.close().await?;
    set_up_session(&mut first, Planning::Cached).await?;
    Ok(first)
}

/// Not a prepared statement, which a shared session would keep.
async fn session_id(connection: &mut PgConnection) -> sqlx::Result<i32> {
    sqlx::raw_sql("SELECT pg_backend_pid()").fetch_one(connection).await?.try_get(0)
}

async fn set_up_session(connection: &mut PgConnection, planning: Planning) -> sqlx::Result<()> {
    // The timeout frees the rooms that a frozen node has locked.
    sqlx::raw_sql("SET idle_in_transaction_session_timeout = '10s'").execute(&mut *connection).await?;
    if planning == Planning::EachTime {
        sqlx::raw_sql("SET plan_cache_mode = force_custom_plan").execute(connection).await?;
    }
    Ok(())
}

fn migration_failed(error: MigrateError) -> StoreError {
    StoreError::Database(match error {
        MigrateError::VersionMissing(_) => "it was written by a newer Pergola; upgrade this one".into(),
        other => other.to_string(),
    })
}
