//! The Pergola server, as a library.
//!
//! A message goes from `socket` (or `rest`) to its `room`, through `store` to disk, and back through the room to
//! every socket. `docs/architecture.md` follows that path.
//!
//! ```no_run
//! # async fn example() -> Result<(), pergola_server::StartError> {
//! let server = pergola_server::Server::start(pergola_server::Config::new("data")).await?;
//! println!("listening on {}", server.url());
//! server.run(std::future::pending()).await;
//! # Ok(()) }
//! ```

mod app;
mod auth;
mod config;
mod data_folder;
mod error;
mod local;
mod page;
mod rest;
mod room;
mod send_rate;
mod server;
mod socket;
mod store;

pub use config::Config;
pub use server::{Server, StartError};
