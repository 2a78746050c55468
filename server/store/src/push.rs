//! Browsers' push subscriptions, and the pushes that are still to be sent.

use super::inbox::{ItemRow, StoredItem};
use super::sql::{self, Query};
use super::{Result, Store, from_json, now, to_json};
use crate::digest;
use pergola_core::room::inbox::Item;
use pergola_wire::{AccountId, Timestamp, inbox::PushSubscription};
use sqlx_macros::FromRow;

/// A person's oldest give way.
const SUBSCRIPTIONS: u32 = 20;

pub struct Delivery {
    pub item: StoredItem,
    pub subscription: PushSubscription,
    /// Before this one.
    pub attempts: u32,
    subscription_id: String,
    /// The item's when this was last written.
    seq: i64,
}

#[derive(FromRow)]
struct DeliveryRow {
    #[sqlx(flatten)]
    item: ItemRow,
    subscription_id: String,
    body: String,
    attempts: i64,
    written_for: i64,
}

impl Delivery {
    /// Ends a statement with the condition for this row. One that has moved on to a later message is another.
    fn pick<'a>(&'a self, mut query: Query<'a, ()>) -> Query<'a, ()> {
        let Item { person, kind, subject, .. } = &self.item.item;
        query.push(" participant_id = ").push_bind(person.as_str()).push(" AND kind = ").push_bind(kind.as_str());
        query.push(" AND subject = ").push_bind(subject).push(" AND seq = ").push_bind(self.seq);
        query.push(" AND subscription_id = ").push_bind(&self.subscription_id);
        query
    }
}

impl Store {
    /// The server's key. The first that is offered stays.
    pub async fn push_key(&self, make: impl FnOnce() -> String) -> Result<String> {
        let stored = sql::query_scalar::<Option<String>>("SELECT push_key FROM installation");
        if let Some(key) = stored.fetch_one(&self.readers).await? {
            return Ok(key);
        }
        let keep = sql::query_scalar("UPDATE installation SET push_key = coalesce(push_key, $1) RETURNING push_key");
        let mut tx = self.writer.begin().await?;
        let key = keep.bind(make()).fetch_one(&mut tx).await?;
        tx.commit().await?;
        Ok(key)
    }

    /// It takes the place of any other at that endpoint, and ends with its sign-in.
    pub async fn subscribe(&self, person: &AccountId, sign_in: Option<&str>, new: &PushSubscription) -> Result<()> {
        let id = digest(new.endpoint.expose());
        let mut tx = self.writer.begin().await?;
        let others = sql::query("DELETE FROM push_subscriptions WHERE id = $1 AND account_id <> $2");
        others.bind(&id).bind(person.as_str()).execute(&mut tx).await?;
        let insert = sql::query(
            "INSERT INTO push_subscriptions VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (id) DO UPDATE SET sign_in_id = $3, body = $4, created_at = $5",
        );
        insert
            .bind(&id)
            .bind(person.as_str())
            .bind(sign_in)
            .bind(to_json(Some(new)))
            .bind(now())
            .execute(&mut tx)
            .await?;
        let trim = sql::query(
            "DELETE FROM push_subscriptions WHERE account_id = $1 AND id NOT IN (
                 SELECT id FROM push_subscriptions WHERE account_id = $1 ORDER BY created_at DESC LIMIT $2)",
        );
        trim.bind(person.as_str()).bind(SUBSCRIPTIONS).execute(&mut tx).await?;
        Ok(tx.commit().await?)
    }

    pub async fn drop_push_subscription(&self, delivery: &Delivery) -> Result<()> {
        let query = sql::query("DELETE FROM push_subscriptions WHERE id = $1");
        query.bind(&delivery.subscription_id).execute(&self.writer).await?;
        Ok(())
    }

    /// Those that are due. Each has to be claimed before it is sent.
    pub async fn due_deliveries(&self, limit: u32) -> Result<Vec<Delivery>> {
        let query = sql::query_as::<DeliveryRow>(
            "SELECT i.*, r.name AS room_name, d.subscription_id, d.attempts, d.seq AS written_for, s.body
             FROM deliveries d JOIN inbox i USING (participant_id, kind, subject)
             JOIN rooms r ON r.id = i.room_id JOIN push_subscriptions s ON s.id = d.subscription_id
             WHERE d.due_at <= $1 AND r.id NOT IN (SELECT room_id FROM deleted_rooms) ORDER BY d.due_at LIMIT $2",
        );
        let rows = query.bind(now()).bind(limit).fetch_all(&self.readers).await?;
        let deliveries = rows.into_iter().map(|row| Delivery {
            item: row.item.into(),
            subscription: from_json(Some(&row.body)).unwrap_or_default(),
            attempts: row.attempts as u32,
            subscription_id: row.subscription_id,
            seq: row.written_for,
        });
        Ok(deliveries.collect())
    }

    /// Puts it off until `retry_at`, which is all that a failure or a crash needs. False if another node was first.
    pub async fn claim_delivery(&self, delivery: &Delivery, retry_at: Timestamp) -> Result<bool> {
        let mut query = sql::build("UPDATE deliveries SET attempts = attempts + 1, due_at = ");
        query.push_bind(retry_at.unix_micros()).push(" WHERE due_at <= ").push_bind(now()).push(" AND");
        Ok(self.write_small(delivery.pick(query)).await? == 1)
    }

    pub async fn finish_delivery(&self, delivery: &Delivery) -> Result<()> {
        self.write_small(delivery.pick(sql::build("DELETE FROM deliveries WHERE"))).await?;
        Ok(())
    }
}
