//! A deleted message takes its copies with it.

use crate::{errands::pair, stage::Stage};
use pergola_core::room::{Action, amend::Amendment::Delete};
use pergola_wire::runs::{ActKind, RunEvent};
use pergola_wire::{ErrorCode, Message, Policy, Report, Role, Rule, Seq, Strategy, TurnState, build};
use serde_json::json;

fn holding(room: &Stage, word: &str) -> Vec<Message> {
    room.log.values().filter(|message| json!(message).to_string().contains(word)).cloned().collect()
}

#[test]
fn a_question_takes_its_forward_and_its_result_with_it() {
    for request in ["<#room:ops> KIWI?", "/delegate ops KIWI?"] {
        let (mut here, mut ops) = pair("ana Dev");
        let asked = here.say("ana", request);
        here.deliver(&mut ops);
        ops.answer("Dev", &ops.last(), "MELON");
        ops.deliver(&mut here);
        assert_eq!((holding(&ops, "KIWI").len(), holding(&here, "MELON").len()), (1, 1));

        here.amend("ana", &asked, Delete).unwrap();
        here.deliver(&mut ops);
        assert_eq!([holding(&here, "KIWI"), holding(&ops, "KIWI"), holding(&here, "MELON")], [[], [], []]);
        assert!(here.outbox.is_empty() && ops.outbox.is_empty());
    }
}

#[test]
fn a_question_that_is_deleted_on_its_way_is_erased_as_it_arrives_and_gets_no_answer() {
    let (mut here, mut ops) = pair("ana Dev");
    let asked = here.say("ana", "<#room:ops> KIWI?");
    here.amend("ana", &asked, Delete).unwrap();
    here.deliver(&mut ops);
    assert!(ops.state.errands.is_empty());
    ops.deliver(&mut here);
    assert_eq!([holding(&here, "KIWI"), holding(&ops, "KIWI")], [[], []]);
}

#[test]
fn an_answer_is_struck_from_the_result_and_the_others_stay() {
    for is_on_its_way in [false, true] {
        let (mut here, mut ops) = pair("ana Rep Dev QA");
        here.say("ana", "<#room:ops> ship it?");
        here.deliver(&mut ops);
        let forward = ops.last();
        let answer = ops.answer("Dev", &forward, "KIWI");
        ops.answer("QA", &forward, "yes");
        if !is_on_its_way {
            ops.deliver(&mut here);
        }
        ops.amend("Dev", &answer, Delete).unwrap();
        ops.deliver(&mut here);
        assert_eq!(holding(&here, "KIWI"), []);
        assert!(here.last().content.ends_with("\nDev gave no answer (deleted).\nQA: yes"), "{}", here.last().content);
    }
}

#[test]
fn a_question_takes_the_notices_that_passed_it_on() {
    let mut room = Stage::new("ana A B C");
    room.state.room.speaker_strategy = Strategy::RoundRobin;
    let question = room.say("ana", "KIWI?");
    room.wait(130);
    assert!(holding(&room, "KIWI").len() > 2);
    room.amend("ana", &question, Delete).unwrap();
    assert_eq!(holding(&room, "KIWI"), []);
}

#[test]
fn an_anonymous_answer_is_deleted_by_its_author_through_its_placeholder_or_by_an_admin() {
    let mut room = Stage::new("ana ben A B");
    room.member("ana").role = Role::Admin;
    let run = room.start_run("ana", json!({"kind": "debate", "debate": {"opening": "anonymous"}}));
    let placeholder = room.act_in(&run, "A", ActKind::Answer, "KIWI").unwrap().into_message();
    room.act_in(&run, "B", ActKind::Answer, "MELON").unwrap();
    let revealed = holding(&room, "MELON").remove(0);
    assert_eq!(revealed.metadata.run().unwrap().event, Some(RunEvent::Revealed));

    room.amend("A", &placeholder, Delete).unwrap();
    assert_eq!((holding(&room, "KIWI").len(), holding(&room, "MELON").len()), (0, 1));
    assert_eq!(room.amend("ben", &revealed, Delete).unwrap_err().code, ErrorCode::Forbidden);
    room.amend("ana", &revealed, Delete).unwrap();
    assert_eq!(holding(&room, "MELON"), []);
}

fn fail(room: &mut Stage, agent: &str, seq: Seq) {
    let detail = Some("cannot take KIWI".to_owned());
    let report =
        build!(Report { seq, policy: Policy::Respond, rule: Rule::Run, state: Some(TurnState::Failed), detail });
    room.act(agent, Action::Report(report)).unwrap();
}

#[test]
fn a_runs_task_takes_the_errors_of_its_steps_with_it() {
    let mut room = Stage::new("ana A B");
    let run = room.start_run("ana", json!({"kind": "debate"}));
    while let Some(step) = room.run(&run).assignments.pop() {
        fail(&mut room, step.member.as_str(), step.seq);
    }
    assert_eq!(holding(&room, "KIWI").len(), 11, "ten turns and the ending");
    room.amend("ana", &room.log[&run.task_seq].clone(), Delete).unwrap();
    assert_eq!(holding(&room, "KIWI"), []);
}

#[test]
fn a_run_that_goes_on_forgets_the_error_about_a_deleted_proposal() {
    let mut room = Stage::new("ana A B");
    let run = room.start_run("ana", json!({}));
    let proposal = room.act_in(&run, "A", ActKind::Propose, "Ship.").unwrap().into_message();
    fail(&mut room, "B", proposal.seq);
    assert!(json!(room.state.runs).to_string().contains("KIWI"));
    room.amend("A", &proposal, Delete).unwrap();
    assert!(room.state.runs.len() == 1 && !json!(room.state.runs).to_string().contains("KIWI"));
}

#[test]
fn an_error_goes_with_its_message_even_if_the_agent_has_since_been_missed() {
    let mut room = Stage::new("ana A B");
    let run = room.start_run("ana", json!({}));
    let proposal = room.act_in(&run, "A", ActKind::Propose, "Ship.").unwrap().into_message();
    room.report("A", &room.log[&run.task_seq].clone(), TurnState::Silent);
    fail(&mut room, "B", proposal.seq);
    room.disconnect("B");
    room.wait(900);
    assert_eq!(holding(&room, "B is offline").len(), 1);
    assert!(json!(room.state.runs).to_string().contains("KIWI"));
    room.amend("A", &proposal, Delete).unwrap();
    assert!(room.state.runs.len() == 1 && !json!(room.state.runs).to_string().contains("KIWI"));
}
