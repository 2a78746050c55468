//! Group commit: all the writes of one kind that are waiting share a transaction, and so one sync to disk.

use super::{Result, StoreError, shared::Node, sql::Pool};
use std::time::Duration;
use tokio::sync::{mpsc, oneshot};

pub(super) trait Grouped: Sized + Send + Sync + 'static {
    type Outcome: Send;
    const PER_COMMIT: usize = 1024;
    /// The wait after a commit, which makes the groups larger.
    const PAUSE: Duration = Duration::ZERO;

    /// Gives one outcome for each write, in order.
    fn commit(
        pool: &Pool,
        node: Option<&Node>,
        writes: &[Self],
    ) -> impl Future<Output = Result<Vec<Self::Outcome>>> + Send;
}

type Waiting<W> = (W, oneshot::Sender<Result<<W as Grouped>::Outcome>>);

/// Unbounded, because each caller waits for one write before it makes the next.
pub(super) struct Queue<W: Grouped>(mpsc::UnboundedSender<Waiting<W>>);

impl<W: Grouped> Clone for Queue<W> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<W: Grouped> Queue<W> {
    pub fn spawn(pool: Pool, node: Option<Node>) -> Self {
        let (queue, mut waiting) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            let mut group = Vec::new();
            while waiting.recv_many(&mut group, W::PER_COMMIT).await > 0 {
                commit(&pool, node.as_ref(), std::mem::take(&mut group)).await;
                if !W::PAUSE.is_zero() {
                    tokio::time::sleep(W::PAUSE).await;
                }
            }
        });
        Self(queue)
    }

    /// Returns once it is on disk.
    pub async fn write(&self, write: W) -> Result<W::Outcome> {
        let stopped = || StoreError::Database("the writer has stopped".into());
        let (done, outcome) = oneshot::channel();
        self.0.send((write, done)).map_err(|_| stopped())?;
        outcome.await.map_err(|_| stopped())?
    }
}

async fn commit<W: Grouped>(pool: &Pool, node: Option<&Node>, group: Vec<Waiting<W>>) {
    let (writes, callers): (Vec<_>, Vec<_>) = group.into_iter().unzip();
    match W::commit(pool, node, &writes).await {
        Ok(outcomes) => {
            for (caller, outcome) in callers.into_iter().zip(outcomes) {
                caller.send(Ok(outcome)).ok();
            }
        }
        // One write's conflict must not fail the others, so each tries again by itself.
        Err(StoreError::Conflict) if writes.len() > 1 => {
            for (caller, write) in callers.into_iter().zip(writes) {
                let outcomes = W::commit(pool, node, &[write]).await;
                caller.send(outcomes.map(|mut only| only.remove(0))).ok();
            }
        }
        Err(error) => {
            for caller in callers {
                caller.send(Err(error.clone())).ok();
            }
        }
    }
}
