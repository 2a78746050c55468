//! `agent-cli debate` and `agent-cli aerc`.

mod aerc;
mod debate;

use pergola_tests::{Output, Process, TestApp};
use serde_json::Value;

fn spawn(app: &TestApp, arguments: &str) -> Process {
    Process::spawn(app.command("agent-cli").args(arguments.split(' ')))
}

async fn run(app: &TestApp, arguments: &str, input: &str) -> Output {
    Process::run(app.command("agent-cli").args(arguments.split(' ')), input).await
}

fn read(app: &TestApp, path: &str) -> String {
    std::fs::read_to_string(app.home().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn read_json(app: &TestApp, path: &str) -> Value {
    read(app, path).parse().unwrap()
}
