//! The harness of the whole-system tests: the real binaries, real sockets and a real database.
//!
//! The only stand-in is [`Model`], for the outside model server. Every wait is for an event, and fails after
//! [`PATIENCE`].

mod app;
mod chat;
mod model;
mod process;
mod proxy;
mod socket;
mod terminal;

pub use app::{Actor, TestApp};
pub use chat::Chat;
pub use model::{Answer, Model, Request, delta};
pub use process::{Output, Process, binary};
pub use proxy::Proxy;
pub use socket::Socket;
pub use terminal::Terminal;

use std::time::Duration;

pub const PATIENCE: Duration = Duration::from_secs(60);

/// Waits for `future`, and fails the test with `what` if it takes too long.
pub async fn within<T>(what: &str, future: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}
