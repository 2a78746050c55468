//! The group-commit writer: one transaction, and so one sync to disk, for the appends of all rooms that are waiting.

use super::shared::{self, Node};
use super::sql::{Connection, Pool};
use super::{Entry, Flow, Result, Store, StoreError, entries, letters, members, rooms, runs, schedules, turns};
use pergola_core::protocol::Machine;
use pergola_core::teams::{Board, Errands, Letter};
use pergola_wire::teams::Schedule;
use pergola_wire::{ParticipantId, Release, RoomId, Seq, Timestamp, Turn};
use std::ops::Range;
use std::sync::Arc;
use tokio::sync::{mpsc, oneshot};

/// Unbounded, because each room waits for one append before it makes the next.
pub(super) type Queue = mpsc::UnboundedSender<(Arc<Append>, oneshot::Sender<Result<()>>)>;

const ROOMS_PER_COMMIT: usize = 1024;

/// What one room stores at once: all of it, or none.
#[derive(Debug, Default)]
pub struct Append {
    pub room_id: RoomId,
    /// Where nodes share the store, it is a conflict unless the room still has this version.
    pub version: i64,
    /// Numbered from where the room believes its log ends. If it is wrong, the append is a conflict.
    pub entries: Vec<Entry>,
    pub turns: Vec<Turn>,
    /// Those of them that a person retried.
    pub reopened: Vec<Turn>,
    /// Held entries that now go to the agents.
    pub releases: Vec<(Range<Seq>, Release)>,
    /// Set when it changed.
    pub flow: Option<Flow>,
    /// The runs that changed, as they now stand.
    pub runs: Vec<Machine>,
    /// These two are set when they changed.
    pub errands: Option<Errands>,
    pub board: Option<Board>,
    /// For other rooms.
    pub letters: Vec<(RoomId, Letter)>,
    /// The ids of the letters that this room has acted on.
    pub taken: Vec<String>,
    /// The schedules that came due, as they now stand, and when that was.
    pub schedules: Vec<(Schedule, Timestamp)>,
    pub moves: Vec<Move>,
}

/// A member's first socket on this node has opened, or its last has closed.
#[derive(Clone, Debug)]
pub enum Move {
    Came(ParticipantId),
    Went(ParticipantId, Timestamp),
}

impl Append {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.has_only_entries()
    }

    pub fn has_only_entries(&self) -> bool {
        self.turns.is_empty()
            && self.flow.is_none()
            && self.runs.is_empty()
            && self.errands.is_none()
            && self.board.is_none()
            && self.letters.is_empty()
            && self.taken.is_empty()
            && self.schedules.is_empty()
            && self.releases.is_empty()
            && self.moves.is_empty()
    }
}

impl Store {
    /// Returns once the append is on disk.
    pub async fn append(&self, append: Arc<Append>) -> Result<()> {
        let stopped = || StoreError::Database("the writer has stopped".into());
        let (done, outcome) = oneshot::channel();
        self.appends.send((append, done)).map_err(|_| stopped())?;
        outcome.await.map_err(|_| stopped())?
    }
}

pub(super) fn spawn(pool: Pool, node: Option<Node>) -> Queue {
    let (queue, mut waiting): (Queue, _) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        let mut batch = Vec::new();
        while waiting.recv_many(&mut batch, ROOMS_PER_COMMIT).await > 0 {
            let (appends, waiters): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
            let together = begin_and_commit(&pool, node.as_ref(), &appends).await;
            for (place, done) in waiters.into_iter().enumerate() {
                let stored = match &together {
                    // One room's conflict must not fail the others, so each tries again by itself.
                    Err(StoreError::Conflict) => {
                        begin_and_commit(&pool, node.as_ref(), &appends[place..=place]).await.map(|stored| stored[0])
                    }
                    outcome => outcome.as_ref().map(|stored| stored[place]).map_err(Clone::clone),
                };
                done.send(stored.and_then(|stored| if stored { Ok(()) } else { Err(StoreError::Conflict) })).ok();
            }
        }
    });
    queue
}

async fn begin_and_commit(pool: &Pool, node: Option<&Node>, appends: &[Arc<Append>]) -> Result<Vec<bool>> {
    // One statement is a transaction by itself, which saves two trips to SQLite's thread.
    let is_one_statement = node.is_none()
        && appends.iter().all(|append| append.has_only_entries())
        && entries::are_one_insert(appends.iter().flat_map(|append| &append.entries));
    commit(if is_one_statement { pool.acquire().await? } else { pool.begin_append().await? }, node, appends).await
}

/// Says of each append whether it was stored: not if another node has moved its room on, or is doing so.
pub(super) async fn commit(mut tx: Connection, node: Option<&Node>, appends: &[Arc<Append>]) -> Result<Vec<bool>> {
    let claimed = shared::claim(&mut tx, appends).await?;
    let appends: Vec<_> =
        appends.iter().zip(&claimed).filter(|(_, claimed)| **claimed).map(|(append, _)| append).collect();
    let all_entries: Vec<_> = appends.iter().flat_map(|append| &append.entries).collect();
    entries::insert(&mut tx, &all_entries).await?;
    let all_turns: Vec<_> = appends.iter().flat_map(|append| &append.turns).collect();
    turns::upsert(&mut tx, &all_turns).await?;
    for append in appends {
        for (range, release) in &append.releases {
            entries::release(&mut tx, &append.room_id, range, release).await?;
        }
        if let Some(flow) = &append.flow {
            rooms::set_flow(&mut tx, &append.room_id, flow).await?;
        }
        for run in &append.runs {
            runs::upsert(&mut tx, run).await?;
        }
        if let Some(errands) = &append.errands {
            rooms::set_part(&mut tx, &append.room_id, rooms::ERRANDS, errands).await?;
        }
        if let Some(board) = &append.board {
            rooms::set_part(&mut tx, &append.room_id, rooms::TASKS, board).await?;
        }
        for (to, letter) in &append.letters {
            letters::send(&mut tx, to, letter).await?;
        }
        for id in &append.taken {
            letters::take(&mut tx, id).await?;
        }
        for (schedule, due_at) in &append.schedules {
            schedules::advance(&mut tx, schedule, *due_at).await?;
        }
        for step in &append.moves {
            if let Move::Went(participant, time) = step {
                members::set_last_seen(&mut tx, participant, *time).await?;
            }
        }
        shared::record(&mut tx, node, append).await?;
    }
    tx.commit().await?;
    Ok(claimed)
}
