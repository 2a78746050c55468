//! What an agent holds in memory for one room.

use crate::{RoomState, anygarden::Heard, engine::Entry};
use parking_lot::{Mutex, MutexGuard};
use pergola_wire::{RunId, Seq, runs::Run};
use std::collections::HashMap;
use std::sync::Arc;

/// What the room's worker keeps up to date while a turn runs, and each step reads afresh.
#[derive(Clone)]
pub struct SharedKnowledge(Arc<Mutex<Knowledge>>);

pub struct Knowledge {
    pub room: Arc<RoomState>,
    /// Only on an Anygarden server.
    pub heard: Heard,
    pub notes: String,
    /// The last context line that the engine has been given.
    pub ingested: Seq,
    /// Its conversation in each run, between turns.
    pub teamwork: HashMap<RunId, Teamwork>,
    /// How many deletions it has heard of, each of which outdates that conversation.
    pub deletions: usize,
    /// Held while a call is open in the ledger.
    pub calling: Arc<tokio::sync::Mutex<()>>,
}

impl SharedKnowledge {
    pub fn new(room: Arc<RoomState>) -> Self {
        Self(Arc::new(Mutex::new(Knowledge {
            room,
            heard: Heard::default(),
            notes: String::new(),
            teamwork: HashMap::new(),
            deletions: 0,
            calling: Arc::default(),
            ingested: Seq(0),
        })))
    }

    pub fn lock(&self) -> MutexGuard<'_, Knowledge> {
        self.0.lock()
    }
}

/// Its conversation in one run.
#[derive(Default)]
pub struct Teamwork {
    /// As it stood when the model was last told.
    pub run: Run,
    /// The model has been given the log up to here, which is what its votes are bound to.
    pub seen: Seq,
    pub entries: Vec<Entry>,
    /// Where the run stood when the model was last told.
    pub standing: String,
}
