//! Each way in which agent-augury 0.3 can report an agreement that did not happen, or fail to end. Those that are a
//! matter of rules alone are in the tests of `pergola-core`.

use super::{Table, end_of, start_run};
use pergola_sdk::wire::ErrorCode::{NotParticipant, StaleVote};
use pergola_sdk::wire::runs::{RunEvent, RunOutcome};
use pergola_tests::{Answer, Model, Process, TestApp};
use serde_json::json;

#[tokio::test]
async fn h1_a_vote_is_for_the_version_that_its_sender_had_seen() {
    let table = Table::start(json!({})).await;
    table.all_say("a", "PROPOSE: one").await;
    table.all_say("b", "APPROVE:").await;
    let seen = table.log().await.last().unwrap().seq;
    table.all_say("a", "PROPOSE: two").await;
    table.all_say("ac", "APPROVE:").await;
    let late = [
        json!({"text": "APPROVE:", "seen_seq": seen}),
        json!({"kind": "approve", "version": 1}),
        json!({"kind": "approve", "version": 2, "seen_seq": seen}),
        json!({"text": "APPROVE:"}),
    ];
    for vote in late {
        assert_eq!(table.act('b', vote).await, Err(StaleVote));
    }
    let (_, refusal) = table.agent('b').http("POST /rooms/r1/messages", json!({"content": "APPROVE v1:"})).await;
    assert!(refusal["detail"].as_str().unwrap().ends_with("Version 2, by a:\n  two"), "{refusal}");
    assert_eq!(table.votes().await, [Some(true), None, Some(true)]);
    table.act('b', json!({"text": "APPROVE v2:"})).await.unwrap();
    assert_eq!(table.state().await.result(), Some("two"));
}

#[tokio::test]
async fn h6_nobody_can_join_a_gate_or_wipe_its_votes() {
    let table = Table::start(json!({"voters": ["a", "b"], "helpers": ["c"]})).await;
    table.all_say("a", "PROPOSE: one").await;
    table.all_say("a", "APPROVE:").await;
    table.act('c', json!({"kind": "create_thread", "thread": "plan", "members": ["c"]})).await.unwrap();
    for text in ["REJECT: no", "APPROVE:", "PROPOSE: mine"] {
        assert_eq!(table.say('c', text).await, Err(NotParticipant));
    }
    let outsider = table.app.person("ana").await;
    assert_eq!(table.act_as(&outsider, json!({"kind": "reject", "version": 1})).await, Err(NotParticipant));
    let forged = json!({"content": "REJECT: no", "metadata": {"run": {"id": table.run.id, "counted_as": "reject"}}});
    assert_eq!(outsider.http("POST /rooms/r1/messages", forged).await.1["metadata"].get("run"), None);
    assert_eq!(table.votes().await, [Some(true), None, None]);
}

#[tokio::test]
async fn h8_a_silent_voter_is_reminded_once_and_then_the_deadline_ends_it_also_in_an_empty_room_after_a_crash() {
    let mut table = Table::start(json!({"deadline_seconds": 8})).await;
    table.all_say("a", "PROPOSE: one").await;
    table.all_say("ab", "APPROVE:").await;
    table.app.crash_and_restart().await;
    pergola_tests::within("the deadline", async {
        while table.state().await.outcome.is_none() {
            tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        }
    })
    .await;
    let run = table.state().await;
    assert_eq!((run.outcome, run.result()), (Some(RunOutcome::TimedOut), None));
    assert_eq!(run.detail.unwrap(), "the deadline passed; c did not vote on version 1");
    assert!(matches!(&table.notices(RunEvent::Reminder).await[..], [only] if only.starts_with("c: ")));
    assert!(table.say('c', "APPROVE:").await.is_err());
}

#[tokio::test]
async fn h11_no_file_is_written_until_the_gate_is_open() {
    let app = TestApp::start().await;
    let write = |name| json!({"name": "write_file", "arguments": {"path": name, "content": "x"}});
    let send = |text| json!({"name": "send_message", "arguments": {"content": text}});
    let script = json!([{"tool_calls": [write("early"), send("PROPOSE: write"), send("APPROVE:")]}, {"tool_calls": [write("late")]}]);
    app.write("work/.keep", "");
    app.write("s.yaml", json!({"gate": {}, "agents": [{"engine": "fake", "folder": "work", "tools": ["write_files"], "script": script}]}));
    let log = Process::run(app.command("agent-cli").args(["session", "--demo", "--config", "s.yaml"]), "").await.ok();
    assert!(log.contains("called write_file, which failed: gate_closed"), "{log}");
    assert_eq!(["early", "late"].map(|name| app.home().join("work").join(name).exists()), [false, true]);
}

#[tokio::test]
async fn h13_a_model_that_keeps_failing_fails_the_run_and_is_never_quoted_as_a_reply() {
    let app = TestApp::start().await;
    let model = Model::start(|_| Answer::error(500, json!({"message": "PROPOSE: on fire"}))).await;
    let _agent = app.run_agent("bot", &model, &[]).await;
    let run = end_of(&app, &start_run(&app, json!({"until_idle": true})).await).await;
    assert_eq!(
        (run.outcome, run.messages, model.requests().len()),
        (Some(RunOutcome::Failed), 0, 8),
        "four tries, and four after the reminder"
    );
    assert!(
        run.detail.unwrap().contains("HTTP 500")
            && model.requests().iter().all(|request| !request.text.contains("on fire"))
    );
}
