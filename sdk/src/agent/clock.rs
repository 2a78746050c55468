//! A turn's time limit, which does not run while the turn waits for a person or for the server.

use std::time::Duration;
use tokio::sync::watch;
use tokio::time::Instant;

/// Counts the pauses that are in force.
#[derive(Clone, Default)]
pub struct Clock(watch::Sender<usize>);

struct Pause<'a>(&'a Clock);

impl Clock {
    pub async fn paused<T>(&self, waiting: impl Future<Output = T>) -> T {
        self.0.send_modify(|pauses| *pauses += 1);
        let _pause = Pause(self);
        waiting.await
    }

    /// Returns when the clock has run for `limit`.
    pub async fn run_out(&self, mut limit: Duration) {
        let mut pauses = self.0.subscribe();
        loop {
            pauses.wait_for(|pauses| *pauses == 0).await.ok();
            let since = Instant::now();
            if tokio::time::timeout(limit, pauses.wait_for(|pauses| *pauses > 0)).await.is_err() {
                return;
            }
            limit = limit.saturating_sub(since.elapsed());
        }
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|pauses| *pauses -= 1);
    }
}
