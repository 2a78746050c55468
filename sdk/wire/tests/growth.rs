//! An old client has to survive a newer server.

use pergola_wire::rest::{Login, Secret};
use pergola_wire::{Mention, Rule, ServerFrame, Timestamp, TurnState, build};
use serde_json::{from_value, json};

#[test]
fn unknown_frames_fields_and_values_are_tolerated() {
    assert_eq!(from_value::<ServerFrame>(json!({"type": "hologram", "x": 1})).unwrap(), ServerFrame::Unknown);
    let turn = json!({"type": "turn", "seq": 1, "rule": "astrology", "state": "dreaming", "mood": "calm"});
    let Ok(ServerFrame::Turn(turn)) = from_value(turn) else { panic!() };
    assert_eq!((turn.rule, turn.state), (Rule::Unknown, Some(TurnState::Unknown)));

    let mentions = json!([{"type": "group", "id": "g"}, {"type": "legacy", "name": "PM"}]);
    let Ok(ServerFrame::Message(message)) = from_value(json!({"type": "message", "metadata": {"mentions": mentions}}))
    else {
        panic!()
    };
    assert_eq!(message.metadata.mentions(), [Mention::Name { name: "PM".into() }]);
}

#[test]
fn times_are_read_with_any_offset_and_written_in_utc() {
    let time: Timestamp = from_value(json!("2026-12-25T09:00:00.5+09:00")).unwrap();
    assert_eq!(json!(time), "2026-12-25T00:00:00.500000Z");
}

#[test]
fn a_secret_is_sent_but_never_shown() {
    let login = build!(Login { password: Secret::from("hunter2") });
    assert_eq!(json!(login)["password"], "hunter2");
    assert!(!format!("{login:?}").contains("hunter2"));
}
