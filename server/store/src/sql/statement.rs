//! Running a statement. Nothing here is generic and each future is boxed, so both drivers are compiled once for all queries.

use super::value::escaped;
use super::{On, Raw, Value};
use futures_util::{TryStreamExt, future::BoxFuture};
use sqlx::{AssertSqlSafe, Result, SqlSafeStr, SqlStr, postgres::PgRow, sqlite::SqliteRow};
use std::borrow::Cow;

pub struct Statement<'a> {
    /// Built text has `?` for each parameter, which SQLite binds faster than a name.
    pub sql: Cow<'static, str>,
    pub values: Vec<Value<'a>>,
}

pub enum EitherRow<'a> {
    Sqlite(&'a SqliteRow),
    Postgres(&'a PgRow),
}

impl<'a> From<&'a SqliteRow> for EitherRow<'a> {
    fn from(row: &'a SqliteRow) -> Self {
        Self::Sqlite(row)
    }
}

impl<'a> From<&'a PgRow> for EitherRow<'a> {
    fn from(row: &'a PgRow) -> Self {
        Self::Postgres(row)
    }
}

type TakeRow<'a> = &'a mut (dyn FnMut(EitherRow) -> Result<()> + Send);

/// Runs `$run` on the statement, bound for the database that `$on` is.
macro_rules! on_either {
    ($statement:ident, $on:ident, |$query:ident, $connection:ident| $run:expr) => {
        Box::pin(async move {
            let mut acquired;
            let connection = match $on {
                On::Connection(connection) => connection,
                On::Pool(pool) => {
                    acquired = pool.acquire_for(&$statement.sql).await?;
                    &mut acquired
                }
            };
            let Statement { sql, values } = $statement;
            match connection.raw() {
                Raw::Sqlite($connection) => {
                    let $query = bound!(text(sql), values, std::convert::identity);
                    $run
                }
                Raw::Postgres($connection) => {
                    let $query = bound!(text(numbered(sql)), values, escaped);
                    $run
                }
            }
        })
    };
}

macro_rules! bound {
    ($sql:expr, $values:ident, $text:expr) => {
        $values.into_iter().fold(sqlx::query($sql), |query, value| match value {
            Value::Text(text) => query.bind(text.map($text).as_deref()),
            Value::Integer(integer) => query.bind(integer),
            Value::Real(real) => query.bind(real),
            Value::Boolean(boolean) => query.bind(boolean),
            Value::Bytes(bytes) => query.bind(bytes.as_deref()),
        })
    };
}

impl<'a> Statement<'a> {
    /// Returns how many rows it changed.
    #[inline(never)]
    pub fn execute(self, on: On<'a>) -> BoxFuture<'a, Result<u64>> {
        on_either!(self, on, |query, connection| Ok(query.execute(connection).await?.rows_affected()))
    }

    #[inline(never)]
    pub fn fetch_each(self, on: On<'a>, take: TakeRow<'a>) -> BoxFuture<'a, Result<()>> {
        on_either!(self, on, |query, connection| {
            let mut rows = query.fetch(connection);
            while let Some(row) = rows.try_next().await? {
                take(EitherRow::from(&row))?;
            }
            Ok(())
        })
    }

    #[inline(never)]
    pub fn fetch_first(self, on: On<'a>, take: TakeRow<'a>) -> BoxFuture<'a, Result<()>> {
        on_either!(self, on, |query, connection| {
            let row = query.fetch_optional(connection).await?;
            row.map_or(Ok(()), |row| take(EitherRow::from(&row)))
        })
    }
}

fn text(sql: Cow<'static, str>) -> SqlStr {
    match sql {
        Cow::Borrowed(written) => written.into_sql_str(),
        Cow::Owned(built) => AssertSqlSafe(built).into_sql_str(),
    }
}

fn numbered(sql: Cow<'static, str>) -> Cow<'static, str> {
    let Cow::Owned(built) = &sql else { return sql };
    let pieces = built.split('?').enumerate();
    pieces.map(|(number, piece)| if number == 0 { piece.to_owned() } else { format!("${number}{piece}") }).collect()
}
