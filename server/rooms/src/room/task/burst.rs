//! Keeping the senders of a burst in one commit.
//!
//! A busy sender sends more as soon as it is answered. If the next commit began without it, the senders would take turns,
//! and each turn costs a sync and a write to every socket.

use std::time::Duration;
use tokio::time::Instant;

/// A commit of fewer writes is no burst, so conversation never waits.
const FEWEST_WRITES: usize = 8;
const LONGEST_WAIT: Duration = Duration::from_millis(1);

/// The writes that the next batch waits for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Burst {
    pub writes: usize,
    pub until: Instant,
}

impl Burst {
    /// After a commit of `answered` writes, at whose end `queued` more were waiting.
    pub fn after(answered: usize, queued: usize, now: Instant) -> Option<Self> {
        (answered >= FEWEST_WRITES).then(|| Self { writes: answered + queued, until: now + LONGEST_WAIT })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_burst_is_waited_for_and_with_those_who_were_left_out() {
        let now = Instant::now();
        assert_eq!(Burst::after(7, 100, now), None);
        assert_eq!(Burst::after(8, 24, now), Some(Burst { writes: 32, until: now + Duration::from_millis(1) }));
    }
}
