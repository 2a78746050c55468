//! A run while it handles one input: its state, the time, and the entries so far.

use super::{Line, Moment, Protocol, ballot, clock, state::State};
use pergola_wire::runs::{Run, RunEvent, RunMark};
use pergola_wire::{Participant, ParticipantId, Seq, Timestamp, build};
use serde::{Serialize, de::DeserializeOwned};
use std::collections::BTreeSet;

/// An agent that is this far behind has its votes refused, and is told to name the version.
const UNANSWERED: usize = 16;
/// For an agent, on one version. A model that has not understood by then would only be woken to repeat itself.
const HINTS: u8 = 2;

pub struct Context<'a> {
    pub(crate) state: &'a mut State,
    at: Moment,
    pub(super) lines: Vec<Line>,
}

impl<'a> Context<'a> {
    pub(super) fn new(state: &'a mut State, at: Moment) -> Self {
        Self { state, at, lines: Vec::new() }
    }

    pub fn run(&self) -> &Run {
        &self.state.run
    }

    pub fn protocol(&self) -> &'static dyn Protocol {
        self.state.protocol()
    }

    pub fn now(&self) -> Timestamp {
        self.at.now
    }

    pub fn next_seq(&self) -> Seq {
        Seq(self.at.last_seq.0 + self.lines.len() as u64).next()
    }

    /// What the protocol keeps out of members' sight. It is stored as JSON, so its keys are part of the stored format.
    pub fn memory<T: DeserializeOwned + Default>(&self) -> T {
        T::deserialize(&self.state.memory).unwrap_or_default()
    }

    pub fn remember(&mut self, memory: &impl Serialize) {
        self.state.memory = serde_json::json!(memory);
    }

    pub fn write(&mut self, text: String, mut mark: RunMark) {
        let seq = self.next_seq();
        mark.id = self.state.run.id.clone();
        mark.wakes.retain(|id| self.state.is_agent(id));
        // An agent that knows nothing of runs answers a hint, and no other notice.
        let expects_answer = matches!(mark.event, None | Some(RunEvent::Hint));
        for agent in &mark.wakes {
            let member = self.state.member_state(agent);
            member.last_wake = seq;
            if expects_answer && member.unanswered.len() < UNANSWERED {
                member.unanswered.push_back(seq);
            }
        }
        self.lines.push(Line { text, mark, author: None, erased_with: Vec::new() });
    }

    /// A notice with a model's error, which may quote the task or what the failed `step` answered.
    pub(super) fn write_error(&mut self, text: String, mark: RunMark, step: Option<Seq>) {
        let quoted = BTreeSet::from_iter(step.into_iter().chain([self.run().task_seq]));
        self.write(text, mark);
        if let Some(line) = self.lines.last_mut() {
            line.erased_with.extend(quoted);
        }
    }

    /// A notice that goes to `members`, and wakes the agents among them.
    pub fn tell(&mut self, event: RunEvent, members: Vec<ParticipantId>, text: String) {
        self.write(text, build!(RunMark { event: Some(event), delivered_to: members.clone(), wakes: members }));
    }

    /// Tells a member why their message was not counted. `mark` may say what would confirm it.
    pub fn hint(&mut self, to: &Participant, why: &str, mut mark: RunMark) {
        let member = self.state.member_state(&to.id);
        member.hints = member.hints.saturating_add(1);
        let may_wake = member.hints <= HINTS;
        if to.is_agent() && !may_wake && !self.run().assigns_steps() {
            return;
        }
        mark.event = Some(RunEvent::Hint);
        mark.delivered_to = vec![to.id.clone()];
        // Where steps are assigned, only a step wakes.
        if !self.run().assigns_steps() {
            mark.wakes = vec![to.id.clone()];
        }
        self.write(format!("{}, that was not counted: {why}", to.display_name), mark);
    }

    /// Counts a member's message, and returns its number.
    pub(super) fn count_message(&mut self, by: &ParticipantId) -> u32 {
        if let Some(member) = self.state.member_mut(by) {
            member.failure = None;
        }
        self.state.clock.last_progress = self.at.now;
        self.state.run.messages += 1;
        self.state.run.messages - 1
    }

    /// Brings what follows from the rest up to date.
    pub(super) fn finish(self) -> Vec<Line> {
        let awaited = ballot::awaited(self.state);
        for member in &mut self.state.run.members {
            member.is_awaited = awaited.contains(&member.id);
        }
        self.state.run.gate_thread = self.state.gate().map(|thread| thread.id.clone());
        if self.state.run.outcome.is_none() {
            clock::update(self.state, self.at.now);
        }
        self.lines
    }
}
