//! People's search: first the messages that hold the text as typed, newest first, and then the messages and files that
//! hold all its words, best first.

use super::candidates::Candidates;
use super::catalogue::{BLOCKS_PER_READ, Block, newest_first};
use super::needle::Needle;
use super::read::{Item, Shortlist};
use super::{Shelf, signature};
use crate::{Listed, Result, Store};
use futures_util::future::BoxFuture;
use pergola_core::room::sight::{Viewer, is_talk};
use pergola_core::search::{Query, Unread, fold, rank};
use pergola_wire::{Message, Metadata, RoomId, Seq, Timestamp};
use std::collections::{BTreeMap, HashSet};

/// These are read one at a time.
const FIRST_BLOCKS: usize = 4;
/// Of the blocks that may hold all the words, only the newest this many on each shelf are read.
const RANKED_BLOCKS: usize = 256;
/// Reading stops sooner once it has found this many.
const RANKED_ITEMS: usize = 1000;

/// What a message must be, beside holding the text.
#[derive(Default)]
pub struct Filter {
    pub rooms: Vec<RoomId>,
    pub sender: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub before: Option<Seq>,
    /// Only what members wrote in a run.
    pub is_in_run: bool,
    pub viewer: Viewer,
}

impl Filter {
    pub(super) fn admits(&self, message: &Message) -> bool {
        is_talk(message)
            && self.sender.as_ref().is_none_or(|sender| fold(sender) == fold(&message.sender_name))
            && self.since.is_none_or(|since| message.created_at >= since)
            && self.until.is_none_or(|until| message.created_at < until)
            && self.before.is_none_or(|before| message.seq < before)
            && (!self.is_in_run || (message.participant_id.is_some() && message.metadata.is_set(Metadata::RUN)))
            && self.viewer.sees(message)
    }

    fn may_admit(&self, Block { span, .. }: &Block<'_>) -> bool {
        self.since.is_none_or(|since| span.latest >= since.unix_micros())
            && self.until.is_none_or(|until| span.earliest < until.unix_micros())
    }
}

pub(super) struct Found<T> {
    pub matches: Vec<T>,
    /// False if a limit may have left some out.
    pub is_all: bool,
}

/// The latest `count` of what has been found.
struct Newest {
    count: usize,
    items: BTreeMap<(Timestamp, bool, i64), Listed>,
}

impl Newest {
    /// Whether a message of this time may be one of them.
    fn may_take(&self, sent_at: i64) -> bool {
        let oldest = self.items.first_key_value().map(|((sent_at, ..), _)| sent_at.unix_micros());
        self.items.len() < self.count || oldest <= Some(sent_at)
    }

    fn add(&mut self, item: &Item) {
        self.items.insert(item.order(), item.listed());
        if self.items.len() > self.count {
            self.items.pop_first();
        }
    }
}

impl Store {
    /// The first `count` results.
    pub fn search<'a>(&'a self, filter: &'a Filter, text: &'a str, count: usize) -> BoxFuture<'a, Result<Vec<Listed>>> {
        Box::pin(async move { Ok(self.find(filter, text, count).await?.matches) })
    }

    pub(super) async fn find(&self, filter: &Filter, text: &str, count: usize) -> Result<Found<Listed>> {
        let mut matches = self.find_phrase(filter, text, count).await?;
        if matches.len() == count {
            return Ok(Found { matches, is_all: false });
        }
        let mut seen: HashSet<_> = matches.iter().map(|listed| listed.id.clone()).collect();
        let ranked = self.find_words(filter, &Query::new(text)).await?;
        let others = ranked.matches.into_iter().filter(|item| seen.insert(item.message.id.clone()));
        matches.extend(others.take(count - matches.len()).map(|item| item.listed()));
        Ok(Found { is_all: ranked.is_all && matches.len() < count, matches })
    }

    /// The latest messages that hold `text` as typed, newest first.
    pub async fn find_phrase(&self, filter: &Filter, text: &str, count: usize) -> Result<Vec<Listed>> {
        let needles = [Needle::new(text)];
        let probes = signature::probes(&needles[0].folded(), signature::PHRASE_PROBES);
        let mut found = Newest { count, items: BTreeMap::new() };
        let mut candidates = self.candidates(Shelf::Log, filter, probes).await?;
        while candidates.latest().is_some_and(|latest| found.may_take(latest)) {
            let mut round = candidates.next(self).await?;
            self.date_tail(&mut round).await?;
            newest_first(&mut round);
            // A common word is found in the first few blocks.
            let (first, rest) = round.split_at(round.len().min(FIRST_BLOCKS));
            for blocks in first.chunks(1).chain(rest.chunks(BLOCKS_PER_READ)) {
                if !found.may_take(blocks[0].span.latest) {
                    break;
                }
                let take = |item: Item| {
                    if filter.admits(&item.message) {
                        found.add(&item);
                    }
                };
                self.read(Shelf::Log, blocks, &needles, take).await?;
            }
        }
        Ok(found.items.into_values().rev().collect())
    }

    async fn find_words(&self, filter: &Filter, query: &Query) -> Result<Found<Item>> {
        let keys = query.required_keys();
        let needles: Vec<_> = keys.iter().map(|key| Needle::new(key)).collect();
        let probes = keys.iter().flat_map(|key| signature::probes(key, signature::WORD_PROBES));
        let probes: Vec<_> = probes.take(2 * signature::PHRASE_PROBES).collect();
        let mut items = Vec::new();
        let mut is_all = true;
        for shelf in Shelf::ALL.into_iter().filter(|_| !keys.is_empty()) {
            let blocks = self.blocks_to_rank(shelf, filter, probes.clone()).await?;
            let mut found = Shortlist::default();
            for blocks in blocks.chunks(BLOCKS_PER_READ) {
                let take = |item: Item| {
                    if filter.admits(&item.message) && query.is_held_by(&fold(&item.message.content)) {
                        found.add(item);
                    }
                };
                self.read(shelf, blocks, &needles, take).await?;
                if found.items.len() >= RANKED_ITEMS {
                    break;
                }
            }
            is_all &= blocks.len() < RANKED_BLOCKS && found.items.len() < RANKED_ITEMS && !found.has_overflowed;
            items.extend(found.items.into_values());
        }
        let documents: Vec<_> = items.iter().map(|item| item.document(None)).collect();
        let mut order: Vec<_> = rank(query, &documents, &Unread::default()).iter().map(|found| found.index).collect();
        // What holds only short parts of words has no score.
        let scored: HashSet<_> = order.iter().copied().collect();
        order.extend((0..items.len()).rev().filter(|index| !scored.contains(index)));
        Ok(Found { matches: order.into_iter().map(|index| items[index].clone()).collect(), is_all })
    }

    /// The tail, and the newest [`RANKED_BLOCKS`] that may hold all the words.
    async fn blocks_to_rank<'f>(&self, shelf: Shelf, filter: &'f Filter, probes: Vec<usize>) -> Result<Vec<Block<'f>>> {
        let mut candidates = self.candidates(shelf, filter, probes).await?;
        let mut blocks = candidates.next(self).await?;
        let most = RANKED_BLOCKS + blocks.iter().filter(|block| block.segment.is_none()).count();
        while blocks.len() < most && candidates.latest().is_some() {
            blocks.extend(candidates.next(self).await?);
        }
        blocks.truncate(most);
        Ok(blocks)
    }

    async fn candidates<'f>(&self, shelf: Shelf, filter: &'f Filter, mut probes: Vec<usize>) -> Result<Candidates<'f>> {
        let mut blocks = self.blocks(shelf, &filter.rooms).await?;
        if shelf == Shelf::Log {
            blocks.retain(|block| filter.may_admit(block));
            probes.extend(filter.sender.iter().flat_map(|sender| signature::sender_probes(sender)));
            if filter.is_in_run {
                probes.extend(signature::run_probes());
            }
        }
        Ok(Candidates::among(shelf, &blocks, probes))
    }
}
