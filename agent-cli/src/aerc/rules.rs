//! The complexity score and the judge, on lines of JSON.

use anyhow::Context;
use pergola_sdk::rules::protocol::aerc;
use pergola_sdk::text;
use pergola_sdk::wire::build;
use pergola_sdk::wire::runs::{AercOptions, Conflict, Round};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::Write;

#[derive(Deserialize)]
pub struct Task {
    task: String,
    #[serde(default)]
    config: AercOptions,
    #[serde(default)]
    agents: Vec<String>,
}

#[derive(Deserialize)]
pub struct History {
    max_rounds: u32,
    rounds: Vec<Logged>,
}

#[derive(Deserialize)]
struct Logged {
    params: BTreeMap<String, Value>,
    conflicts: Vec<(String, f64)>,
}

pub fn assess(Task { task, config, agents }: Task) -> Value {
    json!(aerc::assess(&task, &config, &agents))
}

pub fn judge(History { max_rounds, rounds }: History) -> Value {
    let rounds = rounds.into_iter().map(|Logged { params, conflicts }| {
        build!(Round {
            parameters: params.into_iter().filter_map(|(name, value)| Some((name, value.as_f64()?))).collect(),
            conflicts: conflicts.into_iter().map(|(id, severity)| build!(Conflict { id, severity })).collect(),
        })
    });
    json!({"verdict": aerc::judge(&rounds.collect::<Vec<_>>(), max_rounds)})
}

pub fn answer_lines<T: DeserializeOwned>(answer: fn(T) -> Value) -> anyhow::Result<()> {
    for (number, line) in (1..).zip(std::io::stdin().lines()) {
        let line = line.with_context(|| format!("line {number} cannot be read; save the input as UTF-8"))?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if !line.is_empty() {
            let case =
                serde_json::from_str(line).with_context(|| format!("line {number} is not as --help describes"))?;
            writeln!(std::io::stdout(), "{}", text::printable_json(&answer(case)))?;
        }
    }
    Ok(())
}
