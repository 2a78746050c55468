//! Closing the sockets of a sign-in that has ended, whether here, on another node, or by `pergola reset-password`.

use super::SignedIn;
use parking_lot::Mutex;
use pergola_store::Store;
use pergola_wire::Timestamp;
use std::collections::HashMap;
use std::{convert::Infallible, time::Duration};
use tokio::sync::watch;

const ROUND: Duration = Duration::from_millis(500);
/// Each look goes back this far before the last, for commits that were under way and for other nodes' clocks.
const OVERLAP_MICROS: i64 = 60_000_000;

pub struct Endings {
    /// The sign-ins that have a socket here. Dropping a sender tells them.
    watched: Mutex<HashMap<String, watch::Sender<()>>>,
    looked_at: Mutex<Timestamp>,
}

/// Empty for a token that is no person's sign-in.
pub struct WatchedSignIn(Option<(watch::Receiver<()>, Timestamp)>);

impl Default for Endings {
    fn default() -> Self {
        Self { watched: Mutex::default(), looked_at: Mutex::new(Timestamp::now()) }
    }
}

impl Endings {
    pub fn watch(&self, sign_in: Option<SignedIn>) -> WatchedSignIn {
        let mut watched = self.watched.lock();
        WatchedSignIn(
            sign_in.map(|SignedIn { id, expires_at }| (watched.entry(id).or_default().subscribe(), expires_at)),
        )
    }

    /// If the store fails, the next look makes up for it.
    pub async fn look(&self, store: &Store) {
        let now = Timestamp::now();
        let since = self.looked_at.lock().unix_micros() - OVERLAP_MICROS;
        let Ok(ended) = store.sign_ins_ended_since(since).await else { return };
        *self.looked_at.lock() = now;
        let mut watched = self.watched.lock();
        for id in ended {
            watched.remove(&id);
        }
        watched.retain(|_, sockets| !sockets.is_closed());
    }

    pub async fn keep_looking(&self, store: &Store) -> Infallible {
        loop {
            tokio::time::sleep(ROUND).await;
            self.look(store).await;
        }
    }
}

impl WatchedSignIn {
    /// Resolves when it has been ended, or has expired.
    pub async fn ended(self) {
        let Some((mut ending, expires_at)) = self.0 else { return std::future::pending().await };
        tokio::time::timeout(expires_at.since(Timestamp::now()), ending.changed()).await.ok();
    }
}
