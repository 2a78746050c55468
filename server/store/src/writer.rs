//! Appends: what a room stores at once, in one commit with those of all other rooms that are waiting.

use super::group::Grouped;
use super::shared::{self, Node};
use super::sql::{Connection, Pool};
use super::{Result, Store, StoreError};
use super::{entries, erasure, files, inbox, letters, members, room_parts, rooms, runs, schedules, turns};
use pergola_core::room::{Effect, LogEntry};
use pergola_wire::{Message, ParticipantId, RoomId, Timestamp};
use std::sync::Arc;

/// What one room stores at once: all of it, or none.
#[derive(Debug, Default)]
pub struct Append {
    pub room_id: RoomId,
    /// Where nodes share the store, it is a conflict unless the room still has this version.
    pub version: i64,
    /// Entries are numbered from where the room believes its log ends. If it is wrong, the append is a conflict.
    pub effects: Vec<Effect>,
    pub presence: Vec<PresenceChange>,
}

/// A member's first socket on this node has opened, or its last has closed.
#[derive(Clone, Debug)]
pub enum PresenceChange {
    Came(ParticipantId, Timestamp),
    Went(ParticipantId, Timestamp),
}

impl Append {
    pub fn is_empty(&self) -> bool {
        self.effects.is_empty() && self.presence.is_empty()
    }

    pub fn has_only_entries(&self) -> bool {
        self.presence.is_empty() && self.effects.iter().all(|effect| effect.entry().is_some())
    }

    pub fn entries(&self) -> impl Iterator<Item = &LogEntry> {
        self.effects.iter().filter_map(Effect::entry)
    }
}

impl Store {
    /// Returns once the append is on disk.
    pub async fn append(&self, append: Arc<Append>) -> Result<()> {
        if !self.is_shared() {
            self.sent_ids.note(&append);
        }
        if self.appends.write(append).await? { Ok(()) } else { Err(StoreError::Conflict) }
    }
}

impl Grouped for Arc<Append> {
    type Outcome = bool;

    async fn commit(pool: &Pool, node: Option<&Node>, appends: &[Self]) -> Result<Vec<bool>> {
        if let Some(journal) = pool.journal()
            && let Some(messages) = plain_messages(appends)
            && journal.take(&messages).await?
        {
            return Ok(vec![true; appends.len()]);
        }
        commit(pool.begin_append().await?, node, appends).await
    }
}

/// The appends' messages, if storing those is all that there is to do.
fn plain_messages(appends: &[Arc<Append>]) -> Option<Vec<&Message>> {
    if !appends.iter().all(|append| append.has_only_entries()) {
        return None;
    }
    let messages = appends.iter().flat_map(|append| append.entries()).map(|entry| match entry {
        LogEntry::Message(message) => entries::is_plain(message).then_some(message),
        LogEntry::Update(_) => None,
    });
    messages.collect()
}

/// Says of each append whether it was stored: not if another node has moved its room on, or is doing so.
pub(super) async fn commit(mut tx: Connection, node: Option<&Node>, appends: &[Arc<Append>]) -> Result<Vec<bool>> {
    let claimed = shared::claim(&mut tx, appends).await?;
    let appends: Vec<_> =
        appends.iter().zip(&claimed).filter(|(_, claimed)| **claimed).map(|(append, _)| append).collect();
    let all_entries: Vec<_> = appends.iter().flat_map(|append| append.entries()).collect();
    entries::insert(&mut tx, &all_entries).await?;
    let all_turns: Vec<_> = appends.iter().flat_map(|append| &append.effects).filter_map(Effect::turn).collect();
    turns::upsert(&mut tx, &all_turns).await?;
    for append in appends {
        for effect in &append.effects {
            store(&mut tx, &append.room_id, effect).await?;
        }
        for step in &append.presence {
            if let PresenceChange::Went(participant, time) = step {
                members::set_last_seen(&mut tx, participant, *time).await?;
            }
        }
        shared::record(&mut tx, node, append).await?;
    }
    tx.commit().await?;
    Ok(claimed)
}

async fn store(tx: &mut Connection, room: &RoomId, effect: &Effect) -> Result<()> {
    match effect {
        Effect::Entry(LogEntry::Update(update)) => erasure::after_change(tx, update).await,
        // Those of all rooms go in together.
        Effect::Entry(_) | Effect::Turn(_) | Effect::ImposedTurn(_) => Ok(()),
        Effect::Release(held, release) => entries::release(tx, room, held, release).await,
        Effect::Flow(flow) => rooms::set_flow(tx, room, flow).await,
        Effect::Run(machine) | Effect::PastRun(machine) => runs::upsert(tx, machine).await,
        Effect::Copy { source, copy } => erasure::record_copy(tx, source, copy).await,
        Effect::SharedFile { source, copy, seq } => files::share(tx, source, copy, room, *seq).await,
        Effect::Errands(errands) => room_parts::set(tx, room, room_parts::ERRANDS, errands).await,
        Effect::Board(board) => room_parts::set(tx, room, room_parts::TASKS, board).await,
        Effect::Inbox(change) => inbox::store(tx, room, change).await,
        Effect::Letter(to, letter) => letters::send(tx, to, letter).await,
        Effect::LetterRead(id) => letters::take(tx, id).await,
        Effect::Schedule(schedule, due_at) => schedules::advance(tx, schedule, *due_at).await,
    }
}
