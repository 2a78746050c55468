//! Each room's version. An append raises it, and so do triggers on all else that a room's task keeps in memory.

use super::Node;
use crate::sql::{Connection, Raw};
use crate::{Append, PresenceChange, Result, Store, StoreError, from_json, to_json, to_seq, writer};
use pergola_core::room::Effect;
use pergola_wire::{ParticipantId, Release, RoomId, RunId, Seq, ServerFrame, Timestamp, Turn};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

/// Where a room stands.
pub struct Head {
    pub version: i64,
    /// The last version that brought more than new entries.
    pub reshaped_at: i64,
    pub last_seq: Seq,
}

/// What other nodes have to tell their sockets of one version, beyond what the log and a snapshot show.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Change {
    pub turns: Vec<Turn>,
    /// Those of them that their agents have to be told of.
    pub imposed: Vec<Turn>,
    pub releases: Vec<(Range<Seq>, Release)>,
    pub runs: Vec<RunId>,
    /// Members that opened a socket, and when. An agent's replaces its older one.
    pub arrivals: Vec<(ParticipantId, Timestamp)>,
    pub frames: Vec<(ParticipantId, ServerFrame)>,
}

/// A room that no other node can append to until this is dropped or used.
pub struct RoomLock(Connection, Option<Node>);

impl RoomLock {
    pub async fn append(self, append: Arc<Append>) -> Result<()> {
        let stored = writer::commit(self.0, self.1.as_ref(), &[append]).await?;
        if stored[0] { Ok(()) } else { Err(StoreError::Conflict) }
    }
}

impl Store {
    /// Waits for the room, behind the nodes that asked before.
    pub async fn lock_room(&self, room: &RoomId) -> Result<RoomLock> {
        let mut tx = self.writer.begin_append().await?;
        if let Raw::Postgres(tx) = tx.raw() {
            sqlx::query("SELECT FROM rooms WHERE id = $1 FOR NO KEY UPDATE").bind(room.as_str()).execute(tx).await?;
        }
        Ok(RoomLock(tx, self.node.clone()))
    }

    /// `None` if the room is gone.
    pub async fn head(&self, room: &RoomId) -> Result<Option<Head>> {
        let Some((_, pool)) = self.shared() else { return Ok(None) };
        let query = sqlx::query_as(
            "SELECT version, reshaped_at, (SELECT coalesce(max(seq), 0) FROM entries WHERE room_id = $1) FROM rooms WHERE id = $1",
        );
        let row = query.bind(room.as_str()).fetch_optional(pool).await?;
        Ok(row.map(|(version, reshaped_at, last_seq)| Head { version, reshaped_at, last_seq: to_seq(last_seq) }))
    }

    /// Of those of these rooms that still exist.
    pub async fn versions(&self, rooms: &[RoomId]) -> Result<HashMap<RoomId, i64>> {
        let Some((_, pool)) = self.shared().filter(|_| !rooms.is_empty()) else { return Ok(HashMap::new()) };
        let query = sqlx::query_as::<_, (String, i64)>("SELECT id, version FROM rooms WHERE id = ANY($1)");
        let rows = query.bind(Vec::from_iter(rooms.iter().map(RoomId::as_str))).fetch_all(pool).await?;
        Ok(rows.into_iter().map(|(id, version)| (id.into(), version)).collect())
    }

    /// Those after one version and up to another, in order.
    pub async fn changes(&self, room: &RoomId, after: i64, through: i64) -> Result<Vec<Change>> {
        let Some((_, pool)) = self.shared() else { return Ok(Vec::new()) };
        let query = sqlx::query_scalar::<_, String>(
            "SELECT body FROM changes WHERE room_id = $1 AND version > $2 AND version <= $3 ORDER BY version",
        );
        let bodies = query.bind(room.as_str()).bind(after).bind(through).fetch_all(pool).await?;
        Ok(bodies.iter().filter_map(|body| from_json(Some(body))).collect())
    }

    /// Has every node pass a frame to a member's sockets, when it next looks at the room.
    pub async fn leave_frame(&self, room: &RoomId, member: ParticipantId, frame: ServerFrame) -> Result<()> {
        let change = Change { frames: vec![(member, frame)], ..Change::default() };
        let mut connection = self.writer.acquire().await?;
        let Raw::Postgres(connection) = connection.raw() else { return Ok(()) };
        let query = sqlx::query(
            "WITH room AS (UPDATE rooms SET version = version + 1, reshaped_at = version + 1 WHERE id = $1 RETURNING *)
             INSERT INTO changes (room_id, version, body) SELECT id, version, $2 FROM room",
        );
        query.bind(room.as_str()).bind(to_json(Some(&change))).execute(connection).await?;
        Ok(())
    }
}

/// Raises the version of each append's room, if that is as the append expects and no other node holds the room.
pub async fn claim(tx: &mut Connection, appends: &[Arc<Append>]) -> Result<Vec<bool>> {
    let Raw::Postgres(tx) = tx.raw() else { return Ok(vec![true; appends.len()]) };
    let query = sqlx::query_scalar::<_, String>(
        "WITH free AS (
             SELECT r.id, given.is_plain FROM rooms r JOIN unnest($1, $2, $3) given (id, version, is_plain) USING (id, version)
             FOR NO KEY UPDATE OF r SKIP LOCKED)
         UPDATE rooms SET version = version + 1, reshaped_at = CASE WHEN is_plain THEN reshaped_at ELSE version + 1 END
         FROM free WHERE rooms.id = free.id RETURNING rooms.id",
    );
    let (ids, (versions, plain)): (Vec<_>, (Vec<_>, Vec<_>)) =
        appends.iter().map(|append| (append.room_id.as_str(), (append.version, append.has_only_entries()))).unzip();
    let mut claimed: HashSet<_> =
        query.bind(&ids).bind(versions).bind(plain).fetch_all(tx).await?.into_iter().collect();
    Ok(ids.into_iter().map(|id| claimed.remove(id)).collect())
}

/// Writes what other nodes need to know of an append.
pub async fn record(tx: &mut Connection, node: Option<&Node>, append: &Append) -> Result<()> {
    let (Raw::Postgres(tx), Some(node)) = (tx.raw(), node) else { return Ok(()) };
    let mut change = Change::default();
    for effect in &append.effects {
        change.turns.extend(effect.turn().cloned());
        match effect {
            Effect::ImposedTurn(turn) => change.imposed.push(turn.clone()),
            Effect::Release(held, release) => change.releases.push((held.clone(), release.clone())),
            Effect::Run(machine) => change.runs.push(machine.run().id.clone()),
            Effect::Entry(_)
            | Effect::Turn(_)
            | Effect::Flow(_)
            | Effect::PastRun(_)
            | Effect::Copy { .. }
            | Effect::SharedFile { .. }
            | Effect::Errands(_)
            | Effect::Board(_)
            | Effect::Inbox(_)
            | Effect::Letter(..)
            | Effect::LetterRead(_)
            | Effect::Schedule(..) => {}
        }
    }
    for step in &append.presence {
        let (member, sql) = match step {
            PresenceChange::Came(member, time) => {
                change.arrivals.push((member.clone(), *time));
                (
                    member,
                    "INSERT INTO presence SELECT p.id, n.id, p.room_id FROM participants p, nodes n
                          WHERE p.id = $1 AND n.id = $2 ON CONFLICT DO NOTHING",
                )
            }
            PresenceChange::Went(member, _) => {
                (member, "DELETE FROM presence WHERE participant_id = $1 AND node_id = $2")
            }
        };
        sqlx::query(sql).bind(member.as_str()).bind(&*node.id).execute(&mut *tx).await?;
    }
    if change != Change::default() {
        let has_text = |turn: &Turn| turn.detail.is_some() || turn.approval.is_some() || turn.progress.is_some();
        let has_details = change.turns.iter().any(has_text);
        let query = sqlx::query("INSERT INTO changes (room_id, version, body, has_details) VALUES ($1, $2, $3, $4)");
        let query = query.bind(append.room_id.as_str()).bind(append.version + 1);
        query.bind(to_json(Some(&change))).bind(has_details).execute(tx).await?;
    }
    Ok(())
}

/// Has `clear` take text out of the turns in the changes that are still kept.
pub async fn clear_changed_turns(tx: &mut Connection, room: &RoomId, clear: impl Fn(&mut Turn)) -> Result<()> {
    let Raw::Postgres(tx) = tx.raw() else { return Ok(()) };
    let query =
        sqlx::query_as::<_, (i64, String)>("SELECT version, body FROM changes WHERE room_id = $1 AND has_details");
    for (version, body) in query.bind(room.as_str()).fetch_all(&mut *tx).await? {
        let mut change: Change = from_json(Some(&body)).unwrap_or_default();
        let before = change.clone();
        for turn in change.turns.iter_mut().chain(&mut change.imposed) {
            clear(turn);
        }
        if change == before {
            continue;
        }
        let query = sqlx::query("UPDATE changes SET body = $3 WHERE room_id = $1 AND version = $2");
        query.bind(room.as_str()).bind(version).bind(to_json(Some(&change))).execute(&mut *tx).await?;
    }
    Ok(())
}

/// A room's version, and its members that have a socket, with whether that is on this node.
pub async fn standing(
    tx: &mut Connection,
    node: Option<&Node>,
    room: &RoomId,
) -> Result<(i64, Vec<(ParticipantId, bool)>)> {
    let (Raw::Postgres(tx), Some(node)) = (tx.raw(), node) else { return Ok((0, Vec::new())) };
    let query = sqlx::query_as::<_, (i64, Option<String>, Option<bool>)>(
        "SELECT version, participant_id, node_id = $2 FROM rooms LEFT JOIN presence ON room_id = id WHERE id = $1",
    );
    let rows = query.bind(room.as_str()).bind(&*node.id).fetch_all(tx).await?;
    let version = rows.first().map_or(0, |row| row.0);
    Ok((version, rows.into_iter().filter_map(|(_, member, is_here)| Some((member?.into(), is_here?))).collect()))
}

/// An append locks its room and then its members' rows, so whatever deletes such rows locks in that order too.
pub async fn lock_rooms(tx: &mut Connection, rooms: &[&str]) -> Result<()> {
    if let Raw::Postgres(tx) = tx.raw() {
        sqlx::query("SELECT FROM rooms WHERE id = ANY($1) ORDER BY id FOR UPDATE").bind(rooms).execute(tx).await?;
    }
    Ok(())
}
