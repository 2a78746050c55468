//! An analysis's YAML file, which holds all that is known of its field.

use super::hooks::Hooks;
use pergola_sdk::profile::{Profile, ToolChoice, UnknownKeys, parse_yaml};
use pergola_sdk::wire::runs::{AercOptions, NewRun, RunKind};
use pergola_sdk::wire::{build, spending::Budget};
use serde::Deserialize;
use std::path::Path;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AnalysisFile {
    pub project_name: Option<String>,
    pub task: Option<String>,
    /// The first is the coordinator, whose tools are the team's.
    pub agents: Vec<Profile>,
    pub aerc: AercOptions,
    pub hooks: Hooks,
    deadline_seconds: Option<u32>,
    budget: Option<Budget>,
}

impl AnalysisFile {
    pub fn parse(yaml: &str, path: &Path) -> anyhow::Result<Self> {
        let mut file = parse_yaml::<Self>(yaml, path, UnknownKeys::Refuse)?;
        file.agents = Profile::settle_team(std::mem::take(&mut file.agents), path)?;
        file.hooks.settle(path)?;
        // Analysts are told of every tool that has an entry.
        for choice in file.agents[0].tools.iter().flatten() {
            if let ToolChoice::Command(tool) = choice {
                file.aerc.tools.entry(tool.name.clone()).or_default();
            }
        }
        Ok(file)
    }

    pub fn request(&self, task: &str, client_id: &str) -> NewRun {
        build!(NewRun {
            kind: RunKind::Aerc,
            task: task.to_owned(),
            voters: self.agents.iter().map(|agent| agent.shown_name().to_owned()).collect(),
            aerc: self.aerc.clone(),
            deadline_seconds: self.deadline_seconds,
            budget: self.budget,
            client_id: Some(client_id.to_owned()),
        })
    }
}
