//! How far each person has read, and what waits for them.

use super::sql;
use super::{AccountRecord, Result, RoomRecord, Store, to_seq, to_sql};
use pergola_wire::{ParticipantId, RoomSummary, Seq, build};

const PREVIEW_BYTES: usize = 400;

impl Store {
    /// Moves a member's read mark forward, never back and never past the end.
    pub async fn mark_read(&self, member: &ParticipantId, seq: Seq) -> Result<()> {
        let query = sql::query(
            "WITH mark AS (SELECT coalesce(max(seq), 0) AS seq FROM entries
                           WHERE room_id = (SELECT room_id FROM participants WHERE id = $1) AND seq <= $2)
             UPDATE participants SET read_seq = (SELECT seq FROM mark) WHERE id = $1 AND read_seq < (SELECT seq FROM mark)",
        );
        query.bind(member.as_str()).bind(to_sql(seq)).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn summaries(&self, person: &AccountRecord) -> Result<Vec<RoomSummary>> {
        let mut summaries = Vec::new();
        for RoomRecord { room, membership, .. } in self.rooms(&person.id, false).await? {
            let Some((member, role)) = membership else { continue };
            let query = sql::query_as::<(i64, i64, i64, i64, Option<i64>)>(
                "WITH mark AS (SELECT CASE WHEN read_seq > joined_seq THEN read_seq ELSE joined_seq END AS seq
                               FROM participants WHERE id = $2),
                 unread AS (
                     SELECT CASE WHEN instr(metadata ->> 'mentions', $2) + instr(metadata ->> 'mentions', $3) > 0
                            THEN seq END AS mention
                     FROM entries e
                     WHERE room_id = $1 AND seq > (SELECT seq FROM mark) AND change IS NULL
                       AND participant_id IS DISTINCT FROM $2 AND metadata ->> 'deleted_at' IS NULL
                     ORDER BY seq DESC LIMIT 1000)
                 SELECT (SELECT coalesce(max(seq), 0) FROM entries WHERE room_id = $1),
                        coalesce((SELECT seq FROM mark), 0), count(*), count(mention), max(mention)
                 FROM unread",
            );
            let query = query
                .bind(room.id.as_str())
                .bind(member.as_str())
                .bind(format!(r#""name":{}"#, serde_json::json!(person.name)));
            let (last, read, unread, mentions, latest) = query.fetch_one(&self.readers).await?;
            let mut last_mention = match latest {
                Some(seq) => self.message_at(&room.id, to_seq(seq)).await?,
                None => None,
            };
            if let Some(message) = &mut last_mention {
                message.content.truncate(message.content.floor_char_boundary(PREVIEW_BYTES));
            }
            summaries.push(build!(RoomSummary {
                room,
                role,
                last_seq: to_seq(last),
                read_seq: to_seq(read),
                unread: unread as u32,
                mentions: mentions as u32,
                last_mention
            }));
        }
        Ok(summaries)
    }
}
