//! The user's rooms, which `#name` can stand for.

use pergola_sdk::Api;
use pergola_sdk::wire::{Room, RoomId};
use std::time::Duration;
use tokio::sync::watch;

/// Typing goes on while the server is away, with the rooms that were last known.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Directory {
    api: Api,
    known: watch::Sender<Vec<Room>>,
}

impl Directory {
    pub async fn load(api: &Api) -> Self {
        let directory = Self { api: api.clone(), known: watch::Sender::default() };
        directory.refresh().await;
        directory
    }

    /// The rooms that can be asked from this one.
    pub async fn besides(&self, here: &RoomId) -> Vec<Room> {
        self.refresh().await;
        let can_be_asked = |room: &&Room| room.id != *here && !room.is_dm && room.archived_at.is_none();
        self.known.borrow().iter().filter(can_be_asked).cloned().collect()
    }

    async fn refresh(&self) {
        if let Ok(Ok(rooms)) = tokio::time::timeout(PATIENCE, self.api.rooms()).await {
            self.known.send_replace(rooms);
        }
    }
}
