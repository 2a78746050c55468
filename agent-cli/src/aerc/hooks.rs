//! Programs that are told of an analysis's progress. They watch; only a human gate holds the run.

use anyhow::{Context, ensure};
use pergola_sdk::wire::runs::{Phase, Run, RunEvent, RunMark, RunOutcome};
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

const NAMES: &str = "on_start on_round_start before_plan after_plan before_do after_do before_check after_check \
                     before_act after_act on_round_end on_error on_complete";
const TIME_LIMIT: Duration = Duration::from_secs(60);

#[derive(Default, Deserialize)]
#[serde(from = "BTreeMap<String, Vec<String>>")]
pub struct Hooks {
    commands: BTreeMap<String, Vec<String>>,
    folder: PathBuf,
}

impl From<BTreeMap<String, Vec<String>>> for Hooks {
    fn from(commands: BTreeMap<String, Vec<String>>) -> Self {
        Self { commands, ..Self::default() }
    }
}

impl Hooks {
    /// They run beside their file.
    pub fn settle(&mut self, file: &Path) -> anyhow::Result<()> {
        self.folder = file.parent().unwrap_or(file).join(".");
        for (name, command) in &self.commands {
            ensure!(
                NAMES.split(' ').any(|known| known == name),
                "{}: there is no hook {name}; use any of {NAMES}",
                file.display()
            );
            ensure!(
                !command.is_empty(),
                "{}: the hook {name} is empty; list a program and its arguments",
                file.display()
            );
        }
        Ok(())
    }

    pub async fn tell(&self, mark: &RunMark, run: &Run) {
        let names: &[_] = match (mark.event, mark.to) {
            (Some(RunEvent::Started), _) => &["on_start"],
            (_, Some(Phase::Analyze)) => &["on_round_start", "before_plan"],
            (_, Some(Phase::RunTools)) => &["after_plan", "before_do"],
            (_, Some(Phase::CrossReview)) => &["after_do", "before_check"],
            (_, Some(Phase::Converge)) => &["after_check", "before_act"],
            (Some(RunEvent::Round), _) => &["after_act", "on_round_end"],
            (Some(RunEvent::Ended), _) if mark.outcome == Some(RunOutcome::Failed) => &["on_error"],
            (Some(RunEvent::Ended), _) => &["on_complete"],
            _ => &[],
        };
        for (name, command) in names.iter().filter_map(|name| self.commands.get_key_value(*name)) {
            if let Err(error) =
                self.call(command, &json!({"hook": name, "round": mark.round, "run": run}).to_string()).await
            {
                tracing::warn!("the hook {name} failed: {error:#}");
            }
        }
    }

    async fn call(&self, command: &[String], input: &str) -> anyhow::Result<()> {
        let mut file = tempfile::tempfile()?;
        writeln!(file, "{input}").and_then(|()| file.rewind())?;
        let mut program = tokio::process::Command::new(&command[0]);
        let running = program.args(&command[1..]).current_dir(&self.folder).stdin(file).kill_on_drop(true).status();
        let status = tokio::time::timeout(TIME_LIMIT, running).await.context("it took over 60 s")??;
        ensure!(status.success(), "{status}");
        Ok(())
    }
}
