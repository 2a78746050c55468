//! This node's part among those that share a PostgreSQL database: it keeps its lease, passes gossip both ways, and
//! looks for what lost gossip would have said.

use crate::app::App;
use pergola_rooms::room::Gossip;
use pergola_rooms::tabs::News;
use pergola_store::{self as store, Lease, Listener};
use pergola_wire::RoomId;
use std::collections::HashMap;
use std::{convert::Infallible, time::Duration};
use tokio::sync::broadcast::{Receiver, error::TryRecvError};
use tokio::time::{sleep, timeout};

const BEAT: Duration = Duration::from_secs(1);
const BEAT_PATIENCE: Duration = Duration::from_secs(10);
/// Every so many beats, account sockets and hosted agents look at the store unprompted.
const BEATS_PER_SWEEP: u32 = 30;
const ITEMS_PER_MESSAGE: usize = 1024;

pub struct Cluster {
    lease: Lease,
    listener: Option<Listener>,
    outgoing: Receiver<Gossip>,
}

impl Cluster {
    /// `None` on SQLite.
    pub async fn join(app: &App) -> store::Result<Option<Self>> {
        if !app.store.is_shared() {
            return Ok(None);
        }
        let mut cluster = Self { lease: None, listener: app.store.listen().await?, outgoing: app.rooms.outgoing() };
        app.store.renew(&mut cluster.lease).await?;
        Ok(Some(cluster))
    }

    pub async fn run(self, app: App) -> Infallible {
        tokio::select! {
            never = beat(&app, self.lease) => never,
            never = share_presence(&app) => never,
            never = listen(&app, self.listener) => never,
            never = speak(&app, self.outgoing) => never,
        }
    }
}

async fn beat(app: &App, mut lease: Lease) -> Infallible {
    let mut nodes = Vec::new();
    let mut versions = HashMap::<RoomId, i64>::new();
    let mut beats = 0;
    loop {
        sleep(BEAT).await;
        beats = (beats + 1) % BEATS_PER_SWEEP;
        let rooms = app.rooms.running();
        let looking =
            async { store::Result::Ok((app.store.renew(&mut lease).await?, app.store.versions(&rooms).await?)) };
        let Ok(Ok(((was_lost, new_nodes), new_versions))) = timeout(BEAT_PATIENCE, looking).await else {
            tracing::warn!("cannot reach the database; trying again");
            // A room that cannot reach it either closes its sockets, whose clients then find a node that can.
            for room in rooms {
                app.rooms.overhear(Gossip::Changed(room));
            }
            continue;
        };
        for room in rooms {
            if was_lost {
                app.rooms.wake(&room);
            } else if new_versions.get(&room).is_none_or(|version| versions.get(&room) != Some(version)) {
                app.rooms.overhear(Gossip::Changed(room));
            }
        }
        if was_lost || new_nodes != nodes || beats == 0 {
            app.rooms.overhear(Gossip::News(News::Directory));
        }
        (nodes, versions) = (new_nodes, new_versions);
    }
}

async fn share_presence(app: &App) -> Infallible {
    let tabs = app.rooms.tabs();
    loop {
        sleep(BEAT).await;
        if let Ok(Ok(elsewhere)) = timeout(BEAT_PATIENCE, app.store.exchange_people(&tabs.people())).await {
            for person in tabs.set_elsewhere(elsewhere) {
                app.show_presence(&person).await;
            }
        }
    }
}

async fn listen(app: &App, mut listener: Option<Listener>) -> Infallible {
    loop {
        while let Some(open) = &mut listener
            && let Some(text) = open.next().await
        {
            for item in serde_json::from_str::<Vec<Gossip>>(&text).into_iter().flatten() {
                app.rooms.overhear(item);
            }
        }
        drop(listener);
        sleep(BEAT).await;
        listener = app.store.listen().await.ok().flatten();
        app.rooms.overhear(Gossip::News(News::Directory));
    }
}

/// All that has gathered while the last message was being sent goes as one.
async fn speak(app: &App, mut outgoing: Receiver<Gossip>) -> Infallible {
    loop {
        let mut items = Vec::from_iter(outgoing.recv().await);
        while items.len() < ITEMS_PER_MESSAGE {
            match outgoing.try_recv() {
                Ok(item) => items.push(item),
                Err(TryRecvError::Lagged(_)) => {}
                Err(_) => break,
            }
        }
        app.store.gossip(&serde_json::json!(items).to_string()).await.ok();
    }
}
