//! The database behind a test's server: a SQLite file, or a PostgreSQL database of its own.

use crate::test_file;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgConnection};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use tempfile::TempDir;

pub enum Database {
    Sqlite(PathBuf),
    /// With the URL of the server that it is on. It is dropped with this.
    Postgres {
        server: String,
        name: String,
    },
}

impl Database {
    /// SQLite in `home`, unless `PERGOLA_TEST_POSTGRES` names a server.
    pub async fn usual(home: &Path) -> Self {
        match std::env::var("PERGOLA_TEST_POSTGRES") {
            Ok(server) => Self::on(&server).await,
            Err(_) => Self::in_home(home),
        }
    }

    pub fn in_home(home: &Path) -> Self {
        Self::Sqlite(home.join("data/pergola.db"))
    }

    pub async fn on(server: &str) -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let name = format!("test_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        run(server, &format!("CREATE DATABASE {name}")).await.unwrap();
        Self::Postgres { server: server.to_owned(), name }
    }

    /// `None` for SQLite.
    pub fn url(&self) -> Option<String> {
        let Self::Postgres { server, name } = self else { return None };
        Some(format!("{}/{name}", server.rsplit_once('/')?.0))
    }

    /// Runs SQL behind the server's back.
    pub async fn sql(&self, statement: &str) {
        let Self::Sqlite(path) = self else { return run(&self.url().unwrap(), statement).await.unwrap() };
        let mut database = sqlx::sqlite::SqliteConnectOptions::new().filename(path).connect().await.unwrap();
        // The latest messages may be only in the journal, whose lines are a checksum, a number and rows.
        for line in std::fs::read_to_string(path.with_extension("db-recent")).unwrap_or_default().lines() {
            if let [_, number, rows] = Vec::from_iter(line.splitn(3, ' '))[..] {
                let settle = sqlx::query("INSERT INTO journal VALUES (CAST(? AS INTEGER), ?)").bind(number).bind(rows);
                settle.execute(&mut database).await.unwrap();
            }
        }
        sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut database).await.unwrap();
        database.close().await.unwrap();
    }

    /// Keeps the server from adding to `entries` until `meanwhile` has ended. SQLite's journal goes on.
    pub async fn block_appends(&self, meanwhile: impl Future<Output = ()>) {
        if let Self::Sqlite(path) = self {
            let mut database = sqlx::sqlite::SqliteConnectOptions::new().filename(path).connect().await.unwrap();
            sqlx::raw_sql("BEGIN IMMEDIATE").execute(&mut database).await.unwrap();
            meanwhile.await;
            return database.close().await.unwrap();
        }
        let mut database = PgConnection::connect(&self.url().unwrap()).await.unwrap();
        sqlx::raw_sql("BEGIN; LOCK entries IN EXCLUSIVE MODE").execute(&mut database).await.unwrap();
        meanwhile.await;
        database.close().await.unwrap();
    }

    /// Makes inserts into `table` fail with `message`, where `condition` holds of the row `new`.
    pub async fn fail_inserts(&self, table: &str, condition: &str, message: &str) {
        let trigger = format!("CREATE TRIGGER fault BEFORE INSERT ON {table} FOR EACH ROW WHEN ({condition})");
        self.sql(&match self {
            Self::Sqlite(_) => format!("{trigger} BEGIN SELECT RAISE(ABORT, '{message}'); END"),
            Self::Postgres { .. } => format!(
                "CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE '{message}'; END $$;
                 {trigger} EXECUTE FUNCTION fault()"
            ),
        })
        .await;
    }

    pub async fn heal(&self) {
        self.sql(if self.url().is_some() { "DROP FUNCTION fault CASCADE" } else { "DROP TRIGGER fault" }).await;
    }

    /// SQLite's files, or all of PostgreSQL's rows.
    pub async fn contents(&self) -> String {
        if let Self::Sqlite(path) = self {
            let read = |ending| std::fs::read(path.with_extension(ending));
            let logs = ["db-wal", "db-recent"].map(|ending| read(ending).unwrap_or_default()).concat();
            return String::from_utf8_lossy(&[read("db").unwrap(), logs].concat()).into_owned();
        }
        let mut database = PgConnection::connect(&self.url().unwrap()).await.unwrap();
        sqlx::query_scalar("SELECT schema_to_xml('public', true, false, '')::text")
            .fetch_one(&mut database)
            .await
            .unwrap()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let Self::Postgres { server, name } = self else { return };
        let dropping = format!("DROP DATABASE {name} WITH (FORCE)");
        std::thread::scope(|scope| {
            let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            scope.spawn(move || runtime().block_on(run(server, &dropping)).ok());
        });
    }
}

async fn run(url: &str, statement: &str) -> sqlx::Result<()> {
    let mut database = PgConnection::connect(url).await?;
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut database).await?;
    database.close().await
}

/// A PostgreSQL server that one test has to itself.
pub struct Postgres {
    pub url: String,
    folder: TempDir,
}

impl Postgres {
    pub async fn start() -> Self {
        let mut server = Self { url: String::new(), folder: TempDir::new().unwrap() };
        server.start_again().await;
        server
    }

    pub async fn start_again(&mut self) {
        let output = tokio::process::Command::from(self.script("start")).output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        self.url = String::from_utf8(output.stdout).unwrap().trim().to_owned();
    }

    pub fn crash(&self) {
        self.script("stop").output().ok();
    }

    fn script(&self, verb: &str) -> std::process::Command {
        let mut command = std::process::Command::new(test_file("../scripts/postgres"));
        command.arg(verb).arg(self.folder.path());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}
