//! What is kept of each thread beside its messages, so that a long one costs no more than a short one.

use super::sql::{self, Connection};
use super::{Result, Store, entry_row::EntryRow, to_sql};
use pergola_core::room::{Thread, inbox};
use pergola_wire::{Message, MessageId, Participant, ParticipantId, RoomId};

impl Store {
    /// The thread that a message starts or belongs to, and its root.
    pub async fn thread(
        &self,
        room: &RoomId,
        message: &MessageId,
        roster: &[Participant],
    ) -> Result<Option<(Thread, Message)>> {
        let query = sql::query_as::<EntryRow>(
            "SELECT root.* FROM entries given JOIN entries root ON root.id = coalesce(given.root_message_id, given.id)
             WHERE given.id = $2 AND given.room_id = $1 AND given.change IS NULL",
        );
        let root = query.bind(room.as_str()).bind(message.as_str()).fetch_optional(&self.readers).await?;
        let Some(root) = root.map(Message::from) else { return Ok(None) };
        let query = sql::query_as::<(String, bool)>(
            "SELECT participant_id, is_following FROM thread_members WHERE root_id = $1 ORDER BY coalesce(last_reply_seq, 0) DESC",
        );
        let rows = query.bind(root.id.as_str()).fetch_all(&self.readers).await?;
        let members: Vec<(ParticipantId, bool)> = rows.into_iter().map(|(id, follows)| (id.into(), follows)).collect();

        let agents: Vec<_> = roster.iter().filter(|member| member.is_agent()).map(|agent| &agent.id).collect();
        let mut speakers = members.iter().map(|(id, _)| id).chain(&root.participant_id);
        let last_agent = speakers.find(|id| agents.contains(id)).cloned();
        let followers = inbox::followers(&root, members, roster);
        Ok(Some((Thread { root: root.id.clone(), last_agent, followers }, root)))
    }

    pub async fn set_following(&self, root: &MessageId, person: &ParticipantId, is_following: bool) -> Result<()> {
        set_following(&mut self.writer.acquire().await?, root, person, is_following).await
    }
}

pub(super) async fn set_following(
    tx: &mut Connection,
    root: &MessageId,
    person: &ParticipantId,
    is_following: bool,
) -> Result<()> {
    let query = sql::query(
        "INSERT INTO thread_members VALUES ($1, $2, NULL, $3)
         ON CONFLICT (root_id, participant_id) DO UPDATE SET is_following = $3",
    );
    query.bind(root.as_str()).bind(person.as_str()).bind(is_following).execute(tx).await?;
    Ok(())
}

/// Counts a reply, whose sender follows the thread from then on.
pub(super) async fn add_reply(tx: &mut Connection, reply: &Message) -> Result<()> {
    let Some(root) = &reply.root_message_id else { return Ok(()) };
    let count = sql::query(
        "INSERT INTO threads SELECT id, 1, $2 FROM entries WHERE id = $1
         ON CONFLICT (root_id) DO UPDATE SET replies = threads.replies + 1, last_seq = $2",
    );
    let has_root = count.bind(root.as_str()).bind(to_sql(reply.seq)).execute(&mut *tx).await? > 0;
    if let Some(sender) = reply.participant_id.as_ref().filter(|_| has_root) {
        let follow = sql::query(
            "INSERT INTO thread_members VALUES ($1, $2, $3, TRUE)
             ON CONFLICT (root_id, participant_id) DO UPDATE SET last_reply_seq = $3, is_following = TRUE",
        );
        follow.bind(root.as_str()).bind(sender.as_str()).bind(to_sql(reply.seq)).execute(tx).await?;
    }
    Ok(())
}

pub(super) async fn remove_reply(tx: &mut Connection, reply: &Message) -> Result<()> {
    if let Some(root) = &reply.root_message_id {
        let query = sql::query("UPDATE threads SET replies = replies - 1 WHERE root_id = $1");
        query.bind(root.as_str()).execute(tx).await?;
    }
    Ok(())
}

/// Before retention erases the log up to `through`.
pub(super) async fn expire_replies(tx: &mut Connection, room: &RoomId, through: i64) -> Result<()> {
    let query = sql::query(
        "UPDATE threads SET replies = replies - expired.count
         FROM (SELECT root_message_id, count(*) AS count FROM entries
               WHERE room_id = $1 AND seq <= $2 AND is_deleted IS NULL GROUP BY root_message_id) expired
         WHERE root_id = expired.root_message_id",
    );
    query.bind(room.as_str()).bind(through).execute(tx).await?;
    Ok(())
}
