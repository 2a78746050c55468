//! Long writes, such as uploads and clearing away, go in short transactions. Only one of those waits for the writer at
//! a time, so a post is never behind more than one, however many long writes there are.

use super::Result;
use super::sql::{Connection, Pool};
use std::sync::Arc;
use tokio::sync::{Mutex, MutexGuard};

/// The most text or content that one step deletes.
pub(super) const STEP_BYTES: i64 = 2 * 1024 * 1024;
/// The most entries that one step deletes. Each may change a page of its own in every index.
pub(super) const STEP_ENTRIES: u32 = 500;

#[derive(Clone)]
pub(super) struct Steps {
    writer: Pool,
    turn: Arc<Mutex<()>>,
}

pub(super) struct ShortWrite<'a> {
    pub tx: Connection,
    _turn: MutexGuard<'a, ()>,
}

impl Steps {
    pub fn new(writer: Pool) -> Self {
        Self { writer, turn: Arc::default() }
    }

    pub async fn begin(&self) -> Result<ShortWrite<'_>> {
        let _turn = self.turn.lock().await;
        Ok(ShortWrite { tx: self.writer.begin().await?, _turn })
    }
}

impl ShortWrite<'_> {
    pub async fn commit(self) -> Result<()> {
        Ok(self.tx.commit().await?)
    }
}
