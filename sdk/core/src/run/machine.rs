//! A run as the room sees it.

use super::marker::Reading;
use super::{Context, Input, clock, input, start, state::State, stored::Stored};
use pergola_wire::runs::{NewRun, Run, RunMark, RunOutcome};
use pergola_wire::{ErrorCode, Message, MessageId, Participant, ParticipantId, Problem, RunId, Seq, Timestamp};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The whole state of a run. The server stores it in the commit that stores the entries it gave.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Machine(State);

/// When an input arrives.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub now: Timestamp,
    /// The end of the room's log. The entries that come out follow it.
    pub last_seq: Seq,
}

/// An entry for the log.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub text: String,
    /// With an `event` it is a server notice, and otherwise the message of the input's sender.
    pub mark: RunMark,
    /// Or else of this member, whose sealed answer it reveals.
    pub author: Option<ParticipantId>,
    /// It is erased with each of these entries: the one that stood for that answer, or those that an error may quote.
    pub erased_with: Vec<Seq>,
}

/// What an ordinary message could be to a run.
#[derive(Clone, Debug, PartialEq)]
pub enum Interest {
    None,
    /// Work that the run would refuse.
    Held,
    /// The answer to the step that this entry gave.
    Answer(Seq),
    /// An act, or something close to one.
    Marked(Reading),
}

impl Machine {
    /// The first entry is the starter's message with the task, which is to get the id `task_id`.
    pub fn start(
        (id, task_id): (RunId, MessageId),
        new: &NewRun,
        starter: &Participant,
        roster: &[Participant],
        at: Moment,
    ) -> Result<(Self, Vec<Line>), Problem> {
        let mut state = start::prepare(new, starter, roster, at)?;
        state.run.id = id;
        state.run.task_id = task_id;
        let mut cx = Context::new(&mut state, at);
        start::announce(&mut cx);
        let lines = cx.finish();
        Ok((Self(state), lines))
    }

    pub fn run(&self) -> &Run {
        &self.0.run
    }

    /// Swaps the task and the proposal's text for those of these messages. The log has them, so a stored copy of the
    /// machine need not.
    #[must_use]
    pub fn with_texts(mut self, task: &str, proposal: &str) -> Self {
        self.0.run.task = task.to_owned();
        if let Some(standing) = &mut self.0.run.proposal {
            standing.text = proposal.get(self.0.proposal_span.clone()).unwrap_or_default().to_owned();
        }
        self
    }

    /// A refusal gives no entry and changes nothing that [`Self::run`] shows.
    pub fn handle(&mut self, at: Moment, input: Input<'_>) -> Result<Vec<Line>, Problem> {
        if self.0.run.outcome.is_some() {
            return if let Input::Act(..) = input { Err(Self::over()) } else { Ok(Vec::new()) };
        }
        let mut cx = Context::new(&mut self.0, at);
        input::handle(&mut cx, input)?;
        Ok(cx.finish())
    }

    /// Runs one of its protocol's own functions, for what no [`Input`] stands for.
    pub(crate) fn apply<T>(&mut self, at: Moment, change: impl FnOnce(&mut Context<'_>) -> T) -> (T, Vec<Line>) {
        let mut cx = Context::new(&mut self.0, at);
        (change(&mut cx), cx.finish())
    }

    /// The refusal of an act in a run that has ended.
    pub fn over() -> Problem {
        Problem::new(ErrorCode::Conflict, "That run is over; start another")
    }

    pub fn interest(&self, by: &Participant, text: &str) -> Interest {
        input::interest(&self.0, by, text)
    }

    /// When the run needs an [`Input::Tick`]. `None` only once it has ended.
    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.0.run.outcome.is_none().then(|| clock::next_deadline(&self.0))
    }

    /// Time in which the server was down counts against the deadline, but is nobody's silence.
    pub fn allow_for_downtime(&mut self, up_since: Timestamp) {
        clock::allow_for_downtime(&mut self.0, up_since);
    }

    /// Each agent that the run has given something to do, and the entry that did so.
    pub fn awaited_steps(&self) -> Vec<(ParticipantId, Seq)> {
        let state = &self.0;
        let step = |agent: &ParticipantId| {
            if state.run.assigns_steps() {
                state.run.assignment(agent).map(|assignment| assignment.seq)
            } else {
                state.members.get(agent).map(|member| member.last_wake).filter(|wake| *wake > Seq(0))
            }
        };
        let agents = state.ids(|member| member.is_agent).into_iter();
        agents.filter_map(|agent| step(&agent).map(|seq| (agent, seq))).collect()
    }

    /// Another run of the room has ended with this entry.
    pub fn note_end_of(&mut self, other: &Run, seq: Seq) {
        for member in self.0.ids(|member| other.member(&member.id).is_some()) {
            self.0.member_state(&member).other_run_end = seq;
        }
    }

    /// Takes a deleted message's words out of the record, also once the run has ended.
    pub fn forget_words(&mut self, deleted: &Message) {
        self.0.protocol().forget(&mut self.0.run, &mut self.0.memory, deleted);
        if deleted.metadata.run().is_some_and(|mark| mark.outcome == Some(RunOutcome::Failed)) {
            self.0.run.detail = Some("its error was deleted".to_owned());
        }
    }

    /// See [`Run::unmetered_steps`].
    pub fn count_unmetered_step(&mut self) {
        self.0.run.unmetered_steps += 1;
    }

    /// See [`Run::shared_with`].
    pub fn shared_with(&mut self) -> &mut Vec<ParticipantId> {
        &mut self.0.run.shared_with
    }
}

impl Serialize for Machine {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::from(self.0.clone()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Machine {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::read(Deserialize::deserialize(deserializer)?).map_err(serde::de::Error::custom)?;
        Ok(Self(stored.into()))
    }
}
