//! The path of a message: from a [`socket`] to its [`room`], through the store to disk, and back to every socket.
//!
//! It is a crate apart from the server's routes so that a quick build can optimise this path alone.

pub mod anygarden;
pub mod cron;
pub mod metrics;
pub mod room;
pub mod socket;
pub mod tabs;
pub mod websocket;
