//! `SOUL.md` files and the sets of agents. They are read for each debate, so an edit needs no other step.

use anyhow::{Context, ensure};
use pergola_sdk::profile::{UnknownKeys, parse_yaml};
use pergola_sdk::{local::Home, text};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

macro_rules! shipped {
    ($($path:literal),*) => { [$(($path, include_str!(concat!("../../personas/", $path)))),*] };
}

const SHIPPED: [(&str, &str); 9] = shipped!(
    "sets.yaml",
    "sage/SOUL.md",
    "forge/SOUL.md",
    "pixel/SOUL.md",
    "vista/SOUL.md",
    "cipher/SOUL.md",
    "vigil/SOUL.md",
    "anchor/SOUL.md",
    "lens/SOUL.md"
);
const HEADING: &str = "## who you are";
/// Of a file that has no such heading.
const OPENING_CHARACTERS: usize = 500;

pub struct Personas {
    /// In order of precedence.
    folders: Vec<PathBuf>,
    sets: Sets,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sets {
    sets: BTreeMap<String, Vec<String>>,
    /// The name of an agent's folder, where that is not its own.
    folders: BTreeMap<String, String>,
}

impl Personas {
    /// Copies the shipped files that the Pergola folder lacks into it, for the user to edit.
    pub fn open(chosen: Option<&Path>, home: &Home) -> anyhow::Result<Self> {
        let own = home.path().join("personas");
        for (name, content) in SHIPPED.iter().filter(|(name, _)| !own.join(name).exists()) {
            let written = home.write_private(Path::new("personas").join(name), content.as_bytes());
            written.with_context(|| format!("cannot write to {}", own.display()))?;
        }
        ensure!(chosen.is_none_or(Path::is_dir), "--personas names no folder; create it, or leave the flag out");
        let openclaw = std::env::home_dir().map(|user| user.join(".openclaw/workspace/agents-workspaces"));
        let folders: Vec<_> = chosen.map(Path::to_owned).or(openclaw).into_iter().chain([own]).collect();
        let file = folders.iter().map(|folder| folder.join("sets.yaml")).find(|path| path.is_file());
        let sets = file.map(|path| parse_yaml(&text::read_settings(&path)?, &path, UnknownKeys::Refuse)).transpose()?;
        Ok(Self { folders, sets: sets.unwrap_or_default() })
    }

    pub fn set(&self, task_type: &str) -> anyhow::Result<Vec<String>> {
        let found = self.sets.sets.iter().find(|(name, _)| name.eq_ignore_ascii_case(task_type.trim()));
        let known = self.sets.sets.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        let (_, agents) = found.with_context(|| format!("there is no task type {task_type}; use one of {known}"))?;
        Ok(super::cast::listed(&agents.join(",")))
    }

    pub fn of(&self, agent: &str) -> anyhow::Result<Option<String>> {
        let lower = agent.to_lowercase();
        let names: Vec<_> =
            [agent, &lower].into_iter().chain(self.sets.folders.get(&lower).map(String::as_str)).collect();
        let mut places =
            self.folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name).join("SOUL.md")));
        Ok(places
            .find(|path| path.is_file())
            .map(|path| text::read_settings(&path))
            .transpose()?
            .map(|soul| identity(&soul)))
    }
}

fn identity(soul: &str) -> String {
    let mut lines = soul.lines().map(str::trim);
    match lines.find(|line| line.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase().starts_with(HEADING)) {
        Some(_) => lines.take_while(|line| !line.starts_with("##")).collect::<Vec<_>>().join("\n").trim().to_owned(),
        None => soul.chars().take(OPENING_CHARACTERS).collect(),
    }
}
