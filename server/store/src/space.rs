//! Giving the space of deleted rows back to the disk. PostgreSQL's own vacuum does that for it.

use super::{Result, Store, sql};
use sqlx::SqlitePool;

/// What `PRAGMA auto_vacuum` answers for a database that can shrink in steps.
const INCREMENTAL: i64 = 2;
/// 1 MiB of free pages is kept for the next writes.
const SPARE_PAGES: i64 = 256;

/// A database that was made without the means to shrink gets them only by being written anew, which is done once.
pub(super) async fn allow_shrinking(writer: &SqlitePool) -> Result<()> {
    let mode: i64 = sqlx::query_scalar("PRAGMA auto_vacuum").fetch_one(writer).await?;
    if mode != INCREMENTAL {
        let rewrite = "PRAGMA wal_checkpoint(TRUNCATE); PRAGMA auto_vacuum = INCREMENTAL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)";
        sqlx::raw_sql(rewrite).execute(writer).await?;
    }
    Ok(())
}

impl Store {
    /// Takes 1 MiB of free pages off the end of SQLite's file, which the next checkpoint cuts short. False if there are
    /// not that many to spare.
    pub async fn shrink(&self) -> Result<bool> {
        if self.is_shared() {
            return Ok(false);
        }
        let query = sql::query_as::<(i64, i64)>("SELECT * FROM pragma_auto_vacuum, pragma_freelist_count");
        let (mode, free_pages) = query.fetch_one(&self.readers).await?;
        if mode != INCREMENTAL || free_pages <= SPARE_PAGES {
            return Ok(false);
        }
        let mut step = self.steps.begin().await?;
        sql::query("PRAGMA incremental_vacuum(256)").execute(&mut step.tx).await?;
        step.commit().await?;
        Ok(true)
    }
}
