//! The account socket, guests, passwords and deactivation.

use pergola_tests::{Actor, Process, Socket, TestApp};
use serde_json::{Value, json};

async fn account_socket(actor: &Actor) -> Socket {
    Socket::open_path(&actor.url, "account", &format!("pergola.v1, bearer.{}", actor.token.expose())).await.unwrap()
}

/// Waits until `r1` has these unread and mention counts.
async fn counts(socket: &mut Socket, expected: [u32; 2]) -> Value {
    loop {
        let room = socket.expect("rooms").await["rooms"][0].take();
        if json!([room["unread"], room["mentions"]]) == json!(expected) {
            return room;
        }
    }
}

#[tokio::test]
async fn the_account_socket_counts_what_others_wrote_since_the_read_mark() {
    let app = TestApp::start().await;
    app.owner.post("r1", "before she joined").await.unwrap();
    let ana = app.person("ana").await;
    let mut socket = account_socket(&ana).await;
    assert_eq!(socket.welcome["rooms"][0]["unread"], 0);
    ana.api.post("r1", "her own").await.unwrap();
    let mention = app.owner.post("r1", "@ANA look").await.unwrap();
    app.owner.post("r1", "more").await.unwrap();
    assert_eq!(counts(&mut socket, [2, 1]).await["last_mention"]["content"], "@ANA look");
    app.boss().http(&format!("DELETE /rooms/r1/messages/{}", mention.id), Value::Null).await;
    counts(&mut socket, [1, 0]).await;
    ana.http("PUT /rooms/r1/read", json!({"seq": 1000})).await;
    ana.http("PUT /rooms/r1/read", json!({"seq": 1})).await;
    assert_eq!(counts(&mut socket, [0, 0]).await["read_seq"], 5);
}

#[tokio::test]
async fn a_new_password_or_deactivation_closes_every_socket() {
    let app = TestApp::start().await;
    let (ana, ben) = (app.person("ana").await, app.person("ben").await);
    let sockets = [ana.socket("").await, account_socket(&ana).await, ben.socket("").await, account_socket(&ben).await];
    assert_eq!(ana.http("POST /auth/password", json!({"current": "wrong", "new": "battery staple"})).await.0, 403);
    ana.http("POST /auth/password", json!({"current": TestApp::PASSWORD, "new": "battery staple"})).await;
    app.boss().http(&format!("PATCH /users/{}", ben.id), json!({"active": false})).await;
    for mut socket in sockets {
        assert_eq!(socket.expect("close").await["code"], 4001);
    }
    app.boss().http(&format!("PATCH /users/{}", ben.id), json!({"active": true})).await;
    assert!(ben.api.me().await.is_err(), "the old token stays revoked");
    ben.api.login("ben@example.com", TestApp::PASSWORD.into()).await.unwrap();
    let owner = app.owner.me().await.unwrap().id;
    assert_eq!(app.boss().http(&format!("PATCH /users/{owner}"), json!({"active": false})).await.0, 403);
}

#[tokio::test]
async fn a_reset_lets_in_someone_who_is_locked_out() {
    let app = TestApp::start().await;
    let ana = app.person("ana").await;
    for _ in 0..6 {
        ana.api.login("ana@example.com", "forgotten".into()).await.unwrap_err();
    }
    let reset = async |email: &str| Process::run(app.command("pergola").args(["reset-password", email]), "").await;
    assert!(reset("anna@example.com").await.reason().ends_with("the accounts include: ana@example.com\n"));
    ana.api.login("ana@example.com", reset("ana@example.com").await.ok().trim().into()).await.unwrap();
    assert!(ana.api.me().await.is_err());
}

#[tokio::test]
async fn a_guest_has_one_room_and_nothing_else() {
    let app = TestApp::start().await;
    let (boss, visitor, _bot) = (app.boss(), app.actor("", "".into()), app.agent("Bot").await);
    app.create_room("r2").await;
    let code = async |guest: bool| {
        let (_, invite) = boss.http("POST /invites", json!({"rooms": ["r1"], "guest": guest})).await;
        invite["url"].as_str().unwrap().split_once('=').unwrap().1.to_owned()
    };
    let (for_guest, for_member) = (code(true).await, code(false).await);
    let form = json!({"email": "dee@example.com", "password": TestApp::PASSWORD, "code": for_guest});
    assert_eq!(visitor.http("POST /auth/register", form).await.0, 403);
    assert_eq!(visitor.http("POST /auth/guest", json!({"token": for_member, "display_name": "Dee"})).await.0, 403);
    let (_, signed_in) = visitor.http("POST /auth/guest", json!({"token": for_guest, "display_name": "boss"})).await;
    let guest = app.actor("", signed_in["token"].as_str().unwrap().into());
    assert_eq!(guest.api.post("r1", "hello").await.unwrap().sender_name, "boss2");

    for route in [
        "GET /users",
        "GET /agents",
        "GET /rooms/r2",
        "POST /rooms",
        "POST /projects",
        "POST /agents/Bot/direct",
        "POST /rooms/r1/sub-rooms",
    ] {
        assert_eq!(guest.http(route, json!({"name": "x"})).await.0, 403, "{route}");
    }
    assert_eq!(boss.http("POST /rooms/r2/participants", json!({"name": "boss2"})).await.0, 400);
}

#[tokio::test]
async fn a_direct_room_admits_no_admin_and_follows_its_agent() {
    let app = TestApp::start().await;
    let (ben, boss, _bot) = (app.person("ben").await, app.boss(), app.agent("Bot").await);
    let id = ben.http("POST /agents/Bot/direct", Value::Null).await.1["id"].as_str().unwrap().to_owned();
    assert_eq!(boss.http(&format!("POST /rooms/{id}/participants"), json!({"name": "boss"})).await.0, 403);
    boss.http("PUT /agents/Bot", json!({"name": "Helper"})).await;
    app.owner.delete_agent("Helper").await.unwrap();
    let room = ben.api.room(&id).await.unwrap().room;
    assert!(room.name == "Helper" && room.archived_at.is_some(), "{room:?}");
}
