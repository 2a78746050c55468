//! A debate: the voters speak in turn. In a turn each proposes, agrees, objects or asks a person.

mod prompt;
mod reading;
mod turn;

pub use reading::{AGREED, read, score};

use crate::run::ballot::{self, Passed};
use crate::run::ending::{self, Ending};
use crate::run::phase;
use crate::run::{Context, Protocol, Setup, Stage, Subject, brief, brief::Way, invalid, marker::Reading, start, steps};
use pergola_wire::runs::{Act, Assignment, Debate, NewRun, Opening, Phase, Run, StepKind};
use pergola_wire::{Message, Participant, Problem, build, limits};
use serde::{Deserialize, Serialize};

const TURNS: u32 = 10;
const SECONDS: u32 = 300;
const TURN_SECONDS: u32 = 60;

pub(super) struct Debating;

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    /// The place among the members from which the next speaker is sought.
    #[serde(rename = "next_speaker")]
    next_speaker: usize,
}

fn record(run: &Run) -> Debate {
    run.debate.clone().unwrap_or_default()
}

impl Protocol for Debating {
    fn set_up(&self, new: &NewRun, starter: &Participant, roster: &[Participant]) -> Result<Setup, Problem> {
        let options = &new.debate;
        if new.last_word.is_some() {
            return Err(invalid("A debate has no last word; make that person a debater"));
        }
        if options.opening == Some(Opening::Unknown) {
            return Err(invalid("There is no such opening; use in_turn, sealed or anonymous"));
        }
        if options.max_turns.is_some_and(|turns| turns > limits::RUN_MESSAGES) {
            return Err(invalid("A debate has at most 10,000 turns; choose fewer"));
        }
        let reviewer = options.reviewer.as_ref().map(|name| start::find(name, starter, roster)).transpose()?;
        let debate = build!(Debate {
            max_turns: options.max_turns.unwrap_or(TURNS),
            opening: options.opening.unwrap_or_default(),
            reviewer: reviewer.map(|member| member.id.clone()),
            may_ask: options.may_ask.unwrap_or(true),
        });
        let mut request = new.clone();
        request.helpers.extend(options.reviewer.clone());
        Ok(Setup {
            request,
            run: build!(Run { debate: Some(debate) }),
            step_seconds: options.turn_seconds,
            usual_step_seconds: TURN_SECONDS,
            usual_seconds: Some(SECONDS),
            takes_quorum_first: true,
            ..Setup::default()
        })
    }

    fn usual_calls(&self, run: &Run, agents: u32) -> u32 {
        // The opening, the turns and the score.
        4 * (agents + record(run).max_turns + 1)
    }

    fn describe_phase(&self, run: &Run) -> String {
        let debate = record(run);
        format!("The debate has had {} of {} turns.", debate.turns, debate.max_turns)
    }

    fn details(&self, run: &Run) -> Vec<String> {
        Vec::from_iter(record(run).score.map(|score| format!("Score: {score} of 5.")))
    }

    fn stage(&self, phase: Phase) -> Stage {
        match phase {
            Phase::Closed => Stage { subject: Subject::Proposal, is_last: true, ..Stage::default() },
            _ => Stage::default(),
        }
    }

    /// Agreeing with oneself is never enough.
    fn least_voters(&self) -> usize {
        2
    }

    fn read(&self, text: &str) -> Reading {
        read(text)
    }

    fn advance(&self, cx: &mut Context<'_>, passed: Passed) {
        phase::open(cx, passed, Phase::Open);
        let reviewer = record(cx.run()).reviewer;
        steps::assign(cx, StepKind::Score, cx.state.ids(|member| Some(&member.id) == reviewer.as_ref()));
    }

    fn begin(&self, cx: &mut Context<'_>) {
        let debate = record(cx.run());
        if debate.opening == Opening::InTurn || debate.max_turns == 0 {
            next_turn(cx);
        } else {
            steps::assign(cx, StepKind::Open, cx.state.ids(|member| member.is_voter));
        }
    }

    /// A person may be talking about anything, so only a marker takes their turn.
    fn is_answer(&self, by: &Participant, step: StepKind, text: &str) -> bool {
        by.is_agent() || step != StepKind::Speak || read(text) != Reading::Plain
    }

    fn hear(&self, cx: &mut Context<'_>, by: &Participant, step: &Assignment, act: &Act) -> Result<(), Problem> {
        match step.step {
            StepKind::Speak => turn::take(cx, by, step, act),
            StepKind::Score => steps::take_words(cx, step, act, |cx, text, _| {
                let debate = cx.state.run.debate.get_or_insert_default();
                debate.score = score(text);
                debate.score.is_some()
            }),
            _ => steps::take_words(cx, step, act, |_, _, _| true),
        }
    }

    fn go_on(&self, cx: &mut Context<'_>) {
        if cx.state.batch.step == StepKind::Score {
            return ending::finish(cx);
        }
        let debate = cx.state.run.debate.get_or_insert_default();
        debate.turns += cx.state.batch.size as u32;
        debate.failed_turns += cx.state.batch.failures as u32;
        if let Some(passed) = ballot::tally(cx.state) {
            self.advance(cx, passed);
        } else if cx.run().question.is_none() {
            next_turn(cx);
        }
    }

    /// Whoever asked speaks again.
    fn resume(&self, cx: &mut Context<'_>) {
        let next_speaker = cx.memory::<Memory>().next_speaker.saturating_sub(1);
        cx.remember(&Memory { next_speaker });
        next_turn(cx);
    }

    fn round(&self, run: &Run) -> Option<u32> {
        Some(record(run).turns + 1)
    }

    fn is_anonymous(&self, run: &Run) -> bool {
        record(run).opening == Opening::Anonymous
    }

    fn role(&self, _: &Run, _: StepKind) -> String {
        "in a debate. Contest what is weak, and agree only when you are convinced.".to_owned()
    }

    fn shown<'a>(&self, run: &Run, log: &'a [Message], _: StepKind) -> Vec<(String, &'a Message)> {
        prompt::turns(run, log)
    }

    fn drops_oldest(&self) -> bool {
        true
    }

    fn state(&self, run: &Run, _: StepKind) -> Option<String> {
        run.proposal.as_ref().map(|_| format!("The standing proposal. {}", brief::proposal(run)))
    }

    fn instruction(&self, run: &Run, step: StepKind, way: Way) -> String {
        prompt::instruction(run, step, way)
    }
}

/// Whether the current speaker may ask a person. In the last turn, nobody could use the answer.
pub fn may_ask(run: &Run) -> bool {
    let debate = record(run);
    debate.may_ask && debate.turns + 1 < debate.max_turns
}

fn next_turn(cx: &mut Context<'_>) {
    let debate = record(cx.run());
    let members = &cx.run().members;
    let mut round = members.iter().enumerate().cycle().skip(cx.memory::<Memory>().next_speaker).take(members.len());
    let next = round.find(|(_, member)| member.is_voter && !member.has_left);
    match next.filter(|_| debate.turns < debate.max_turns) {
        Some((place, speaker)) => {
            let speaker = speaker.id.clone();
            cx.remember(&Memory { next_speaker: place + 1 });
            steps::assign(cx, StepKind::Speak, vec![speaker]);
        }
        None if debate.turns > 0 && debate.failed_turns == debate.turns => {
            let why = format!("every turn failed; {}", cx.state.failure_text());
            ending::end(cx, Ending::Failed, why);
        }
        None => ending::end(cx, Ending::NoConsensus, format!("{} turns brought no agreement", debate.turns)),
    }
}
