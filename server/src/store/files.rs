//! Attached files. They live in the database, so a message and its files are stored, backed up and deleted together.

use super::sql::{self, Connection};
use super::{Result, Store, now, to_sql};
use pergola_wire::{Attachment, FileId, Message, ParticipantId, RoomId, build};

/// An upload that no message has used for this long is dropped. It outlasts a draft left over a holiday.
const UNSENT_MICROS: i64 = 14 * 24 * 3600 * 1_000_000;

type FileRow = (String, String, String, i64);

fn attachment((id, name, media_type, size): FileRow) -> Attachment {
    build!(Attachment { id: id.into(), name, media_type, size: size.unsigned_abs() })
}

impl Store {
    pub async fn save_file(&self, room: &RoomId, by: &ParticipantId, file: &Attachment, content: &[u8]) -> Result<()> {
        let mut tx = self.writer.begin().await?;
        let purge = sql::query("DELETE FROM files WHERE seq IS NULL AND created_at < $1");
        purge.bind(now() - UNSENT_MICROS).execute(&mut tx).await?;
        sql::query("INSERT INTO files (id, room_id, uploaded_by, created_at, name, media_type) VALUES ($1, $2, $3, $4, $5, $6)")
            .bind(file.id.as_str()).bind(room.as_str()).bind(by.as_str()).bind(now()).bind(&file.name).bind(&file.media_type)
            .execute(&mut tx).await?;
        sql::query("INSERT INTO file_contents VALUES ($1, $2)")
            .bind(file.id.as_str())
            .bind(content)
            .execute(&mut tx)
            .await?;
        Ok(tx.commit().await?)
    }

    /// A file that this member has uploaded and not yet sent.
    pub async fn unsent_file(&self, by: &ParticipantId, id: &FileId) -> Result<Option<Attachment>> {
        let query = sql::query_as(
            "SELECT id, name, media_type, CAST(length(content) AS BIGINT) FROM files JOIN file_contents ON file_id = id
             WHERE id = $1 AND uploaded_by = $2 AND seq IS NULL",
        );
        Ok(query.bind(id.as_str()).bind(by.as_str()).fetch_optional(&self.readers).await?.map(attachment))
    }

    /// A file with its bytes, if it has been sent to the room or is the reader's own.
    pub async fn file(
        &self,
        room: &RoomId,
        reader: &ParticipantId,
        id: &FileId,
    ) -> Result<Option<(Attachment, Vec<u8>)>> {
        let query = sql::query_as::<(String, String, Vec<u8>)>(
            "SELECT name, media_type, content FROM files JOIN file_contents ON file_id = id
             WHERE id = $1 AND room_id = $2 AND (seq IS NOT NULL OR uploaded_by = $3)",
        );
        let row =
            query.bind(id.as_str()).bind(room.as_str()).bind(reader.as_str()).fetch_optional(&self.readers).await?;
        Ok(row.map(|(name, media_type, content)| {
            (build!(Attachment { id: id.clone(), name, media_type, size: content.len() as u64 }), content)
        }))
    }
}

pub(super) async fn attach(tx: &mut Connection, message: &Message) -> Result<()> {
    for file in message.metadata.attachments() {
        let query = sql::query("UPDATE files SET seq = $2 WHERE id = $1");
        query.bind(file.id.as_str()).bind(to_sql(message.seq)).execute(&mut *tx).await?;
    }
    Ok(())
}

pub(super) async fn remove(tx: &mut Connection, message: &Message) -> Result<()> {
    let query = sql::query("DELETE FROM files WHERE room_id = $1 AND seq = $2");
    query.bind(message.room_id.as_str()).bind(to_sql(message.seq)).execute(&mut *tx).await?;
    Ok(())
}
