//! What else has to go when text is erased: its copies, what turns say of it, and SQLite's logs.

use super::journal::Gate;
use super::sql::{self, Connection};
use super::{Result, Store, inbox, letters, shared, to_seq, to_sql};
use pergola_core::room::{copies::Place, errands::Letter};
use pergola_wire::{ChangeKind, Message, MessageUpdate, ParticipantId, RoomId, Seq, Turn};
use std::{convert::Infallible, ops::RangeInclusive, time::Duration};

const WIPE_ROUND: Duration = Duration::from_secs(3);

impl Store {
    pub async fn copies_of(&self, source: &Place) -> Result<Vec<Place>> {
        let query = sql::query_as::<(String, i64)>(
            "SELECT room_id, seq FROM copies WHERE source_room_id = $1 AND source_seq = $2 ORDER BY seq",
        );
        let rows = query.bind(source.room.as_str()).bind(to_sql(source.seq)).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(room, seq)| Place { room: room.into(), seq: to_seq(seq) }).collect())
    }

    /// SQLite's write-ahead log holds old versions of pages, and the journal old messages. They are emptied whatever was
    /// written, so that no way of erasing can be overlooked.
    pub(super) async fn keep_wiping_logs(&self) -> Infallible {
        let sql::Pool::Sqlite(writer, Gate::Writer(journal)) = &self.writer else {
            return std::future::pending().await;
        };
        // Writes wait while it waits for a long read, so it soon gives up and tries in the next round.
        let wipe = "PRAGMA busy_timeout = 100; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 5000";
        loop {
            if let Err(error) = journal.wipe().await {
                tracing::warn!(%error, "cannot empty the journal");
            }
            if let Err(error) = sqlx::raw_sql(wipe).execute(writer).await {
                tracing::warn!(%error, "cannot empty the database's log");
                sqlx::raw_sql("PRAGMA busy_timeout = 5000").execute(writer).await.ok();
            }
            tokio::time::sleep(WIPE_ROUND).await;
        }
    }
}

/// A copy in a room that is gone needs no record.
pub(super) async fn record_copy(tx: &mut Connection, source: &Place, copy: &Place) -> Result<()> {
    let query = sql::query("INSERT INTO copies SELECT $1, $2, id, $4 FROM rooms WHERE id = $3 ON CONFLICT DO NOTHING");
    let query = query.bind(source.room.as_str()).bind(to_sql(source.seq));
    query.bind(copy.room.as_str()).bind(to_sql(copy.seq)).execute(tx).await?;
    Ok(())
}

/// Writes to the rooms that have copies of the entries after `after` and up to `through`, and returns those rooms.
pub(super) async fn recall_copies(tx: &mut Connection, room: &RoomId, after: Seq, through: Seq) -> Result<Vec<RoomId>> {
    let query = sql::query_as::<(i64, String)>(
        "SELECT DISTINCT source_seq, room_id FROM copies
         WHERE source_room_id = $1 AND source_seq > $2 AND source_seq <= $3 AND (room_id <> $1 OR seq > $3)",
    );
    let holders = query.bind(room.as_str()).bind(to_sql(after)).bind(to_sql(through)).fetch_all(&mut *tx).await?;
    let mut rooms = Vec::new();
    for (seq, holder) in holders {
        let holder = RoomId::from(holder);
        letters::send(tx, &holder, &Letter::Erase(Place::new(room, to_seq(seq)))).await?;
        rooms.push(holder);
    }
    rooms.sort();
    rooms.dedup();
    let done = sql::query(
        "DELETE FROM copies WHERE (room_id = $1 AND seq > 0 AND seq <= $2)
                               OR (source_room_id = $1 AND source_seq <= $2 AND seq = 0)",
    );
    done.bind(room.as_str()).bind(to_sql(through)).execute(tx).await?;
    Ok(rooms)
}

/// Outdates the memory of each agent that has worked since the message was written, and so may hold its old text.
pub(super) async fn after_change(tx: &mut Connection, update: &MessageUpdate) -> Result<()> {
    let MessageUpdate { message, change, .. } = update;
    if !change.kind.erases_text() {
        return Ok(());
    }
    let outdate = sql::query(
        "UPDATE participants SET outdated_at_seq = $2 WHERE room_id = $1 AND (
             EXISTS (SELECT 1 FROM turns WHERE participant_id = participants.id AND state = 'running')
             OR EXISTS (SELECT 1 FROM turns WHERE participant_id = participants.id AND state IS NOT NULL
                        AND updated_at >= $3))",
    );
    let outdate = outdate.bind(message.room_id.as_str()).bind(to_sql(change.seq));
    outdate.bind(message.created_at.unix_micros()).execute(&mut *tx).await?;
    clear_progress(tx, message).await?;
    if change.kind == ChangeKind::Delete {
        inbox::forget(tx, message).await?;
        clear_turns(tx, &message.room_id, message.seq..=message.seq).await?;
        clear_steps(tx, message).await?;
    }
    Ok(())
}

/// A turn's plan and tool calls go with its question, with a reply that steered it, and with its own reply.
async fn clear_progress(tx: &mut Connection, erased: &Message) -> Result<()> {
    let query = sql::query_as::<(String, i64)>(
        "SELECT t.participant_id, coalesce(t.taken_into, t.seq) FROM participants p CROSS JOIN turns t
         WHERE p.room_id = $1 AND t.participant_id = p.id AND t.seq = $2 AND t.state IS NOT NULL",
    );
    let mut turns = query.bind(erased.room_id.as_str()).bind(to_sql(erased.seq)).fetch_all(&mut *tx).await?;
    turns.extend(erased.participant_id.as_ref().map(ToString::to_string).zip(erased.reply_to_seq.map(to_sql)));
    for (agent, seq) in turns {
        let query = sql::query("UPDATE turns SET progress = NULL WHERE participant_id = $1 AND seq = $2");
        query.bind(agent.as_str()).bind(seq).execute(&mut *tx).await?;
        let clear = |turn: &mut Turn| {
            if turn.seq == to_seq(seq) && turn.participant_id.as_str() == agent {
                turn.progress = None;
            }
        };
        shared::clear_changed_turns(tx, &erased.room_id, clear).await?;
    }
    Ok(())
}

/// A model's error, its plan and its tool calls may repeat the question.
pub(super) async fn clear_turns(tx: &mut Connection, room: &RoomId, questions: RangeInclusive<Seq>) -> Result<()> {
    let query = sql::query(
        "UPDATE turns SET detail = NULL, approval = NULL, progress = NULL
         WHERE participant_id IN (SELECT id FROM participants WHERE room_id = $1) AND seq BETWEEN $2 AND $3",
    );
    query.bind(room.as_str()).bind(to_sql(*questions.start())).bind(to_sql(*questions.end())).execute(&mut *tx).await?;
    clear_changed_turns(tx, room, |seq| questions.contains(&seq)).await
}

/// If it was a run's task, then every step of that run answered it.
async fn clear_steps(tx: &mut Connection, erased: &Message) -> Result<()> {
    let room = erased.room_id.as_str();
    let query =
        sql::query_as::<(String, Option<i64>)>("SELECT id, end_seq FROM runs WHERE room_id = $1 AND task_seq = $2");
    let Some((run, end)) = query.bind(room).bind(to_sql(erased.seq)).fetch_optional(&mut *tx).await? else {
        return Ok(());
    };
    let query = sql::query_scalar::<i64>(
        "UPDATE turns SET detail = NULL, approval = NULL, progress = NULL
         WHERE participant_id IN (SELECT id FROM participants WHERE room_id = $1) AND seq BETWEEN $2 AND $3
         AND (SELECT run_id FROM entries WHERE room_id = $1 AND seq = turns.seq) = $4 RETURNING seq",
    );
    let query = query.bind(room).bind(to_sql(erased.seq)).bind(end.unwrap_or(i64::MAX));
    let steps = query.bind(&run).fetch_all(&mut *tx).await?;
    clear_changed_turns(tx, &erased.room_id, |seq| steps.contains(&to_sql(seq))).await
}

/// Where nodes share the store, the changes that they pass to each other have copies of recent turns.
async fn clear_changed_turns(tx: &mut Connection, room: &RoomId, is_erased: impl Fn(Seq) -> bool) -> Result<()> {
    let clear = |turn: &mut Turn| {
        if is_erased(turn.seq) {
            turn.detail = None;
            turn.approval = None;
            turn.progress = None;
        }
    };
    shared::clear_changed_turns(tx, room, clear).await
}

/// Changes whenever something is erased that the agent may have been given.
pub(super) async fn erasures(connection: &mut Connection, agent: &ParticipantId) -> Result<String> {
    let query = sql::query_as::<(i64, Option<i64>)>(
        "SELECT outdated_at_seq, expired_through FROM participants p JOIN rooms r ON r.id = p.room_id WHERE p.id = $1",
    );
    let (outdated_at, expired_through) =
        query.bind(agent.as_str()).fetch_optional(connection).await?.unwrap_or_default();
    Ok(format!("{outdated_at} {}", expired_through.unwrap_or_default()))
}
