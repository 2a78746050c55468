//! Which blocks there are in some rooms, and which of them may hold a text.

use super::Shelf;
use super::signature::{PART_BYTES, SLOT_BYTES};
use crate::{Result, Store, StoreError, sql, sql::Value};
use parking_lot::{Mutex, MutexGuard};
use pergola_wire::RoomId;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

pub const BLOCKS_PER_READ: usize = 32;
/// The tail has no blocks, so it is read in stretches of this many keys.
const TAIL_KEYS: i64 = 512;
const SEGMENTS_PER_READ: usize = 256;

/// One room's rows in one block. Part of the stored format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Span {
    pub block: usize,
    /// By the shelf's key, and both included.
    pub first: i64,
    pub last: i64,
    /// No message in it was sent outside these times. For passages, `latest` only tells their order.
    pub earliest: i64,
    pub latest: i64,
}

pub type Spans = HashMap<RoomId, Vec<Span>>;
/// By the positions that a segment covers.
type Loaded = HashMap<(Shelf, i64, i64), Arc<Spans>>;

/// The segments' spans, which never change and so are read once.
#[derive(Clone, Default)]
pub struct Segments(Arc<Mutex<Loaded>>);

#[derive(Clone, Copy)]
pub struct Block<'r> {
    pub room: &'r RoomId,
    pub span: Span,
    /// `None` in the tail.
    pub segment: Option<i64>,
}

/// The blocks that may hold something: a bit for each, in the segments that have any.
pub struct Sieve(BTreeMap<i64, [u8; SLOT_BYTES]>);

impl Sieve {
    pub fn passes(&self, block: &Block<'_>) -> bool {
        let Some(segment) = block.segment else { return true };
        let number = block.span.block;
        self.0.get(&segment).is_some_and(|bits| bits[number / 8] >> (number % 8) & 1 == 1)
    }
}

impl Segments {
    fn lock(&self) -> MutexGuard<'_, Loaded> {
        self.0.lock()
    }
}

impl Store {
    /// All of these rooms' blocks, segment by segment, and then the tail's.
    pub(super) async fn blocks<'r>(&self, shelf: Shelf, rooms: &'r [RoomId]) -> Result<Vec<Block<'r>>> {
        let query =
            sql::query_as::<(i64, i64)>("SELECT after, through FROM search_segments WHERE shelf = $1 ORDER BY after");
        let ranges = query.bind(shelf.table()).fetch_all(&self.readers).await?;
        self.segments.lock().retain(|key, _| key.0 != shelf || ranges.binary_search(&(key.1, key.2)).is_ok());

        let mut blocks = Vec::new();
        let mut indexed = HashMap::new();
        for &(after, through) in &ranges {
            let spans = self.spans(shelf, after, through).await?;
            for (room, spans) in rooms.iter().filter_map(|room| Some((room, spans.get(room)?))) {
                blocks.extend(spans.iter().map(|&span| Block { room, span, segment: Some(after) }));
                indexed.extend(spans.last().map(|span| (room, span.last)));
            }
        }
        let all_indexed = ranges.last().filter(|_| shelf == Shelf::Files).map_or(0, |range| range.1);
        for (room, first, last) in self.extents(shelf, rooms).await? {
            let first = first.max(indexed.get(room).copied().unwrap_or(0).max(all_indexed) + 1);
            for first in (first..=last).step_by(TAIL_KEYS as usize) {
                let last = last.min(first + TAIL_KEYS - 1);
                let span = Span { block: 0, first, last, earliest: i64::MIN, latest: i64::MAX };
                blocks.push(Block { room, span, segment: None });
            }
        }
        Ok(blocks)
    }

    async fn spans(&self, shelf: Shelf, after: i64, through: i64) -> Result<Arc<Spans>> {
        if let Some(known) = self.segments.lock().get(&(shelf, after, through)) {
            return Ok(known.clone());
        }
        let query = sql::query_scalar::<String>("SELECT spans FROM search_segments WHERE shelf = $1 AND after = $2");
        let json = query.bind(shelf.table()).bind(after).fetch_optional(&self.readers).await?;
        let unreadable = |error| StoreError::Database(format!("the search index cannot be read: {error}"));
        let spans: Arc<Spans> = serde_json::from_str(json.as_deref().unwrap_or("{}")).map_err(unreadable)?;
        self.segments.lock().insert((shelf, after, through), spans.clone());
        Ok(spans)
    }

    /// The first and the last key of each room that has rows.
    async fn extents<'r>(&self, shelf: Shelf, rooms: &'r [RoomId]) -> Result<Vec<(&'r RoomId, i64, i64)>> {
        const ROOMS_PER_READ: usize = 256;
        let of_room = format!("({}) FROM {} WHERE room_id = r.id", shelf.key(), shelf.table());
        let mut extents = Vec::new();
        for rooms in rooms.chunks(ROOMS_PER_READ) {
            let mut query = sql::build::<(String, Option<i64>, Option<i64>)>(format!(
                "SELECT id, (SELECT min{of_room}), (SELECT max{of_room}) FROM rooms r WHERE id IN "
            ));
            query.push_rows([sql::padded(rooms).map(|room| room.as_str().into())]);
            let rows = query.fetch_all(&self.readers).await?.into_iter();
            extents.extend(
                rows.filter_map(|(id, first, last)| {
                    Some((rooms.iter().find(|room| room.as_str() == id)?, first?, last?))
                }),
            );
        }
        Ok(extents)
    }

    /// Gives the blocks in the log's tail their latest time, so that a search for the newest need not read them all.
    pub(super) async fn date_tail(&self, blocks: &mut [Block<'_>]) -> Result<()> {
        let mut tail: Vec<_> = blocks.iter_mut().filter(|block| block.segment.is_none()).collect();
        for blocks in tail.chunks_mut(BLOCKS_PER_READ) {
            let mut query = sql::build::<(Option<i64>,)>(
                "SELECT (SELECT max(created_at) FROM entries WHERE room_id = column2 AND seq BETWEEN column3 AND column4)
                 FROM (VALUES ",
            );
            let rows = (0_i64..).zip(sql::padded(blocks)).map(|(place, block)| {
                [Value::from(place), block.room.to_string().into(), block.span.first.into(), block.span.last.into()]
            });
            query.push_rows(rows).push(") blocks ORDER BY column1");
            let times = query.fetch_all(&self.readers).await?;
            for (block, (latest,)) in blocks.iter_mut().zip(times) {
                block.span.latest = latest.unwrap_or(i64::MIN);
            }
        }
        Ok(())
    }

    /// Which of these blocks are in all the slots. A segment is read only while some of its blocks may be.
    pub(super) async fn sieve(&self, shelf: Shelf, blocks: &[Block<'_>], slots: &[usize]) -> Result<Sieve> {
        let mut possible = BTreeMap::new();
        for of_segment in blocks.chunk_by(|a, b| a.segment == b.segment) {
            let Some(segment) = of_segment[0].segment else { continue };
            let bits = possible.entry(segment).or_insert([0; SLOT_BYTES]);
            for number in of_segment.iter().map(|block| block.span.block) {
                bits[number / 8] |= 1 << (number % 8);
            }
        }
        for &slot in slots {
            let segments = Vec::from_iter(possible.keys().copied());
            for segments in segments.chunks(SEGMENTS_PER_READ) {
                let listing = self.slot_in_hex(shelf, segments, slot).await?;
                for (segment, digits) in listing.split(',').filter_map(|item| item.split_once(':')) {
                    let bits = segment.parse().ok().and_then(|segment| possible.get_mut(&segment));
                    for (place, bits) in bits.into_iter().flatten().enumerate() {
                        let pair = digits.get(2 * place..2 * place + 2);
                        *bits &= pair.and_then(|pair| u8::from_str_radix(pair, 16).ok()).unwrap_or(u8::MAX);
                    }
                }
            }
            possible.retain(|_, bits| *bits != [0; SLOT_BYTES]);
        }
        Ok(Sieve(possible))
    }

    /// `SEGMENT:BITS,SEGMENT:BITS`. It is one text because each row would cross a thread.
    async fn slot_in_hex(&self, shelf: Shelf, segments: &[i64], slot: usize) -> Result<String> {
        let start = slot * SLOT_BYTES;
        let mut query = sql::build::<(Option<String>,)>("SELECT string_agg(segment || ':' || hex(substr(bits, CAST(");
        query.push_bind((start % PART_BYTES + 1) as i64).push(&format!(" AS INTEGER), {SLOT_BYTES})), ',')"));
        query.push(" FROM search_parts WHERE shelf = ").push_bind(shelf.table());
        query.push(" AND part = ").push_bind((start / PART_BYTES) as i64).push(" AND segment IN ");
        query.push_rows([sql::padded(segments).map(|&segment| segment.into())]);
        Ok(query.fetch_one(&self.readers).await?.0.unwrap_or_default())
    }
}

pub fn newest_first(blocks: &mut [Block<'_>]) {
    blocks.sort_by_key(|block| std::cmp::Reverse((block.span.latest, block.span.last)));
}
