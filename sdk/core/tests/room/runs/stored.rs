//! The stored format. `runs.json` holds runs as the first release's own code left them, with their logs' texts.

use pergola_core::run::{Input, Machine, Moment};
use pergola_wire::runs::{Act, Phase};
use pergola_wire::{Kind, Participant, Seq, Timestamp, build};
use serde_json::{Value, json};

const RELEASED: &str = include_str!("../../../../../tests/data/releases/0.1.0/runs.json");

fn released(name: &str) -> Value {
    RELEASED.parse::<Value>().unwrap()[name].take()
}

/// Returns the machine after these acts, and what they wrote. It is stored and read back before each.
fn go_on(name: &str, acts: &[(&str, &str, &str)]) -> (Machine, Vec<String>) {
    let case = released(name);
    let log: Vec<String> = serde_json::from_value(case["log"].clone()).unwrap();
    let machine: Machine = serde_json::from_value(case["state"].clone()).unwrap();
    let proposal = machine.run().proposal.as_ref().map_or("", |standing| &log[standing.seq.0 as usize - 1]);
    let mut machine = machine.with_texts(&log[0], proposal);
    let mut written = Vec::new();
    for (name, kind, text) in acts {
        machine = serde_json::from_value(json!(machine)).unwrap();
        let at = Moment { now: Timestamp::default(), last_seq: Seq((log.len() + written.len()) as u64) };
        let by = build!(Participant { id: (*name).into(), kind: Kind::Agent, agent_id: Some((*name).into()) });
        let act = build!(Act { kind: (*kind).into(), text: (*text).to_owned(), seen_seq: Some(at.last_seq) });
        written.extend(machine.handle(at, Input::Act(&by, &act)).unwrap().into_iter().map(|line| line.text));
    }
    (machine, written)
}

#[test]
fn runs_that_the_release_stored_in_mid_vote_go_on() {
    assert_eq!(go_on("gate", &[("C", "approve", "")]).0.run().result(), Some("Ship."));
    assert_eq!(go_on("phases", &[("C", "approve", "")]).0.run().phase, Phase::Execute);
    assert_eq!(go_on("debate", &[("C", "approve", ""), ("A", "approve", "")]).0.run().result(), Some("Ship."));
    assert_eq!(go_on("sealed", &[("C", "answer", "Pears.")]).1[1..4], ["Plums.", "Figs.", "Pears."]);

    let revisions = ["A", "B", "C"].map(|name| (name, "answer", "I keep mine."));
    let (analysis, _) = go_on("aerc", &[&[("C", "answer", r#"{"value": 9}"#)], &revisions[..]].concat());
    assert_eq!(analysis.run().aerc.as_ref().unwrap().rounds[0].parameters["scale_kg"], 2.0);
}

#[test]
fn a_revealed_answer_is_no_longer_in_an_upgraded_state() {
    assert!(json!(go_on("sealed", &[]).0).to_string().contains("Plums."));
    assert!(!json!(go_on("sealed", &[("C", "answer", "Pears.")]).0).to_string().contains("Plums."));
}

#[test]
fn the_keys_are_fixed_and_a_run_that_does_not_fit_is_an_error() {
    let stored = json!(go_on("debate", &[("C", "approve", "")]).0);
    let keys = |value: &Value| {
        let mut keys = Vec::from_iter(value.as_object().unwrap().keys().cloned());
        keys.sort();
        keys.join(" ")
    };
    assert_eq!(
        [&stored, &stored["members"]["A"], &stored["batch"], &stored["memory"]].map(keys),
        [
            "awaiting_approval batch chatter deadline failure failure_seq format gates is_deadline_chosen last_progress \
             members memory paused_since phase_seq proposal_span run step_seconds times_people until_idle versions",
            "answered has_missed hints is_reminded last_wake other_run_end unanswered",
            "failures sealed size step",
            "next_speaker",
        ]
    );
    let refusal = |change: fn(&mut Value)| {
        let mut stored = stored.clone();
        change(&mut stored);
        serde_json::from_value::<Machine>(stored).unwrap_err().to_string()
    };
    assert!(refusal(|stored| stored["format"] = json!(3)).starts_with("its format is 3"));
    assert!(refusal(|stored| drop(stored.as_object_mut().unwrap().remove("versions"))).contains("versions"));
}
