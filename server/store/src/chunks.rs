//! Files' bytes, which are written and read a chunk at a time.

use super::{Result, Store, StoreError, files, now, sql};
use futures_util::{Stream, stream};
use pergola_wire::{Attachment, FileId, ParticipantId, RoomId};

pub const CHUNK_BYTES: usize = 256 * 1024;
const HOUR_MICROS: i64 = 3600 * 1_000_000;
/// An upload that no message has used for this long is dropped. It outlasts a draft left over a holiday.
const UNSENT_MICROS: i64 = 14 * 24 * HOUR_MICROS;

/// A file that is arriving. If its server dies, it is dropped an hour after its last chunk.
pub struct Upload<'a> {
    store: &'a Store,
    room: &'a RoomId,
    by: &'a ParticipantId,
    /// Its size is what has arrived.
    pub file: Attachment,
    chunks: u32,
}

impl<'a> Upload<'a> {
    pub fn new(store: &'a Store, room: &'a RoomId, by: &'a ParticipantId, file: Attachment) -> Self {
        Self { store, room, by, file, chunks: 0 }
    }

    /// An empty file has one empty chunk. It is a conflict if the file has been dropped meanwhile.
    pub async fn add(&mut self, chunk: &[u8]) -> Result<()> {
        let id = self.file.id.as_str();
        let mut step = self.store.steps.begin().await?;
        let keep = sql::query(
            "INSERT INTO files (id, room_id, uploaded_by, created_at, name, media_type, drop_at)
             VALUES ($1, $2, $3, $4, $5, '', $6) ON CONFLICT (id) DO UPDATE SET drop_at = $6 WHERE files.drop_at > $4",
        );
        let keep = keep.bind(id).bind(self.room.as_str()).bind(self.by.as_str()).bind(now());
        if keep.bind(&self.file.name).bind(now() + HOUR_MICROS).execute(&mut step.tx).await? == 0 {
            return Err(StoreError::Conflict);
        }
        let insert = sql::query("INSERT INTO file_chunks VALUES ($1, $2, $3)");
        insert.bind(id).bind(self.chunks).bind(chunk).execute(&mut step.tx).await?;
        step.commit().await?;
        self.chunks += 1;
        self.file.size += chunk.len() as u64;
        Ok(())
    }

    /// Lets it wait for its message.
    pub async fn finish(&self) -> Result<()> {
        let query =
            sql::query("UPDATE files SET media_type = $2, size = $3, drop_at = $4 WHERE id = $1 AND drop_at > $5");
        let query = query.bind(self.file.id.as_str()).bind(&self.file.media_type).bind(self.file.size as i64);
        let kept = query.bind(now() + UNSENT_MICROS).bind(now()).execute(&self.store.writer).await?;
        if kept == 1 { Ok(()) } else { Err(StoreError::Conflict) }
    }

    pub async fn abandon(self) -> Result<()> {
        files::discard(&mut self.store.writer.acquire().await?, &self.file.id).await
    }
}

impl Store {
    /// A file's bytes. It ends in a conflict if the file is erased before the last of them.
    pub fn file_content(&self, file: &Attachment) -> impl Stream<Item = Result<Vec<u8>>> + Send + use<> {
        let start = (self.clone(), file.id.clone(), 0, file.size);
        stream::try_unfold(start, |(store, id, number, left)| async move {
            if left == 0 {
                return Ok(None);
            }
            let chunk = store.file_chunk(&id, number).await?.ok_or(StoreError::Conflict)?;
            let left = left.saturating_sub(chunk.len() as u64);
            Ok(Some((chunk, (store, id, number + 1, left))))
        })
    }

    pub async fn file_chunk(&self, id: &FileId, number: u32) -> Result<Option<Vec<u8>>> {
        let query = sql::query_scalar(
            "SELECT content FROM files JOIN file_chunks ON file_id = coalesce(source_id, id)
             WHERE id = $1 AND number = $2 AND drop_at IS DISTINCT FROM 0",
        );
        Ok(query.bind(id.as_str()).bind(number).fetch_optional(&self.readers).await?)
    }
}
