//! The frames that keep sockets' runs current. A lean socket is sent what differs from the copy that it last got.

use super::encode;
use crate::websocket::Frames;
use pergola_core::changes;
use pergola_wire::{ServerFrame, runs::Run};
use std::sync::{Arc, Weak};

/// The runs in progress, as one lean socket has them.
pub type HeldRuns = Vec<Arc<Run>>;

/// The copies that sockets hold. Equal ones are shared, so that each change is worked out once.
#[derive(Default)]
pub struct RunCopies(Vec<Weak<Run>>);

/// A run as some of the sockets may see it, with the frames that have been made of it.
pub struct RunFrames {
    run: Arc<Run>,
    whole: Option<Frames>,
    /// By the copy that each starts from.
    changes: Vec<(Arc<Run>, Frames)>,
}

impl RunCopies {
    pub fn share(&mut self, run: Run) -> Arc<Run> {
        self.0.retain(|copy| copy.strong_count() > 0);
        if let Some(equal) = self.0.iter().filter_map(Weak::upgrade).find(|copy| **copy == run) {
            return equal;
        }
        let copy = Arc::new(run);
        self.0.push(Arc::downgrade(&copy));
        copy
    }
}

impl RunFrames {
    pub fn new(run: Arc<Run>) -> Self {
        Self { run, whole: None, changes: Vec::new() }
    }

    pub fn whole(&mut self) -> Frames {
        self.whole.get_or_insert_with(|| encode(&ServerFrame::Run(Box::new((*self.run).clone())))).clone()
    }

    /// The frame for a lean socket, which holds this copy from now on.
    pub fn lean(&mut self, held: &mut HeldRuns) -> Frames {
        let old = held.extract_if(.., |copy| copy.id == self.run.id).next();
        if self.run.outcome.is_none() {
            held.push(self.run.clone());
        }
        let Some(old) = old else { return self.whole() };
        if let Some((_, frame)) = self.changes.iter().find(|(from, _)| Arc::ptr_eq(from, &old)) {
            return frame.clone();
        }
        let frame = encode(&ServerFrame::RunChanged(changes::between_runs(&old, &self.run)));
        self.changes.push((old, frame.clone()));
        frame
    }
}
