//! The kernel of runs. It knows members, steps, sealing, ballots and deadlines, and names no protocol.
//!
//! A [`Machine`] takes an input and the time, and gives entries for the room's log. While it does, the functions of
//! these modules and its [`Protocol`] work on a `Context`.
//!
//! | Module | Decides |
//! |---|---|
//! | `start` | Whether a request makes a run, and who is in it |
//! | `input` | What a member's act or message is to the run |
//! | `talk` | Where members speak freely: who may write where, and whom it wakes |
//! | `steps` | Where they speak in turn: one answer each, in time, and sealed if need be |
//! | `showing` | How their answers appear in the log |
//! | `ballot` | Proposals and votes. Nothing else counts a vote |
//! | `phase` | What follows a ballot |
//! | `clock`, `watch` | Deadlines, reminders, failures and departures |
//! | `ending` | The outcome |
//! | `stored` | The format in which a run is kept |
//!
//! [`marker`] reads votes from text, and [`brief`] says where a run stands.

pub(crate) mod ballot;
pub mod brief;
mod clock;
mod context;
pub(crate) mod ending;
mod input;
mod machine;
pub mod marker;
pub(crate) mod phase;
mod protocol;
pub(crate) mod showing;
pub(crate) mod start;
mod state;
pub(crate) mod steps;
mod stored;
mod talk;
mod watch;

pub use context::Context;
pub use input::{Input, Post};
pub use machine::{Interest, Line, Machine, Moment};
pub use protocol::{Protocol, Setup, Stage, Subject};

use pergola_wire::{ErrorCode, Problem};

pub(crate) fn invalid(detail: impl Into<String>) -> Problem {
    Problem::new(ErrorCode::Invalid, detail.into())
}
