//! A reader's place in a room's log, across any number of connections.

use pergola_wire::{MessageId, Resume, Seq, Welcome};

/// Admits each entry once and in order, and says where the next connection should start.
#[derive(Clone, Debug)]
pub struct Position(Resume);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// The entry that was due. The position has moved past it.
    Next,
    /// An entry that was admitted before.
    Repeat,
    /// Entries are missing before this one. Reconnecting fetches them.
    Gap,
}

impl Position {
    /// `start` is the query of the first connection.
    pub fn new(start: Resume) -> Self {
        Self(start)
    }

    /// The query for the next connection.
    pub fn query(&self) -> &Resume {
        &self.0
    }

    /// Adopts the server's starting point, which is the one asked for unless the log was replaced.
    pub fn welcome(&mut self, welcome: &Welcome) {
        if welcome.log_replaced || self.0.since_seq != Some(welcome.since_seq) {
            self.0.since_id = None;
        }
        self.0.since_seq = Some(welcome.since_seq);
        self.0.epoch = Some(welcome.epoch.clone());
    }

    pub fn admit(&mut self, seq: Seq, id: &MessageId) -> Arrival {
        match self.0.since_seq {
            Some(last) if seq <= last => Arrival::Repeat,
            Some(last) if seq > last.next() => Arrival::Gap,
            _ => {
                self.0.since_seq = Some(seq);
                self.0.since_id = Some(id.clone());
                Arrival::Next
            }
        }
    }
}
