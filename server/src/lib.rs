//! The Pergola server, as a library.
//!
//! It has the routes, sign-in, hosted agents and upkeep. Live rooms and their sockets are in `pergola-rooms`, and the
//! database is in `pergola-store`. `docs/architecture.md` follows a message through them.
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
mod briefing;
mod clearing;
mod cluster;
mod config;
mod data_folder;
mod deliveries;
mod error;
mod hosting;
mod inbox;
mod korean;
mod limits;
mod maintenance;
mod mcp;
mod metrics;
mod outbound;
mod pipes;
mod reading;
mod rest;
mod retention;
mod server;
mod socket;
mod web;

pub use config::Config;
pub use hosting::Provider;
pub use maintenance::{back_up, copy_to_postgres, reset_password, restore};
#[doc(hidden)]
pub use reading::document;
pub use server::{Server, StartError};
