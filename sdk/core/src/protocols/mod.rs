//! The kinds of run. Each is a [`Protocol`] in a folder of its own, with its options, state and prompts.
//!
//! To add one, give it a [`RunKind`] and a line in [`of`].

pub mod aerc;
pub mod debate;
mod gate;
mod phases;
pub mod review;
mod session;

use crate::run::Protocol;
use pergola_wire::runs::RunKind;

pub(crate) const NO_SUCH_KIND: &str = "There is no such kind of run; use gate, phases, session, debate, aerc or review";

pub fn of(kind: RunKind) -> &'static dyn Protocol {
    match kind {
        RunKind::Gate => &gate::Gate,
        RunKind::Phases => &phases::Phases,
        RunKind::Review => &review::Reviewing,
        RunKind::Debate => &debate::Debating,
        RunKind::Aerc => &aerc::Analysis,
        // A client shows a kind that it does not know as one with nothing to decide.
        RunKind::Session | _ => &session::TeamSession,
    }
}
