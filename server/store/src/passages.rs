//! Files' text, in passages: the pieces that are searched, recalled and paged through.

use super::files::{PASSAGES_PER_PAGE, StoredFile};
use super::sql::{self, ROWS_PER_INSERT, Text, Value};
use super::{Result, Store};
use pergola_wire::{FileFlaw, FileId, FileText};
use std::ops::RangeInclusive;
use unicode_normalization::UnicodeNormalization;

const PASSAGE_BYTES: usize = 1500;
/// About 1 MiB, so that others do not wait long for the writer.
const PASSAGES_PER_COMMIT: usize = 10 * ROWS_PER_INSERT;

impl Store {
    /// Safe to repeat, and does nothing if the file is gone.
    pub async fn save_text(&self, id: &FileId, name: &str, text: &str, flaw: Option<FileFlaw>) -> Result<()> {
        // macOS gives names with their letters decomposed, which is not how they are typed.
        let name: String = name.nfc().collect();
        let passages: Vec<_> = (0_i64..).zip([name.as_str()].into_iter().chain(split(text))).collect();
        for passages in passages.chunks(PASSAGES_PER_COMMIT) {
            let mut step = self.steps.begin().await?;
            let query = sql::query_scalar::<String>("SELECT room_id FROM files WHERE id = $1").bind(id.as_str());
            let Some(room) = query.fetch_optional(&mut step.tx).await? else { return Ok(()) };
            for passages in passages.chunks(ROWS_PER_INSERT) {
                let row = |&(number, text)| {
                    [Value::from(id.as_str()), Value::from(number), (&room).into(), Value::from(text)]
                };
                let mut insert = sql::build::<()>("INSERT INTO passages (file_id, number, room_id, content) VALUES ");
                insert.push_rows(passages.iter().map(row)).push(" ON CONFLICT DO NOTHING");
                insert.execute(&mut step.tx).await?;
            }
            step.commit().await?;
        }
        let done = sql::query("UPDATE files SET text_bytes = $2, flaw = $3 WHERE id = $1").bind(id.as_str());
        done.bind(text.len() as i64).bind(flaw.map(FileFlaw::as_str)).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn file_page(&self, StoredFile { mut text, .. }: StoredFile, page: u32) -> Result<FileText> {
        let last = page * PASSAGES_PER_PAGE;
        text.page = page;
        text.text = self.passages(&text.file.id, last + 1 - PASSAGES_PER_PAGE..=last).await?;
        Ok(text)
    }

    /// The whole text or, if that is over `limit` bytes, at least half as much from each end.
    pub async fn file_ends(&self, StoredFile { mut text, passages, .. }: StoredFile, limit: usize) -> Result<FileText> {
        // Each but the last is over half the largest size.
        let per_end = (limit / PASSAGE_BYTES + 2) as u32;
        let id = &text.file.id;
        if passages <= 2 * per_end {
            text.text = self.passages(id, 1..=passages).await?;
        } else {
            text.ending = Some(self.passages(id, passages + 1 - per_end..=passages).await?);
            text.text = self.passages(id, 1..=per_end).await?;
        }
        Ok(text)
    }

    pub async fn passages(&self, id: &FileId, numbers: RangeInclusive<u32>) -> Result<String> {
        let query = sql::query_scalar::<Text>(
            "SELECT content FROM passages WHERE file_id = $1 AND number BETWEEN $2 AND $3 ORDER BY number",
        );
        let query = query.bind(id.as_str()).bind(*numbers.start()).bind(*numbers.end());
        Ok(query.fetch_all(&self.readers).await?.into_iter().map(String::from).collect())
    }
}

/// Each passage ends with a line if it can, and else with a word.
fn split(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = &text[..text.floor_char_boundary(PASSAGE_BYTES)];
        let after = |sign| most.rfind(sign).map(|at| at + 1).filter(|end| *end > PASSAGE_BYTES / 2);
        let end = after('\n').or_else(|| after(' ')).filter(|_| most.len() < text.len()).unwrap_or(most.len());
        let passage;
        (passage, text) = text.split_at(end);
        Some(passage).filter(|passage| !passage.is_empty())
    })
}
