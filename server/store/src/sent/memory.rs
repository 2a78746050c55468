//! What is known of client ids without asking the database.

use siphasher::sip::SipHasher13;
use std::collections::BTreeSet;
use std::hash::Hasher;

/// 4 MiB. It is unsure of 1 new id in 1,000 when a million are stored, and of 1 in 4 at ten million.
const FILTER_WORDS: usize = 1 << 19;
/// The rest of a key is the same for all of one sender's ids, so only the pages of active senders are rewritten.
const OWN_BITS: u32 = 44;

/// A row of `sent_ids`: a [`key`] and a `seq`.
pub type SentId = (i64, i64);

/// Keys are stored, so this must never change.
pub fn key(sender: &str, client_id: &str) -> i64 {
    let mut hasher = SipHasher13::new();
    hasher.write(sender.as_bytes());
    let of_sender = hasher.finish();
    hasher.write(client_id.as_bytes());
    (of_sender << OWN_BITS | hasher.finish() >> (u64::BITS - OWN_BITS)) as i64
}

pub struct Memory {
    /// A Bloom filter of keys, with all four bits of a key in one word.
    filter: Vec<u64>,
    /// Whether the filter has been given all of `sent_ids`.
    pub is_complete: bool,
    /// The ids that are not in `sent_ids` yet.
    pub recent: BTreeSet<SentId>,
}

impl Default for Memory {
    fn default() -> Self {
        Self { filter: vec![0; FILTER_WORDS], is_complete: false, recent: BTreeSet::new() }
    }
}

impl Memory {
    pub fn add_recent(&mut self, key: i64, seq: i64) {
        self.add_to_filter(key);
        self.recent.insert((key, seq));
    }

    pub fn add_to_filter(&mut self, key: i64) {
        let (word, bits) = place_in_filter(key);
        self.filter[word] |= bits;
    }

    pub fn may_have(&self, key: i64) -> bool {
        let (word, bits) = place_in_filter(key);
        !self.is_complete || self.filter[word] & bits == bits
    }

    pub fn recent_seqs(&self, key: i64) -> impl Iterator<Item = i64> {
        self.recent.range((key, i64::MIN)..=(key, i64::MAX)).map(|(_, seq)| *seq)
    }
}

fn place_in_filter(key: i64) -> (usize, u64) {
    let key = key as u64;
    let bits = [0, 6, 12, 18].into_iter().fold(0, |bits, shift| bits | 1 << (key >> shift & 63));
    ((key >> 24) as usize % FILTER_WORDS, bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_those_that_databases_already_hold() {
        assert_eq!(key("ana", "c1"), 9181402473384027683);
    }

    #[test]
    fn the_filter_has_every_id_that_was_added_and_few_others() {
        let keys = |sender| (0..100_000).map(move |number| key(sender, &number.to_string()));
        let mut memory = Memory { is_complete: true, ..Memory::default() };
        for key in keys("ana") {
            memory.add_to_filter(key);
        }
        assert!(keys("ana").all(|key| memory.may_have(key)));
        assert!(keys("ben").filter(|key| memory.may_have(*key)).count() < 20);
    }
}
