//! Five phases, each ended by a vote: explore, split, execute, review and submit.

use crate::run::ballot::Passed;
use crate::run::phase;
use crate::run::{Context, Protocol, Setup, Stage, Subject};
use pergola_wire::runs::{NewRun, Phase, Run};
use pergola_wire::{Participant, Problem, build};

const GATES: &[(Phase, &str)] =
    &[(Phase::Split, "plan"), (Phase::Execute, "worklog"), (Phase::Review, "review"), (Phase::Submit, "answer")];

pub struct Phases;

impl Protocol for Phases {
    fn set_up(&self, new: &NewRun, _: &Participant, _: &[Participant]) -> Result<Setup, Problem> {
        Ok(Setup { request: new.clone(), run: build!(Run { phase: Phase::Explore }), gates: GATES, ..Setup::default() })
    }

    fn usual_calls(&self, _: &Run, agents: u32) -> u32 {
        50 * agents.max(2)
    }

    fn describe_phase(&self, run: &Run) -> String {
        let lead = run.name_of(&run.lead);
        match run.phase {
            Phase::Explore => "Phase 1, explore: each looks into the task alone, and then says so.".to_owned(),
            Phase::Split => format!("Phase 2, split: {lead} proposes who does what, and the voters decide on it."),
            Phase::Execute => {
                "Phase 3, execute: each does their share, posts findings at once, and approves when it is done.".into()
            }
            Phase::Review => "Phase 4, review: each posts their result with its evidence, checks the others', and \
                              approves the work or has it done again."
                .to_owned(),
            Phase::Submit => format!("Phase 5, submit: {lead} proposes the final answer, and the voters decide on it."),
            _ => "The five phases are complete.".to_owned(),
        }
    }

    fn stage(&self, phase: Phase) -> Stage {
        let about = |subject| Stage { subject, ..Stage::default() };
        match phase {
            Phase::Explore => Stage { thread_of: Some(Phase::Split), ..about(Subject::Readiness) },
            Phase::Split => about(Subject::Proposal),
            Phase::Execute => about(Subject::Work),
            Phase::Review => Stage { back_to: Some(Phase::Execute), ..about(Subject::Work) },
            Phase::Submit => Stage { is_last: true, ..about(Subject::FinalAnswer) },
            _ => Stage::default(),
        }
    }

    fn advance(&self, cx: &mut Context<'_>, passed: Passed) {
        let next = match cx.run().phase {
            Phase::Explore => Phase::Split,
            Phase::Split => Phase::Execute,
            Phase::Execute => Phase::Review,
            Phase::Review => Phase::Submit,
            _ => Phase::Completed,
        };
        phase::advance(cx, passed, next);
    }
}
