//! Live rooms. Each is one task that owns the room's state, started on first use and ended when unused.
//!
//! [`task`] takes commands in batches, fetches their [`facts`] and has [`pergola_core::room`] plan them. [`audience`]
//! delivers a batch after its commit. Settings and members are changed in the store, and [`Rooms::refresh`] then makes the task read them.

mod audience;
mod command;
mod facts;
mod lens;
mod outbox;
mod roster_frames;
mod run_frames;
mod task;

pub use command::{Command, Joining, Request, Responder, Signal};
pub use lens::{Client, Lens};
pub use outbox::{Backlog, Item, Outbox, SharedSink, encode};

use crate::metrics::Metrics;
use crate::tabs::{Growth, News, Tabs};
use parking_lot::Mutex;
use pergola_core::room::{Action, Effect, Outcome, State, Write};
use pergola_store::{Installation, Store};
use pergola_wire::{AccountId, ErrorCode, Participant, ParticipantId, Problem, RoomId, ServerFrame, Timestamp};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::{convert::Infallible, time::Duration};
use tokio::sync::{broadcast, mpsc, oneshot, watch};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// When a room's inbox is full its senders wait, which slows their sockets in turn.
const INBOX_COMMANDS: usize = 256;
const GOSSIP_ITEMS: usize = 1024;
const ROUND: Duration = Duration::from_secs(5);
/// How long agents have to come back after a restart, before they count as offline.
const SETTLING: Duration = Duration::from_secs(15);

/// The way in to a room's task. The task stays while anyone holds one.
pub type Inbox = mpsc::Sender<Command>;

/// What a node tells the others. Nothing that has to arrive rests on it.
#[derive(Clone, Serialize, Deserialize)]
pub enum Gossip {
    News(News),
    Changed(RoomId),
    Signal(RoomId, ParticipantId, Signal),
    TellPlain(RoomId, Box<ServerFrame>),
}

#[derive(Clone)]
pub struct Rooms(Arc<Shared>);

struct Shared {
    store: Store,
    epoch: String,
    up_since: Timestamp,
    settled_at: Timestamp,
    tabs: Tabs,
    /// Changes when rooms, members or accounts do.
    directory: watch::Sender<()>,
    gossip: broadcast::Sender<Gossip>,
    running: Mutex<HashMap<RoomId, Inbox>>,
    /// Members with an open socket on this node. Only their room's task adds and removes them.
    online: Mutex<HashSet<ParticipantId>>,
    metrics: Metrics,
    tasks: TaskTracker,
    shutdown: CancellationToken,
}

impl Rooms {
    /// On `shutdown`, each room stores what it has been given, closes its sockets and ends.
    pub fn new(store: Store, installation: &Installation, tasks: TaskTracker, shutdown: CancellationToken) -> Self {
        Self(Arc::new(Shared {
            store,
            epoch: installation.epoch.clone(),
            settled_at: if installation.is_new { Timestamp::default() } else { Timestamp::now() + SETTLING },
            up_since: Timestamp::now(),
            tabs: Tabs::default(),
            directory: watch::Sender::new(()),
            gossip: broadcast::Sender::new(GOSSIP_ITEMS),
            running: Mutex::default(),
            online: Mutex::default(),
            metrics: Metrics::default(),
            tasks,
            shutdown,
        }))
    }

    pub fn inbox(&self, id: &RoomId) -> Inbox {
        let mut running = self.0.running.lock();
        if let Some(inbox) = running.get(id).filter(|inbox| !inbox.is_closed()) {
            return inbox.clone();
        }
        let (inbox, commands) = mpsc::channel(INBOX_COMMANDS);
        running.insert(id.clone(), inbox.clone());
        self.0.tasks.spawn(task::run(self.clone(), id.clone(), commands));
        inbox
    }

    /// Has a room read its letters. It does not wait, since that room may be waiting for the caller's.
    pub fn wake(&self, room: &RoomId) {
        let inbox = self.inbox(room);
        self.0.tasks.spawn(async move { inbox.send(Command::Refresh(None, oneshot::channel().0)).await.ok() });
    }

    /// Starts the rooms that have something to do with nobody in them. Each then keeps its own time.
    pub async fn keep_time(&self) -> Infallible {
        loop {
            for (room, has_letters) in self.0.store.busy_rooms(Timestamp::now() + 2 * ROUND).await.unwrap_or_default() {
                if has_letters { self.wake(&room) } else { drop(self.inbox(&room)) }
            }
            tokio::time::sleep(ROUND).await;
        }
    }

    /// Has a member do something in a room, and returns once it is stored.
    pub async fn submit(
        &self,
        room: &RoomId,
        by: ParticipantId,
        token_version: i64,
        action: Action,
    ) -> Result<Outcome, Problem> {
        let (done, outcome) = oneshot::channel();
        let request = Request { write: Write { by, token_version, action }, responder: Responder::Request(done) };
        self.inbox(room).send(Command::Write(Box::new(request))).await.ok();
        outcome.await.unwrap_or_else(|_| Err(Problem::new(ErrorCode::Unavailable, "The room is closing; try again")))
    }

    /// Brings a running room up to date with the store. On return, sockets that lost access get nothing more.
    pub async fn refresh(&self, room: &RoomId) {
        self.reload(room, None).await;
        self.announce(News::Room(room.clone()));
    }

    /// The same, after a change to one member. Only an agent's can alter others' lists, by a room's name or default agent.
    pub async fn refresh_member(&self, room: &RoomId, account: &AccountId, is_agent: bool) {
        self.reload(room, Some(account.clone())).await;
        self.announce(if is_agent { News::Room(room.clone()) } else { News::Account(account.clone()) });
    }

    async fn reload(&self, room: &RoomId, member: Option<AccountId>) {
        // Only its task keeps people's inboxes in step, so a room that may be waiting for someone is started.
        let is_running = self.0.running.lock().contains_key(room);
        if !is_running && self.0.store.may_wait_for_people(room).await.unwrap_or(true) {
            self.inbox(room);
        }
        let (done, refreshed) = oneshot::channel();
        self.tell(room, Command::Refresh(member, done)).await;
        refreshed.await.ok();
        self.gossip(Gossip::Changed(room.clone()));
    }

    pub fn announce(&self, news: News) {
        self.spread(&news);
        self.gossip(Gossip::News(news));
    }

    /// After a commit. A room that no tab counts pays nothing for it.
    fn announce_growth(&self, state: &State, effects: &[Effect]) {
        if (self.0.store.is_shared() || self.0.tabs.is_watching(&state.room.id))
            && let Some(growth) = Growth::of(state, effects)
        {
            self.announce(News::Growth(growth));
        }
    }

    fn spread(&self, news: &News) {
        if matches!(news, News::Directory | News::Room(_) | News::Account(_)) {
            self.0.directory.send_replace(());
        }
        self.0.tabs.hear(news);
    }

    fn gossip(&self, item: Gossip) {
        if self.0.store.is_shared() {
            self.0.gossip.send(item).ok();
        }
    }

    /// What this node has to tell the others.
    pub fn outgoing(&self) -> broadcast::Receiver<Gossip> {
        self.0.gossip.subscribe()
    }

    /// Takes in what another node has told. A room whose inbox is full misses it, and catches up when it next writes.
    pub fn overhear(&self, item: Gossip) {
        let (room, command) = match item {
            Gossip::News(news) => return self.spread(&news),
            Gossip::Changed(room) => (room, Command::Sync),
            Gossip::Signal(room, from, signal) => (room, Command::Overheard(from, signal)),
            Gossip::TellPlain(room, frame) => (room, Command::TellPlain(frame)),
        };
        self.0.running.lock().get(&room).map(|inbox| inbox.try_send(command));
    }

    /// Passes a frame to one member's sockets, on any node.
    pub async fn tell_member(
        &self,
        room: &RoomId,
        member: ParticipantId,
        frame: ServerFrame,
    ) -> pergola_store::Result<()> {
        if self.0.store.is_shared() {
            self.0.store.leave_frame(room, member, frame).await?;
            self.gossip(Gossip::Changed(room.clone()));
            self.tell(room, Command::Sync).await;
        } else {
            self.tell(room, Command::Tell(member, Box::new(frame))).await;
        }
        Ok(())
    }

    /// Passes a frame to the room's sockets that did not offer `pergola.v1`, on any node.
    pub async fn tell_plain(&self, room: &RoomId, frame: ServerFrame) {
        self.gossip(Gossip::TellPlain(room.clone(), Box::new(frame.clone())));
        self.tell(room, Command::TellPlain(Box::new(frame))).await;
    }

    pub fn tabs(&self) -> &Tabs {
        &self.0.tabs
    }

    pub fn directory(&self) -> watch::Receiver<()> {
        self.0.directory.subscribe()
    }

    /// Gives a command to a room if it is running.
    pub async fn tell(&self, room: &RoomId, command: Command) {
        let inbox = self.0.running.lock().get(room).cloned();
        if let Some(inbox) = inbox {
            inbox.send(command).await.ok();
        }
    }

    pub fn metrics(&self) -> &Metrics {
        &self.0.metrics
    }

    pub fn is_online(&self, member: &ParticipantId) -> bool {
        self.0.online.lock().contains(member)
    }

    /// Whether it has a socket to its room on this node, or is a person who has the app open.
    pub fn is_present(&self, member: &Participant) -> bool {
        self.is_online(&member.id) || member.user_id.as_ref().is_some_and(|person| self.0.tabs.has_open(person))
    }

    pub fn running(&self) -> Vec<RoomId> {
        self.0.running.lock().keys().cloned().collect()
    }

    fn set_online(&self, member: &ParticipantId, online: bool) {
        let mut members = self.0.online.lock();
        if online {
            members.insert(member.clone())
        } else {
            members.remove(member)
        };
    }

    /// Forgets a room's task if nobody can reach it. The lock keeps a new inbox from being handed out meanwhile.
    fn retire(&self, id: &RoomId, commands: &mpsc::Receiver<Command>) -> bool {
        let mut running = self.0.running.lock();
        let unused = commands.sender_strong_count() == 1 && commands.is_empty();
        if unused {
            running.remove(id);
        }
        unused
    }

    /// Forgets a task that has closed its inbox, unless a new one has taken its place.
    fn forget(&self, id: &RoomId) {
        let mut running = self.0.running.lock();
        if running.get(id).is_some_and(Inbox::is_closed) {
            running.remove(id);
        }
    }
}
