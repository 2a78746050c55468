//! Rooms' logs.

use super::entry_row::{ENTRY_FIELDS, EntryRow};
use super::listed::{BATCH_BYTES, Listed, entry_bytes};
use super::sql::{self, Connection, ROWS_PER_INSERT, Value};
use super::{Result, Store, files, metadata_column, threads, to_seq, to_sql};
use pergola_core::room::LogEntry;
use pergola_wire::{Change, ChangeKind, MessageUpdate, ThreadSummary};
use pergola_wire::{Message, MessageId, Metadata, ParticipantId, Release, RoomId, Seq, Timestamp, build};
use std::ops::Range;

/// Some of the messages strictly between `after` and `before`.
#[derive(Clone, Debug)]
pub struct Page {
    pub after: Seq,
    pub before: Seq,
    /// Take the last `limit` of them rather than the first.
    pub newest: bool,
    pub limit: u32,
    pub thread: Option<MessageId>,
    pub roots_only: bool,
}

impl Page {
    pub fn first(limit: u32, after: Seq) -> Self {
        Self { after, before: Seq::MAX, newest: false, limit, thread: None, roots_only: false }
    }
}

impl Store {
    /// The next entries after `after`, up to `through`: at most `limit`, and fewer if they are long. A change comes
    /// with its message as that now stands.
    pub async fn log(&self, room: &RoomId, after: Seq, through: Seq, limit: u32) -> Result<Vec<LogEntry>> {
        let limit = self.entries_in_batch(room, after, through, limit).await?;
        let query = sql::query_as::<EntryRow>(
            "SELECT * FROM entries WHERE room_id = $1 AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4",
        );
        let query = query.bind(room.as_str()).bind(to_sql(after)).bind(to_sql(through)).bind(limit);
        let rows = query.fetch_packed(ENTRY_FIELDS, &self.readers).await?;
        let mut entries = Vec::with_capacity(rows.len());
        let mut changed_bytes = 0;
        for row in rows {
            if changed_bytes > BATCH_BYTES {
                break;
            }
            let Some((kind, target)) = row.change.as_deref().map(ChangeKind::from).zip(row.target_seq) else {
                entries.push(LogEntry::Message(row.into()));
                continue;
            };
            let change = build!(Change {
                id: row.id.into(),
                seq: to_seq(row.seq),
                kind,
                participant_id: row.participant_id.unwrap_or_default().into(),
                created_at: Timestamp::from_unix_micros(row.created_at)
            });
            let message = self.message_at(room, to_seq(target)).await?.unwrap_or_else(|| {
                // Retention has erased it.
                let mut gone = build!(Message { room_id: room.clone(), seq: to_seq(target) });
                gone.metadata.set(Metadata::DELETED_AT, &change.created_at);
                gone
            });
            changed_bytes += Listed::of(&message).bytes;
            entries.push(LogEntry::Update(build!(MessageUpdate { message, change })));
        }
        Ok(entries)
    }

    /// Asks only for sums, since each row that SQLite gives crosses a thread.
    async fn entries_in_batch(&self, room: &RoomId, after: Seq, through: Seq, mut limit: u32) -> Result<u32> {
        while limit > 1 {
            let query = sql::query_as::<(i64, i64)>(concat!(
                "SELECT count(*), CAST(coalesce(sum(bytes), 0) AS BIGINT) FROM (SELECT ",
                entry_bytes!(),
                " AS bytes FROM entries WHERE room_id = $1 AND seq > $2 AND seq <= $3 ORDER BY seq LIMIT $4) AS next"
            ));
            let query = query.bind(room.as_str()).bind(to_sql(after)).bind(to_sql(through)).bind(limit);
            let (count, bytes) = query.fetch_one(&self.readers).await?;
            if bytes <= BATCH_BYTES {
                break;
            }
            limit = (count * BATCH_BYTES / bytes).max(1) as u32;
        }
        Ok(limit)
    }

    pub async fn message(&self, room: &RoomId, id: &MessageId) -> Result<Option<Message>> {
        let query =
            sql::query_as::<EntryRow>("SELECT * FROM entries WHERE id = $2 AND room_id = $1 AND change IS NULL");
        Ok(query.bind(room.as_str()).bind(id.as_str()).fetch_optional(&self.readers).await?.map(Into::into))
    }

    pub async fn message_at(&self, room: &RoomId, seq: Seq) -> Result<Option<Message>> {
        let query = sql::query_as::<EntryRow>("SELECT * FROM entries WHERE room_id = $1 AND seq = $2");
        Ok(query.bind(room.as_str()).bind(to_sql(seq)).fetch_optional(&self.readers).await?.map(Into::into))
    }

    /// A page of a room's messages, in ascending order.
    pub async fn list_page(&self, room: &RoomId, page: &Page) -> Result<Vec<Listed>> {
        let Some(root) = &page.thread else { return self.list_where("room_id", room.as_str(), page).await };
        let query = sql::query_scalar::<String>("SELECT room_id FROM entries WHERE id = $1").bind(root.as_str());
        if query.fetch_optional(&self.readers).await?.as_deref() != Some(room.as_str()) {
            return Ok(Vec::new());
        }
        // Apart, so that the replies are read in their index's order, and no more of them than the page holds.
        let mut found = self.list_where("id", root.as_str(), page).await?;
        if !page.roots_only {
            found.extend(self.list_where("root_message_id", root.as_str(), page).await?);
        }
        if page.newest {
            found.drain(..found.len().saturating_sub(page.limit as usize));
        }
        found.truncate(page.limit as usize);
        Ok(found)
    }

    async fn list_where(&self, column: &str, value: &str, page: &Page) -> Result<Vec<Listed>> {
        let mut query = sql::build::<(String, i64, i64, Option<i64>)>(concat!(
            "SELECT id, ",
            entry_bytes!(),
            ", coalesce(t.replies, 0), t.last_seq
             FROM entries e LEFT JOIN threads t ON t.root_id = e.id WHERE change IS NULL AND ",
        ));
        if page.roots_only {
            query.push("root_message_id IS NULL AND ");
        }
        query.push(column).push(" = ").push_bind(value);
        query.push(" AND seq > ").push_bind(to_sql(page.after)).push(" AND seq < ").push_bind(to_sql(page.before));
        query.push(if page.newest { " ORDER BY seq DESC" } else { " ORDER BY seq" });
        query.push(" LIMIT ").push_bind(page.limit);
        let rows = query.fetch_all(&self.readers).await?.into_iter();
        let mut found = Vec::from_iter(rows.map(|(id, bytes, replies, last_reply)| Listed {
            thread: last_reply.map(|seq| build!(ThreadSummary { replies: replies as u32, last_seq: to_seq(seq) })),
            ..Listed::from_row((id, bytes))
        }));
        if page.newest {
            found.reverse();
        }
        Ok(found)
    }

    pub async fn last_seq(&self, room: &RoomId) -> Result<Seq> {
        last_seq(&mut self.readers.acquire().await?, room).await
    }

    pub async fn entry_id(&self, room: &RoomId, seq: Seq) -> Result<Option<MessageId>> {
        let query = sql::query_scalar::<String>("SELECT id FROM entries WHERE room_id = $1 AND seq = $2");
        Ok(query.bind(room.as_str()).bind(to_sql(seq)).fetch_optional(&self.readers).await?.map(Into::into))
    }
}

pub(super) async fn last_seq(connection: &mut Connection, room: &RoomId) -> Result<Seq> {
    let query = sql::query_scalar("SELECT coalesce(max(seq), 0) FROM entries WHERE room_id = $1");
    Ok(to_seq(query.bind(room.as_str()).fetch_one(connection).await?))
}

/// Whether its row is all that has to be stored.
pub(super) fn is_plain(message: &Message) -> bool {
    message.root_message_id.is_none() && message.metadata.attachments().is_empty()
}

pub(super) async fn insert(tx: &mut Connection, entries: &[&LogEntry]) -> Result<()> {
    let messages = Vec::from_iter(
        entries.iter().filter_map(|entry| if let LogEntry::Message(message) = entry { Some(message) } else { None }),
    );
    for chunk in messages.chunks(ROWS_PER_INSERT) {
        let mut query = sql::build::<()>(
            "INSERT INTO entries (room_id, seq, id, participant_id, sender_name, client_id, root_message_id,
                                  reply_to_seq, created_at, metadata, content) VALUES ",
        );
        query.push_rows(chunk.iter().copied().map(columns));
        query.execute(&mut *tx).await?;
    }
    for entry in entries {
        match entry {
            LogEntry::Message(message) => {
                files::attach(tx, message).await?;
                threads::add_reply(tx, message).await?;
            }
            LogEntry::Update(update) => amend(tx, update).await?,
        }
    }
    Ok(())
}

fn columns(message: &Message) -> [Value<'_>; 11] {
    [
        message.room_id.as_str().into(),
        to_sql(message.seq).into(),
        message.id.as_str().into(),
        message.participant_id.as_ref().map(ParticipantId::as_str).into(),
        message.sender_name.as_str().into(),
        message.client_id.as_deref().into(),
        message.root_message_id.as_ref().map(MessageId::as_str).into(),
        message.reply_to_seq.map(to_sql).into(),
        message.created_at.unix_micros().into(),
        metadata_column(message).into(),
        message.content.as_str().into(),
    ]
}

async fn amend(tx: &mut Connection, MessageUpdate { message, change, .. }: &MessageUpdate) -> Result<()> {
    sql::query(
        "INSERT INTO entries (room_id, seq, id, participant_id, created_at, change, target_seq, sender_name, content)
         VALUES ($1, $2, $3, $4, $5, $6, $7, '', '')",
    )
    .bind(message.room_id.as_str())
    .bind(to_sql(change.seq))
    .bind(change.id.as_str())
    .bind(change.participant_id.as_str())
    .bind(change.created_at.unix_micros())
    .bind(change.kind.as_str())
    .bind(to_sql(message.seq))
    .execute(&mut *tx)
    .await?;
    let rewrite =
        sql::query("UPDATE entries SET content = $2, metadata = $3, is_pinned = $4, is_deleted = $5 WHERE id = $1");
    let rewrite = rewrite.bind(message.id.as_str()).bind(&message.content).bind(metadata_column(message));
    let is_deleted = message.metadata.is_set(Metadata::DELETED_AT).then_some(true);
    rewrite.bind(message.metadata.is_set(Metadata::PINNED)).bind(is_deleted).execute(&mut *tx).await?;
    if change.kind == ChangeKind::Delete {
        files::remove(tx, message).await?;
        threads::remove_reply(tx, message).await?;
    }
    Ok(())
}

pub(super) async fn release(tx: &mut Connection, room: &RoomId, range: &Range<Seq>, release: &Release) -> Result<()> {
    sql::query(
        "UPDATE entries SET metadata = '{\"' || $1 || '\":' || $2 || coalesce(',' || substr(metadata, 2), '}')
         WHERE room_id = $3 AND seq >= $4 AND seq < $5 AND change IS NULL",
    )
    .bind(Metadata::RELEASED)
    .bind(serde_json::json!(release).to_string())
    .bind(room.as_str())
    .bind(to_sql(range.start))
    .bind(to_sql(range.end))
    .execute(&mut *tx)
    .await?;
    Ok(())
}
