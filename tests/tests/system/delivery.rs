//! The log: one order, no gap, no repeat, and nothing seen before it is stored.

use futures_util::future::join_all;
use pergola_sdk::wire::{ErrorCode, Message, Outgoing, Seq};
use pergola_sdk::{EventKind, Room, Start};
use pergola_tests::{Actor, Proxy, TestApp, within};
use serde_json::{Value, json};

async fn send_all(room: &Room, texts: impl Iterator<Item = String>) {
    let mut receipts = Vec::new();
    for text in texts {
        receipts.push(room.enqueue(text).await.unwrap());
    }
    assert!(within("the receipts", join_all(receipts)).await.iter().all(Result::is_ok));
}

fn numbered(messages: &[Message]) -> Vec<(u64, String)> {
    messages.iter().map(|message| (message.seq.0, message.content.clone())).collect()
}

#[tokio::test]
async fn a_reader_cut_off_for_300_messages_gets_each_once_in_order_while_more_arrive() {
    let app = TestApp::start().await;
    let link = Proxy::to(&app.url()).await;
    let ben = app.person("ben").await.join().await;
    let mut ana = app.person("ana").await.through(&link).join().await;
    ben.say("1").await;
    ana.at(1).await;
    link.cut();
    send_all(&ben.room, (2..=301).map(|n| n.to_string())).await;

    link.restore();
    let mut last = 301;
    let keep_sending = async {
        loop {
            last += 1;
            ben.say(last.to_string()).await;
        }
    };
    tokio::select! { () = keep_sending => {}, () = ana.connected(2) => {} }
    last += 1;
    ben.say(last.to_string()).await;
    ana.at(last).await;
    assert_eq!(numbered(&ana.messages()), (1..=last).map(|n| (n, n.to_string())).collect::<Vec<_>>());
}

#[tokio::test]
async fn on_the_wire_a_replay_and_live_messages_join_without_gap_repeat_or_ceiling() {
    let app = TestApp::start().await;
    let ana = app.person("ana").await;
    let ben = app.person("ben").await.join().await;
    send_all(&ben.room, (1..=10_500).map(|n| n.to_string())).await;
    let read = async {
        let mut socket = ana.socket("since_seq=0").await;
        for seq in 1..=11_000 {
            let message = socket.expect("message").await;
            assert_eq!((&message["seq"], &message["content"]), (&json!(seq), &json!(seq.to_string())));
        }
    };
    tokio::join!(read, send_all(&ben.room, (10_501..=11_000).map(|n| n.to_string())));
}

#[tokio::test]
async fn senders_at_the_same_time_are_seen_in_one_order_and_each_in_its_own() {
    let app = TestApp::start().await;
    let mut chats = Vec::new();
    for name in ["ana", "ben", "cho"] {
        chats.push(app.person(name).await.join().await);
    }
    join_all(chats.iter().map(|chat| send_all(&chat.room, (0..200).map(|n| n.to_string())))).await;
    for chat in &mut chats {
        chat.at(600).await;
    }
    let log = chats[0].messages();
    assert!(chats.iter().all(|chat| chat.messages() == log));
    for name in ["ana", "ben", "cho"] {
        let own = log
            .iter()
            .filter(|message| message.sender_name == name)
            .map(|message| message.content.parse::<u32>().unwrap());
        assert_eq!(own.collect::<Vec<_>>(), (0..200).collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn a_repeated_client_id_returns_the_stored_message_also_after_a_crash() {
    let mut app = TestApp::start().await;
    let ana = app.person("ana").await;
    let ben = app.person("ben").await;
    let mut socket = ana.socket("").await;
    let frame = json!({"type": "send", "content": "once", "client_id": "c1"});
    socket.send(frame.clone()).await;
    socket.send(frame.clone()).await;
    let stored = socket.expect("message").await;
    assert_eq!((&stored["seq"], &stored["client_id"]), (&json!(1), &json!("c1")));
    assert_eq!(socket.expect("message").await, stored);

    app.crash_and_restart().await;
    let mut socket = ana.socket("").await;
    socket.send(frame).await;
    assert_eq!(socket.expect("message").await, stored);
    assert_eq!(ana.api.post("r1", Outgoing::from("changed").with_client_id("c1")).await.unwrap().content, "once");
    assert_eq!(ben.api.post("r1", Outgoing::from("ben's own").with_client_id("c1")).await.unwrap().seq, Seq(2));
}

#[tokio::test]
async fn a_client_id_is_recognised_after_a_crash_however_many_messages_have_followed() {
    let mut app = TestApp::start().await;
    let ana = app.person("ana").await;
    let post = async |id: &str| ana.api.post("r1", Outgoing::from("text").with_client_id(id)).await.unwrap().seq;
    assert_eq!(post("old").await, Seq(1));
    app.server.kill().await;
    // Enough for a start to move the ids into their index.
    let many = "WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < 70000)
                INSERT INTO entries (room_id, seq, id, participant_id, sender_name, client_id, created_at, content)
                SELECT room_id, n, 'm' || n, participant_id, sender_name, 'c' || n, created_at, '' FROM numbers, entries";
    app.database.sql(many).await;
    app.start_again().await;
    assert_eq!(post("recent").await, Seq(70_001));

    app.crash_and_restart().await;
    for (id, seq) in [("old", 1), ("c70000", 70_000), ("recent", 70_001), ("new", 70_002)] {
        assert_eq!(post(id).await, Seq(seq), "{id}");
    }
}

#[tokio::test]
async fn a_member_who_does_not_read_is_closed_without_holding_up_the_room_and_resumes() {
    let app = TestApp::start().await;
    let ana = app.person("ana").await;
    let ben = app.person("ben").await;
    let mut stalled = ana.socket("").await;
    let mut sender = ben.socket("").await;
    let large = "x".repeat(128 * 1024);
    let mut sent = 0;
    // The room says that she has gone offline when it gives up on her.
    loop {
        sender.send(json!({"type": "send", "content": large})).await;
        sent += 1;
        assert!(sent < 1000, "the queue has no bound");
        if sender.until("message").await.iter().any(|frame| frame["online"] == false) {
            break;
        }
    }

    let frames = stalled.until("close").await;
    let seqs: Vec<_> = frames.iter().filter_map(|frame| frame["seq"].as_u64()).collect();
    assert_eq!(frames.last().unwrap()["code"], 4008);
    assert_eq!(seqs, (1..=seqs.len() as u64).collect::<Vec<_>>());
    let mut resumed = ana.socket(&format!("since_seq={}", seqs.len())).await;
    for seq in seqs.len() + 1..=sent {
        assert_eq!(resumed.expect("message").await["seq"], seq);
    }
}

#[tokio::test]
async fn a_failed_commit_is_reported_seen_by_nobody_and_leaves_no_hole() {
    let app = TestApp::start().await;
    app.set(json!({"chain_limit": 1})).await;
    let agent = app.agent("A").await.join().await;
    let _other = app.agent("B").await;
    let mut ana = app.person("ana").await.join().await;
    app.database.fail_inserts("entries", "new.content LIKE '%doomed'", "disk on fire").await;

    let error = agent.room.send("@B doomed").await.unwrap_err();
    assert_eq!(error.code(), Some(ErrorCode::Unavailable));
    assert_eq!(error.to_string(), "The server could not store this (disk on fire); send it again later");
    assert_eq!(agent.say("@B fine").await.seq, Seq(1));
    assert_eq!(ana.at(1).await.content, "@B fine");
    assert_eq!(app.owner.room("r1").await.unwrap().held_from, None, "the lost message did not count toward the chain");
}

#[tokio::test]
async fn a_room_that_is_behind_the_store_catches_up_and_decides_again() {
    let app = TestApp::start().await;
    let mut ana = app.person("ana").await.join().await;
    ana.say("first").await;
    app.database.sql("INSERT INTO entries (room_id, seq, id, sender_name, created_at, content) SELECT id, 2, 'm2', 'ben', 0, 'from elsewhere' FROM rooms").await;
    assert_eq!(ana.say("third").await.seq, Seq(3));
    ana.at(3).await;
    assert_eq!(numbered(&ana.messages()), [(1, "first".into()), (2, "from elsewhere".into()), (3, "third".into())]);
}

#[tokio::test]
async fn a_log_restored_from_a_backup_is_noticed_even_when_it_has_grown_past_the_reader() {
    let mut app = TestApp::start().await;
    let link = Proxy::to(&app.url()).await;
    let person = app.person("ana").await;
    let mut ana = person.through(&link).join_from("r1", Start::Recent(10)).await;
    ana.say("kept").await;
    ana.say("lost with the disk").await;
    link.cut();
    app.server.kill().await;
    app.database.sql("DELETE FROM entries WHERE seq = 2").await;
    app.start_again().await;
    for text in ["new two", "new three"] {
        app.owner.post("r1", text).await.unwrap();
    }

    link.restore();
    ana.connected(2).await;
    assert!(ana.events.iter().any(|event| matches!(event, EventKind::Connected(welcome) if welcome.log_replaced)));
    assert_eq!(numbered(&ana.messages())[2..], [(1, "kept".into()), (2, "new two".into()), (3, "new three".into())]);
    assert_eq!(person.socket("since_seq=1&epoch=another").await.welcome["log_replaced"], true);
    assert_eq!(person.socket("since_seq=1").await.welcome["log_replaced"], false);
}

#[tokio::test]
async fn past_the_send_rate_a_sender_is_slowed_and_loses_nothing() {
    let app = TestApp::with_flags(&["--send-rate", "10"]).await;
    let ana = app.person("ana").await;
    send_all(&ana.join().await.room, (1..=20).map(|n| n.to_string())).await;
    let (_, log) = ana.http("GET /rooms/r1/messages", Value::Null).await;
    let log: Vec<Message> = serde_json::from_value(log).unwrap();
    assert_eq!(numbered(&log), (1..=20).map(|n| (n, n.to_string())).collect::<Vec<_>>());
    // Ten may go at once and the rest take a second. A slow machine only makes this longer.
    assert!(log[19].created_at.since(log[0].created_at).as_millis() >= 500);
}

/// Sends 100 messages without waiting, and returns their echoes.
async fn burst(sender: &Actor, word: &str) -> Vec<Value> {
    let mut socket = sender.socket("").await;
    for number in 0..100 {
        let text = format!("{word}-{number}.");
        socket.send(json!({"type": "send", "content": text, "client_id": format!("{number}{word}")})).await;
    }
    let mut echoes = Vec::new();
    while echoes.len() < 100 {
        echoes.push(socket.expect("message").await);
    }
    echoes
}

#[tokio::test]
async fn a_burst_outlives_a_crash_is_known_when_it_is_sent_again_and_can_be_erased() {
    let mut app = TestApp::start().await;
    let ana = app.person("ana").await;
    let word = "KIWI";
    let mut stored = Vec::new();
    if app.database.url().is_some() {
        stored = burst(&ana, word).await;
        app.server.kill().await;
    } else {
        // A room's first message changes its state, and those that follow reach only the journal.
        ana.join().await.say("first").await;
        let crashing = async {
            stored = burst(&ana, word).await;
            app.server.kill().await;
        };
        app.database.block_appends(crashing).await;
    }
    app.start_again().await;
    assert_eq!(burst(&ana, word).await, stored);

    let erased = burst(&ana, "PLUM").await.pop().unwrap();
    let (status, _) =
        ana.http(&format!("DELETE /rooms/r1/messages/{}", erased["id"].as_str().unwrap()), Value::Null).await;
    assert!(status < 300, "{status}");
    within("the text to leave the disk", async {
        while app.database.contents().await.contains("PLUM-99.") {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
    })
    .await;
}
