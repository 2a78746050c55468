//! How far each person has read, and what waits for them.

use super::{AccountRecord, Result, RoomRecord, Store, to_seq, to_sql};
use pergola_wire::{ParticipantId, RoomSummary, Seq, build};

const PREVIEW_BYTES: usize = 400;

impl Store {
    /// Moves a member's read mark forward, never back and never past the end.
    pub async fn mark_read(&self, member: &ParticipantId, seq: Seq) -> Result<()> {
        let query = sqlx::query(
            "UPDATE participants
             SET read_seq = max(read_seq, min($2, (SELECT coalesce(max(seq), 0) FROM entries WHERE room_id = participants.room_id)))
             WHERE id = $1",
        );
        query.bind(member.as_str()).bind(to_sql(seq)).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn summaries(&self, person: &AccountRecord) -> Result<Vec<RoomSummary>> {
        let mut summaries = Vec::new();
        for RoomRecord { room, membership, .. } in self.rooms(&person.id, false).await? {
            let Some((member, role)) = membership else { continue };
            let query = sqlx::query_as::<_, (i64, i64, u32, u32, Option<i64>)>(
                "WITH mark AS (SELECT max(read_seq, joined_seq) AS seq FROM participants WHERE id = $2),
                 unread AS (
                     SELECT (SELECT e.seq FROM json_each(e.metadata, '$.mentions')
                             WHERE value ->> 'id' = $2 OR value ->> 'name' = $3) AS mention
                     FROM entries e
                     WHERE room_id = $1 AND seq > (SELECT seq FROM mark) AND change IS NULL
                       AND participant_id IS NOT $2 AND metadata ->> 'deleted_at' IS NULL
                     ORDER BY seq DESC LIMIT 1000)
                 SELECT (SELECT coalesce(max(seq), 0) FROM entries WHERE room_id = $1),
                        coalesce((SELECT seq FROM mark), 0), count(*), count(mention), max(mention)
                 FROM unread",
            );
            let query = query.bind(room.id.as_str()).bind(member.as_str()).bind(&person.name);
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
                unread,
                mentions,
                last_mention
            }));
        }
        Ok(summaries)
    }
}
