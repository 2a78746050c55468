//! What a room's server does besides routing and runs.
//!
//! The [`Floor`] nominates speakers, and [`Errands`] collect answers for other rooms. Both `wait` for agents by the
//! same rules. [`Request`] finds an errand in a message, a [`Letter`] carries it there and back, and the [`Board`]
//! holds the tasks.

mod board;
mod errands;
mod floor;
mod letter;
mod request;
mod wait;

pub use board::Board;
pub use errands::Errands;
pub use floor::{Floor, Pass};
pub use letter::{Ask, Letter, Return};
pub use request::Request;
pub use wait::{Clock, Sign, answered_request, request_id};

/// The start of `text`, within `limit` bytes and an ellipsis.
fn excerpt(text: &str, limit: usize) -> String {
    if text.len() <= limit { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(limit)]) }
}
