//! Each agent's cursor and open turns in one room.
//!
//! An agent reports on messages in order. Its cursor is the last one reported, and a message that it is to answer
//! stays an open turn until a reply or a final state closes it. So after a crash, the open turns and the messages
//! past the cursor are exactly the work that is left. A closed turn is final; only a person's retry reopens it.

use pergola_wire::rest::TurnFilter;
use pergola_wire::{Participant, ParticipantId, Policy, Report, Rule, Seq, Timestamp, Turn, TurnState, build, limits};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Debug, Default)]
pub struct Turns {
    cursors: HashMap<ParticipantId, Seq>,
    open: BTreeMap<(Seq, ParticipantId), Turn>,
}

impl Turns {
    pub fn new(cursors: impl IntoIterator<Item = (ParticipantId, Seq)>, open: impl IntoIterator<Item = Turn>) -> Self {
        Self { cursors: cursors.into_iter().collect(), open: open.into_iter().map(|turn| (key(&turn), turn)).collect() }
    }

    pub fn cursor(&self, agent: &ParticipantId) -> Seq {
        self.cursors.get(agent).copied().unwrap_or_default()
    }

    pub fn is_open(&self, agent: &ParticipantId, seq: Seq) -> bool {
        self.open.contains_key(&(seq, agent.clone()))
    }

    /// Applies an agent's report and returns the record to store, or `None` for a repeat or a closed turn.
    pub fn report(&mut self, agent: &Participant, report: &Report, now: Timestamp) -> Option<Turn> {
        if report.seq > self.cursor(&agent.id) {
            self.cursors.insert(agent.id.clone(), report.seq);
        } else if !self.is_open(&agent.id, report.seq) {
            return None;
        }
        let detail = report.detail.as_deref().map(|text| &text[..text.floor_char_boundary(limits::DETAIL_BYTES)]);
        Some(self.record(build!(Turn {
            room_id: agent.room_id.clone(),
            participant_id: agent.id.clone(),
            seq: report.seq,
            policy: report.policy,
            rule: report.rule,
            state: report.state,
            detail: detail.map(str::to_owned),
            updated_at: now,
        })))
    }

    /// Closes a turn with the reply stored at `reply_seq`. `None` if the turn is not open.
    pub fn answer(&mut self, agent: &ParticipantId, seq: Seq, reply_seq: Seq, now: Timestamp) -> Option<Turn> {
        let mut turn = self.open.remove(&(seq, agent.clone()))?;
        (turn.state, turn.reply_seq, turn.updated_at) = (Some(TurnState::Done), Some(reply_seq), now);
        Some(turn)
    }

    /// Closes the open turns that match, and returns them.
    pub fn stop(&mut self, filter: &TurnFilter, now: Timestamp) -> Vec<Turn> {
        let matches = |turn: &Turn| {
            filter.seq.is_none_or(|seq| seq == turn.seq)
                && filter.participant_id.as_ref().is_none_or(|agent| *agent == turn.participant_id)
        };
        let stopped = self.open.extract_if(.., |_, turn| matches(turn)).map(|(_, mut turn)| {
            (turn.state, turn.updated_at) = (Some(TurnState::Stopped), now);
            turn
        });
        stopped.collect()
    }

    /// Reopens a turn that ended without an answer.
    pub fn retry(&mut self, mut turn: Turn, now: Timestamp) -> Option<Turn> {
        if !turn.state.is_some_and(TurnState::can_retry) || self.is_open(&turn.participant_id, turn.seq) {
            return None;
        }
        (turn.policy, turn.rule, turn.state) = (Policy::Respond, Rule::Retried, Some(TurnState::Queued));
        (turn.detail, turn.updated_at) = (None, now);
        Some(self.record(turn))
    }

    fn record(&mut self, turn: Turn) -> Turn {
        if turn.is_open() {
            self.open.insert(key(&turn), turn.clone());
        } else {
            self.open.remove(&key(&turn));
        }
        turn
    }
}

fn key(turn: &Turn) -> (Seq, ParticipantId) {
    (turn.seq, turn.participant_id.clone())
}
