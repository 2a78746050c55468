//! The format in which a run is stored. Its keys are fixed: to change one, raise [`FORMAT`] and add an upgrade.
//!
//! No key has a default, so a run that does not fit is an error, and never starts afresh. `run` is the wire type, which
//! only ever gains fields.

use super::state::{Batch, Clock, Failure, MemberState, Sealed, State};
use pergola_wire::runs::{Run, StepKind};
use pergola_wire::{ParticipantId, Seq, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

const FORMAT: u64 = 2;

#[derive(Serialize, Deserialize)]
pub struct Stored {
    format: u64,
    run: Run,
    versions: u32,
    proposal_span: Range<usize>,
    gates: BTreeMap<String, String>,
    phase_seq: Seq,
    chatter: u32,
    until_idle: bool,
    failure: Option<String>,
    failure_seq: Option<Seq>,
    deadline: Option<Timestamp>,
    is_deadline_chosen: bool,
    last_progress: Timestamp,
    paused_since: Option<Timestamp>,
    step_seconds: u32,
    times_people: bool,
    awaiting_approval: Vec<ParticipantId>,
    members: BTreeMap<ParticipantId, StoredMember>,
    batch: StoredBatch,
    memory: Value,
}

#[derive(Serialize, Deserialize)]
struct StoredMember {
    is_reminded: bool,
    hints: u8,
    last_wake: Seq,
    has_missed: bool,
    unanswered: VecDeque<Seq>,
    answered: Seq,
    other_run_end: Seq,
}

#[derive(Serialize, Deserialize)]
struct StoredBatch {
    step: StepKind,
    size: usize,
    failures: usize,
    sealed: Vec<StoredAnswer>,
}

#[derive(Serialize, Deserialize)]
struct StoredAnswer {
    by: ParticipantId,
    placeholder: Seq,
    text: String,
}

impl Stored {
    pub fn read(mut stored: Value) -> Result<Self, String> {
        match stored["format"].as_u64() {
            None if stored["batch"].is_object() => upgrade_first_format(&mut stored),
            None | Some(FORMAT) => {}
            Some(other) => {
                return Err(format!("its format is {other}, and this server reads up to {FORMAT}; upgrade it"));
            }
        }
        serde_json::from_value(stored).map_err(|error| error.to_string())
    }
}

/// Release 0.1.0 wrote no `format`, and kept the protocols' memory among the keys of `batch`.
fn upgrade_first_format(stored: &mut Value) {
    let mut memory = stored["batch"].as_object().cloned().unwrap_or_default();
    memory.retain(|key, _| !["step", "size", "failures", "sealed"].contains(&key.as_str()));
    let mut members = stored["books"].take();
    for member in members.as_object_mut().into_iter().flat_map(|members| members.values_mut()) {
        if let Some(member) = member.as_object_mut() {
            member.insert("other_run_end".into(), json!(0));
        }
    }
    stored["format"] = json!(FORMAT);
    stored["memory"] = memory.into();
    stored["members"] = members;
    stored["is_deadline_chosen"] = json!(!stored["deadline"].is_null());
    stored["times_people"] = json!(true);
    stored["awaiting_approval"] = json!([]);
}

impl From<State> for Stored {
    fn from(state: State) -> Self {
        let Batch { step, size, failures, sealed } = state.batch;
        let sealed = sealed.into_iter().map(|Sealed { by, placeholder, text }| StoredAnswer { by, placeholder, text });
        Self {
            format: FORMAT,
            run: state.run,
            versions: state.versions,
            proposal_span: state.proposal_span,
            gates: state.gates,
            phase_seq: state.phase_seq,
            chatter: state.chatter,
            until_idle: state.until_idle,
            failure_seq: state.failure.as_ref().map(|failure| failure.seq),
            failure: state.failure.map(|failure| failure.text),
            deadline: state.clock.deadline,
            is_deadline_chosen: state.clock.is_deadline_chosen,
            last_progress: state.clock.last_progress,
            paused_since: state.clock.paused_since,
            step_seconds: state.clock.step_seconds,
            times_people: state.clock.times_people,
            awaiting_approval: state.clock.awaiting_approval,
            members: state.members.into_iter().map(|(id, member)| (id, member.into())).collect(),
            batch: StoredBatch { step, size, failures, sealed: sealed.collect() },
            memory: state.memory,
        }
    }
}

impl From<Stored> for State {
    fn from(stored: Stored) -> Self {
        let StoredBatch { step, size, failures, sealed } = stored.batch;
        let sealed = sealed.into_iter().map(|StoredAnswer { by, placeholder, text }| Sealed { by, placeholder, text });
        // Release 0.1.0 did not keep it.
        let seq = stored.failure_seq.unwrap_or(stored.run.task_seq);
        Self {
            run: stored.run,
            versions: stored.versions,
            proposal_span: stored.proposal_span,
            gates: stored.gates,
            phase_seq: stored.phase_seq,
            chatter: stored.chatter,
            until_idle: stored.until_idle,
            failure: stored.failure.map(|text| Failure { text, seq }),
            clock: Clock {
                deadline: stored.deadline,
                is_deadline_chosen: stored.is_deadline_chosen,
                last_progress: stored.last_progress,
                paused_since: stored.paused_since,
                step_seconds: stored.step_seconds,
                times_people: stored.times_people,
                awaiting_approval: stored.awaiting_approval,
            },
            members: stored.members.into_iter().map(|(id, member)| (id, member.into())).collect(),
            batch: Batch { step, size, failures, sealed: sealed.collect() },
            memory: stored.memory,
        }
    }
}

impl From<MemberState> for StoredMember {
    fn from(member: MemberState) -> Self {
        let MemberState { is_reminded, hints, last_wake, has_missed, unanswered, answered, other_run_end } = member;
        Self { is_reminded, hints, last_wake, has_missed, unanswered, answered, other_run_end }
    }
}

impl From<StoredMember> for MemberState {
    fn from(member: StoredMember) -> Self {
        let StoredMember { is_reminded, hints, last_wake, has_missed, unanswered, answered, other_run_end } = member;
        Self { is_reminded, hints, last_wake, has_missed, unanswered, answered, other_run_end }
    }
}
