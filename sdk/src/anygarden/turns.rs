//! The turns that an Anygarden server has opened for an agent. Until one is closed, it withholds the next.
//!
//! A turn's id may come long after its message, which the bridge reads from the log, so the two are kept apart: a turn
//! is closed once its id is known and the agent is done with its message, in whichever order that happens.

use pergola_wire::{Report, Seq, TurnState};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Turns {
    /// By `request_id`.
    open: BTreeMap<String, Seq>,
    /// The agent has decided on every message up to here.
    decided: Seq,
    /// Those of them that it has yet to answer.
    unanswered: BTreeSet<Seq>,
}

impl Turns {
    pub fn open(&mut self, request_id: &str, seq: Seq) {
        self.open.insert(request_id.to_owned(), seq);
    }

    pub fn close(&mut self, request_id: &str) {
        self.open.remove(request_id);
    }

    /// No report will come on the messages up to `seq`.
    pub fn pass(&mut self, seq: Seq) {
        self.decided = self.decided.max(seq);
    }

    pub fn report(&mut self, report: &Report) {
        self.pass(report.seq);
        if report.state.is_some_and(TurnState::is_open) {
            self.unanswered.insert(report.seq);
        } else {
            self.answered(report.seq);
        }
    }

    pub fn answered(&mut self, seq: Seq) {
        self.unanswered.remove(&seq);
    }

    pub fn request_id(&self, seq: Seq) -> Option<&str> {
        self.open.iter().find(|(_, own)| **own == seq).map(|(id, _)| id.as_str())
    }

    pub fn earliest(&self) -> Option<Seq> {
        self.open.values().min().copied()
    }

    /// A turn that no reply is going to close.
    pub fn to_skip(&self) -> Option<&str> {
        let is_over = |seq: &Seq| *seq <= self.decided && !self.unanswered.contains(seq);
        self.open.iter().find(|(_, seq)| is_over(seq)).map(|(id, _)| id.as_str())
    }
}
