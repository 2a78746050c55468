//! Copying a SQLite installation into PostgreSQL.

use super::sql::{self, Connection, Raw, Text, Value};
use super::{Result, Store, StoreError};
use aws_lc_rs::digest::{SHA256, digest};
use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Row};

const BATCH_ROWS: usize = 256;
const BATCH_BYTES: usize = 4 * 1024 * 1024;

struct Table {
    name: String,
    /// With their PostgreSQL types.
    columns: Vec<(String, String)>,
}

/// A count of rows, and a hash of them that their order does not change.
#[derive(Default, PartialEq)]
struct Tally(u64, u128);

/// A row's values, which for the two databases is the same text with two types.
macro_rules! values {
    ($table:expr, $row:expr) => {
        Result::<Vec<Value>>::from_iter($table.columns.iter().enumerate().map(|(place, (_, kind))| {
            Ok(match kind.as_str() {
                "bigint" => $row.try_get::<Option<i64>, _>(place)?.into(),
                "boolean" => $row.try_get::<Option<bool>, _>(place)?.into(),
                "double precision" => $row.try_get::<Option<f64>, _>(place)?.into(),
                "bytea" => $row.try_get::<Option<Vec<u8>>, _>(place)?.into(),
                _ => $row.try_get::<Option<Text>, _>(place)?.map(|text| text.0).into(),
            })
        }))
    };
}

impl Store {
    /// Copies every table that both have, reads it back, and commits only if all is the same. Returns the row counts.
    pub async fn copy_into(&self, target: &Self) -> Result<Vec<(String, u64)>> {
        let mut from = self.readers.begin_read().await?;
        let mut to = target.writer.begin().await?;
        sql::query("SET LOCAL idle_in_transaction_session_timeout = 0").execute(&mut to).await?;
        if sql::query("SELECT 1 FROM accounts LIMIT 1").fetch_optional(&mut to).await?.is_some() {
            return Err(StoreError::Database(
                "that database already holds a Pergola installation; make an empty one".into(),
            ));
        }
        // The ledger's totals are copied like any table, so the calls must not be added to them again.
        sql::query("ALTER TABLE calls DISABLE TRIGGER USER").execute(&mut to).await?;
        let mut counts = Vec::new();
        for table in tables(&mut from, &mut to).await? {
            let written = table.copy(&mut from, &mut to).await?;
            if written != table.read_back(&mut to).await? {
                return Err(StoreError::Database(format!("the copy of {} differs, so nothing was kept", table.name)));
            }
            counts.push((table.name, written.0));
        }
        sql::query("ALTER TABLE calls ENABLE TRIGGER USER").execute(&mut to).await?;
        for table in ["entries", "passages"] {
            let go_on = format!(
                "SELECT setval(pg_get_serial_sequence('{table}', 'position'), coalesce(max(position), 1)) FROM {table}"
            );
            sql::build::<()>(go_on).execute(&mut to).await?;
        }
        to.commit().await?;
        Ok(counts)
    }
}

/// In order of creation, so that a table follows those that it refers to. The search index is built anew.
async fn tables(from: &mut Connection, to: &mut Connection) -> Result<Vec<Table>> {
    let query = sql::query_as::<(String, String, String)>(
        "SELECT relname::text, attname::text, format_type(atttypid, NULL) FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
         WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND relname <> '_sqlx_migrations'
           AND relname NOT LIKE 'search%' AND attnum > 0 AND NOT attisdropped
         ORDER BY c.oid, attnum",
    );
    let mut tables: Vec<Table> = Vec::new();
    for (name, column, kind) in query.fetch_all(to).await? {
        let source = sql::query("SELECT 1 FROM pragma_table_info($1) WHERE name = $2").bind(&name).bind(&column);
        match (source.fetch_optional(&mut *from).await?, tables.last_mut()) {
            (None, _) => {}
            (Some(()), Some(table)) if table.name == name => table.columns.push((column, kind)),
            (Some(()), _) => tables.push(Table { name, columns: vec![(column, kind)] }),
        }
    }
    Ok(tables)
}

impl Table {
    fn names(&self) -> String {
        self.columns.iter().map(|(name, _)| format!("\"{name}\"")).collect::<Vec<_>>().join(", ")
    }

    /// SQLite gives rows in the order of their making, so a parent room comes before its sub-rooms.
    fn select(&self) -> AssertSqlSafe<String> {
        AssertSqlSafe(format!("SELECT {} FROM {}", self.names(), self.name))
    }

    async fn copy(&self, from: &mut Connection, to: &mut Connection) -> Result<Tally> {
        let Raw::Sqlite(from) = from.raw() else { unreachable!("the source is SQLite") };
        let mut rows = sqlx::query(self.select()).fetch(from);
        let mut tally = Tally::default();
        loop {
            let mut batch = Vec::new();
            let mut bytes = 0;
            while batch.len() < BATCH_ROWS
                && bytes < BATCH_BYTES
                && let Some(row) = rows.try_next().await?
            {
                let values = values!(self, row)?;
                bytes += tally.add(&values);
                batch.push(values);
            }
            if batch.is_empty() {
                return Ok(tally);
            }
            let mut insert = sql::build::<()>(format!("INSERT INTO {} ({}) VALUES ", self.name, self.names()));
            insert.push_rows(batch);
            insert.execute(&mut *to).await?;
        }
    }

    async fn read_back(&self, to: &mut Connection) -> Result<Tally> {
        let Raw::Postgres(to) = to.raw() else { unreachable!("the target is PostgreSQL") };
        let mut rows = sqlx::query(self.select()).fetch(to);
        let mut tally = Tally::default();
        while let Some(row) = rows.try_next().await? {
            tally.add(&values!(self, row)?);
        }
        Ok(tally)
    }
}

impl Tally {
    /// Returns about the row's size.
    fn add(&mut self, row: &[Value<'_>]) -> usize {
        let mut bytes = Vec::new();
        for value in row {
            match value {
                Value::Bytes(Some(content)) => bytes.extend_from_slice(content),
                other => bytes.extend(format!("{other:?}").into_bytes()),
            }
        }
        let hash = digest(&SHA256, &bytes).as_ref().first_chunk().copied().map_or(0, u128::from_le_bytes);
        *self = Self(self.0 + 1, self.1.wrapping_add(hash));
        bytes.len()
    }
}
