//! A copy of a SQLite database as of one moment, made while it is in use.

use super::{Result, StoreError, journal::Leftovers};
use sqlx::{ConnectOptions, Connection, sqlite::SqliteConnectOptions};
use std::path::Path;

/// `to` is an empty file. The source is only read, so this may be a later version than the server that has it open.
pub async fn back_up(from: &Path, to: &Path) -> Result<()> {
    let open = async |path| SqliteConnectOptions::new().filename(path).read_only(path == from).connect().await;
    let name = to.to_str().ok_or_else(|| StoreError::Database("the path is not Unicode; choose another".into()))?;
    // Read first, so that whatever leaves the journal meanwhile is in the database.
    let leftovers = Leftovers::beside(from)?;
    let mut source = open(from).await?;
    sqlx::query("VACUUM INTO $1").bind(name).execute(&mut source).await?;
    source.close().await?;

    let mut copy = open(to).await?;
    leftovers.settle(&mut copy).await?;
    let verdict: String = sqlx::query_scalar("PRAGMA quick_check").fetch_one(&mut copy).await?;
    let is_ours = sqlx::query("SELECT 1 FROM installation").fetch_one(&mut copy).await.is_ok();
    copy.close().await?;
    match (verdict.as_str(), is_ours) {
        ("ok", true) => Ok(()),
        ("ok", false) => Err(StoreError::Database("it is not a Pergola database".into())),
        _ => Err(StoreError::Database(format!("it is damaged: {verdict}"))),
    }
}
