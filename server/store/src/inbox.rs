//! People's inbox items.

use super::sql::{self, Connection, Text, Value};
use super::{Result, Store, from_json, now, room_parts, threads, to_seq, to_sql};
use pergola_core::room::Flow;
use pergola_core::room::inbox::{InboxChange, Item};
use pergola_wire::inbox::InboxKind;
use pergola_wire::{AccountId, Message, MessageId, ParticipantId, RoomId, Seq, Timestamp, rest::ReadMark};
use sqlx_macros::FromRow;

/// A push waits this long, so that an open tab can first say that its person has seen the item.
const GRACE_MICROS: i64 = 5_000_000;

pub struct StoredItem {
    pub item: Item,
    pub room_id: RoomId,
    pub room_name: String,
    pub first_seq: Seq,
    pub messages: u32,
    pub is_seen: bool,
    pub created_at: Timestamp,
}

#[derive(FromRow)]
pub(super) struct ItemRow {
    participant_id: String,
    kind: String,
    subject: Text,
    room_id: String,
    #[sqlx(default)]
    room_name: String,
    first_seq: i64,
    seq: i64,
    messages: i64,
    is_seen: bool,
    created_at: i64,
}

impl From<ItemRow> for StoredItem {
    fn from(row: ItemRow) -> Self {
        let person = row.participant_id.into();
        Self {
            item: Item { person, kind: row.kind.as_str().into(), subject: row.subject.0, seq: to_seq(row.seq) },
            room_id: row.room_id.into(),
            room_name: row.room_name,
            first_seq: to_seq(row.first_seq),
            messages: row.messages as u32,
            is_seen: row.is_seen,
            created_at: Timestamp::from_unix_micros(row.created_at),
        }
    }
}

impl Store {
    /// Whether it has tasks, or is paused. All else that needs action keeps a room running.
    pub async fn may_wait_for_people(&self, room: &RoomId) -> Result<bool> {
        let query = sql::query_as::<(String, bool)>(
            "SELECT flow, EXISTS (SELECT 1 FROM room_parts WHERE room_id = $1 AND name = $2) FROM rooms WHERE id = $1",
        );
        let row = query.bind(room.as_str()).bind(room_parts::TASKS).fetch_optional(&self.readers).await?;
        let is_paused = |flow: &str| from_json::<Flow>(Some(flow)).is_some_and(|flow| flow.chain.held_from().is_some());
        Ok(row.is_some_and(|(flow, has_tasks)| has_tasks || is_paused(&flow)))
    }

    /// First what others are waiting for, then messages, then tasks. Within each, the newest first.
    pub async fn inbox(&self, person: &AccountId, offset: u32, limit: u32) -> Result<Vec<StoredItem>> {
        let query = sql::query_as::<ItemRow>(
            "SELECT i.*, r.name AS room_name
             FROM participants p JOIN inbox i ON i.participant_id = p.id JOIN rooms r ON r.id = p.room_id
             WHERE p.account_id = $1 AND r.id NOT IN (SELECT room_id FROM deleted_rooms)
             ORDER BY i.kind = 'task', i.needs_action DESC, i.created_at DESC, i.seq DESC, i.subject
             LIMIT $2 OFFSET $3",
        );
        let rows = query.bind(person.as_str()).bind(limit).bind(offset).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(Into::into).collect())
    }
}

pub(super) async fn needing_action(connection: &mut Connection, room: &RoomId) -> Result<Vec<Item>> {
    let query = sql::query_as::<ItemRow>("SELECT * FROM inbox WHERE room_id = $1 AND needs_action = TRUE");
    let rows = query.bind(room.as_str()).fetch_all(connection).await?;
    Ok(rows.into_iter().map(|row| StoredItem::from(row).item).collect())
}

pub(super) async fn store(tx: &mut Connection, room: &RoomId, change: &InboxChange) -> Result<()> {
    match change {
        InboxChange::Open(item) => {
            open(tx, item).await?;
            schedule_push(tx, item).await?;
        }
        InboxChange::List(item) => open(tx, item).await?,
        InboxChange::Close(item) => {
            let query = sql::query("DELETE FROM inbox WHERE participant_id = $1 AND kind = $2 AND subject = $3");
            query.bind(item.person.as_str()).bind(item.kind.as_str()).bind(&item.subject).execute(tx).await?;
        }
        InboxChange::CloseFailure(subject) => {
            let query = sql::query(
                "DELETE FROM inbox WHERE participant_id IN (SELECT id FROM participants WHERE room_id = $1)
                 AND kind = 'failure' AND subject = $2",
            );
            query.bind(room.as_str()).bind(subject).execute(tx).await?;
        }
        InboxChange::Follow { root, person } => threads::set_following(tx, root, person, true).await?,
    }
    Ok(())
}

/// Messages that only keep a person informed gather in one item, and are left out where the room is muted.
async fn open(tx: &mut Connection, item: &Item) -> Result<()> {
    let query = sql::query(
        "INSERT INTO inbox SELECT id, $2, $3, room_id, $4, $5, $5, 1, FALSE, $6 FROM participants
         WHERE id = $1 AND NOT (is_muted AND $7)
         ON CONFLICT (participant_id, kind, subject) DO UPDATE SET seq = $5, is_seen = FALSE, created_at = $6,
             first_seq = CASE WHEN $7 THEN inbox.first_seq ELSE $5 END,
             messages = CASE WHEN $7 THEN inbox.messages + 1 ELSE 1 END",
    );
    let gathers = matches!(item.kind, InboxKind::Direct | InboxKind::Reply);
    let query = query.bind(item.person.as_str()).bind(item.kind.as_str()).bind(&item.subject);
    query.bind(item.kind.needs_action()).bind(to_sql(item.seq)).bind(now()).bind(gathers).execute(tx).await?;
    Ok(())
}

/// Closes the items that the reader has seen. Those that need action stay, and are not pushed.
pub(super) async fn see(tx: &mut Connection, reader: &ParticipantId, mark: &ReadMark) -> Result<()> {
    if mark.seen.as_ref().is_some_and(Vec::is_empty) {
        return Ok(());
    }
    for statement in [
        "DELETE FROM inbox WHERE NOT needs_action AND",
        "UPDATE inbox SET is_seen = TRUE WHERE",
        "DELETE FROM deliveries WHERE",
    ] {
        let mut query = sql::build::<()>(statement);
        query.push(" participant_id = ").push_bind(reader.as_str());
        match &mark.seen {
            Some(seen) => {
                query.push(" AND seq IN ").push_rows([sql::padded(seen).map(|seq| Value::from(to_sql(*seq)))])
            }
            None => query.push(" AND seq <= ").push_bind(to_sql(mark.seq)),
        };
        query.execute(&mut *tx).await?;
    }
    Ok(())
}

/// Takes a deleted message out of the items that hold it.
pub(super) async fn forget(tx: &mut Connection, message: &Message) -> Result<()> {
    let query = sql::query_as::<ItemRow>(
        "SELECT * FROM inbox WHERE room_id = $1 AND needs_action = FALSE AND seq >= $2 AND first_seq <= $2
         AND (first_seq = seq OR subject = $3)",
    );
    let root = message.root_message_id.as_ref().map(MessageId::as_str);
    let query = query.bind(message.room_id.as_str()).bind(to_sql(message.seq)).bind(root.unwrap_or_default());
    for row in query.fetch_all(&mut *tx).await? {
        let mut left =
            sql::build::<(i64, Option<i64>, Option<i64>)>("SELECT count(*), min(seq), max(seq) FROM entries WHERE ");
        match root {
            Some(root) => left.push("root_message_id = ").push_bind(root),
            None => left.push("root_message_id IS NULL AND room_id = ").push_bind(&row.room_id),
        };
        left.push(" AND seq BETWEEN ").push_bind(row.first_seq).push(" AND ").push_bind(row.seq);
        left.push(" AND is_deleted IS NULL AND change IS NULL AND participant_id <> ").push_bind(&row.participant_id);
        let (count, first, last) = left.fetch_one(&mut *tx).await?;

        let mut change = sql::build::<()>(if count == 0 { "DELETE FROM inbox" } else { "UPDATE inbox SET" });
        if count > 0 {
            change.push(" messages = ").push_bind(count.min(row.messages));
            change.push(", first_seq = ").push_bind(first).push(", seq = ").push_bind(last);
        }
        change
            .push(" WHERE participant_id = ")
            .push_bind(&row.participant_id)
            .push(" AND kind = ")
            .push_bind(&row.kind);
        change.push(" AND subject = ").push_bind(&row.subject.0);
        change.execute(&mut *tx).await?;
    }
    Ok(())
}

/// One that is already waiting keeps its time, so that a busy thread is pushed all the same.
async fn schedule_push(tx: &mut Connection, item: &Item) -> Result<()> {
    let query = sql::query(
        "INSERT INTO deliveries SELECT p.id, $2, $3, s.id, $4, $5, 0
         FROM participants p JOIN push_subscriptions s ON s.account_id = p.account_id
         LEFT JOIN sign_ins ON sign_ins.id = s.sign_in_id
         WHERE p.id = $1 AND NOT p.is_muted AND coalesce(sign_ins.expires_at, $5) >= $5
         ON CONFLICT (participant_id, kind, subject, subscription_id) DO UPDATE SET seq = $4,
             due_at = CASE WHEN deliveries.due_at < $5 THEN deliveries.due_at ELSE $5 END",
    );
    let query = query.bind(item.person.as_str()).bind(item.kind.as_str()).bind(&item.subject);
    query.bind(to_sql(item.seq)).bind(now() + GRACE_MICROS).execute(tx).await?;
    Ok(())
}
