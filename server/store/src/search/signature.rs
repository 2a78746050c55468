//! Bloom filters of blocks of text, stored slot by slot, so that a search reads a few bytes of each segment.

use pergola_core::search::fold;

/// A block ends with the entry that takes it past this weight.
const BLOCK_WEIGHT: usize = 4096;
/// Counted for each entry beside its text, so that a block of short ones is also quick to read.
pub const ENTRY_WEIGHT: usize = 32;
/// What a segment holds at most.
pub const SEGMENT_WEIGHT: usize = BLOCKS * BLOCK_WEIGHT;
const BLOCKS: usize = 512;
/// One bit for each block.
pub const SLOT_BYTES: usize = BLOCKS / 8;
/// A part, with its key, fills one SQLite page.
pub const PART_BYTES: usize = 62 * SLOT_BYTES;
/// About a third of a block's bits end up set.
const SLOTS: usize = 512 * PART_BYTES / SLOT_BYTES;
const SLOTS_PER_GRAM: usize = 3;
const WIDEST_GRAM: usize = 4;
const EMPTY_KEY: u64 = 1;
/// The keys of grams of one and two bytes are below this.
const SHORT_KEYS: usize = 1 << 17;
/// A space with three bytes on each side. These tell a rare phrase from the common words that it is made of.
const SEAM: usize = 7;
/// More would cost more to read than the blocks that they rule out.
pub const PHRASE_PROBES: usize = 20;
pub const WORD_PROBES: usize = 6;

/// A segment's filters while they are built.
pub struct Signatures {
    blocks: usize,
    bits: Vec<u8>,
    /// The open block's filter. It fits the processor's cache, and `bits` does not.
    filter: Box<[u8; SLOTS]>,
    /// A bit for the key of each short gram in the open block. They recur often, so each is marked only at its end.
    short_grams: Box<[u64; SHORT_KEYS / 64]>,
    weight: usize,
}

impl Signatures {
    pub fn new() -> Self {
        Self {
            blocks: 0,
            bits: vec![0; SLOTS * SLOT_BYTES],
            filter: Box::new([0; _]),
            short_grams: Box::new([0; _]),
            weight: 0,
        }
    }

    /// Returns the block that it is in.
    pub fn add(&mut self, sender: &str, text: &str) -> usize {
        let block = self.blocks;
        self.weight += text.len() + ENTRY_WEIGHT;
        let text = fold(text).into_bytes();
        for key in keys::<1>(&text).chain(keys::<2>(&text)) {
            self.short_grams[key as usize / 64] |= 1 << (key % 64);
        }
        for key in keys::<3>(&text) {
            self.mark(slots_of_key(key));
        }
        for key in keys::<WIDEST_GRAM>(&text) {
            self.mark(slots_of_key(key));
        }
        for seam in seams(&text) {
            self.mark(slots(seam));
        }
        self.mark(sender_probes(sender));
        if self.weight >= BLOCK_WEIGHT {
            self.end_block();
        }
        block
    }

    /// Says that the next text to be added is part of a run.
    pub fn mark_run(&mut self) {
        self.mark(run_probes());
    }

    fn mark(&mut self, slots: impl IntoIterator<Item = usize>) {
        for slot in slots {
            self.filter[slot] = 1;
        }
    }

    fn end_block(&mut self) {
        for word in 0..self.short_grams.len() {
            let mut bits = std::mem::take(&mut self.short_grams[word]);
            while bits != 0 {
                self.mark(slots_of_key(word as u64 * 64 + u64::from(bits.trailing_zeros())));
                bits &= bits - 1;
            }
        }
        let byte = self.blocks / 8;
        let bit = self.blocks % 8;
        for (bits, is_set) in self.bits[byte * SLOTS..].iter_mut().zip(self.filter.iter_mut()) {
            *bits |= std::mem::take(is_set) << bit;
        }
        self.blocks += 1;
        self.weight = 0;
    }

    /// The slots, one after another.
    pub fn finish(mut self) -> Vec<u8> {
        if self.weight > 0 {
            self.end_block();
        }
        let mut by_slot = vec![0; self.bits.len()];
        // A few slots at a time, which stay in the processor's cache.
        for (tile, slots) in by_slot.chunks_mut(SLOT_BYTES * SLOT_BYTES).enumerate() {
            for (byte, plane) in self.bits.chunks(SLOTS).enumerate() {
                let places = slots[byte..].iter_mut().step_by(SLOT_BYTES);
                for (place, bits) in places.zip(&plane[tile * SLOT_BYTES..]) {
                    *place = *bits;
                }
            }
        }
        by_slot
    }
}

/// Slots that every block which holds `text` is in. `text` is folded.
pub fn probes(text: &str, most: usize) -> Vec<usize> {
    let mut probes = Vec::from_iter(seams(text.as_bytes()).flat_map(slots).take(most / 2));
    for width in (1..=WIDEST_GRAM).rev() {
        let grams = text.as_bytes().windows(width).step_by(text.len().div_ceil(most).max(1));
        // One slot each of many grams rules out more than all the slots of a few.
        for slot in (0..SLOTS_PER_GRAM).flat_map(|place| grams.clone().map(move |gram| slots(gram)[place])) {
            if probes.len() < most && !probes.contains(&slot) {
                probes.push(slot);
            }
        }
    }
    probes
}

/// Slots that every block with a message by this sender is in. Part of the stored format.
pub fn sender_probes(name: &str) -> Vec<usize> {
    let hash = fold(name).bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    // No text has these two bytes.
    [0xfe, 0xff].into_iter().flat_map(|tag| slots(&[&[tag][..], &hash.to_le_bytes()].concat())).collect()
}

/// Slots that every block with a message of a run is in. Part of the stored format.
pub fn run_probes() -> Vec<usize> {
    // No text has these three bytes.
    [0xfb, 0xfc, 0xfd].into_iter().flat_map(|tag| slots(&[tag])).collect()
}

fn seams(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.windows(SEAM).filter(|gram| gram[SEAM / 2] == b' ')
}

/// Part of the stored format: a change needs a migration that empties the index.
fn slots(gram: &[u8]) -> [usize; SLOTS_PER_GRAM] {
    slots_of_key(key(gram))
}

fn keys<const WIDTH: usize>(text: &[u8]) -> impl Iterator<Item = u64> {
    text.array_windows::<WIDTH>().map(|gram| key(gram))
}

fn key(gram: &[u8]) -> u64 {
    gram.iter().fold(EMPTY_KEY, |key, &byte| key << 8 | u64::from(byte))
}

fn slots_of_key(key: u64) -> [usize; SLOTS_PER_GRAM] {
    let mixed = key.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    [44, 24, 4].map(|shift| (((mixed >> shift & 0xF_FFFF) * SLOTS as u64) >> 20) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_format_is_pinned() {
        let mut signatures = Signatures::new();
        assert_eq!(signatures.add("", &" ".repeat(BLOCK_WEIGHT)), 0);
        assert_eq!(signatures.add("ana", "A"), 1);
        let bits = signatures.finish();
        let of_second_block = (0..bits.len()).filter(|&place| bits[place] & 2 != 0);
        assert_eq!(probes("abc def", PHRASE_PROBES)[..3], [18982, 23931, 4121]);
        assert_eq!(run_probes()[..3], [11268, 15264, 2224]);
        assert_eq!(bits.len(), 2_031_616);
        assert_eq!(
            Vec::from_iter(of_second_block),
            [314176, 801088, 1083136, 1228096, 1326912, 1550464, 1745472, 1819968, 1996416]
        );
    }
}
