//! Reading a room's log as a model may be given it.

use super::entry_row::messages;
use super::listed::{Listed, entry_bytes};
use super::{Result, Store, sql, to_seq, to_sql};
use pergola_core::room::sight::{Viewer, is_talk};
use pergola_wire::{Message, MessageId, ParticipantId, RoomId, Seq, TurnState};
use std::collections::HashMap;

/// This many messages of the largest size are 8 MiB.
const READ_AT_ONCE: u32 = 64;

impl Store {
    /// The latest messages before `before` that `viewer` sees, newest first.
    pub async fn latest_seen(
        &self,
        room: &RoomId,
        viewer: &Viewer,
        mut before: Seq,
        limit: u32,
    ) -> Result<Vec<Listed>> {
        let mut found = Vec::new();
        let mut page_size = limit.min(READ_AT_ONCE);
        while found.len() < limit as usize {
            let page = self.latest(room, None, before, page_size).await?;
            let oldest = page.get(page_size as usize - 1).map(|oldest| oldest.seq);
            found.extend(page.iter().filter(|message| is_talk(message) && viewer.sees(message)).map(Listed::of));
            let Some(oldest) = oldest else { break };
            before = oldest;
            page_size = READ_AT_ONCE;
        }
        found.truncate(limit as usize);
        Ok(found)
    }

    /// The latest messages of a room, or the latest replies in one of its threads, newest first.
    pub async fn latest(
        &self,
        room: &RoomId,
        thread: Option<&MessageId>,
        before: Seq,
        limit: u32,
    ) -> Result<Vec<Message>> {
        let query = match thread {
            Some(root) => sql::query_as(
                "SELECT * FROM entries WHERE root_message_id = $1 AND seq < $2 ORDER BY seq DESC LIMIT $3",
            )
            .bind(root.as_str()),
            None => sql::query_as(
                "SELECT * FROM entries WHERE room_id = $1 AND seq < $2 AND change IS NULL ORDER BY seq DESC LIMIT $3",
            )
            .bind(room.as_str()),
        };
        Ok(messages(query.bind(to_sql(before)).bind(limit).fetch_all(&self.readers).await?))
    }

    /// The latest questions that an agent has answered before `before`, and its replies, newest first.
    pub async fn exchanges(
        &self,
        room: &RoomId,
        agent: &ParticipantId,
        before: Seq,
        limit: u32,
    ) -> Result<Vec<Message>> {
        let query = sql::query_as::<(i64, i64)>(
            "SELECT seq, coalesce(reply_seq, seq) FROM turns WHERE participant_id = $1 AND state = 'done' AND seq < $2
             ORDER BY seq DESC LIMIT $3",
        );
        let pairs = query.bind(agent.as_str()).bind(to_sql(before)).bind(limit).fetch_all(&self.readers).await?;
        let seqs: Vec<_> = pairs.into_iter().flat_map(<[i64; 2]>::from).filter(|seq| *seq < to_sql(before)).collect();
        if seqs.is_empty() {
            return Ok(Vec::new());
        }
        let mut query = sql::build("SELECT * FROM entries WHERE room_id = ");
        query.push_bind(room.as_str()).push(" AND seq IN ").push_rows([sql::padded(&seqs).map(|&seq| seq.into())]);
        query.push(" ORDER BY seq DESC");
        Ok(messages(query.fetch_all(&self.readers).await?))
    }

    /// The messages, with only as much of their text as it takes to say which is meant.
    pub async fn openings(&self, ids: &[MessageId]) -> Result<Vec<Message>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let mut query = sql::build(
            "SELECT room_id, seq, id, participant_id, sender_name, client_id, root_message_id, reply_to_seq, created_at,
                    change, target_seq, metadata, substr(content, 1, 2048) AS content FROM entries WHERE id IN ",
        );
        query.push_rows([sql::padded(ids).map(|id| id.as_str().into())]);
        Ok(messages(query.fetch_all(&self.readers).await?))
    }

    /// Oldest first.
    pub async fn pins(&self, room: &RoomId) -> Result<Vec<Listed>> {
        let query = sql::query_as(concat!(
            "SELECT id, ",
            entry_bytes!(),
            " FROM entries WHERE room_id = $1 AND is_pinned ORDER BY seq"
        ));
        let rows = query.bind(room.as_str()).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(Listed::from_row).collect())
    }

    /// How an agent's turns on these messages stand.
    pub async fn turn_states(&self, agent: &ParticipantId, seqs: &[Seq]) -> Result<HashMap<Seq, TurnState>> {
        if seqs.is_empty() {
            return Ok(HashMap::new());
        }
        let mut query =
            sql::build::<(i64, String)>("SELECT seq, state FROM turns WHERE state || '' <> '' AND participant_id = ");
        query
            .push_bind(agent.as_str())
            .push(" AND seq IN ")
            .push_rows([sql::padded(seqs).map(|&seq| to_sql(seq).into())]);
        let rows = query.fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(seq, state)| (to_seq(seq), state.as_str().into())).collect())
    }
}
