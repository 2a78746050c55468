//! The rules of a Pergola room, as values in and values out. Nothing here does I/O or reads a clock, so the server,
//! the SDK and the tests all run the same code.
//!
//! - [`mentions`] finds whom a text names.
//! - [`routing`] is the server's side of who answers: it turns mentions and the room's strategy into metadata.
//! - [`policy`] is the agent's side: it turns that metadata into RESPOND, INGEST_ONLY or SKIP.
//! - [`chain`] stops agents that keep waking each other.
//! - [`turns`] keeps each agent's cursor and open turns.
//! - [`protocol`] referees runs: gates, phases, team sessions, debates and AERC.
//! - [`teams`] nominates speakers, runs errands between rooms and keeps the task list.
//! - [`plain`] disarms text for agents that steer by text alone.
//! - [`spending`] prices model calls and holds them to budgets.
//! - [`amend`] edits, deletes and reacts to a message.
//! - [`resume`] keeps a reader's place in the log.
//! - [`access`] says what a role may do, and [`names`] what a name may be.
//!
//! ```
//! use pergola_core::mentions::{Target, scan};
//!
//! let found = scan("@dev please, and not `@Ops`", ["Dev", "Ops"]);
//! assert_eq!(found.len(), 1);
//! assert_eq!(found[0].target, Target::Name("Dev"));
//! ```

pub mod access;
pub mod amend;
pub mod chain;
pub mod mentions;
pub mod names;
pub mod plain;
pub mod policy;
pub mod protocol;
pub mod resume;
pub mod routing;
pub mod spending;
pub mod teams;
pub mod turns;
