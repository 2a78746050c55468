//! Recall: what in one room best matches a question, of which any word may be missing.

use super::catalogue::{Block, newest_first};
use super::read::{Item, Shortlist};
use super::{Shelf, signature};
use crate::{Result, Store, StoreError, to_sql};
use futures_util::future::BoxFuture;
use pergola_core::room::sight::{Viewer, is_talk};
use pergola_core::search::{Match, Query, Unread, rank, rarity};
use pergola_wire::{MessageId, RoomId, Seq};
use std::collections::HashSet;

/// On each shelf, beside the tail. This bounds the cost of a question, however large its room is.
const BLOCKS_READ: usize = 96;
/// As many as one room's tail has, unless the index is being built again.
const TAIL_BLOCKS: usize = 32;
/// About how many rows a block has, for counting those that are not read.
const ROWS_PER_BLOCK: usize = 20;

pub struct Recalled {
    pub items: Vec<Item>,
    /// Best first.
    pub matches: Vec<Match>,
}

impl Store {
    /// What is hidden from `viewer` has no part in the ranking, so it cannot show through its neighbours.
    pub fn recall<'a>(
        &'a self,
        room: &'a RoomId,
        viewer: &'a Viewer,
        text: &'a str,
        before: Seq,
    ) -> BoxFuture<'a, Result<Recalled>> {
        Box::pin(self.read_and_rank(room, viewer, text, before))
    }

    async fn read_and_rank(&self, room: &RoomId, viewer: &Viewer, text: &str, before: Seq) -> Result<Recalled> {
        let query = Query::new(text);
        let mut unread = Unread { documents: 0, holding: vec![0; query.terms.len()] };
        let mut items = Vec::new();
        for shelf in Shelf::ALL.into_iter().filter(|_| !query.terms.is_empty()) {
            let mut blocks = self.blocks(shelf, std::slice::from_ref(room)).await?;
            blocks.retain(|block| shelf == Shelf::Files || block.span.first < to_sql(before));
            newest_first(&mut blocks);
            let (mut tail, indexed): (Vec<_>, Vec<_>) = blocks.into_iter().partition(|block| block.segment.is_none());
            tail.truncate(TAIL_BLOCKS);
            let chosen = [tail, self.most_promising(shelf, &query, indexed, &mut unread).await?].concat();
            let mut found = Shortlist::default();
            let take = |item: Item| {
                if item.message.seq < before && is_talk(&item.message) && viewer.sees(&item.message) {
                    found.add(item);
                }
            };
            self.read(shelf, &chosen, &[], take).await?;
            items.extend(found.items.into_values());
        }
        let ranking = tokio::task::spawn_blocking(move || ranked(&query, items, &unread));
        ranking.await.map_err(|error| StoreError::Database(error.to_string()))
    }

    /// The blocks that may hold the most, and the rarest, of the terms. The others are counted in `unread`.
    async fn most_promising<'r>(
        &self,
        shelf: Shelf,
        query: &Query,
        blocks: Vec<Block<'r>>,
        unread: &mut Unread,
    ) -> Result<Vec<Block<'r>>> {
        if blocks.len() <= BLOCKS_READ {
            return Ok(blocks);
        }
        let mut scored: Vec<_> = blocks.iter().map(|&block| (0.0, block)).collect();
        let mut sieves = Vec::new();
        for term in &query.terms {
            let sieve = self.sieve(shelf, &blocks, &signature::probes(&term.key, signature::WORD_PROBES)).await?;
            let weight = rarity(scored.iter().filter(|(_, block)| sieve.passes(block)).count(), scored.len());
            for (score, _) in scored.iter_mut().filter(|(_, block)| sieve.passes(block)) {
                *score += weight;
            }
            sieves.push(sieve);
        }
        scored.sort_by(|a, b| f64::total_cmp(&b.0, &a.0));
        let rest = scored.split_off(BLOCKS_READ);
        unread.documents += rest.len() * ROWS_PER_BLOCK;
        for (holding, sieve) in unread.holding.iter_mut().zip(sieves) {
            *holding += rest.iter().filter(|(_, block)| sieve.passes(block)).count();
        }
        Ok(scored.into_iter().map(|(_, block)| block).collect())
    }
}

/// A root's neighbours are its replies, if it has any.
fn ranked(query: &Query, mut items: Vec<Item>, unread: &Unread) -> Recalled {
    let roots: HashSet<_> = items.iter().filter_map(|item| item.message.root_message_id.clone()).collect();
    let thread = |Item { message, .. }: &Item| -> Option<MessageId> {
        message.root_message_id.as_ref().or(roots.get(&message.id)).cloned()
    };
    items.sort_by_cached_key(|item| (item.passage.is_none(), thread(item), item.message.seq));
    let threads: Vec<_> = items.iter().map(|item| thread(item).unwrap_or_default()).collect();
    let documents: Vec<_> =
        items.iter().zip(&threads).map(|(item, thread)| item.document(Some(thread.as_str()))).collect();
    let matches = rank(query, &documents, unread);
    Recalled { items, matches }
}
