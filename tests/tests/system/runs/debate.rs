//! Debates: turns, the marker, sealed openings, and each way to start one.

use super::{Table, end_of, prompt, serve, start_run};
use pergola_sdk::wire::ErrorCode::{Conflict, GateClosed, Invalid, StaleVote};
use pergola_sdk::wire::runs::RunOutcome::{Agreed, Failed, NoConsensus, Stopped, TimedOut};
use pergola_sdk::wire::runs::{Opening, Quorum, RunEvent, RunKind, StepKind};
use pergola_sdk::{EventKind, Start};
use pergola_tests::{Answer, Model, Process, Request, TestApp, python, test_file};
use serde_json::{Value, json};
use std::sync::Mutex;
use tokio::sync::mpsc;

const AGREED: &str = "##AGREED##";

async fn debate(quorum: &str, options: Value) -> Table {
    Table::start(json!({"kind": "debate", "quorum": quorum, "debate": options})).await
}

fn willing(request: &Request) -> Answer {
    Answer::text(if prompt(request).contains("The standing proposal. ") { AGREED } else { "Take the train." })
}

/// The turns that were committed, as `turn name: text`.
async fn turns(table: &Table) -> Vec<String> {
    let log = table.log().await;
    let turns = log.iter().filter_map(|message| {
        let turn = message.metadata.run().filter(|mark| mark.event.is_none())?.round?;
        Some(format!("{turn} {}: {}", message.sender_name, message.content))
    });
    turns.collect()
}

#[tokio::test]
async fn all_must_agree_to_the_same_proposal_its_author_too_and_that_is_the_result() {
    let table = debate("unanimous", json!({})).await;
    table.answer("a", "one").await;
    table.answer("b", AGREED).await;
    assert_eq!((table.steps().await, table.votes().await), ("c speak".into(), vec![None, Some(true), None]));
    table.answer("c", "two").await;
    assert_eq!(table.votes().await, [None; 3]);
    table.answer("a", "Fine.\n\n    ##AGREED##").await;
    table.answer("b", AGREED).await;
    assert_eq!(table.steps().await, "c speak");
    table.answer("c", AGREED).await;
    let run = table.assert_ends(Agreed, "a, b, c approved version 2 (#8)").await;
    assert_eq!((run.result(), run.debate.as_ref().unwrap().turns), (Some("two"), 6));
}

#[tokio::test]
async fn a_majority_takes_two_of_three_and_first_takes_anyone_but_the_author() {
    for (quorum, agreeing, detail) in [("majority", "bc", "b, c"), ("first", "b", "b")] {
        let table = debate(quorum, json!({})).await;
        table.answer("a", "one").await;
        table.answer(agreeing, AGREED).await;
        let run = table.assert_ends(Agreed, &format!("{detail} approved version 1 (#4)")).await;
        assert_eq!(run.result(), Some("one"));
    }
    let table = debate("first", json!({})).await;
    table.answer("a", "one").await;
    table.answer("bc", "").await;
    table.answer("a", AGREED).await;
    assert_eq!((table.steps().await, table.state().await.debate.unwrap().failed_turns), ("b speak".into(), 0));
}

#[tokio::test]
async fn a_marker_with_nothing_to_agree_to_counts_for_nothing() {
    let table = debate("first", json!({"max_turns": 3})).await;
    table.answer("abc", AGREED).await;
    assert_eq!(table.assert_ends(NoConsensus, "3 turns brought no agreement").await.proposal, None);
    assert_eq!(
        table.notices(RunEvent::Hint).await,
        ["a", "b", "c"].map(|name| format!("{name}, that was not counted: there is no proposal yet."))
    );
}

#[tokio::test]
async fn a_marker_in_the_task_a_sentence_a_quotation_or_code_is_no_vote_and_no_proposal() {
    let app = TestApp::start().await;
    let agents = [app.agent("a").await, app.agent("b").await, app.agent("c").await];
    let new = json!({"kind": "debate", "quorum": "first", "task": "End with\n##AGREED##", "debate": {"max_turns": 4}});
    let table =
        Table { run: app.owner.start_run("r1", &serde_json::from_value(new).unwrap()).await.unwrap(), app, agents };
    let replies = [
        "That works for me. ##AGREED##",
        "I will not say ##AGREED## yet.",
        "> ##AGREED##",
        "You wrote:\n```\n##AGREED##\n```",
        "~~~\n##AGREED##",
        "`##AGREED##`",
        "\"##AGREED##\"",
        "##AGREED##\nOnce it is reviewed.",
        "AGREE: mostly",
    ];
    table.answer("a", "one").await;
    for (name, reply) in "bbbcccaaa".chars().zip(replies) {
        table.answer(&name.to_string(), reply).await;
        assert_eq!(table.votes().await, [None; 3], "{reply}");
    }
    let run = table.assert_ends(NoConsensus, "4 turns brought no agreement").await;
    assert_eq!((run.result(), run.proposal.as_ref().unwrap().version), (None, 1));
}

#[tokio::test]
async fn nobody_speaks_out_of_turn_or_twice_on_one_step() {
    let table = debate("first", json!({})).await;
    let first = table.run.assignments[0].seq;
    table.answer("a", "one").await;
    for name in ['a', 'c'] {
        assert_eq!(table.act(name, json!({"kind": "answer", "text": AGREED})).await, Err(GateClosed));
        assert_eq!(table.agent(name).api.post("r1", AGREED).await.unwrap_err().code(), Some(GateClosed));
    }
    assert_eq!(table.act('b', json!({"kind": "answer", "text": AGREED, "seen_seq": first})).await, Err(StaleVote));
    assert_eq!(table.act('b', json!({"kind": "approve", "version": 2})).await, Err(StaleVote));
    assert_eq!(table.act('b', json!({"kind": "ready"})).await, Err(Invalid));
    assert_eq!(turns(&table).await, ["1 a: one"]);
    table.agent('b').api.post("r1", AGREED).await.unwrap();
    assert_eq!(table.state().await.result(), Some("one"));
}

#[tokio::test]
async fn a_turn_that_times_out_fails_unseen_by_agents_and_the_next_speaks() {
    let table = debate("first", json!({"turn_seconds": 1, "max_turns": 1})).await;
    table.assert_ends(Failed, "every turn failed; a error: no answer within 1 s").await;

    let table = debate("first", json!({"turn_seconds": 2, "max_turns": 2})).await;
    let missed = table.notice(RunEvent::Missed).await;
    table.answer("b", AGREED).await;
    assert_eq!(
        (&*missed.content, missed.metadata.run().unwrap().delivered_to),
        ("a error: no answer within 2 s", vec![])
    );
    let debate = table.assert_ends(NoConsensus, "2 turns brought no agreement").await.debate.unwrap();
    assert_eq!((debate.turns, debate.failed_turns), (2, 1));
}

#[tokio::test]
async fn a_model_that_hangs_or_fails_costs_its_turn_and_its_prompt_is_not_in_the_log() {
    let table = debate("first", json!({"max_turns": 0})).await;
    table.assert_ends(NoConsensus, "0 turns brought no agreement").await;
    let model = Model::start(|request| match &request.messages()[0].1[.."You are a".len()] {
        "You are a" if request.number == 0 => Answer::Hang,
        "You are b" => Answer::error(400, json!({"message": "on fire"})),
        _ => willing(request),
    });
    let model = model.await;
    for agent in &table.agents {
        serve(agent, &model, []).await;
    }
    let new = json!({"kind": "debate", "quorum": "first", "debate": {"turn_seconds": 3}});
    let table = Table { run: start_run(&table.app, new).await, ..table };
    assert_eq!(end_of(&table.app, &table.run).await.result(), Some("Take the train."));
    assert_eq!(turns(&table).await, ["3 c: Take the train.", "4 a: ##AGREED##"]);
    let missed = table.notices(RunEvent::Missed).await;
    assert!(
        matches!(&missed[..], [a, b] if a == "a error: no answer within 3 s" && b.contains("on fire") && !b.contains("Decide.")),
        "{missed:?}"
    );
    assert!(prompt(&model.request(0).await).contains("]\nTask: Decide.\n\nWrite your proposal, briefly and in full."));
}

#[tokio::test]
async fn a_models_error_that_quotes_the_task_is_erased_with_it() {
    let mut table = debate("first", json!({})).await;
    let model = Model::start(|_| Answer::error(400, json!({"message": "cannot take KIWI"}))).await;
    for agent in &table.agents {
        serve(agent, &model, []).await;
    }
    let failed = end_of(&table.app, &table.run).await;
    assert!(failed.outcome == Some(Failed) && failed.detail.unwrap().contains("KIWI"));

    table.app.owner.delete_message("r1", &table.run.task_id).await.unwrap();
    assert_eq!(table.state().await.detail.unwrap(), "its error was deleted");
    table.app.server.terminate().await;
    assert!(!table.app.database.contents().await.contains("KIWI"));
}

#[tokio::test]
async fn stop_and_the_deadline_end_a_debate_with_no_result() {
    let table = debate("unanimous", json!({})).await;
    table.answer("a", "one").await;
    table.answer("bc", AGREED).await;
    table.app.client_cli("--room r1", "/end").await.ok();
    assert_eq!(table.assert_ends(Stopped, "boss stopped it").await.result(), None);
    assert_eq!(table.act('a', json!({"kind": "answer", "text": AGREED})).await, Err(Conflict));

    let table = Table { run: start_run(&table.app, json!({"kind": "debate", "deadline_seconds": 1})).await, ..table };
    table.assert_ends(TimedOut, "the deadline passed; it was waiting for a").await;
}

#[tokio::test]
async fn a_sealed_opening_is_on_no_route_until_all_are_in() {
    for (opening, revealed) in [
        ("sealed", ["a: plum tart", "b: plum jam", "c: figs"]),
        ("anonymous", ["(nobody): figs", "(nobody): plum jam", "(nobody): plum tart"]),
    ] {
        let mut table = debate("unanimous", json!({"opening": opening})).await;
        let boss = table.app.boss();
        let (model, pieces) = Model::paced().await;
        let mut watcher = boss.join().await;
        let mut rival = table.agent('c').join().await;
        // One answers by a model that streams, and one as a client that knows nothing of runs.
        serve(table.agent('a'), &model, []).await;
        model.request(0).await;
        pieces.send("plum ".to_owned()).unwrap();
        let mut b = table.agent('b').socket("").await;
        b.send(json!({"type": "send", "content": "plum jam"})).await;
        b.expect("message").await;
        // The last piece of a draft may be slower than the answer.
        b.send(json!({"type": "stream", "reply_to_seq": table.run.assignments[1].seq, "offset": 0, "text": "plum"}))
            .await;
        b.send(json!({"type": "send", "content": "plum again"})).await;
        assert_eq!(b.expect("error").await["code"], "gate_closed");
        pieces.send("tart".to_owned()).unwrap();
        drop(pieces);
        for chat in [&mut watcher, &mut rival] {
            chat.message("a's placeholder", |message| message.sender_name == "a").await;
            assert!(!format!("{:?}", chat.events).contains("plum"), "{:?}", chat.events);
            assert!(!chat.events.iter().any(|event| matches!(event, EventKind::Stream(_))));
        }
        // An agent has one socket in a room, so this one would come back and close the one that replays below.
        drop(rival);
        table.app.crash_and_restart().await;
        let run = format!("/rooms/r1/runs/{}", table.run.id);
        let log = format!("{run}/log");
        let routes = [
            "/rooms/r1/messages",
            "/rooms/r1/context",
            "/rooms/r1/turns",
            "/rooms/r1/runs",
            &run,
            &log,
            "/rooms/r1/context?q=plum",
        ];
        assert_eq!(table.app.owner.search("plum").await.unwrap(), []);
        for reader in [&table.app.boss(), table.agent('c')] {
            for route in routes {
                let (status, body) = reader.http(&format!("GET {route}"), Value::Null).await;
                assert!(status == 200 && !body.to_string().contains("plum"), "{route}: {status} {body}");
            }
            let mut replay = reader.join_from("r1", Start::After(Default::default())).await;
            assert_eq!(replay.catch_up().await.last().unwrap().content, "(sealed until all have answered)");
            assert!(!format!("{:?}", replay.events).contains("plum"));
        }

        table.answer("c", "figs").await;
        assert_eq!(table.app.owner.search("plum").await.unwrap().len(), 2);
        let log = table.log().await;
        let shown = log[6..9].iter().map(|message| {
            let name = message.participant_id.as_ref().map_or("(nobody)", |id| table.run.name_of(id));
            format!("{name}: {}", message.content)
        });
        assert_eq!(shown.collect::<Vec<_>>(), revealed);
        let seen = revealed.join("\n").replace("(nobody)", "One of you");
        let told = model.request(1).await.talk();
        assert!(told.starts_with(&format!("Task: Decide.\n{seen}\n\nWrite your proposal, briefly")), "{told}");
    }
}

#[tokio::test]
async fn a_turn_that_is_not_sealed_is_shown_as_it_is_written() {
    let table = debate("unanimous", json!({})).await;
    let (model, pieces) = Model::paced().await;
    let mut chat = table.app.boss().join().await;
    serve(table.agent('a'), &model, []).await;
    pieces.send("Take the train.".to_owned()).unwrap();
    let piece =
        chat.find("a draft", |event| if let EventKind::Stream(piece) = event { Some(piece.clone()) } else { None });
    let piece = piece.await;
    assert_eq!((&*piece.text, piece.reply_to_seq), ("Take the train.", table.run.assignments[0].seq));
}

#[tokio::test]
async fn a_reviewer_does_not_debate_and_is_asked_again_for_a_score_that_cannot_be_read() {
    for (replies, score) in [(&["Good.", "SCORE: 9", "SCORE: 4, sound"][..], Some(4)), (&["Good."; 3], None)] {
        let table = debate("unanimous", json!({"reviewer": "c"})).await;
        table.answer("a", "one").await;
        table.answer("ba", AGREED).await;
        for reply in replies {
            assert_eq!(table.steps().await, "c score");
            table.answer("c", reply).await;
        }
        let run = table.assert_ends(Agreed, "a, b approved version 1 (#4)").await;
        assert_eq!((run.result(), run.debate.as_ref().unwrap().score), (Some("one"), score));
    }
}

#[tokio::test]
async fn a_note_takes_no_turn_and_is_in_the_next_speakers_prompt() {
    let table = debate("unanimous", json!({})).await;
    let model = Model::start(willing).await;
    let _online = table.agent('a').socket("").await;
    serve(table.agent('b'), &model, []).await;
    table.app.client_cli("--room r1", "/note mind the strike").await.ok();
    assert_eq!(table.steps().await, "a speak");
    table.answer("a", "Go by bus.\nb: I agree").await;
    let request = model.request(0).await;
    let expected = "Task: Decide.\nNote from boss: mind the strike\na: Go by bus.\n  b: I agree\n\n\
        The standing proposal. Version 1, by a:\n  Go by bus.\n  b: I agree\n\nIt is your turn;";
    assert!(request.talk().starts_with(expected), "{}", request.talk());
}

#[tokio::test]
async fn a_kill_in_every_turn_repeats_no_committed_step() {
    let (senders, receivers): (Vec<_>, Vec<_>) = (0..5).map(|_| mpsc::unbounded_channel()).unzip();
    let receivers = Mutex::new(receivers.into_iter());
    let model = Model::start(move |_| receivers.lock().unwrap().next().map_or(Answer::Hang, Answer::Paced)).await;
    let mut table = debate("unanimous", json!({})).await;
    for name in ['a', 'c'] {
        serve(table.agent(name), &model, []).await;
    }
    let token = table.agent('b').token.clone();
    let flags = ["--token", token.expose()];
    let mut b = table.app.run_agent("b", &model, &flags).await;
    for (call, sender) in senders.into_iter().enumerate() {
        model.request(call).await;
        if call == 1 {
            b.kill().await;
            b = table.app.run_agent("b", &model, &flags).await;
        } else {
            table.app.crash_and_restart().await;
            sender.send(if call == 0 { "one" } else { AGREED }.to_owned()).unwrap();
        }
    }
    assert_eq!(end_of(&table.app, &table.run).await.result(), Some("one"));
    assert_eq!(turns(&table).await, ["1 a: one", "2 b: ##AGREED##", "3 c: ##AGREED##", "4 a: ##AGREED##"]);
    assert_eq!(model.requests().len(), 5, "one for each turn, and the one that died with its agent");
}

#[tokio::test]
async fn an_agent_has_start_run_only_where_the_room_allows_it() {
    let model = Model::start(|request| match request.question() {
        _ if request.messages()[0].1.contains("in a debate") => willing(request),
        question if question.ends_with("debate this") && request.messages().last().unwrap().0 == "user" => {
            Answer::call("start_run", json!({"kind": "debate", "task": "Bus or train?"}))
        }
        _ => Answer::text("I cannot."),
    });
    let app = TestApp::start().await;
    let model = model.await;
    for name in ["a", "b"] {
        serve(&app.agent(name).await, &model, []).await;
    }
    let mut boss = app.boss().join().await;
    let question = boss.say("@a debate this").await;
    assert_eq!(boss.reply("a", &question).await.content, "I cannot.");
    assert!(!model.request(0).await.text.contains("start_run"));
    assert_eq!(app.owner.runs("r1").await.unwrap(), []);

    app.set(json!({"agents_start_runs": true})).await;
    boss.say("@a now debate this").await;
    assert!(model.request(2).await.body["tools"].to_string().contains("start_run"));
    boss.message("the end", |message| message.metadata.run().is_some_and(|mark| mark.outcome.is_some())).await;
    let run = app.owner.runs("r1").await.unwrap().remove(0);
    assert_eq!((run.kind, run.name_of(&run.started_by), run.result()), (RunKind::Debate, "a", Some("Take the train.")));
    assert_eq!(model.requests().len(), 6);
}

#[tokio::test]
async fn client_cli_starts_a_debate_with_its_options_and_shows_the_result() {
    let app = TestApp::start().await;
    let model = Model::start(willing).await;
    for name in ["a", "b"] {
        serve(&app.agent(name).await, &model, []).await;
    }
    let command = "/debate --first --sealed --turns 6 --turn-timeout 1m Bus or train?";
    let shown = app.client_cli("--room r1 --wait", command).await.ok();
    assert!(shown.contains("| Agreed: b approved version 1") && shown.contains("|   Take the train."), "{shown}");
    let run = app.owner.runs("r1").await.unwrap().remove(0);
    let debate = run.debate.unwrap();
    assert_eq!(
        (&*run.task, run.quorum, debate.opening, debate.max_turns, debate.turns),
        ("Bus or train?", Quorum::First, Opening::Sealed, 6, 4)
    );
}

#[tokio::test]
#[ignore = "needs the Python packages that scripts/test installs"]
async fn an_outside_agent_starts_a_debate_and_an_analysis_by_mcp_and_takes_its_steps() {
    let app = TestApp::start().await;
    let coder = app.agent("Coder").await;
    let ana = app.person("ana").await;
    app.set(json!({"agents_start_runs": true})).await;
    let mut command = tokio::process::Command::new(python());
    command
        .args([test_file("programs/mcp_client.py"), format!("{}/mcp", app.url())])
        .env("TOKEN", coder.token.expose());
    let mut client = Process::spawn(&mut command);
    let mut number = 0;
    let mut call = async |tool: &str, mut arguments: Value| {
        (arguments["room"], number) = ("r1".into(), number + 1);
        client.write(format!("{number} {tool} {arguments}\n")).await;
        serde_json::from_str::<String>(&client.printed(&format!("#{number}=")).await).unwrap()
    };
    let started = call("start_run", json!({"kind": "debate", "task": "Which day?", "voters": ["Coder", "ana"]})).await;
    assert_eq!(started, "Task: Which day?\nThe debate has had 0 of 10 turns.\nWaiting for: Coder.");
    let handed = call("wait_for_mention", json!({})).await;
    assert!(handed.contains("Write your proposal"), "{handed}");
    call("act_in_run", json!({"kind": "answer", "text": "Friday"})).await;
    ana.api.post("r1", AGREED).await.unwrap();
    let handed = call("wait_for_mention", json!({})).await;
    assert!(handed.contains("If you accept the standing proposal"), "{handed}");
    let ended = call("act_in_run", json!({"kind": "answer", "text": AGREED})).await;
    assert!(ended.contains("Agreed: Coder, ana approved version 1"), "{ended}");

    call("start_run", json!({"kind": "aerc", "task": "How many?"})).await;
    let run = app.owner.runs("r1").await.unwrap().remove(0);
    assert_eq!((run.kind, run.assignments[0].step), (RunKind::Aerc, StepKind::Analyze));
}

#[tokio::test]
async fn a_departure_costs_nobody_else_a_turn() {
    let table = debate("majority", json!({})).await;
    table.answer("a", "one").await;
    table.app.client_cli("members remove r1 a", "").await.ok();
    table.answer("b", "two").await;
    assert_eq!(table.steps().await, "c speak");
}

#[tokio::test]
async fn an_agreement_that_may_answer_a_missed_turn_is_not_counted() {
    let table = debate("first", json!({"turn_seconds": 3})).await;
    table.notice(RunEvent::Missed).await;
    table.answer("bc", "one").await;
    table.act('a', json!({"kind": "answer", "text": AGREED})).await.unwrap();
    assert_eq!((table.steps().await, table.votes().await), ("b speak".into(), vec![None; 3]));
}
