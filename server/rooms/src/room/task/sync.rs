//! Keeping a room's copy up to date with the store, which routes and other nodes also write.

use super::{Ended, Task};
use crate::room::Rooms;
use pergola_core::changes;
use pergola_core::room::{Effect, State};
use pergola_store::{self as store, Change, PresenceChange, RoomLock, Snapshot, StoreError};
use pergola_wire::{AccountId, CloseReason, ParticipantId, RoomId, Seq, Timestamp};
use std::collections::HashSet;
use std::time::{Duration, Instant};

const CONTEST: Duration = Duration::from_secs(1);
/// More than this is not read once for all sockets, but by each at its own pace.
const SHARED_ENTRIES: u32 = 512;

pub struct Loaded {
    pub state: State,
    pub version: i64,
    /// The members that the store has as being on this node, and on another.
    pub here: HashSet<ParticipantId>,
    pub elsewhere: HashSet<ParticipantId>,
}

pub async fn load(rooms: &Rooms, id: &RoomId) -> Result<Loaded, Ended> {
    Ok(prepare(rooms, snapshot(rooms, id, None).await?))
}

async fn snapshot(rooms: &Rooms, id: &RoomId, only: Option<&AccountId>) -> Result<Snapshot, Ended> {
    rooms.0.store.snapshot_with(id, only).await.map_err(|error| failed(id, &error))?.ok_or(CloseReason::Removed)
}

/// Adds what this node knows to what the store does.
fn prepare(rooms: &Rooms, Snapshot { mut state, version, presence }: Snapshot) -> Loaded {
    let on_node = |this_one| -> HashSet<_> {
        presence.iter().filter(|(_, is_here)| *is_here == this_one).map(|(member, _)| member.clone()).collect()
    };
    let elsewhere = on_node(false);
    state.roster.set_online(|member| rooms.is_present(member) || elsewhere.contains(&member.id));
    state.settled_at = rooms.0.settled_at;
    for machine in &mut state.runs {
        machine.allow_for_downtime(rooms.0.up_since);
    }
    Loaded { state, version, here: on_node(true), elsewhere }
}

pub fn failed(room: &RoomId, error: &StoreError) -> Ended {
    tracing::error!(%room, %error, "cannot reach the room in the database");
    CloseReason::ServerFault
}

impl Task {
    /// Catches up if need be. While other nodes are writing too, a room that `has_work` queues for its lock, because
    /// one that only tried again after each conflict could lose every time.
    pub(super) async fn take_turn(&mut self, has_work: bool) -> Result<Option<RoomLock>, Ended> {
        let is_contested = self.rooms.0.store.is_shared() && Instant::now() < self.contested_until;
        if !is_contested && !self.is_behind {
            return Ok(None);
        }
        let store = self.rooms.0.store.clone();
        let id = self.state.room.id.clone();
        let lock = if is_contested && has_work {
            Some(store.lock_room(&id).await.map_err(|error| failed(&id, &error))?)
        } else {
            None
        };
        if std::mem::take(&mut self.is_behind) || lock.is_some() {
            let head = store.head(&id).await.map_err(|error| failed(&id, &error))?.ok_or(CloseReason::Removed)?;
            if head.version != self.version {
                self.contest();
            }
            if head.reshaped_at > self.version {
                self.reload().await?;
            } else if head.version != self.version {
                let entries = self.entries_through(head.last_seq).await.map_err(|error| failed(&id, &error))?;
                self.version = head.version;
                self.state.last_seq = head.last_seq;
                self.publish(&entries);
            }
        }
        Ok(lock)
    }

    pub(super) fn contest(&mut self) {
        self.contested_until = Instant::now() + CONTEST;
    }

    /// Takes over the store's state, and tells the sockets all that they have missed.
    pub(super) async fn reload(&mut self) -> Result<(), Ended> {
        let loaded = load(&self.rooms, &self.state.room.id).await?;
        self.take_over(loaded).await
    }

    /// [`Self::reload`], without reading the other members again.
    pub(super) async fn reload_member(&mut self, account: &AccountId) -> Result<(), Ended> {
        let mut snapshot = snapshot(&self.rooms, &self.state.room.id, Some(account)).await?;
        let roster = self.state.roster.with_account_from(&snapshot.state.roster, account);
        // Where nodes share the store, this is also how others' changes arrive, so it has to be the only one.
        if self.rooms.0.store.is_shared() && snapshot.version != self.version {
            let change = changes::between_rosters(&self.state.roster, &roster);
            if snapshot.version != self.version + 1 || (change.changed.is_empty() && change.removed.is_empty()) {
                return self.reload().await;
            }
        }
        snapshot.state.roster = roster;
        self.take_over(prepare(&self.rooms, snapshot)).await
    }

    async fn take_over(&mut self, Loaded { state, version, here, elsewhere }: Loaded) -> Result<(), Ended> {
        let id = self.state.room.id.clone();
        let old = std::mem::replace(&mut self.state, state);
        let old_version = std::mem::replace(&mut self.version, version);
        self.audience.elsewhere = elsewhere;
        self.is_fresh = true;
        self.audience.reconcile(&old, &self.state);
        self.deliver_missed(&old, old_version).await.map_err(|error| failed(&id, &error))?;
        self.correct_presence(&here);
        Ok(())
    }

    async fn deliver_missed(&mut self, old: &State, old_version: i64) -> store::Result<()> {
        let store = self.rooms.0.store.clone();
        let id = self.state.room.id.clone();
        let mut missed = self.entries_through(self.state.last_seq).await?;
        if old.board != self.state.board {
            missed.push(Effect::Board(self.state.board.clone()));
        }
        let mut changed_runs = Vec::new();
        for Change { turns, imposed, releases, runs, arrivals, frames } in
            store.changes(&id, old_version, self.version).await?
        {
            for turn in turns {
                missed.push(if imposed.contains(&turn) { Effect::ImposedTurn(turn) } else { Effect::Turn(turn) });
            }
            missed.extend(releases.into_iter().map(|(held, release)| Effect::Release(held, release)));
            changed_runs.extend(runs);
            for (agent, arrived_at) in arrivals {
                self.audience.supersede(&agent, arrived_at);
                self.audience.note_return(old, &agent);
            }
            for (member, frame) in &frames {
                self.audience.tell(member, frame);
            }
        }
        self.publish(&missed);
        changed_runs.dedup();
        for run in changed_runs {
            // One in progress is shown as of the entries just sent, and no later.
            let current = self.state.current_run(&run).cloned();
            let run = if current.is_some() { current } else { store.run(&id, &run).await? };
            if let Some(run) = run {
                self.audience.publish_run(&self.state, &run);
            }
        }
        Ok(())
    }

    /// What follows the last delivery, or nothing if that is too much.
    async fn entries_through(&self, last: Seq) -> store::Result<Vec<Effect>> {
        let count = last.0.saturating_sub(self.delivered.0);
        if self.audience.is_empty() || !(1..=SHARED_ENTRIES.into()).contains(&count) {
            return Ok(Vec::new());
        }
        let entries = self.rooms.0.store.log(&self.state.room.id, self.delivered, last, SHARED_ENTRIES).await?;
        let is_whole = entries.len() as u64 == count;
        Ok(if is_whole { entries.into_iter().map(Effect::Entry).collect() } else { Vec::new() })
    }

    /// The store can be wrong about who is on this node after a fault, or after the node lost its lease.
    pub(super) fn correct_presence(&mut self, recorded: &HashSet<ParticipantId>) {
        if !self.rooms.0.store.is_shared() {
            return;
        }
        let here = self.audience.members();
        self.presence.retain(|step| !matches!(step, PresenceChange::Came(member, _) if !here.contains_key(member)));
        let pending: HashSet<_> = self
            .presence
            .iter()
            .map(|(PresenceChange::Came(member, _) | PresenceChange::Went(member, _))| member.clone())
            .collect();
        for member in recorded.iter().filter(|member| !here.contains_key(member) && !pending.contains(member)) {
            self.presence.push(PresenceChange::Went(member.clone(), Timestamp::now()));
        }
        for (member, arrived_at) in here {
            if !recorded.contains(&member) && !pending.contains(&member) {
                self.presence.push(PresenceChange::Came(member, arrived_at));
            }
        }
    }
}
