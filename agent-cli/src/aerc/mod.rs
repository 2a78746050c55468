//! `agent-cli aerc`: an [`analysis`] that a [`file`](mod@file) describes, and the [`rules`] on their own.

mod analysis;
mod file;
mod gates;
mod hooks;
mod report;
mod rules;

use crate::cases::answer_each;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run an analysis, and write REPORT.md and result.json
    Run(Box<analysis::Args>),
    /// Read {"task","config","agents"} from standard input, an object a line; print score, tier, agents and max_rounds
    Assess,
    /// Read {"max_rounds","rounds":[{"params","conflicts"}]} from standard input, an object a line; print the verdict
    Judge,
}

pub async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Run(args) => return analysis::run(*args).await,
        Command::Assess => answer_each("task, config and agents", rules::assess)?,
        Command::Judge => answer_each("max_rounds and rounds", rules::judge)?,
    }
    Ok(ExitCode::SUCCESS)
}
