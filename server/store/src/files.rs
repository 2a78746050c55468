//! Attached files. They live in the database, so a message and its files are stored and backed up together.
//!
//! A file that is erased is only discarded here, which hides it at once. [`super::clearing`] deletes what it holds.

use super::entry_row::EntryRow;
use super::sql::{self, Connection};
use super::{Result, Store, now, to_sql};
use pergola_wire::{Attachment, FileId, FileText, Message, ParticipantId, RoomId, Seq, build};
use sqlx_macros::FromRow;
use std::ops::RangeInclusive;

pub(super) const PASSAGES_PER_PAGE: u32 = 8;

macro_rules! select_sent {
    ($condition:literal) => {
        concat!(
            "SELECT e.room_id, e.seq, e.id, e.participant_id, e.sender_name, e.client_id, e.root_message_id,
                    e.reply_to_seq, e.created_at, e.change, e.target_seq, e.metadata, '' AS content,
                    f.id AS file_id, f.name, f.media_type, f.size, f.flaw, f.text_bytes,
                    (SELECT max(number) FROM passages WHERE file_id = f.id) AS passages
             FROM files f CROSS JOIN entries e WHERE f.room_id = $1 AND e.room_id = $1 AND e.seq = f.seq AND ",
            $condition
        )
    };
}

/// A file that has been sent, and its message.
pub struct StoredFile {
    /// Without its text.
    pub message: Message,
    /// With no text yet.
    pub text: FileText,
    pub passages: u32,
    /// False until its text is stored.
    pub is_read: bool,
}

#[derive(FromRow)]
struct FileRow {
    file_id: String,
    name: String,
    media_type: String,
    size: i64,
    flaw: Option<String>,
}

#[derive(FromRow)]
struct SentRow {
    #[sqlx(flatten)]
    entry: EntryRow,
    #[sqlx(flatten)]
    file: FileRow,
    text_bytes: Option<i64>,
    passages: Option<i64>,
}

impl From<FileRow> for Attachment {
    fn from(FileRow { file_id, name, media_type, size, flaw }: FileRow) -> Self {
        let flaw = flaw.as_deref().map(Into::into);
        build!(Attachment { id: file_id.into(), name, media_type, size: size.unsigned_abs(), flaw })
    }
}

impl From<SentRow> for StoredFile {
    fn from(row: SentRow) -> Self {
        let message = Message::from(row.entry);
        let passages = row.passages.unwrap_or(0) as u32;
        let text = build!(FileText {
            file: row.file.into(),
            seq: message.seq,
            sender_name: message.sender_name.clone(),
            created_at: message.created_at,
            text_bytes: row.text_bytes.unwrap_or(0) as usize,
            pages: page_of(passages),
            page: 1,
        });
        Self { message, text, passages, is_read: row.text_bytes.is_some() }
    }
}

/// The page that a passage is on.
pub fn page_of(passage: u32) -> u32 {
    passage.div_ceil(PASSAGES_PER_PAGE)
}

impl Store {
    /// A file that this member has uploaded and not yet sent.
    pub async fn unsent_file(&self, by: &ParticipantId, id: &FileId) -> Result<Option<Attachment>> {
        let query = sql::query_as::<FileRow>(
            "SELECT id AS file_id, name, media_type, size, flaw FROM files
             WHERE id = $1 AND uploaded_by = $2 AND drop_at > $3",
        );
        Ok(query.bind(id.as_str()).bind(by.as_str()).bind(now()).fetch_optional(&self.readers).await?.map(Into::into))
    }

    pub async fn sent_file(&self, room: &RoomId, id: &FileId) -> Result<Option<StoredFile>> {
        let query = sql::query_as::<SentRow>(select_sent!("f.id = $2")).bind(room.as_str()).bind(id.as_str());
        Ok(query.fetch_optional(&self.readers).await?.map(Into::into))
    }

    /// The files of the latest messages before `before` that have any, newest first.
    pub async fn sent_files(&self, room: &RoomId, before: Seq, messages: u32) -> Result<Vec<StoredFile>> {
        let query = sql::query_as::<SentRow>(select_sent!(
            "f.seq IN (SELECT DISTINCT seq FROM files WHERE room_id = $1 AND seq < $2 ORDER BY seq DESC LIMIT $3)
             ORDER BY f.seq DESC, f.id"
        ));
        let rows = query.bind(room.as_str()).bind(to_sql(before)).bind(messages).fetch_all(&self.readers).await?;
        Ok(rows.into_iter().map(Into::into).collect())
    }

    /// One whose text has not been stored. An upload in progress stores its own.
    pub async fn unread_file(&self) -> Result<Option<Attachment>> {
        let query = sql::query_as::<FileRow>(
            "SELECT id AS file_id, name, media_type, size, flaw FROM files WHERE text_bytes IS NULL AND seq + 0 > 0 LIMIT 1",
        );
        Ok(query.fetch_optional(&self.readers).await?.map(Into::into))
    }
}

pub(super) async fn attach(tx: &mut Connection, message: &Message) -> Result<()> {
    for file in message.metadata.attachments() {
        let query = sql::query("UPDATE files SET seq = $2, drop_at = NULL WHERE id = $1 AND drop_at > $3");
        query.bind(file.id.as_str()).bind(to_sql(message.seq)).bind(now()).execute(&mut *tx).await?;
    }
    Ok(())
}

/// Does nothing if the source has been erased meanwhile.
pub(super) async fn share(tx: &mut Connection, source: &FileId, copy: &FileId, room: &RoomId, seq: Seq) -> Result<()> {
    let query = sql::query(
        "INSERT INTO files (id, room_id, seq, source_id, uploaded_by, created_at, name, media_type, size, flaw)
         SELECT $2, $3, $4, coalesce(source_id, id), uploaded_by, created_at, name, media_type, size, flaw
         FROM files WHERE id = $1 AND drop_at IS DISTINCT FROM 0",
    );
    query.bind(source.as_str()).bind(copy.as_str()).bind(room.as_str()).bind(to_sql(seq)).execute(tx).await?;
    Ok(())
}

pub(super) async fn remove(tx: &mut Connection, message: &Message) -> Result<()> {
    discard_sent(tx, &message.room_id, message.seq..=message.seq).await
}

/// Discards the files of these messages, and the copies of them that errands took along.
pub(super) async fn discard_sent(tx: &mut Connection, room: &RoomId, messages: RangeInclusive<Seq>) -> Result<()> {
    for discard in [
        "UPDATE files SET seq = NULL, drop_at = 0
         WHERE source_id IN (SELECT id FROM files WHERE room_id = $1 AND seq BETWEEN $2 AND $3)",
        "UPDATE files SET seq = NULL, drop_at = 0 WHERE room_id = $1 AND seq BETWEEN $2 AND $3",
    ] {
        let query = sql::query(discard).bind(room.as_str());
        query.bind(to_sql(*messages.start())).bind(to_sql(*messages.end())).execute(&mut *tx).await?;
    }
    Ok(())
}

pub(super) async fn discard(tx: &mut Connection, id: &FileId) -> Result<()> {
    sql::query("UPDATE files SET seq = NULL, drop_at = 0 WHERE id = $1").bind(id.as_str()).execute(tx).await?;
    Ok(())
}
