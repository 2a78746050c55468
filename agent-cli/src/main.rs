//! `agent-cli`: runs an AI agent in Pergola rooms.

mod policy;
mod profile;
mod run;

use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// Runs an AI agent in Pergola rooms.
///
/// On the server's computer it needs no token, and creates its agent and its rooms:
///
///     agent-cli --engine openai --room r1
#[derive(Parser)]
#[command(name = "agent-cli", version, args_conflicts_with_subcommands = true, verbatim_doc_comment)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    agent: run::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Read reply-policy cases from standard input, a JSON object a line, and print {"policy","rule"} for each
    Policy,
}

fn main() -> ExitCode {
    pergola_sdk::program::main("agent-cli", async || {
        let args = Cli::parse();
        match args.command {
            Some(Command::Policy) => policy::run(std::io::stdin().lock(), std::io::stdout().lock())?,
            None => run::run(args.agent).await?,
        }
        anyhow::Ok(ExitCode::SUCCESS)
    })
}
