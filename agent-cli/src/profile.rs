//! An agent's description in a YAML file. It names the variable that holds a key, never the key.

use anyhow::{anyhow, bail};
use pergola_sdk::{local::Home, text};
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    pub name: Option<String>,
    pub engine: Option<String>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    pub system_prompt: Option<String>,
    pub max_tokens: Option<u32>,
    pub temperature: Option<f64>,
    pub rooms: Vec<String>,
}

impl Profile {
    /// `name` is a file's path, or stands for `agents/NAME.yaml` in the Pergola folder.
    pub fn load(name: &str) -> anyhow::Result<Self> {
        let saved = Home::find()?.path().join("agents").join(format!("{name}.yaml"));
        let places = [PathBuf::from(name), saved.clone(), saved.with_extension("yml")];
        let Some(path) = places.iter().find(|path| path.is_file()) else {
            bail!("there is no profile {name}; give a file's path, or save it as {}", saved.display());
        };
        // Without the snippet, which would print a key that someone had put in the file.
        serde_saphyr::from_str(&text::read_settings(path)?)
            .map_err(|error| anyhow!("{}: {}", path.display(), error.without_snippet()))
    }
}
