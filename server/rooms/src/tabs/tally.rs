//! One tab's counts for one room. They are counted in the store once, and then moved by the news.

use super::news::{Counted, Growth};
use pergola_wire::{ParticipantId, RoomCounts, Seq, limits};

#[derive(Default)]
pub struct Tally {
    pub member: ParticipantId,
    /// `None` until they have been counted.
    counts: Option<RoomCounts>,
    /// The furthest that any news has put the end of the log, and the read mark.
    heard_last: Seq,
    heard_read: Seq,
    /// The news was not enough, so the store has to be asked.
    pub is_stale: bool,
    pub is_unsent: bool,
}

impl Tally {
    pub fn new(member: ParticipantId) -> Self {
        Self { member, ..Self::default() }
    }

    pub fn counts(&self) -> Option<&RoomCounts> {
        self.counts.as_ref()
    }

    /// The unread count, if the kept one is for the same stretch of the log.
    pub fn unread_for(&self, stored: &RoomCounts) -> Option<u32> {
        if stored.read_seq >= stored.last_seq {
            return Some(0);
        }
        let kept = self.counts.as_ref()?;
        (kept.last_seq == stored.last_seq && kept.read_seq == stored.read_seq).then_some(kept.unread)
    }

    /// Takes the store's word, which is stale already if news has overtaken it.
    pub fn set(&mut self, counts: RoomCounts) {
        self.is_stale |= self.heard_last > counts.last_seq || self.heard_read > counts.read_seq;
        self.is_unsent |= self.counts.as_ref() != Some(&counts);
        self.counts = Some(counts);
    }

    /// Returns whether the person's inbox has changed.
    pub fn grow(&mut self, growth: &Growth) -> bool {
        self.heard_last = self.heard_last.max(growth.last_seq);
        let has_items = self.counts.as_ref().is_none_or(|counts| counts.inbox > 0);
        let is_called = (growth.touches_items && has_items) || growth.called.binary_search(&self.member).is_ok();
        self.is_stale |= is_called;
        let Some(counts) = self.counts.as_mut().filter(|counts| counts.last_seq < growth.last_seq) else {
            return is_called;
        };
        let unread_among = |messages: &[Counted]| {
            let is_unread = |(seq, sender): &&Counted| *seq > counts.read_seq && sender.as_ref() != Some(&self.member);
            messages.iter().filter(is_unread).count() as u32
        };
        let added = unread_among(&growth.added);
        let deleted = unread_among(&growth.deleted);
        // At the limit, nobody knows how many more there are.
        if counts.last_seq != growth.after || (deleted > 0 && counts.unread == limits::UNREAD) {
            self.is_stale = true;
        } else {
            counts.last_seq = growth.last_seq;
            counts.unread = (counts.unread + added).saturating_sub(deleted).min(limits::UNREAD);
            self.is_unsent = true;
        }
        is_called
    }

    pub fn read(&mut self, read_seq: Seq) {
        self.heard_read = self.heard_read.max(read_seq);
        match &mut self.counts {
            Some(counts) if read_seq <= counts.read_seq => {}
            Some(counts) if read_seq >= counts.last_seq => {
                counts.read_seq = read_seq;
                counts.unread = 0;
                self.is_unsent = true;
            }
            _ => self.is_stale = true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pergola_wire::build;

    fn counted(last: u64, read: u64, unread: u32) -> Tally {
        let mut tally = Tally::new("me".into());
        tally.set(build!(RoomCounts { last_seq: Seq(last), read_seq: Seq(read), unread }));
        tally
    }

    fn post(seq: u64, by: &str) -> Growth {
        Growth {
            after: Seq(seq - 1),
            last_seq: Seq(seq),
            added: vec![(Seq(seq), Some(by.into()))],
            ..Growth::default()
        }
    }

    fn deletion(seq: u64, of: u64) -> Growth {
        Growth { added: Vec::new(), deleted: vec![(Seq(of), Some("ana".into()))], ..post(seq, "ana") }
    }

    fn unread(tally: &Tally) -> Option<u32> {
        tally.counts().filter(|_| !tally.is_stale).map(|counts| counts.unread)
    }

    #[test]
    fn news_in_order_needs_no_recount() {
        let mut tally = counted(5, 3, 2);
        for (growth, expected) in
            [(post(6, "ana"), 3), (post(6, "ana"), 3), (post(7, "me"), 3), (deletion(8, 2), 3), (deletion(9, 6), 2)]
        {
            tally.grow(&growth);
            assert_eq!(unread(&tally), Some(expected));
        }
        // The mark is ahead of the news of the message that it is on.
        tally.read(Seq(10));
        tally.grow(&post(10, "ana"));
        assert_eq!(unread(&tally), Some(0));
    }

    #[test]
    fn the_store_is_asked_after_a_gap_a_partial_read_and_a_deletion_at_the_limit() {
        let mut tallies = [counted(5, 3, 2), counted(5, 3, 2), counted(2000, 0, limits::UNREAD), Tally::default()];
        tallies[0].grow(&post(7, "ana"));
        tallies[1].read(Seq(4));
        tallies[2].grow(&deletion(2001, 9));
        tallies[3].grow(&post(6, "ana"));
        tallies[3].set(build!(RoomCounts { last_seq: Seq(5) }));
        assert_eq!(tallies.each_ref().map(unread), [None; 4]);
    }
}
