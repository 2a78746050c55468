//! An entry of a log, as it is read.

use super::{sql::Text, to_seq};
use pergola_wire::{Message, MessageId, Timestamp, build};
use serde::Deserialize;
use sqlx_macros::FromRow;

pub(super) const ENTRY_FIELDS: &str =
    "room_id, seq, id, participant_id, sender_name, client_id, root_message_id, reply_to_seq,
                            created_at, change, target_seq, metadata, content";

#[derive(Deserialize, FromRow)]
pub(super) struct EntryRow {
    pub room_id: String,
    pub seq: i64,
    pub id: String,
    pub participant_id: Option<String>,
    sender_name: String,
    client_id: Option<Text>,
    root_message_id: Option<String>,
    reply_to_seq: Option<i64>,
    pub created_at: i64,
    pub change: Option<String>,
    pub target_seq: Option<i64>,
    metadata: Option<String>,
    content: Text,
}

impl From<EntryRow> for Message {
    fn from(row: EntryRow) -> Self {
        let root = row.root_message_id.map(MessageId::from);
        build!(Message {
            id: row.id.into(),
            room_id: row.room_id.into(),
            seq: to_seq(row.seq),
            participant_id: row.participant_id.map(Into::into),
            sender_name: row.sender_name,
            content: row.content.0,
            parent_message_id: root.clone(),
            root_message_id: root,
            created_at: Timestamp::from_unix_micros(row.created_at),
            metadata: row.metadata.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default(),
            client_id: row.client_id.map(|id| id.0),
            reply_to_seq: row.reply_to_seq.map(to_seq),
        })
    }
}

pub(super) fn messages(rows: Vec<EntryRow>) -> Vec<Message> {
    rows.into_iter().map(Message::from).collect()
}
