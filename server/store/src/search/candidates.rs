//! The blocks that may hold a text, sifted from the newest segments back, so that a search which soon has enough
//! leaves the older ones unread.

use super::Shelf;
use super::catalogue::{BLOCKS_PER_READ, Block, newest_first};
use crate::{Result, Store};

/// Each round sifts this many times the segments of the one before.
const GROWTH: usize = 4;

pub struct Candidates<'r> {
    shelf: Shelf,
    probes: Vec<usize>,
    /// The blocks of each segment that is left, with their latest time. The tail counts as one. The newest is last.
    left: Vec<(i64, Vec<Block<'r>>)>,
    segments_per_round: usize,
}

impl<'r> Candidates<'r> {
    pub fn among(shelf: Shelf, blocks: &[Block<'r>], probes: Vec<usize>) -> Self {
        let latest = |blocks: &[Block<'_>]| blocks.iter().map(|block| block.span.latest).max().unwrap_or(i64::MIN);
        let segments = blocks.chunk_by(|a, b| a.segment == b.segment);
        let mut left = Vec::from_iter(segments.map(|blocks| (latest(blocks), blocks.to_vec())));
        left.sort_by_key(|(latest, _)| *latest);
        Self { shelf, probes, left, segments_per_round: GROWTH }
    }

    /// No block that is left has a later message. `None` when there are no more.
    pub fn latest(&self) -> Option<i64> {
        self.left.last().map(|(latest, _)| *latest)
    }

    /// The next round's, newest first.
    pub async fn next(&mut self, store: &Store) -> Result<Vec<Block<'r>>> {
        let round = self.left.drain(self.left.len().saturating_sub(self.segments_per_round)..);
        let mut blocks = Vec::from_iter(round.flat_map(|(_, blocks)| blocks));
        self.segments_per_round = self.segments_per_round.saturating_mul(GROWTH);
        if blocks.iter().filter(|block| block.segment.is_some()).count() > BLOCKS_PER_READ {
            let sieve = store.sieve(self.shelf, &blocks, &self.probes).await?;
            blocks.retain(|block| sieve.passes(block));
        }
        newest_first(&mut blocks);
        Ok(blocks)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::catalogue::Span;

    #[test]
    fn segments_go_by_their_latest_message_since_an_import_stores_old_ones_late() {
        let room = "r".into();
        let block = |(segment, latest)| Block {
            room: &room,
            segment: Some(segment),
            span: Span { block: 0, first: 1, last: 1, earliest: 0, latest },
        };
        let candidates = Candidates::among(Shelf::Log, &[(0, 50), (0, 20), (7, 10), (9, 30)].map(block), Vec::new());
        let order = candidates.left.iter().rev().map(|(latest, blocks)| (blocks[0].segment, *latest));
        assert_eq!(Vec::from_iter(order), [(Some(0), 50), (Some(9), 30), (Some(7), 10)]);
        assert_eq!(candidates.latest(), Some(50));
    }
}
