//! Adding to the index, a segment at a time, behind the writes.

use super::signature::{ENTRY_WEIGHT, PART_BYTES, SEGMENT_WEIGHT, Segment};
use super::{CURRENT, Store};
use crate::store::sql::{self, Text, Value};
use crate::store::{Result, StoreError, entries::ROWS_PER_INSERT};
use std::{convert::Infallible, time::Duration};

const ROUND: Duration = Duration::from_secs(1);
/// This many messages of the largest size are 32 MiB.
const ENTRIES_PER_READ: u32 = 256;

impl Store {
    pub async fn keep_indexing(&self) -> Infallible {
        let mut tail = Tail::default();
        loop {
            tokio::time::sleep(ROUND).await;
            if let Err(error) = self.index(&mut tail).await {
                tracing::warn!(%error, "cannot add to the search index");
            }
        }
    }

    /// Indexes all but less than a segment's worth.
    pub(in crate::store) async fn index(&self, tail: &mut Tail) -> Result<()> {
        let last: i64 =
            sql::query_scalar("SELECT coalesce(max(position), 0) FROM entries").fetch_one(&self.readers).await?;
        if last <= tail.weighed {
            return Ok(());
        }
        self.outwait_appends().await?;
        loop {
            let after = self.indexed().await?;
            if after != tail.after {
                *tail = Tail { after, weighed: after, weight: 0 };
            }
            // No segment has more entries than this, so catching up on a long log weighs each only a few times.
            let through = last.min(tail.weighed + (SEGMENT_WEIGHT / ENTRY_WEIGHT) as i64);
            tail.weight += self.weigh(tail.weighed, through).await?;
            tail.weighed = through;
            if tail.weight >= SEGMENT_WEIGHT {
                match self.seal(after, through).await {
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
    pub(super) async fn indexed(&self) -> Result<i64> {
        let query = sql::query_scalar("SELECT through FROM search_segments ORDER BY after DESC LIMIT 1");
        Ok(query.fetch_optional(&self.readers).await?.unwrap_or(0))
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

    async fn weigh(&self, after: i64, through: i64) -> Result<usize> {
        let mut query = sql::build::<(i64, i64)>(format!(
            "SELECT count(*), coalesce(sum(coalesce(octet_length(t.content), octet_length(e.content))), 0) FROM {CURRENT}"
        ));
        query.push(" WHERE e.position > ").push_bind(after).push(" AND e.position <= ").push_bind(through);
        let (entries, bytes) = query.fetch_one(&self.readers).await?;
        Ok(entries as usize * ENTRY_WEIGHT + bytes as usize)
    }

    async fn seal(&self, after: i64, through: i64) -> Result<()> {
        let (mut segment, mut covered) = (Segment::new(), after);
        while covered < through && !segment.is_full() {
            let mut query = sql::build::<(i64, Text)>(format!(
                "SELECT e.position, coalesce(t.content, e.content) AS content FROM {CURRENT}"
            ));
            query.push(" WHERE e.position > ").push_bind(covered).push(" AND e.position <= ").push_bind(through);
            query.push(" ORDER BY e.position LIMIT ").push_bind(ENTRIES_PER_READ);
            let entries = query.fetch_packed("position, content", &self.readers).await?;
            if entries.is_empty() {
                covered = through;
            }
            for (position, text) in entries {
                if !segment.is_full() {
                    segment.add(position, &text.0);
                    covered = position;
                    tokio::task::coop::consume_budget().await;
                }
            }
        }
        let finished = tokio::task::spawn_blocking(|| segment.finish()).await;
        let (ends, bits) = finished.map_err(|error| StoreError::Database(error.to_string()))?;
        let ends = Vec::from_iter(ends.into_iter().flat_map(i64::to_le_bytes));
        let parts = Vec::from_iter((0_i64..).zip(bits.chunks(PART_BYTES)));

        let mut tx = self.writer.begin_append().await?;
        let insert = sql::query("INSERT INTO search_segments (after, through, ends) VALUES ($1, $2, $3)");
        insert.bind(after).bind(covered).bind(ends).execute(&mut tx).await?;
        for parts in parts.chunks(ROWS_PER_INSERT) {
            let mut insert = sql::build::<()>("INSERT INTO search_parts (segment, part, bits) VALUES ");
            insert.push_rows(parts.iter().map(|&(part, bits)| [Value::from(after), part.into(), bits.into()]));
            insert.execute(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Drops the segments whose entries have all been erased. The last stays, to say where the index ends.
    pub async fn trim_index(&self) -> Result<()> {
        let query = sql::query(
            "DELETE FROM search_segments WHERE after < (SELECT max(after) FROM search_segments)
             AND NOT EXISTS (SELECT 1 FROM entries WHERE position > after AND position <= through)",
        );
        query.execute(&self.writer).await?;
        Ok(())
    }
}

/// What is known of the entries past the index, so that each round looks only at new ones.
#[derive(Default)]
pub struct Tail {
    after: i64,
    weighed: i64,
    weight: usize,
}
