//! What the kernel asks of a protocol.

use super::marker::{self, Reading};
use super::phase;
use super::{Context, ballot::Passed, brief, brief::Way, invalid};
use pergola_wire::runs::{Act, Assignment, NewRun, Phase, Run, StepKind};
use pergola_wire::{Message, Participant, Problem};
use serde_json::Value;

/// How a protocol wants its run to begin.
#[derive(Default)]
pub struct Setup {
    /// The request, with the members that the protocol has added or left out.
    pub request: NewRun,
    /// Its first phase and its own record. The kernel fills in the rest.
    pub run: Run,
    /// The phases that have a thread for their votes, with its usual name.
    pub gates: &'static [(Phase, &'static str)],
    /// For each step, if the starter chose a limit. It then holds for people too.
    pub step_seconds: Option<u32>,
    /// For an agent's step otherwise.
    pub usual_step_seconds: u32,
    /// For the whole run, if the starter chose no deadline.
    pub usual_seconds: Option<u32>,
    pub takes_quorum_first: bool,
}

/// What is voted on in a phase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Subject {
    #[default]
    Nothing,
    /// Whether each has finished working alone. Until all have, agents can send nothing else.
    Readiness,
    Proposal,
    /// A proposal that is the run's answer.
    FinalAnswer,
    /// Whether the phase's work is done. Entering the phase is the proposal.
    Work,
    /// An agent's commit, which no member can replace.
    Commit,
}

/// The rules of one phase.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stage {
    pub subject: Subject,
    /// Its vote decides the run, and so needs the last word.
    pub is_last: bool,
    /// The phase that a voter may send the work back to.
    pub back_to: Option<Phase>,
    /// The phase whose thread it uses, if not its own.
    pub thread_of: Option<Phase>,
}

/// A protocol holds no data. What members may see of its state is in the [`Run`], and the rest in [`Context::memory`].
///
/// One whose members speak freely needs only the methods that have no default, and [`Self::stage`].
pub trait Protocol: Sync {
    /// Checks a request's options.
    fn set_up(&self, new: &NewRun, starter: &Participant, roster: &[Participant]) -> Result<Setup, Problem>;

    /// The model calls that it may make unless its starter says otherwise: a few times what a good run needs.
    fn usual_calls(&self, run: &Run, agents: u32) -> u32;

    /// What the current phase is for, in words that a newcomer knows.
    fn describe_phase(&self, run: &Run) -> String;

    fn introduce(&self, run: &Run) -> String {
        format!("A run has started: it needs {}. {}", brief::needed(run), self.describe_phase(run))
    }

    /// Its own lines on the run's card.
    fn details(&self, _run: &Run) -> Vec<String> {
        Vec::new()
    }

    fn proposal_title(&self, version: u32) -> String {
        format!("Version {version}")
    }

    /// Says how a run that has agreed did so.
    fn agreement(&self, run: &Run) -> String {
        brief::approvals(run)
    }

    /// The request for a run that takes up where this one ended.
    fn sequel(&self, _ended: &Run) -> Option<NewRun> {
        None
    }

    /// Whether it has a person's three days for each step, whoever it is waiting for.
    fn is_paced_by_people(&self) -> bool {
        false
    }

    // Votes

    fn stage(&self, _phase: Phase) -> Stage {
        Stage::default()
    }

    fn least_voters(&self) -> usize {
        1
    }

    /// How a text reads as an act.
    fn read(&self, text: &str) -> Reading {
        marker::read(text)
    }

    /// A vote has passed.
    fn advance(&self, cx: &mut Context<'_>, passed: Passed) {
        phase::advance(cx, passed, Phase::Open);
    }

    // Steps

    /// Gives out the first steps.
    fn begin(&self, _cx: &mut Context<'_>) {}

    /// Whether an ordinary message from someone who has this step is their answer to it.
    fn is_answer(&self, _by: &Participant, _step: StepKind, _text: &str) -> bool {
        true
    }

    /// Takes a member's answer to their step.
    fn hear(&self, _cx: &mut Context<'_>, _by: &Participant, _step: &Assignment, _act: &Act) -> Result<(), Problem> {
        Err(invalid("This run assigns no steps; use say, propose, approve or reject"))
    }

    /// Every step of the batch is over.
    fn go_on(&self, _cx: &mut Context<'_>) {}

    /// The run's question has been answered or withdrawn.
    fn resume(&self, _cx: &mut Context<'_>) {}

    /// The turn or round that is under way.
    fn round(&self, _run: &Run) -> Option<u32> {
        None
    }

    /// Whether sealed answers are revealed without their authors' names.
    fn is_anonymous(&self, _run: &Run) -> bool {
        false
    }

    /// Takes a deleted message's words out of its state.
    fn forget(&self, _run: &mut Run, _memory: &mut Value, _deleted: &Message) {}

    // A step's prompt

    /// Completes "You are NAME, ".
    fn role(&self, _run: &Run, _step: StepKind) -> String {
        "one of a team.".to_owned()
    }

    /// The entries that a step is shown, each with its label.
    fn shown<'a>(&self, _run: &Run, _log: &'a [Message], _step: StepKind) -> Vec<(String, &'a Message)> {
        Vec::new()
    }

    /// Whether the oldest of those are left out when they do not fit. Otherwise each is shortened.
    fn drops_oldest(&self) -> bool {
        false
    }

    /// Where the run stands, as a step is told after them.
    fn state(&self, _run: &Run, _step: StepKind) -> Option<String> {
        None
    }

    /// What a step asks for.
    fn instruction(&self, _run: &Run, _step: StepKind, _way: Way) -> String {
        String::new()
    }

    /// The JSON Schema of a step's answer, if that is data.
    fn answer_schema(&self, _run: &Run, _step: StepKind) -> Option<Value> {
        None
    }
}
