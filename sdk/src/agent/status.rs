//! What the server holds of a running turn. Each report replaces the last, so all of them are made from one copy.

use crate::Room;
use parking_lot::Mutex;
use pergola_wire::{Progress, Report};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;

/// Changes to the progress within this time go out as one report.
const INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Status {
    room: Room,
    report: Arc<Mutex<Report>>,
}

impl Status {
    /// `running` has been reported.
    pub fn new(room: Room, running: Report) -> Self {
        Self { room, report: Arc::new(Mutex::new(running)) }
    }

    /// Reports the change, if it is one.
    pub fn change(&self, change: impl FnOnce(&mut Report)) {
        let mut report = self.report.lock();
        let before = report.clone();
        change(&mut report);
        if *report != before {
            self.room.report(report.clone());
        }
    }

    pub fn show(&self, progress: Progress) {
        self.change(|report| report.progress = progress.summary().map(|_| progress));
    }

    /// Reports the progress as it changes.
    pub async fn follow<T>(&self, mut work: watch::Receiver<T>, progress: fn(&T) -> Progress) -> Infallible {
        while work.changed().await.is_ok() {
            self.show(progress(&work.borrow_and_update()));
            // While the server is away, reports would only pile up.
            self.room.settle().await.ok();
            tokio::time::sleep(INTERVAL).await;
        }
        std::future::pending().await
    }
}
