//! Building a statement, and reading its rows as a type.

use super::statement::{EitherRow, Statement};
use super::{On, Pool, Value};
use serde::de::DeserializeOwned;
use sqlx::{FromRow, Result, postgres::PgRow, sqlite::SqliteRow};

/// Packing takes many times a row's size in memory, and saves nothing on a row that is longer than this.
const PACKED_BYTES: u32 = 8 * 1024;

pub trait Row: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send {}

impl<T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send> Row for T {}

/// A statement whose rows are `T`.
#[must_use]
pub struct Query<'a, T> {
    statement: Statement<'a>,
    read: fn(EitherRow) -> Result<T>,
}

fn read<T: Row>(row: EitherRow) -> Result<T> {
    match row {
        EitherRow::Sqlite(row) => T::from_row(row),
        EitherRow::Postgres(row) => T::from_row(row),
    }
}

pub fn query<'a>(sql: &'static str) -> Query<'a, ()> {
    query_as(sql)
}

pub fn query_as<'a, T: Row>(sql: &'static str) -> Query<'a, T> {
    Query { statement: Statement { sql: sql.into(), values: Vec::new() }, read }
}

pub fn query_scalar<'a, T>(sql: &'static str) -> Query<'a, T>
where
    (T,): Row,
{
    Query { statement: query(sql).statement, read: |row| Ok(read::<(T,)>(row)?.0) }
}

/// A statement that goes on with [`Query::push`]. Its text must hold nothing that a user wrote.
pub fn build<'a, T: Row>(start: impl Into<String>) -> Query<'a, T> {
    Query { statement: Statement { sql: start.into().into(), values: Vec::new() }, read }
}

/// The items, repeated up to a power of two, since each length of a list is one more prepared statement.
pub fn padded<T>(items: &[T]) -> impl Iterator<Item = &T> {
    items.iter().cycle().take(items.len().next_power_of_two())
}

impl<'a, T: Send> Query<'a, T> {
    pub fn bind(mut self, value: impl Into<Value<'a>>) -> Self {
        self.statement.values.push(value.into());
        self
    }

    /// A copy that owns its values.
    pub fn to_static(&self) -> Query<'static, T> {
        let values = self.statement.values.iter().map(Value::to_static).collect();
        Query { statement: Statement { sql: self.statement.sql.clone(), values }, read: self.read }
    }

    pub fn push(&mut self, sql: &str) -> &mut Self {
        self.statement.sql.to_mut().push_str(sql);
        self
    }

    pub fn push_bind(&mut self, value: impl Into<Value<'a>>) -> &mut Self {
        self.statement.values.push(value.into());
        self.push("?")
    }

    /// `(?, ?), (?, ?)`.
    pub fn push_rows(&mut self, rows: impl IntoIterator<Item = impl IntoIterator<Item = Value<'a>>>) -> &mut Self {
        for (place, row) in rows.into_iter().enumerate() {
            self.push(if place == 0 { "(" } else { ", (" });
            for (column, value) in row.into_iter().enumerate() {
                self.push(if column == 0 { "" } else { "," }).push_bind(value);
            }
            self.push(")");
        }
        self
    }

    /// Returns how many rows it changed.
    pub async fn execute(self, on: impl Into<On<'_>>) -> Result<u64> {
        self.statement.execute(on.into()).await
    }

    pub async fn fetch_all(self, on: impl Into<On<'_>>) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.fetch_each(on, |row| all.push(row)).await?;
        Ok(all)
    }

    pub async fn fetch_each(self, on: impl Into<On<'_>>, mut take: impl FnMut(T) + Send) -> Result<()> {
        self.statement.fetch_each(on.into(), &mut |row| (self.read)(row).map(&mut take)).await
    }

    /// A quicker `fetch_all` for many short rows. SQLite's rows cross a thread one by one, so it is asked for one JSON
    /// value instead. `columns` are in the order of `T`'s fields, and one of them is `content`.
    pub async fn fetch_packed(self, columns: &str, pool: &Pool) -> Result<Vec<T>>
    where
        T: DeserializeOwned,
    {
        let mut all = Vec::new();
        self.fetch_each_packed(columns, pool, |row| all.push(row)).await?;
        Ok(all)
    }

    /// [`Self::fetch_packed`], for a caller that does not keep every long row.
    pub async fn fetch_each_packed(self, columns: &str, pool: &Pool, mut take: impl FnMut(T) + Send) -> Result<()>
    where
        T: DeserializeOwned,
    {
        if let Pool::Sqlite(..) = pool {
            let mut packed = build::<(i64, String)>(format!(
                "SELECT count(*), json_group_array(json_array({columns}))
                                  FILTER (WHERE octet_length(content) <= {PACKED_BYTES}) FROM ({})",
                self.statement.sql
            ));
            packed.statement.values.clone_from(&self.statement.values);
            let (count, json) = packed.fetch_one(pool).await?;
            let rows: Vec<T> = serde_json::from_str(&json).map_err(|error| sqlx::Error::Decode(error.into()))?;
            if rows.len() as i64 == count {
                for row in rows {
                    take(row);
                }
                return Ok(());
            }
        }
        self.fetch_each(pool, take).await
    }

    pub async fn fetch_optional(self, on: impl Into<On<'_>>) -> Result<Option<T>> {
        let mut first = None;
        let mut take = |row: EitherRow| {
            first = Some((self.read)(row)?);
            Ok(())
        };
        self.statement.fetch_first(on.into(), &mut take).await?;
        Ok(first)
    }

    pub async fn fetch_one(self, on: impl Into<On<'_>>) -> Result<T> {
        self.fetch_optional(on).await?.ok_or(sqlx::Error::RowNotFound)
    }
}
