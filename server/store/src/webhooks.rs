//! Incoming webhooks.

use super::sql;
use super::{Result, Store};
use pergola_wire::{RoomId, WebhookId, build, limits, teams::Webhook};

impl Store {
    /// Without their URLs, which depend on where the server is.
    pub async fn webhooks(&self, room: &RoomId) -> Result<Vec<Webhook>> {
        let query = sql::query_as::<(String, String)>("SELECT id, name FROM webhooks WHERE room_id = $1 ORDER BY id");
        let rows = query.bind(room.as_str()).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(|(id, name)| build!(Webhook { id: id.into(), name })).collect())
    }

    /// Returns false, and stores nothing, if the room has as many as it may.
    pub async fn create_webhook(&self, room: &RoomId, new: &Webhook, token_hash: &str) -> Result<bool> {
        let query = sql::query(
            "INSERT INTO webhooks SELECT $1, $2, $3, $4 WHERE (SELECT count(*) FROM webhooks WHERE room_id = $2) < $5",
        );
        let query = query.bind(new.id.as_str()).bind(room.as_str()).bind(&new.name).bind(token_hash);
        Ok(query.bind(limits::WEBHOOKS as i64).execute(&self.writer).await? == 1)
    }

    /// The room and the name of the webhook with this id and token.
    pub async fn webhook(&self, id: &WebhookId, token_hash: &str) -> Result<Option<(RoomId, String)>> {
        let query =
            sql::query_as::<(String, String)>("SELECT room_id, name FROM webhooks WHERE id = $1 AND token_hash = $2");
        let row = query.bind(id.as_str()).bind(token_hash).fetch_optional(&self.urgent_readers).await?;
        Ok(row.map(|(room, name)| (room.into(), name)))
    }

    pub async fn delete_webhook(&self, room: &RoomId, id: &WebhookId) -> Result<bool> {
        let query = sql::query("DELETE FROM webhooks WHERE id = $1 AND room_id = $2");
        Ok(query.bind(id.as_str()).bind(room.as_str()).execute(&self.writer).await? == 1)
    }
}
