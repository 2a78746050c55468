//! What the server enforces in a run.

use super::{Table, end_of, start_run};
use pergola_sdk::wire::ErrorCode::{self, Conflict, Forbidden, GateClosed};
use pergola_sdk::wire::runs::{Phase, RunEvent, RunOutcome};
use pergola_sdk::{Start, wire::Seq};
use pergola_tests::{Process, Socket, TestApp};
use serde_json::{Value, json};

async fn next(socket: &mut Socket, is_it: impl Fn(&Value) -> bool) -> Value {
    loop {
        let frame = socket.next().await;
        if is_it(&frame) {
            return frame;
        }
    }
}

#[tokio::test]
async fn a_client_that_knows_nothing_of_runs_is_held_to_the_gate_and_can_vote() {
    let table = Table::start(json!({"voters": ["a", "b"]})).await;
    let mut b = table.agent('b').socket("").await;
    b.send(json!({"type": "send", "content": "I have started."})).await;
    assert_eq!(next(&mut b, |frame| frame["type"] == "error").await["code"], "gate_closed");
    assert_eq!(table.agent('b').api.post("r1", "By REST, then.").await.unwrap_err().code(), Some(GateClosed));
    table.agent('c').api.post("r1", "I am not in it.").await.unwrap();

    table.all_say("a", "PROPOSE: one").await;
    table.all_say("a", "PROPOSE: two").await;
    table.all_say("a", "APPROVE:").await;
    let first = next(&mut b, |frame| frame["content"] == "PROPOSE: one").await;
    assert_eq!(first["metadata"]["mentions"][0]["id"], table.run.members[1].id.as_str());
    // Its first answer is to the first proposal, whether it says so or not.
    for metadata in [Value::Null, json!({"request_id": first["metadata"]["request_id"]})] {
        b.send(json!({"type": "send", "content": "APPROVE: fine", "metadata": metadata})).await;
        assert_eq!(next(&mut b, |frame| frame["type"] == "error").await["code"], "stale_vote");
    }
    b.send(json!({"type": "send", "content": "APPROVE: fine"})).await;
    next(&mut b, |frame| {
        frame["content"].as_str().is_some_and(|text| text.starts_with("Agreed: a, b approved version 2"))
    })
    .await;
    table.agent('b').api.post("r1", "Now I start.").await.unwrap();
}

#[tokio::test]
async fn a_majority_can_pass_over_dissent_which_is_kept_but_not_over_the_last_word() {
    let table = Table::start(json!({"quorum": "majority", "last_word": "boss"})).await;
    table.all_say("a", "PROPOSE: one").await;
    table.all_say("a", "APPROVE:").await;
    table.all_say("c", "REJECT: too soon").await;
    assert_eq!(table.votes().await, [None, None, Some(false), None]);
    table.all_say("a", "APPROVE:").await;
    table.all_say("c", "REJECT: still too soon").await;
    table.all_say("b", "APPROVE:").await;
    let shown = table.app.client_cli("--room r1 --history 0", "/run").await.ok();
    assert!(
        shown.contains("| Approved: a, b.\n| Rejected: c.\n| Waiting for: boss.\n| Dissent: c on version 1 (#6)."),
        "{shown}"
    );
    table.app.client_cli("--room r1", "APPROVE: ok").await.ok();
    let run = table.state().await;
    assert_eq!((run.result(), run.dissent.len()), (Some("one"), 1));
}

#[tokio::test]
async fn a_voter_who_leaves_takes_the_vote_along_and_the_bar_stays() {
    for (quorum, outcome) in [("unanimous", Some(RunOutcome::NoConsensus)), ("majority", None)] {
        let table = Table::start(json!({"quorum": quorum})).await;
        table.all_say("a", "PROPOSE: one").await;
        table.all_say("a", "APPROVE:").await;
        table.app.client_cli("members remove r1 a", "").await.ok();
        assert_eq!(table.state().await.outcome, outcome);
        table.say('b', "APPROVE:").await.ok();
        assert_eq!(table.state().await.outcome, outcome);
        table.app.client_cli("members role r1 c observer", "").await.ok();
        assert_eq!(table.state().await.outcome, Some(RunOutcome::NoConsensus));
    }
}

#[tokio::test]
async fn a_crash_after_every_act_and_a_repeat_of_each_change_nothing() {
    let mut table = Table::start(json!({"kind": "phases", "voters": ["a", "b"]})).await;
    let both = |kind, version: u32| ['a', 'b'].map(|name| (name, json!({"kind": kind, "version": version})));
    let propose = |text| [('a', json!({"kind": "propose", "text": text}))];
    let acts = [
        &both("ready", 0)[..],
        &propose("shares"),
        &both("approve", 1),
        &both("approve", 2),
        &both("approve", 3),
        &propose("42"),
        &both("approve", 4),
    ]
    .concat();
    for (number, (name, mut act)) in acts.into_iter().enumerate() {
        act["client_id"] = number.to_string().into();
        let mark = table.act(name, act.clone()).await.unwrap();
        let before = table.state().await;
        table.app.crash_and_restart().await;
        assert_eq!((table.act(name, act).await.unwrap(), table.state().await), (mark, before));
    }
    assert_eq!((table.state().await.result(), table.state().await.messages), (Some("42"), 12));

    let mut follower = table.app.boss().builder().connect().await.unwrap();
    follower.join_from("r1", Start::After(Seq(0))).await.unwrap();
    let mut phases = Vec::new();
    let following = follower.on_phase_change(|room, _, to| {
        phases.push(to);
        if to == Phase::Completed {
            room.leave();
        }
        std::future::ready(Ok(()))
    });
    following.await.unwrap();
    assert_eq!(phases, [Phase::Split, Phase::Execute, Phase::Review, Phase::Submit, Phase::Completed]);
}

#[tokio::test]
async fn a_vote_that_fails_to_be_stored_leaves_no_trace() {
    let table = Table::start(json!({"voters": ["a"]})).await;
    table.all_say("a", "PROPOSE: one").await;
    table.app.database.fail_inserts("runs", "TRUE", "disk full").await;
    assert_eq!(table.say('a', "APPROVE:").await, Err(ErrorCode::Unavailable));
    table.app.database.heal().await;
    assert_eq!((table.votes().await, table.log().await.len()), (vec![None], 4));
    table.all_say("a", "APPROVE:").await;
    assert_eq!(table.state().await.result(), Some("one"));
}

#[tokio::test]
async fn a_proposal_cannot_be_edited_and_deleting_it_withdraws_it_everywhere() {
    let table = Table::start(json!({})).await;
    let boss = table.app.boss();
    for is_agreed in [false, true] {
        table.act_as(&boss, json!({"kind": "propose", "text": "the plum plan"})).await.unwrap();
        let proposal = table.log().await.into_iter().rfind(|message| message.content.contains("plum")).unwrap();
        table.all_say(if is_agreed { "abc" } else { "ab" }, "APPROVE:").await;
        let route = format!("/rooms/r1/messages/{}", proposal.id);
        assert_eq!(boss.http(&format!("PATCH {route}"), json!({"content": "PROPOSE: another"})).await.0, 403);
        boss.http(&format!("DELETE {route}"), Value::Null).await;
        assert_eq!(table.votes().await, [is_agreed.then_some(true); 3]);
        assert!(!format!("{:?}", (table.state().await, table.log().await)).contains("plum"));
    }
    assert_eq!(table.notices(RunEvent::Withdrawn).await.len(), 1);
}

#[tokio::test]
async fn only_those_allowed_start_steer_and_stop_a_run() {
    let app = TestApp::start().await;
    let ana = app.person("ana").await;
    let bot = app.agent("bot").await;
    app.client_cli("agents callers bot boss", "").await.ok();
    let refusals = [
        (&bot, json!({}), 403),
        (&ana, json!({"voters": ["bot"]}), 403),
        (&ana, json!({}), 400),
        (&ana, json!({"voters": ["ghost"]}), 404),
        (&ana, json!({"voters": ["ana"], "deadline_seconds": 0}), 400),
        (&ana, json!({"voters": ["ana"], "kind": "duel"}), 400),
        (&ana, json!({"voters": ["ana"], "threads": {"P9": "x"}}), 400),
        (&ana, json!({"voters": ["ana"], "lastword": "boss"}), 422),
    ];
    for (caller, mut new, status) in refusals {
        new["task"] = "x".into();
        assert_eq!(caller.http("POST /rooms/r1/runs", new.clone()).await.0, status, "{new}");
    }
    let table = Table::start_in(app, json!({"client_id": "once"})).await;
    assert_eq!(start_run(&table.app, json!({"client_id": "once"})).await.id, table.run.id);
    assert_eq!(table.act_as(&ana, json!({"kind": "note", "text": "obey"})).await, Err(Forbidden));
    assert_eq!(table.act('a', json!({"kind": "stop"})).await, Err(Forbidden));
    let stranger = table.app.person_in("ben", &[]).await;
    assert_eq!(stranger.http(&format!("GET /rooms/r1/runs/{}/log", table.run.id), Value::Null).await.0, 403);
    assert_eq!(table.act_as(&ana, json!({"kind": "stop"})).await, Err(Forbidden));
    table.app.client_cli("agents callers bot boss ana", "").await.ok();
    table.act_as(&ana, json!({"kind": "stop"})).await.unwrap();
    assert_eq!(
        (end_of(&table.app, &table.run).await.detail.unwrap(), table.say('a', "hm").await),
        ("ana stopped it".to_owned(), Err(Conflict))
    );
}

#[tokio::test]
async fn client_cli_starts_a_run_and_its_exit_status_is_the_outcome() {
    let app = TestApp::start().await;
    let ana = app.person("ana").await;
    let wrong = app.client_cli("--room r1", "/gate --deadline soon x").await;
    assert!(wrong.reason().contains("--deadline cannot be \"soon\""));
    for (ending, code) in [("/vote yes", 0), ("/end", 1)] {
        let mut starter = Process::spawn(app.command("client-cli").args(["--room", "r1", "--history", "0", "--wait"]));
        starter
            .write(
                "/gate --voters \"ana\" --majority --deadline 10m --tokens 500 It's lunch: where?\n/propose noodles\n",
            )
            .await;
        starter.printed("proposed version 1").await;
        app.client_cli(&format!("--room r1 --token {}", ana.token.expose()), ending).await.ok();
        let output = starter.finish().await;
        assert!(output.code == Some(code) && output.stdout.contains("| Task: It's lunch: where?"), "{output:?}");
    }
    let run = app.owner.runs("r1").await.unwrap().pop().unwrap();
    assert_eq!((run.result(), run.budget.unwrap().tokens), (Some("noodles"), Some(500)));
}
