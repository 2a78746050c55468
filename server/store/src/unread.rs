//! How far each person has read, and how much is left.

use super::sql::{self, Pool};
use super::{Result, Store, group::Grouped, inbox, shared::Node, to_seq, to_sql};
use pergola_wire::{AccountId, ParticipantId, RoomCounts, RoomId, Seq, build, limits, rest::ReadMark};
use std::time::Duration;

pub(super) struct Mark {
    reader: ParticipantId,
    mark: ReadMark,
}

/// A person's place in a room.
pub struct Membership {
    pub is_muted: bool,
    /// Without `unread`.
    pub counts: RoomCounts,
}

impl Store {
    /// Moves a member's read mark forward, never past the end, and returns where it has moved to.
    pub async fn mark_read(&self, reader: ParticipantId, mark: ReadMark) -> Result<Option<Seq>> {
        self.read_marks.write(Mark { reader, mark }).await
    }

    pub async fn set_muted(&self, member: &ParticipantId, is_muted: bool) -> Result<()> {
        let query = sql::query("UPDATE participants SET is_muted = $2 WHERE id = $1");
        let mut tx = self.writer.begin().await?;
        query.bind(member.as_str()).bind(is_muted).execute(&mut tx).await?;
        let unsent = sql::query("DELETE FROM deliveries WHERE participant_id = $1 AND $2");
        unsent.bind(member.as_str()).bind(is_muted).execute(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    /// In one room, or in all of the person's.
    pub async fn places_of(&self, person: &AccountId, room: Option<&RoomId>) -> Result<Vec<Membership>> {
        let mut query = sql::build::<(String, bool, i64, i64, i64, i64)>(
            "SELECT room_id, is_muted, (SELECT coalesce(max(seq), 0) FROM entries WHERE room_id = p.room_id),
                    CASE WHEN read_seq > joined_seq THEN read_seq ELSE joined_seq END,
                    (SELECT count(*) FROM inbox WHERE participant_id = p.id AND kind = 'mention'),
                    (SELECT count(*) FROM inbox WHERE participant_id = p.id)
             FROM participants p WHERE room_id NOT IN (SELECT room_id FROM deleted_rooms) AND account_id = ",
        );
        query.push_bind(person.as_str());
        if let Some(room) = room {
            query.push(" AND room_id = ").push_bind(room.as_str());
        }
        let rows = query.fetch_all(&self.readers).await?.into_iter();
        let places = rows.map(|(room, is_muted, last, read, mentions, inbox)| Membership {
            is_muted,
            counts: build!(RoomCounts {
                room_id: room.into(),
                last_seq: to_seq(last),
                read_seq: to_seq(read),
                mentions: mentions as u32,
                inbox: inbox as u32,
            }),
        });
        Ok(places.collect())
    }

    /// Counts the messages between the two ends that `counts` has.
    pub async fn unread(&self, reader: &ParticipantId, counts: &RoomCounts) -> Result<u32> {
        let query = sql::query_scalar::<i64>(
            "SELECT count(*) FROM (
                 SELECT 1 FROM entries WHERE room_id = $1 AND seq > $2 AND seq <= $3 AND change IS NULL
                 AND root_message_id IS NULL AND is_deleted IS NULL AND participant_id IS DISTINCT FROM $4 LIMIT $5) unread",
        );
        let query = query.bind(counts.room_id.as_str()).bind(to_sql(counts.read_seq)).bind(to_sql(counts.last_seq));
        Ok(query.bind(reader.as_str()).bind(limits::UNREAD).fetch_one(&self.readers).await? as u32)
    }
}

impl Grouped for Mark {
    type Outcome = Option<Seq>;
    /// Nobody watches for a read mark, and there are more of them than messages.
    const PAUSE: Duration = Duration::from_millis(100);

    async fn commit(pool: &Pool, _: Option<&Node>, marks: &[Self]) -> Result<Vec<Option<Seq>>> {
        let mut tx = pool.begin_append().await?;
        let mut moved = Vec::new();
        for Self { reader, mark } in marks {
            let query = sql::query_scalar(
                "WITH mark AS (SELECT coalesce(max(seq), 0) AS seq FROM entries
                               WHERE room_id = (SELECT room_id FROM participants WHERE id = $1) AND seq <= $2)
                 UPDATE participants SET read_seq = (SELECT seq FROM mark)
                 WHERE id = $1 AND read_seq < (SELECT seq FROM mark) RETURNING read_seq",
            );
            moved.push(query.bind(reader.as_str()).bind(to_sql(mark.seq)).fetch_optional(&mut tx).await?.map(to_seq));
            inbox::see(&mut tx, reader, mark).await?;
            // An append writes several people's items too, so holding one person's while taking another's could deadlock.
            if matches!(pool, Pool::Postgres(_)) && mark.seen.as_ref().is_none_or(|seen| !seen.is_empty()) {
                tx.commit().await?;
                tx = pool.begin_append().await?;
            }
        }
        tx.commit().await?;
        Ok(moved)
    }
}
