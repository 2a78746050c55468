//! Subscriptions, and how far each has come in its room's log.

use super::sql::{self, Text};
use super::{Result, Store, from_json, now, to_json, to_seq, to_sql};
use pergola_wire::rest::Secret;
use pergola_wire::subscriptions::{EventType, NewSubscription};
use pergola_wire::{AccountId, RoomId, Seq, SubscriptionId, Timestamp, limits};
use sqlx_macros::FromRow;

pub struct SubscriptionRecord {
    pub id: SubscriptionId,
    pub room_id: RoomId,
    pub room_name: String,
    pub url: Secret,
    pub events: Vec<EventType>,
    pub secret: Secret,
    pub maker_name: String,
    pub can_maker_read: bool,
    /// The last entry that has been delivered or passed over.
    pub through_seq: Seq,
    /// Where the room's log ended when this was read.
    pub last_seq: Seq,
    /// `None` if its receiver has said that it is gone.
    pub due_at: Option<Timestamp>,
    /// The failures in a row, and the cause of the last.
    pub attempts: u32,
    pub failure: Option<String>,
}

#[derive(FromRow)]
struct SubscriptionRow {
    id: String,
    room_id: String,
    room_name: String,
    url: Text,
    events: String,
    secret: String,
    maker_name: String,
    can_maker_read: bool,
    through_seq: i64,
    last_seq: i64,
    due_at: Option<i64>,
    attempts: i64,
    failure: Option<Text>,
}

macro_rules! select_subscriptions {
    ($condition:literal) => {
        concat!(
            "SELECT * FROM (
                 SELECT s.*, r.name AS room_name, a.name AS maker_name,
                     a.active AND EXISTS (SELECT 1 FROM participants WHERE room_id = r.id AND account_id = a.id) AS can_maker_read,
                     (SELECT coalesce(max(seq), 0) FROM entries WHERE room_id = r.id) AS last_seq
                 FROM subscriptions s JOIN rooms r ON r.id = s.room_id JOIN accounts a ON a.id = s.account_id
                 WHERE r.id NOT IN (SELECT room_id FROM deleted_rooms)
             ) AS known WHERE ",
            $condition
        )
    };
}

impl From<SubscriptionRow> for SubscriptionRecord {
    fn from(row: SubscriptionRow) -> Self {
        Self {
            id: row.id.into(),
            room_id: row.room_id.into(),
            room_name: row.room_name,
            url: row.url.0.into(),
            events: from_json(Some(&row.events)).unwrap_or_default(),
            secret: row.secret.into(),
            maker_name: row.maker_name,
            can_maker_read: row.can_maker_read,
            through_seq: to_seq(row.through_seq),
            last_seq: to_seq(row.last_seq),
            due_at: row.due_at.map(Timestamp::from_unix_micros),
            attempts: row.attempts as u32,
            failure: row.failure.map(Into::into),
        }
    }
}

impl Store {
    pub async fn subscriptions(&self, room: &RoomId) -> Result<Vec<SubscriptionRecord>> {
        let query = sql::query_as::<SubscriptionRow>(select_subscriptions!("room_id = $1 ORDER BY id"));
        Ok(query.bind(room.as_str()).fetch_all(&self.readers).await?.into_iter().map(Into::into).collect())
    }

    /// It begins at the end of the log. Returns false, and stores nothing, if the room has as many as it may.
    pub async fn create_subscription(
        &self,
        id: &SubscriptionId,
        room: &RoomId,
        maker: &AccountId,
        new: &NewSubscription,
        secret: &Secret,
    ) -> Result<bool> {
        let query = sql::query(
            "INSERT INTO subscriptions
             SELECT $1, $2, $3, $4, $5, $6, (SELECT coalesce(max(seq), 0) FROM entries WHERE room_id = $2), 0, 0, NULL
             WHERE (SELECT count(*) FROM subscriptions WHERE room_id = $2) < $7",
        );
        let query = query.bind(id.as_str()).bind(room.as_str()).bind(maker.as_str()).bind(new.url.expose());
        let query = query.bind(to_json(Some(&new.events))).bind(secret.expose()).bind(limits::SUBSCRIPTIONS as i64);
        Ok(query.execute(&self.writer).await? == 1)
    }

    pub async fn delete_subscription(&self, room: &RoomId, id: &SubscriptionId) -> Result<bool> {
        let query = sql::query("DELETE FROM subscriptions WHERE id = $1 AND room_id = $2");
        Ok(query.bind(id.as_str()).bind(room.as_str()).execute(&self.writer).await? == 1)
    }

    /// Makes one that has failed due now. Returns whether the room has it.
    pub async fn retry_subscription(&self, room: &RoomId, id: &SubscriptionId) -> Result<bool> {
        let query = sql::query(
            "UPDATE subscriptions SET due_at = CASE WHEN attempts > 0 THEN 0 ELSE due_at END
             WHERE id = $1 AND room_id = $2",
        );
        Ok(query.bind(id.as_str()).bind(room.as_str()).execute(&self.writer).await? == 1)
    }

    /// Those that are behind their room, and that no worker has.
    pub async fn due_subscriptions(&self, limit: u32) -> Result<Vec<SubscriptionRecord>> {
        let query = sql::query_as::<SubscriptionRow>(select_subscriptions!(
            "due_at <= $1 AND through_seq < last_seq AND can_maker_read ORDER BY due_at LIMIT $2"
        ));
        Ok(query.bind(now()).bind(limit).fetch_all(&self.readers).await?.into_iter().map(Into::into).collect())
    }

    /// Stores its progress, and puts it off until `due_at`. False if it has been deleted, another worker has taken it
    /// since `record` was read, or its maker has left.
    pub async fn put_off_subscription(
        &self,
        record: &mut SubscriptionRecord,
        due_at: Option<Timestamp>,
    ) -> Result<bool> {
        let query = sql::query(
            "UPDATE subscriptions SET due_at = $3, through_seq = $4, attempts = $5, failure = $6
             WHERE id = $1 AND due_at = $2 AND EXISTS (
                 SELECT 1 FROM participants p JOIN accounts a ON a.id = p.account_id
                 WHERE p.room_id = subscriptions.room_id AND a.id = subscriptions.account_id AND a.active)",
        );
        let before = std::mem::replace(&mut record.due_at, due_at);
        let query = query.bind(record.id.as_str()).bind(before.map(Timestamp::unix_micros));
        let query = query.bind(due_at.map(Timestamp::unix_micros)).bind(to_sql(record.through_seq));
        Ok(self.write_small(query.bind(record.attempts).bind(&record.failure)).await? == 1)
    }
}
