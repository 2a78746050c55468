//! What each agent did with each message.

use super::entry_row::EntryRow;
use super::sql::{self, Connection, ROWS_PER_INSERT, Text, Value};
use super::{Result, Store, erasure, from_json, members, to_json, to_seq, to_sql};
use crate::digest;
use pergola_core::room::{sight::Viewer, turns::Turns};
use pergola_wire::briefing::Given;
use pergola_wire::rest::{Cursor, Memory, MemoryQuery, Recollection, TurnFilter};
use pergola_wire::{Message, ParticipantId, RoomId, Seq, Timestamp, Turn, TurnState, build};
use sqlx_macros::FromRow;
use std::{cmp::Reverse, collections::BTreeMap};

/// Counted for each remembered message, so that a budget also bounds how many short ones are read.
const RECOLLECTION_OVERHEAD_BYTES: usize = 64;
const MAX_HISTORY_BYTES: usize = 8 * 1024 * 1024;
const UNANSWERED_TURNS: u32 = 200;

macro_rules! select_turns {
    ($condition:literal) => {
        concat!(
            "SELECT p.room_id, t.participant_id AS agent, t.seq, t.policy, t.rule, t.state, t.detail, t.reply_seq,
                    t.updated_at, t.approval, t.retried_by, t.progress, t.taken_into
             FROM participants p CROSS JOIN turns t WHERE t.participant_id = p.id AND p.room_id = $1 AND ",
            $condition
        )
    };
}

macro_rules! select_recollections {
    ($condition:literal) => {
        concat!(
            "SELECT e.*, t.participant_id AS agent, t.policy, t.rule, t.state, t.detail, t.reply_seq, t.updated_at,
                    t.approval, t.retried_by, CAST(NULL AS TEXT) AS progress, t.taken_into,
                    nullif(reply.content, '') AS reply
             FROM turns t CROSS JOIN entries e
             LEFT JOIN entries reply ON reply.room_id = $1 AND reply.seq = t.reply_seq
             WHERE e.room_id = $1 AND e.seq = t.seq AND e.is_deleted IS NULL AND t.participant_id = $2 AND ",
            $condition
        )
    };
}

#[derive(FromRow)]
struct TurnRow {
    room_id: String,
    agent: String,
    seq: i64,
    policy: String,
    rule: String,
    state: Option<String>,
    detail: Option<Text>,
    reply_seq: Option<i64>,
    updated_at: i64,
    approval: Option<String>,
    retried_by: Option<String>,
    progress: Option<String>,
    taken_into: Option<i64>,
}

impl From<TurnRow> for Turn {
    fn from(row: TurnRow) -> Self {
        build!(Turn {
            room_id: row.room_id.into(),
            participant_id: row.agent.into(),
            seq: to_seq(row.seq),
            policy: row.policy.as_str().into(),
            rule: row.rule.as_str().into(),
            state: row.state.as_deref().map(Into::into),
            detail: row.detail.map(Into::into),
            reply_seq: row.reply_seq.map(to_seq),
            updated_at: Timestamp::from_unix_micros(row.updated_at),
            approval: from_json(row.approval.as_deref()),
            retried_by: row.retried_by,
            progress: from_json(row.progress.as_deref()),
            taken_into: row.taken_into.map(to_seq),
        })
    }
}

#[derive(FromRow)]
struct RecollectionRow {
    #[sqlx(flatten)]
    entry: EntryRow,
    #[sqlx(flatten)]
    turn: TurnRow,
    reply: Option<Text>,
}

impl From<RecollectionRow> for Recollection {
    fn from(row: RecollectionRow) -> Self {
        build!(Recollection {
            message: Message::from(row.entry),
            turn: row.turn.into(),
            reply: row.reply.map(|reply| reply.0)
        })
    }
}

fn turns(rows: Vec<TurnRow>) -> Vec<Turn> {
    rows.into_iter().map(Turn::from).collect()
}

impl Store {
    /// What each agent did with one message.
    pub async fn turns_for(&self, room: &RoomId, seq: Seq) -> Result<Vec<Turn>> {
        let query = sql::query_as(select_turns!("t.seq = $2 ORDER BY p.joined_at"));
        Ok(turns(query.bind(room.as_str()).bind(to_sql(seq)).fetch_all(&self.readers).await?))
    }

    pub async fn set_given(&self, agent: &ParticipantId, seq: Seq, given: &Given) -> Result<()> {
        let query = sql::query(
            "INSERT INTO turn_prompts SELECT id, $2, $3 FROM participants WHERE id = $1
             ON CONFLICT (participant_id, seq) DO UPDATE SET given = excluded.given",
        );
        self.write_small(query.bind(agent.as_str()).bind(to_sql(seq)).bind(to_json(Some(given)))).await?;
        Ok(())
    }

    /// What the model of a turn was given, with the names of the files that are still there.
    pub async fn given(&self, turn: &Turn) -> Result<Option<Given>> {
        let query =
            sql::query_scalar::<String>("SELECT given FROM turn_prompts WHERE participant_id = $1 AND seq = $2");
        let json =
            query.bind(turn.participant_id.as_str()).bind(to_sql(turn.seq)).fetch_optional(&self.readers).await?;
        let Some(mut given) = from_json::<Given>(json.as_deref()) else { return Ok(None) };
        for item in &mut given.items {
            if let Some(id) = &item.file_id {
                item.file_name = self.sent_file(&turn.room_id, id).await?.map(|stored| stored.text.file.name);
            }
        }
        Ok(Some(given))
    }

    /// The replies that the agent's turn on `question` has taken in, oldest first.
    pub async fn steering(&self, room: &RoomId, agent: &ParticipantId, question: Seq) -> Result<Vec<Message>> {
        let query = sql::query_as::<EntryRow>(
            "SELECT e.* FROM turns t CROSS JOIN entries e
             WHERE t.participant_id = $2 AND t.taken_into = $3 AND e.room_id = $1 AND e.seq = t.seq",
        );
        let query = query.bind(room.as_str()).bind(agent.as_str()).bind(to_sql(question));
        let mut replies: Vec<_> = query.fetch_all(&self.readers).await?.into_iter().map(Message::from).collect();
        replies.sort_by_key(|reply| reply.seq);
        Ok(replies)
    }

    pub async fn open_turns(&self, room: &RoomId) -> Result<Vec<Turn>> {
        open_turns(&mut self.readers.acquire().await?, room).await
    }

    /// The open turns, and the latest that ended without an answer, oldest first.
    pub async fn unanswered_turns(&self, room: &RoomId) -> Result<Vec<Turn>> {
        let mut tx = self.readers.begin_read().await?;
        let mut found = Vec::new();
        // Agent by agent, since an index orders only one agent's turns.
        for (agent, _) in cursors(&mut tx, room).await? {
            let query = sql::query_as(select_turns!(
                "p.id = $2 AND t.state IN ('failed', 'timed_out', 'stopped', 'missed') ORDER BY t.seq DESC LIMIT $3"
            ));
            let query = query.bind(room.as_str()).bind(agent.as_str()).bind(UNANSWERED_TURNS);
            found.extend(turns(query.fetch_all(&mut tx).await?));
        }
        found.sort_by_key(|turn| Reverse(turn.seq));
        found.truncate(UNANSWERED_TURNS as usize);
        found.extend(open_turns(&mut tx, room).await?);
        found.sort_by_key(|turn| turn.seq);
        Ok(found)
    }

    /// The matching turns that ended without an answer, for the latest message that has any.
    pub async fn retryable_turns(&self, room: &RoomId, filter: &TurnFilter) -> Result<Vec<Turn>> {
        let mut tx = self.readers.begin_read().await?;
        let mut found = Vec::new();
        for (agent, _) in cursors(&mut tx, room).await? {
            if filter.participant_id.as_ref().is_some_and(|meant| *meant != agent) {
                continue;
            }
            let query = sql::query_as(select_turns!(
                "p.id = $2 AND t.state IN ('failed', 'timed_out', 'stopped', 'missed') AND t.seq BETWEEN $3 AND $4
                 AND (SELECT is_deleted FROM entries WHERE room_id = $1 AND seq = t.seq) IS NULL ORDER BY t.seq DESC LIMIT 1"
            ));
            let query = query.bind(room.as_str()).bind(agent.as_str());
            let query = query.bind(to_sql(filter.seq.unwrap_or(Seq(0)))).bind(to_sql(filter.seq.unwrap_or(Seq::MAX)));
            found.extend(turns(query.fetch_all(&mut tx).await?));
        }
        let latest = found.iter().map(|turn| turn.seq).max();
        found.retain(|turn| Some(turn.seq) == latest);
        Ok(found)
    }

    /// For people. An agent that reports nothing, such as Anygarden's, is taken to have read up to its last message.
    pub async fn shown_cursors(&self, room: &RoomId) -> Result<Vec<Cursor>> {
        let query = sql::query_as::<(String, i64)>(
            "SELECT p.id, coalesce(
                 (SELECT max(seq) FROM turns WHERE participant_id = p.id),
                 (SELECT seq FROM entries WHERE is_by_agent AND participant_id = p.id ORDER BY created_at DESC LIMIT 1),
                 p.joined_seq)
             FROM participants p JOIN accounts a ON a.id = p.account_id WHERE p.room_id = $1 AND a.kind = 'agent'",
        );
        let rows = query.bind(room.as_str()).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(id, seq)| build!(Cursor { participant_id: id.into(), seq: to_seq(seq) })).collect())
    }

    /// An agent's cursor, open turns and latest history, all as of one moment.
    pub async fn memory(
        &self,
        room: &RoomId,
        agent: &ParticipantId,
        viewer: &Viewer,
        wanted: &MemoryQuery,
    ) -> Result<Memory> {
        let mut tx = self.readers.begin_read().await?;
        let cursor = cursors(&mut tx, room).await?.into_iter().find(|(id, _)| id == agent).map(|(_, seq)| seq);
        let mut memory =
            build!(Memory { cursor: cursor.unwrap_or_default(), notes: members::notes(&mut tx, agent).await? });
        memory.version = digest(&(erasure::erasures(&mut tx, agent).await? + &viewer.settings_key()));
        let recollect = |sql| sql::query_as::<RecollectionRow>(sql).bind(room.as_str()).bind(agent.as_str());

        for (state, limit) in [(TurnState::Running, None), (TurnState::Queued, wanted.queued)] {
            let open = recollect(select_recollections!("t.state = $3 ORDER BY t.seq LIMIT $4"));
            let rows = open.bind(state.as_str()).bind(limit.unwrap_or(u32::MAX)).fetch_all(&mut tx).await?;
            memory.open.extend(rows.into_iter().map(Recollection::from));
        }
        memory.open.sort_by_key(|open| open.turn.seq);
        for open in &mut memory.open {
            viewer.show(&mut open.message);
        }

        let budget = wanted.budget.min(MAX_HISTORY_BYTES);
        // Finding even one message of history may pass over any number that were skipped.
        memory.truncated = budget == 0;
        let mut spent = 0;
        let mut before = Seq::MAX;
        while !memory.truncated {
            let older = recollect(select_recollections!(
                "(t.policy = 'INGEST_ONLY' OR t.state IN ('done', 'silent', 'taken_in')) AND t.seq < $3 ORDER BY t.seq DESC LIMIT 64"
            ));
            let page = older.bind(to_sql(before)).fetch_all(&mut tx).await?;
            let Some(oldest) = page.last() else { break };
            before = to_seq(oldest.turn.seq);
            for item in page.into_iter().map(Recollection::from) {
                memory.truncated = spent > budget;
                spent += RECOLLECTION_OVERHEAD_BYTES;
                if !memory.truncated && viewer.sees(&item.message) {
                    spent += item.message.content.len() + item.reply.as_ref().map_or(0, String::len);
                    memory.history.push(item);
                }
            }
        }
        memory.history.reverse();
        Ok(memory)
    }
}

pub(super) async fn load(connection: &mut Connection, room: &RoomId) -> Result<Turns> {
    Ok(Turns::new(cursors(connection, room).await?, open_turns(connection, room).await?))
}

async fn cursors(connection: &mut Connection, room: &RoomId) -> Result<Vec<(ParticipantId, Seq)>> {
    let query = sql::query_as::<(String, i64)>(
        "SELECT p.id, coalesce((SELECT max(seq) FROM turns WHERE participant_id = p.id), p.joined_seq)
         FROM participants p JOIN accounts a ON a.id = p.account_id WHERE p.room_id = $1 AND a.kind = 'agent'",
    );
    let rows = query.bind(room.as_str()).fetch_all(connection).await?;
    Ok(rows.into_iter().map(|(id, seq)| (id.into(), to_seq(seq))).collect())
}

async fn open_turns(connection: &mut Connection, room: &RoomId) -> Result<Vec<Turn>> {
    let query = sql::query_as(select_turns!("t.state IN ('queued', 'running') ORDER BY t.seq"));
    Ok(turns(query.bind(room.as_str()).fetch_all(connection).await?))
}

pub(super) async fn upsert(tx: &mut Connection, turns: &[&Turn]) -> Result<()> {
    // One statement may not write a row twice, and the last word stands.
    let latest: BTreeMap<_, _> = turns.iter().map(|turn| ((&turn.participant_id, turn.seq), *turn)).collect();
    for chunk in Vec::from_iter(latest.into_values()).chunks(ROWS_PER_INSERT) {
        let mut query = sql::build::<()>(
            "INSERT INTO turns (participant_id, seq, policy, rule, state, detail, reply_seq, updated_at, approval, retried_by,
                                progress, taken_into)
             VALUES ",
        );
        query.push_rows(chunk.iter().copied().map(columns));
        query.push(
            " ON CONFLICT (participant_id, seq) DO UPDATE SET policy = excluded.policy, rule = excluded.rule,
              state = excluded.state, detail = excluded.detail, reply_seq = excluded.reply_seq,
              updated_at = excluded.updated_at, approval = excluded.approval, retried_by = excluded.retried_by,
              progress = excluded.progress, taken_into = excluded.taken_into",
        );
        query.execute(&mut *tx).await?;
    }
    Ok(())
}

fn columns(turn: &Turn) -> [Value<'_>; 12] {
    [
        turn.participant_id.as_str().into(),
        to_sql(turn.seq).into(),
        turn.policy.as_str().into(),
        turn.rule.as_str().into(),
        turn.state.map(TurnState::as_str).into(),
        turn.detail.as_deref().into(),
        turn.reply_seq.map(to_sql).into(),
        turn.updated_at.unix_micros().into(),
        to_json(turn.approval.as_ref()).into(),
        turn.retried_by.as_deref().into(),
        to_json(turn.progress.as_ref()).into(),
        turn.taken_into.map(to_sql).into(),
    ]
}
