//! Work that goes beyond one question and its answer: errands to other rooms, turn-taking, tasks, schedules and
//! webhooks.

mod automation;
mod errands;
mod tasks;

pub use automation::*;
pub use errands::*;
pub use tasks::*;
