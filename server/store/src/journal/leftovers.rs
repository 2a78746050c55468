//! The journal of a server that has crashed, or that is being backed up.

use super::{failed, file, settle};
use crate::Result;
use sqlx::SqliteConnection;
use std::{path::Path, sync::Arc};

/// What a journal's file held at one moment.
pub struct Leftovers(Vec<u8>);

impl Leftovers {
    pub fn beside(database: &Path) -> Result<Self> {
        let path = file::path_beside(database);
        file::read(&path).map(Self).map_err(|error| failed(format!("cannot read {}: {error}", path.display())))
    }

    /// Returns once this database has them all on disk. Its server may be adding them too.
    pub async fn settle(&self, connection: &mut SqliteConnection) -> Result<()> {
        let table = sqlx::query("SELECT 1 FROM sqlite_schema WHERE name = 'journal_end'");
        if self.0.is_empty() || table.fetch_optional(&mut *connection).await?.is_none() {
            return Ok(());
        }
        let key = sqlx::query_scalar("SELECT key FROM journal_end").fetch_one(&mut *connection).await?;
        let records = Vec::from_iter(file::records(&self.0, key).into_iter().map(Arc::new));
        settle::insert(connection, &records).await?;
        Ok(settle::sync_log(connection).await?)
    }
}
