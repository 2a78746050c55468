//! Adding to the index, a segment at a time, behind the writes.

use super::Shelf;
use super::catalogue::{Span, Spans};
use super::signature::{ENTRY_WEIGHT, PART_BYTES, SEGMENT_WEIGHT, Signatures};
use crate::sql::{self, Text, Value};
use crate::{Result, Store, StoreError, sql::ROWS_PER_INSERT};
use serde::Deserialize;
use sqlx_macros::FromRow;
use std::{convert::Infallible, time::Duration};

const ROUND: Duration = Duration::from_secs(1);
/// A read has at most this many rows, and this much text.
const ROWS_PER_READ: i64 = 512;
const READ_BYTES: i64 = 8 * 1024 * 1024;
const ROW_FIELDS: &str = "position, room_id, place, sender_name, run_id, sent_at, changed_at, content";

#[derive(Deserialize, FromRow)]
struct Row {
    position: i64,
    room_id: String,
    /// Its [`Shelf::key`].
    place: i64,
    sender_name: String,
    run_id: Option<String>,
    sent_at: i64,
    changed_at: i64,
    content: Text,
}

/// What is known of each shelf's rows past the index, so that each round looks only at new ones.
#[derive(Default)]
pub struct Tails([Tail; 2]);

#[derive(Default)]
struct Tail {
    after: i64,
    weighed: i64,
    weight: usize,
    longest_bytes: i64,
}

impl Shelf {
    /// Selects [`Row`]s as `e`. An edit stands for its message as that is now.
    fn rows(self) -> &'static str {
        match self {
            Self::Log => {
                "SELECT e.position, e.room_id, e.seq AS place, coalesce(t.sender_name, e.sender_name) AS sender_name,
                        coalesce(t.run_id, e.run_id) AS run_id,
                        coalesce(t.created_at, e.created_at) AS sent_at, e.created_at AS changed_at,
                        coalesce(t.content, e.content) AS content
                 FROM entries e LEFT JOIN entries t ON e.change = 'edit' AND t.room_id = e.room_id AND t.seq = e.target_seq"
            }
            Self::Files => {
                "SELECT position, room_id, position AS place, '' AS sender_name, CAST(NULL AS TEXT) AS run_id,
                        CAST(0 AS BIGINT) AS sent_at, position AS changed_at, content FROM passages e"
            }
        }
    }
}

impl Store {
    pub(crate) async fn keep_indexing(&self) -> Infallible {
        let mut tails = Tails::default();
        loop {
            tokio::time::sleep(ROUND).await;
            if let Err(error) = self.index(&mut tails).await {
                tracing::warn!(%error, "cannot add to the search index");
            }
        }
    }

    /// Indexes all but less than a segment's worth.
    pub(crate) async fn index(&self, tails: &mut Tails) -> Result<()> {
        for (shelf, tail) in Shelf::ALL.into_iter().zip(&mut tails.0) {
            self.index_shelf(shelf, tail).await?;
        }
        Ok(())
    }

    async fn index_shelf(&self, shelf: Shelf, tail: &mut Tail) -> Result<()> {
        let query = sql::build::<(i64,)>(format!("SELECT coalesce(max(position), 0) FROM {}", shelf.table()));
        let (last,) = query.fetch_one(&self.readers).await?;
        if last <= tail.weighed {
            return Ok(());
        }
        self.outwait_appends().await?;
        loop {
            let after = self.indexed(shelf).await?;
            if after != tail.after {
                *tail = Tail { after, weighed: after, ..Tail::default() };
            }
            // No segment has more rows than this, so catching up on a long log weighs each only a few times.
            let through = last.min(tail.weighed + (SEGMENT_WEIGHT / ENTRY_WEIGHT) as i64);
            self.weigh(shelf, tail, through).await?;
            if tail.weight >= SEGMENT_WEIGHT {
                match self.seal(shelf, tail).await {
                    // Another node was first.
                    Ok(()) | Err(StoreError::Conflict) => {}
                    Err(error) => return Err(error),
                }
            } else if through == last {
                return Ok(());
            }
        }
    }

    /// The last position that a segment covers.
    async fn indexed(&self, shelf: Shelf) -> Result<i64> {
        let query =
            sql::query_scalar("SELECT through FROM search_segments WHERE shelf = $1 ORDER BY after DESC LIMIT 1");
        Ok(query.bind(shelf.table()).fetch_optional(&self.readers).await?.unwrap_or(0))
    }

    /// PostgreSQL gives out positions before it commits, so an earlier one may still be on its way.
    async fn outwait_appends(&self) -> Result<()> {
        if self.is_shared() {
            let own = sql::query_scalar::<String>("SELECT pg_current_xact_id()::text").fetch_one(&self.readers).await?;
            let is_oldest = "SELECT pg_snapshot_xmin(pg_current_snapshot()) > $1::text::xid8";
            while !sql::query_scalar::<bool>(is_oldest).bind(&own).fetch_one(&self.readers).await? {
                tokio::time::sleep(ROUND / 20).await;
            }
        }
        Ok(())
    }

    async fn weigh(&self, shelf: Shelf, tail: &mut Tail, through: i64) -> Result<()> {
        let mut query = sql::build::<(i64, i64, i64)>(
            "SELECT count(*), coalesce(sum(octet_length(content)), 0),
                    CAST(coalesce(max(octet_length(content)), 0) AS BIGINT) FROM (",
        );
        query.push(shelf.rows()).push(" WHERE e.position > ").push_bind(tail.weighed);
        query.push(" AND e.position <= ").push_bind(through).push(") AS tail");
        let (rows, bytes, longest_bytes) = query.fetch_one(&self.readers).await?;
        tail.weighed = through;
        tail.weight += rows as usize * ENTRY_WEIGHT + bytes as usize;
        tail.longest_bytes = tail.longest_bytes.max(longest_bytes);
        Ok(())
    }

    /// As many rows as fit in a segment, and the last position that they cover.
    async fn next_rows(&self, shelf: Shelf, tail: &Tail) -> Result<(Vec<Row>, i64)> {
        let through = tail.weighed;
        let rows_per_read = ROWS_PER_READ.min(READ_BYTES / tail.longest_bytes.max(1));
        let mut rows: Vec<Row> = Vec::new();
        let mut covered = tail.after;
        let mut weight = 0;
        loop {
            let mut query = sql::build::<Row>(shelf.rows());
            query.push(" WHERE e.position > ").push_bind(covered).push(" AND e.position <= ").push_bind(through);
            query.push(" ORDER BY e.position LIMIT ").push_bind(rows_per_read);
            let page = query.fetch_packed(ROW_FIELDS, &self.readers).await?;
            if page.is_empty() {
                return Ok((rows, through));
            }
            for row in page {
                weight += row.content.0.len() + ENTRY_WEIGHT;
                if weight > SEGMENT_WEIGHT {
                    return Ok((rows, covered));
                }
                covered = row.position;
                rows.push(row);
            }
        }
    }

    async fn seal(&self, shelf: Shelf, tail: &Tail) -> Result<()> {
        let after = tail.after;
        let (rows, covered) = self.next_rows(shelf, tail).await?;
        let signed = tokio::task::spawn_blocking(|| sign(rows)).await;
        let (spans, bits) = signed.map_err(|error| StoreError::Database(error.to_string()))?;
        let parts = Vec::from_iter((0_i64..).zip(bits.chunks(PART_BYTES)));

        let mut tx = self.writer.begin_append().await?;
        let insert = sql::query("INSERT INTO search_segments (shelf, after, through, spans) VALUES ($1, $2, $3, $4)");
        let spans = serde_json::json!(spans).to_string();
        insert.bind(shelf.table()).bind(after).bind(covered).bind(spans).execute(&mut tx).await?;
        for parts in parts.chunks(ROWS_PER_INSERT) {
            let row = |&(part, bits)| [Value::from(shelf.table()), after.into(), Value::from(part), Value::from(bits)];
            let mut insert = sql::build::<()>("INSERT INTO search_parts (shelf, segment, part, bits) VALUES ");
            insert.push_rows(parts.iter().map(row));
            insert.execute(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Drops the segments whose rows have all been erased. The last stays, to say where the index ends.
    pub async fn trim_index(&self) -> Result<()> {
        for table in Shelf::ALL.map(Shelf::table) {
            let query = sql::build::<(i64,)>(format!(
                "SELECT after FROM search_segments s WHERE shelf = '{table}'
                 AND after < (SELECT max(after) FROM search_segments WHERE shelf = '{table}')
                 AND NOT EXISTS (SELECT 1 FROM {table} WHERE position > s.after AND position <= s.through)"
            ));
            for (after,) in query.fetch_all(&self.readers).await? {
                let mut step = self.steps.begin().await?;
                let drop = sql::query("DELETE FROM search_segments WHERE shelf = $1 AND after = $2");
                drop.bind(table).bind(after).execute(&mut step.tx).await?;
                step.commit().await?;
            }
        }
        Ok(())
    }
}

/// The rows go in room by room, so that a block says something about one room, and not a little about many.
fn sign(mut rows: Vec<Row>) -> (Spans, Vec<u8>) {
    rows.sort_by(|a, b| a.room_id.cmp(&b.room_id));
    let mut signatures = Signatures::new();
    let mut rooms = Spans::new();
    for row in rows {
        if row.run_id.is_some() {
            signatures.mark_run();
        }
        let block = signatures.add(&row.sender_name, &row.content.0);
        let spans = rooms.entry(row.room_id.into()).or_default();
        match spans.last_mut().filter(|span| span.block == block) {
            Some(span) => {
                span.last = row.place;
                span.earliest = span.earliest.min(row.sent_at);
                span.latest = span.latest.max(row.changed_at);
            }
            None => spans.push(Span {
                block,
                first: row.place,
                last: row.place,
                earliest: row.sent_at,
                latest: row.changed_at,
            }),
        }
    }
    (rooms, signatures.finish())
}
