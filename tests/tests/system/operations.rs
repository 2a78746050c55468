//! What an operator uses: settings, metrics, logs, backups and retention.

use pergola_sdk::Start;
use pergola_sdk::wire::rest::HistoryQuery;
use pergola_sdk::wire::{ErrorCode, Outgoing, Seq, build};
use pergola_tests::{Process, TestApp, http_client};
use serde_json::{Value, json};

async fn fetch(url: &str) -> (u16, String) {
    let response = http_client().get(url).send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

#[tokio::test]
async fn a_setting_comes_from_a_flag_then_the_environment_then_the_file() {
    let mut app = TestApp::start().await;
    let setup = async |app: &TestApp| app.boss().http("GET /auth/setup", Value::Null).await.1;
    app.write(
        "pergola.yaml",
        "\u{feff}Public-URL: https://file.example\r\n\r\nopen_registration: true\r\nlisten: 192.0.2.1:1\r\n",
    );
    app.crash_and_restart().await;
    assert_eq!(
        setup(&app).await,
        json!({"needs_first_account": true, "open_registration": true, "public_url": "https://file.example", "stores_providers": true})
    );
    app.write(".env", "PERGOLA_PUBLIC_URL=https://env.example\nPERGOLA_OPEN_REGISTRATION=no\n");
    app.crash_and_restart().await;
    assert_eq!(
        setup(&app).await,
        json!({"needs_first_account": true, "open_registration": false, "public_url": "https://env.example", "stores_providers": true})
    );

    for (file, expected) in [
        ("send_rate: 1\nlisten: nowhere", "line 2"),
        ("send_rate: 1\nsend_rat: 2", "line 2"),
        ("send_rate: fast", "line 1"),
    ] {
        app.write("wrong.yaml", file);
        let reason = Process::run(app.command("pergola").args(["--config", "wrong.yaml"]), "").await.reason();
        assert!(reason.contains("wrong.yaml") && reason.contains(expected), "{reason}");
    }
}

#[tokio::test]
async fn metrics_readiness_and_json_logs_say_what_happened() {
    let mut app = TestApp::with_flags(&["--metrics-listen", "127.0.0.1:0", "--json-logs"]).await;
    let metrics = app.server.printed("Metrics are at ").await;
    let ana = app.person("ana").await.join().await;
    let root = ana.say("one").await;
    app.database.fail_inserts("entries", "TRUE", "disk on fire").await;
    assert!(ana.room.send(pergola_sdk::wire::Outgoing::from("two").in_thread(Some(root.id))).await.is_err());

    let (_, text) = fetch(metrics.trim()).await;
    for line in [
        "pergola_sockets 1",
        "pergola_active_rooms 1",
        "pergola_entries_total 1",
        r#"pergola_append_failures_total{cause="database"} 1"#,
        r#"pergola_http_responses_total{status="101"} 1"#,
    ] {
        assert!(text.lines().any(|given| given == line), "no {line} in {text}");
    }
    assert_eq!(
        (fetch(&format!("{}/metrics", app.url())).await.0, fetch(&format!("{}/readyz", app.url())).await.0),
        (404, 200)
    );
    app.server.printed("disk on fire").await;
    let logged: Value = serde_json::from_str(app.server.output().stderr.lines().next().unwrap()).unwrap();
    assert_eq!(
        [&logged["level"], &logged["message"], &logged["error"]],
        ["ERROR", "cannot store messages", "disk on fire"]
    );
}

#[tokio::test]
async fn a_backup_made_under_load_restores_all_that_was_acknowledged_before_it() {
    let mut app = TestApp::on(None, &["--send-rate", "0"]).await;
    let person = app.person("ana").await;
    let ana = person.join().await;
    let file = person.api.upload("r1", "a.bin", vec![0, 1]).await.unwrap();
    ana.say(build!(Outgoing { content: "kept".into(), attachments: vec![file.id.clone()] })).await;
    let run = async |app: &TestApp, arguments: &str| {
        Process::run(app.command("pergola").args(arguments.split(' ')), "").await
    };
    tokio::select! {
        made = run(&app, "backup copy.db") => made.ok(),
        never = async { loop { ana.say("more").await; } } => never,
    };
    ana.room.leave();
    assert!(run(&app, "backup copy.db").await.reason().contains("that file exists"));
    app.owner.post("r1", "too late").await.unwrap();
    app.server.kill().await;
    assert!(run(&app, "restore copy.db").await.reason().contains("has a database; move that folder away"));

    std::fs::remove_dir_all(app.home().join("data")).unwrap();
    app.write("notes.txt", "not a database, but someone's notes");
    assert!(run(&app, "restore notes.txt").await.reason().contains("file is not a database"));
    run(&app, "restore copy.db").await.ok();
    app.start_again().await;
    let log = app.transcript().await;
    assert!(log[0] == "ana: kept" && log[1..].iter().all(|line| line == "ana: more"), "{log:?}");
    assert_eq!(person.api.download("r1", &file.id).await.unwrap(), [0, 1]);
    assert_eq!(person.api.search("kept").await.unwrap().len(), 1);
    assert_eq!(person.api.post("r1", "next").await.unwrap().seq.0, log.len() as u64 + 1);
}

#[tokio::test]
async fn retention_erases_the_start_of_the_log_and_readers_go_on_from_there() {
    let mut app = TestApp::start().await;
    let ana = app.person("ana").await;
    let file = ana.api.upload("r1", "a.bin", vec![1]).await.unwrap();
    let first = ana
        .api
        .post("r1", build!(Outgoing { content: "KIWI one".into(), attachments: vec![file.id.clone()] }))
        .await
        .unwrap();
    ana.api.post("r1", "KIWI two").await.unwrap();
    ana.api.post("r1", "MELON three").await.unwrap();
    ana.http(&format!("PUT /rooms/r1/messages/{}/reactions/x", first.id), Value::Null).await;
    ana.api.post("r1", "MELON five").await.unwrap();
    app.database.sql("UPDATE entries SET created_at = 0 WHERE seq <= 2").await;
    app.set(json!({"retention_days": 1})).await;

    let welcome = ana.socket(&format!("since_seq=1&since_id={}", first.id)).await.welcome;
    assert_eq!(json!([welcome["first_seq"], welcome["since_seq"], welcome["log_replaced"]]), json!([3, 2, false]));
    assert_eq!(app.transcript().await, ["ana: MELON three", "ana: MELON five"]);
    assert_eq!(ana.api.search("KIWI").await.unwrap(), []);
    assert_eq!(ana.api.download("r1", &file.id).await.unwrap_err().code(), Some(ErrorCode::NotFound));

    app.database.sql("UPDATE entries SET created_at = 0").await;
    let mut reader = ana.join_from("r1", Start::After(Seq(5))).await;
    app.set(json!({"retention_days": 1})).await;
    assert_eq!(
        ana.api
            .history("r1", &HistoryQuery::default())
            .await
            .unwrap()
            .into_iter()
            .map(|m| m.content)
            .collect::<Vec<_>>(),
        [""]
    );
    assert_eq!((reader.say("six").await.seq, reader.at(6).await.content), (Seq(6), "six".to_owned()));
    app.server.terminate().await;
    let stored = app.database.contents().await;
    assert!(stored.contains("six") && !stored.contains("KIWI") && !stored.contains("MELON"));
}

#[tokio::test]
async fn each_program_completes_its_own_flags() {
    let app = TestApp::start().await;
    for (program, flag) in [("pergola", "--database-url"), ("agent-cli", "--engine"), ("client-cli", "--room")] {
        let script = Process::run(app.command(program).args(["completions", "bash"]), "").await.ok();
        assert!(script.contains(flag) && script.contains(&format!("-o default {program}")), "{program}");
    }
}
