//! All that the kernel knows of one run.

use super::{Protocol, Stage};
use crate::protocols;
use pergola_wire::runs::{Run, RunMember, RunThread, StepKind};
use pergola_wire::{ParticipantId, Seq, Timestamp, build};
use serde_json::Value;
use std::collections::{BTreeMap, VecDeque};
use std::{ops::Range, time::Duration};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub run: Run,
    /// The last version that was given out.
    pub versions: u32,
    /// Where the standing proposal is in its message.
    pub proposal_span: Range<usize>,
    /// The id of each gate's thread, by phase.
    pub gates: BTreeMap<String, String>,
    /// The entry that began the phase.
    pub phase_seq: Seq,
    /// Agents' messages since one counted, or a person wrote.
    pub chatter: u32,
    pub until_idle: bool,
    /// Why an agent's step failed, if nothing has been written since.
    pub failure: Option<Failure>,
    pub clock: Clock,
    pub members: BTreeMap<ParticipantId, MemberState>,
    /// The steps that were assigned together.
    pub batch: Batch,
    /// The protocol's own.
    pub memory: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub text: String,
    /// The entry that the step was to answer. A model's error may quote it.
    pub seq: Seq,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MemberState {
    /// These two start afresh with each version and each phase.
    pub is_reminded: bool,
    pub hints: u8,
    pub last_wake: Seq,
    /// Its last step failed, so its next answer may be a late one to that.
    pub has_missed: bool,
    /// For an agent that does not say what it has seen: the wakes that it has yet to answer, and the last it did.
    pub unanswered: VecDeque<Seq>,
    pub answered: Seq,
    /// Where another run of theirs ended. What they wrote without having seen that may have been meant for it.
    pub other_run_end: Seq,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    pub step: StepKind,
    pub size: usize,
    pub failures: usize,
    /// The only place where a sealed answer is, until it is revealed.
    pub(super) sealed: Vec<Sealed>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Sealed {
    pub by: ParticipantId,
    pub placeholder: Seq,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clock {
    /// It moves on by the length of each pause.
    pub deadline: Option<Timestamp>,
    /// The starter chose it, so only a question pauses it.
    pub is_deadline_chosen: bool,
    pub last_progress: Timestamp,
    pub paused_since: Option<Timestamp>,
    /// How long an agent has for an assignment, and whether a person has no longer.
    pub step_seconds: u32,
    pub times_people: bool,
    /// The agents whose tool calls wait for a person.
    pub awaiting_approval: Vec<ParticipantId>,
}

impl Clock {
    pub fn step_ends(&self, start: Timestamp) -> Timestamp {
        start + Duration::from_secs(self.step_seconds.into())
    }
}

impl State {
    pub fn protocol(&self) -> &'static dyn Protocol {
        protocols::of(self.run.kind)
    }

    pub fn stage(&self) -> Stage {
        self.protocol().stage(self.run.phase)
    }

    pub fn present(&self) -> impl Iterator<Item = &RunMember> {
        self.run.members.iter().filter(|member| !member.has_left)
    }

    pub fn member(&self, id: &ParticipantId) -> Option<&RunMember> {
        self.present().find(|member| member.id == *id)
    }

    pub fn member_mut(&mut self, id: &ParticipantId) -> Option<&mut RunMember> {
        self.run.members.iter_mut().find(|member| member.id == *id && !member.has_left)
    }

    pub fn member_state(&mut self, id: &ParticipantId) -> &mut MemberState {
        self.members.entry(id.clone()).or_default()
    }

    pub fn is_agent(&self, id: &ParticipantId) -> bool {
        self.member(id).is_some_and(|member| member.is_agent)
    }

    pub fn ids(&self, is_meant: impl Fn(&RunMember) -> bool) -> Vec<ParticipantId> {
        self.present().filter(|member| is_meant(member)).map(|member| member.id.clone()).collect()
    }

    pub fn failure_text(&self) -> String {
        self.failure.as_ref().map(|failure| failure.text.clone()).unwrap_or_default()
    }

    pub fn names(&self, ids: &[ParticipantId]) -> String {
        ids.iter().map(|id| self.run.name_of(id)).collect::<Vec<_>>().join(", ")
    }

    /// By name, or else by id.
    pub fn thread(&self, given: &str) -> Option<&RunThread> {
        let by_name = self.run.threads.iter().find(|thread| thread.name == given.trim());
        by_name.or_else(|| self.run.threads.iter().find(|thread| thread.id == given.trim()))
    }

    pub fn add_thread(&mut self, name: &str, members: Vec<ParticipantId>) {
        let id = format!("thread-{}", self.run.threads.len() + 1);
        self.run.threads.push(build!(RunThread { id, name: name.to_owned(), members }));
    }

    /// The thread whose gate is closed.
    pub fn gate(&self) -> Option<&RunThread> {
        let id = self.gates.get(self.stage().thread_of.unwrap_or(self.run.phase).as_str())?;
        self.run.threads.iter().find(|thread| thread.id == *id)
    }
}
