//! Frequent writes of one statement, which share commits.

use super::sql::{Pool, Query};
use super::{Result, Store, group::Grouped, shared::Node};

pub(super) struct SmallWrite(Query<'static, ()>);

impl Store {
    /// Returns how many rows it changed, once that is on disk.
    pub(super) async fn write_small(&self, statement: Query<'_, ()>) -> Result<u64> {
        match self.writer {
            Pool::Sqlite(..) => self.small_writes.write(SmallWrite(statement.to_static())).await,
            // Its sessions share syncs by themselves, and a group's row locks could deadlock with an append.
            Pool::Postgres(_) => Ok(statement.execute(&self.writer).await?),
        }
    }
}

impl Grouped for SmallWrite {
    type Outcome = u64;
    const PER_COMMIT: usize = 256;

    async fn commit(pool: &Pool, _: Option<&Node>, writes: &[Self]) -> Result<Vec<u64>> {
        let mut tx = pool.begin_append().await?;
        let mut changed = Vec::new();
        for Self(statement) in writes {
            changed.push(statement.to_static().execute(&mut tx).await?);
        }
        tx.commit().await?;
        Ok(changed)
    }
}
