//! The three programs with a real language model.

use pergola_tests::{Process, TestApp};
use serde_json::Value;

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run scripts/test"))
}

/// Asks through `client-cli`, and returns the streamed pieces and the stored reply.
async fn ask(app: &TestApp, question: &str) -> (Vec<String>, String) {
    let printed = app.client_cli("--room demo --history 0 --json --wait", question).await.ok();
    let frames: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let reply = frames.iter().position(|frame| frame["sender_name"] == "openai").unwrap_or_else(|| panic!("{printed}"));
    let pieces = frames[..reply].iter().filter(|frame| frame["type"] == "stream");
    let pieces = pieces.map(|frame| frame["text"].as_str().unwrap().to_owned()).collect();
    (pieces, frames[reply]["content"].as_str().unwrap().to_owned())
}

#[tokio::test]
#[ignore = "needs llama.cpp and a model, which scripts/test installs"]
async fn llama_cpp_streams_answers_into_a_room_through_both_apis() {
    let mut llama = tokio::process::Command::new(variable("PERGOLA_TEST_LLAMA_SERVER"));
    llama.args(["-m", &variable("PERGOLA_TEST_MODEL"), "--host", "127.0.0.1", "--port", "0", "-c", "2048", "--jinja"]);
    let mut llama = Process::spawn(&mut llama);
    let url = llama.printed("server is listening on ").await;

    for engine in ["openai", "anthropic"] {
        let app = TestApp::start().await;
        let mut command = app.command("agent-cli");
        command.args([
            "--engine",
            engine,
            "--name",
            "openai",
            "--room",
            "demo",
            "--max-tokens",
            "40",
            "--temperature",
            "0",
        ]);
        let mut agent = Process::spawn(command.args(["--base-url", &format!("{}/v1", url.trim())]));
        agent.printed("is listening in").await;
        let (pieces, reply) = ask(&app, "What is the capital of France?").await;
        assert!(reply.contains("Paris") && pieces.len() > 1, "{reply:?} came as {pieces:?}");
        assert!(reply.starts_with(&pieces.concat()), "{reply:?} came as {pieces:?}");
        ask(&app, "And of Italy?").await;
        let usage = app.calls().await.pop().unwrap().usage;
        assert!(
            !usage.estimated && usage.output_tokens > 0 && (1..usage.input_tokens).contains(&usage.cache_read_tokens),
            "{usage:?}"
        );
    }
}

#[tokio::test]
#[ignore = "costs money; set PERGOLA_TEST_OPENAI_KEY and run scripts/test"]
async fn the_openai_api_streams_an_answer_into_a_room() {
    let app = TestApp::start().await;
    let mut command = app.command("agent-cli");
    command.args(["--engine", "openai", "--room", "demo"]).env("OPENAI_API_KEY", variable("PERGOLA_TEST_OPENAI_KEY"));
    let mut agent = Process::spawn(&mut command);
    agent.printed("is listening in").await;
    let (pieces, reply) = ask(&app, "What is the capital of France?").await;
    assert!(reply.contains("Paris") && pieces.concat() == reply, "{reply:?} came as {pieces:?}");
}
