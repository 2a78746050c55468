//! Whole-system tests. They are one program, so that they are linked once.

mod access;
mod accounts;
mod agent_cli;
mod agent_loop;
mod chain_limit;
mod chat_client;
mod client_cli;
mod context;
mod delivery;
mod exactly_once;
mod openai;
mod real_model;
mod routing;
mod startup;
#[cfg(unix)]
mod terminal;
mod wire;
