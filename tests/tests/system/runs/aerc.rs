//! AERC: rounds, conflicts, estimates, checkpoints, and what it all costs.

use super::{Table, end_of, prompt, serve, start_run};
use pergola_sdk::Tool;
use pergola_sdk::wire::ErrorCode::{GateClosed, Invalid};
use pergola_sdk::wire::runs::RunOutcome::{Agreed, Answered, Failed, NoConsensus, Stopped};
use pergola_sdk::wire::runs::Verdict::{Converged, Converging, SingleRound, Stalled};
use pergola_sdk::wire::runs::{Confidence, Round, Run, RunEvent, Tier};
use pergola_tests::{Answer, Model, Request, TestApp};
use serde_json::{Value, json};

/// The weight of its one word puts the task in this tier.
fn request(tier: Tier, mut options: Value) -> Value {
    let weight = match tier {
        Tier::Lite => 1,
        Tier::Standard => 10,
        _ => 20,
    };
    options["action_weights"] = json!({"decide": weight});
    json!({"kind": "aerc", "aerc": options})
}

fn rounds(run: &Run) -> &[Round] {
    &run.aerc.as_ref().unwrap().rounds
}

/// Each number, as `round name = value (source: who)`.
fn audit(run: &Run) -> Vec<String> {
    let trail = run.aerc.as_ref().unwrap().audit_trail.iter();
    trail
        .map(|at| format!("{} {} = {} ({}: {})", at.round_num, at.parameter, at.value, at.source_type, at.source_name))
        .collect()
}

fn measured(performance: Value) -> String {
    json!([{"tool": "scale", "success": true, "performance": performance}]).to_string()
}

impl Table {
    async fn analysis(tier: Tier, options: Value) -> Self {
        Self::start(request(tier, options)).await
    }

    /// Up to where the round converges.
    async fn work(&self, tool_reports: &str) {
        self.answer("abc", "The load is 99 kg.").await;
        self.answer("a", tool_reports).await;
        self.answer("bc", "I have read it.").await;
    }

    async fn round(&self, conflicts: Value) {
        self.work("[]").await;
        self.answer("a", &conflicts.to_string()).await;
    }

    async fn last_round(&self) -> Round {
        rounds(&self.state().await).last().unwrap().clone()
    }
}

/// A team that calls its tool, and has one conflict that eases a little in each round.
fn quarrelling(request: &Request) -> Answer {
    let name = request.messages()[0].1["You are ".len()..].split(',').next().unwrap();
    let round: u32 = prompt(request).split_once("\nRound ").unwrap().1[..1].parse().unwrap();
    match request.question() {
        step if step.starts_with("Analyse") => Answer::text(format!("analysis {round} of {name}")),
        step if step.starts_with("Call the tools") => Answer::call("scale", json!({})),
        step if step.starts_with("You are the devil's") => Answer::text(format!("objection {round}")),
        step if step.starts_with("Review the others") => Answer::text(format!("review {round} of {name}")),
        step if step.starts_with("Review all") => {
            Answer::text(json!([{"description": "too heavy", "severity": 10 - round}]).to_string())
        }
        _ => Answer::text("It weighs 42 kg."),
    }
}

/// Only the first has the tool.
async fn team(app: &TestApp, size: usize, model: &Model, printed: Result<&'static str, &'static str>) {
    let scale = Tool::new("scale", "Weighs it", json!({"type": "object"}), move |_: Value, _| async move {
        printed.map(str::to_owned)
    });
    for number in 0..size {
        serve(&app.agent(&format!("e{number}")).await, model, (number == 0).then(|| scale.clone())).await;
    }
}

#[tokio::test]
async fn a_conflict_keeps_its_id_whatever_the_model_calls_it_and_a_new_one_blocks_convergence() {
    let table = Table::analysis(Tier::Rigorous, json!({})).await;
    let conflict =
        |id: &str, description: &str, severity: u8| json!({"id": id, "description": description, "severity": severity});
    table.round(json!([conflict("x", "too heavy", 9), conflict("x", "too dear", 8)])).await;
    table.round(json!([conflict("c2", "costs too much", 6), conflict("c7", "Too heavy", 7)])).await;
    table.round(json!([conflict("c9", "too late", 9)])).await;
    table.round(json!([])).await;
    table.answer("a", "Build it.").await;
    let run = table.assert_ends(Agreed, "it converged in round 4, with no conflict open").await;
    let ids = |round: &Round| round.conflicts.iter().map(|conflict| conflict.id.clone()).collect::<Vec<_>>().join(" ");
    assert_eq!(rounds(&run).iter().map(ids).collect::<Vec<_>>(), ["c1 c2", "c2 c1", "c3", ""]);
    let verdicts: Vec<_> = rounds(&run).iter().map(|round| round.verdict.unwrap()).collect();
    assert_eq!((verdicts, run.result()), (vec![Converging, Converging, Converging, Converged], Some("Build it.")));
    assert_eq!(rounds(&run)[2].decisions, ["c2 is resolved: costs too much", "c1 is resolved: Too heavy"]);
}

#[tokio::test]
async fn conflicts_that_cannot_be_read_are_asked_for_again_and_never_count_as_none() {
    let table = Table::analysis(Tier::Standard, json!({"max_rounds": 2})).await;
    table.work("[]").await;
    table.answer("a", "All is well.").await;
    table.answer("a", "```json\n[]\n```").await;
    table.work("[]").await;
    for reply in ["", "- [] we all agree", "[{\"severity\": "] {
        assert_eq!(table.steps().await, "a extract");
        table.answer("a", reply).await;
    }
    table.answer("a", "Build it.").await;
    let run =
        table.assert_ends(NoConsensus, "it was stalled after 2 rounds; its conflicts could not be established").await;
    let read: Vec<_> = rounds(&run).iter().map(|round| (round.is_unread, round.verdict.unwrap())).collect();
    assert_eq!((read, run.result()), (vec![(false, Converging), (true, Stalled)], None));
    assert_eq!(
        table.notices(RunEvent::Round).await[1],
        "Round 2: stalled, but its conflicts could not be established."
    );
}

#[tokio::test]
async fn one_round_is_reported_as_such_and_takes_no_number_from_prose() {
    let table = Table::analysis(Tier::Lite, json!({})).await;
    table.round(json!([])).await;
    table.answer("a", "Build it.").await;
    let run = table.assert_ends(Answered, "it had one round, so convergence was not tested; no conflict is open").await;
    assert_eq!((rounds(&run)[0].verdict, &*run.proposal.as_ref().unwrap().text), (Some(SingleRound), "Build it."));
    assert_eq!((rounds(&run)[0].parameters.len(), audit(&run).len()), (0, 0));
}

#[tokio::test]
async fn what_a_tool_fails_to_give_is_estimated_under_seal_and_every_number_has_its_source() {
    let table = Table::analysis(Tier::Standard, json!({"tools": {"crane": {"expected_outputs": ["load"]}}})).await;
    let reports = json!([
        {"tool": "scale", "success": true, "performance": {"kg": 42}},
        {"tool": "crane", "success": false, "performance": {"load": 1}, "note": "offline"},
    ]);
    table.work(&reports.to_string()).await;
    assert_eq!(table.steps().await, "a estimate, b estimate, c estimate");
    let figures = [("a", 10, 8, 12, "HIGH"), ("b", 11, 9, 14, "HIGH"), ("c", 13, 10, 15, "LOW")].map(|(name, value, min, max, confidence)| {
        (name, json!({"crane_load": {"value": value, "min": min, "max": max, "confidence": confidence, "reasoning": "plum"}}))
    });
    table.answer("c", "About thirteen.").await;
    for (name, figure) in figures {
        assert!(!format!("{:?}", (table.state().await, table.log().await)).contains("plum"));
        table.answer(name, &figure.to_string()).await;
    }
    assert_eq!(table.steps().await, "a revise, b revise, c revise");
    table.answer("abc", "I keep mine.").await;
    let run = table.state().await;
    let round = table.last_round().await;
    let [estimate] = &round.estimates[..] else { panic!("{round:?}") };
    assert_eq!(
        (estimate.recommended, estimate.min, estimate.max, estimate.confidence),
        (11.0, 8.0, 15.0, Confidence::Medium)
    );
    assert_eq!(audit(&run), ["1 scale_kg = 42 (tool: scale)", "1 crane_load = 11 (consensus_estimated: a, b, c)"]);
    assert_eq!(
        (round.alarms, table.steps().await),
        (vec!["The tool crane failed: offline".to_owned()], "a extract".into())
    );
    let source = run.aerc.unwrap().audit_trail[0].seq;
    assert_eq!(
        table.log().await.into_iter().find(|message| message.seq == source).unwrap().content,
        reports.to_string()
    );
}

#[tokio::test]
async fn a_value_out_of_range_is_estimated_and_a_spread_below_zero_is_not_confident() {
    let table = Table::analysis(Tier::Standard, json!({"reasonable_ranges": {"frost": [-200, -1]}})).await;
    table.work(&measured(json!({"frost": -500, "soil_frost": -3}))).await;
    let figure = |value: i32| json!({"value": value, "confidence": "HIGH"}).to_string();
    table.answer("a", &figure(-10)).await;
    table.answer("b", &figure(-20)).await;
    table.answer("ccc", &figure(5)).await;
    assert_eq!(table.steps().await, "a revise, b revise");
    table.answer("a", &figure(-10)).await;
    table.answer("b", &figure(-100)).await;
    let round = table.last_round().await;
    let [estimate] = &round.estimates[..] else { panic!("{round:?}") };
    assert_eq!(
        (estimate.recommended, estimate.min, estimate.max, estimate.confidence),
        (-55.0, -100.0, -10.0, Confidence::Low)
    );
    assert_eq!(round.alarms[0], "scale_frost = -500 is outside its reasonable range");
    assert_eq!(
        audit(&table.state().await),
        ["1 scale_soil_frost = -3 (tool: scale)", "1 scale_frost = -55 (consensus_estimated: a, b)"]
    );
}

#[tokio::test]
async fn a_real_tool_that_fails_leads_to_an_estimate_which_the_final_answer_is_shown() {
    let model = Model::start(|request| match request.question().contains("\"scale_kg\"") {
        true => Answer::text(r#"{"scale_kg": {"value": 7}}"#),
        false => quarrelling(request),
    });
    let app = TestApp::start().await;
    let model = model.await;
    team(&app, 2, &model, Err("it is broken")).await;
    let options = json!({"max_rounds": 1, "tools": {"scale": {"expected_outputs": ["kg"]}}});
    let run = end_of(&app, &start_run(&app, request(Tier::Standard, options)).await).await;
    assert_eq!(audit(&run), ["1 scale_kg = 7 (consensus_estimated: e0, e1)"]);
    let last = model.requests().pop().unwrap();
    assert!(prompt(&last).contains("\nParameter scale_kg = 7 (consensus_estimated: e0, e1)\n"), "{}", prompt(&last));
}

#[tokio::test]
async fn a_person_approves_sends_back_overrides_and_rejects_at_checkpoints() {
    let gates = ["after_plan", "after_do", "after_check", "after_act"];
    let table = Table::analysis(Tier::Standard, json!({"human_gate_phases": gates})).await;
    let boss = async |line: &str| {
        assert_eq!(table.steps().await, "boss checkpoint");
        table.app.client_cli("--room r1", line).await.ok();
        table.steps().await
    };
    table.answer("abc", "Thin.").await;
    assert_eq!(table.act('a', json!({"kind": "approve"})).await, Err(GateClosed));
    assert_eq!(boss("/vote back say more").await, "a analyze, b analyze, c analyze");
    table.answer("abc", "More.").await;
    assert_eq!(boss("/vote yes").await, "a execute");
    table.answer("a", &measured(json!({"kg": 42}))).await;
    for text in ["", "scale_kg", "scale_kg=NaN", "=1"] {
        assert_eq!(table.act_as(&table.app.boss(), json!({"kind": "override", "text": text})).await, Err(Invalid));
    }
    assert_eq!(boss("/set scale_kg=-1.5, spare=2").await, "b review, c review");
    table.answer("bc", "Fine.").await;
    assert_eq!(boss("/vote yes").await, "a extract");
    table.answer("a", "[]").await;
    assert_eq!(boss("/vote yes").await, "a analyze, b analyze, c analyze");
    table.answer("abc", "Again.").await;
    boss("/vote yes").await;
    table.answer("a", &measured(json!({"kg": 42}))).await;
    boss("/vote no too dear").await;
    let run = table.assert_ends(Stopped, "boss rejected it").await;
    assert_eq!(
        audit(&run),
        ["1 scale_kg = 42 (tool: scale)", "1 scale_kg = -1.5 (human: boss)", "1 spare = 2 (human: boss)"]
    );
    assert_eq!(rounds(&run)[1].parameters["scale_kg"], -1.5, "no tool overwrites a person's value");
}

#[tokio::test]
async fn a_round_whose_unread_conflicts_are_sent_back_and_then_read_can_converge() {
    let table = Table::analysis(Tier::Standard, json!({"human_gate_phases": ["after_act"]})).await;
    let boss = async |kind: &str| table.act_as(&table.app.boss(), json!({"kind": kind})).await.unwrap();
    table.round(json!([])).await;
    boss("approve").await;
    table.work("[]").await;
    table.answer("aaa", "Hm.").await;
    boss("send_back").await;
    assert_eq!(table.last_round().await.verdict, None);
    table.answer("a", "[]").await;
    boss("approve").await;
    assert_eq!((table.last_round().await.verdict, table.steps().await), (Some(Converged), "a conclude".into()));
}

#[tokio::test]
async fn a_judgement_that_is_sent_back_is_estimated_again_and_loses_no_conflicts_id() {
    let options = json!({"human_gate_phases": ["after_act"], "reasonable_ranges": {"kg": [0, 50]}});
    let table = Table::analysis(Tier::Standard, options).await;
    let boss = async |kind: &str| table.act_as(&table.app.boss(), json!({"kind": kind})).await.unwrap();
    table.round(json!([{"description": "too heavy"}])).await;
    boss("approve").await;
    table.work(&measured(json!({"kg": 99}))).await;
    table.answer("abcabc", r#"{"value": 7}"#).await;
    table.answer("a", "[]").await;
    boss("send_back").await;
    assert_eq!(table.steps().await, "a estimate, b estimate, c estimate");
    table.answer("abcabc", r#"{"value": 8}"#).await;
    table.answer("a", r#"[{"description": "too heavy", "severity": 4}]"#).await;
    let round = table.last_round().await;
    assert_eq!((&*round.conflicts[0].id, round.decisions.len(), round.verdict), ("c1", 0, Some(Converging)));
    assert_eq!((round.parameters["scale_kg"], round.estimates.len()), (8.0, 1));
}

#[tokio::test]
async fn a_run_that_converges_with_an_eased_conflict_does_not_say_that_it_has_none() {
    let table = Table::analysis(Tier::Standard, json!({})).await;
    for severity in [6, 1] {
        table.round(json!([{"description": "too heavy", "severity": severity}])).await;
    }
    table.answer("a", "Build it.").await;
    table.assert_ends(Agreed, "it converged in round 2, with 1 conflict eased").await;
}

#[tokio::test]
async fn a_run_goes_on_without_one_analysis_of_three_and_fails_without_one_of_two() {
    let table = Table::analysis(Tier::Lite, json!({})).await;
    table.answer("ab", "Fine.").await;
    table.answer("ccc", "").await;
    assert_eq!(table.steps().await, "a execute");
    assert_eq!(table.last_round().await.alarms, ["A step to analyze failed for 1 of 3"]);
    table.app.client_cli("--room r1", "/end").await.ok();
    table.assert_ends(Stopped, "boss stopped it").await;

    let mut new = request(Tier::Lite, json!({"step_seconds": 2}));
    new["voters"] = json!(["a", "b"]);
    let table = Table { run: start_run(&table.app, new).await, ..table };
    table.answer("a", "Fine.").await;
    table.assert_ends(Failed, "half or more of the analyses failed; b error: no answer within 2 s").await;
}

#[tokio::test]
async fn a_crash_after_every_answer_and_a_repeat_of_each_change_nothing() {
    let mut new = request(Tier::Standard, json!({"reasonable_ranges": {"kg": [0, 50]}}));
    new["voters"] = json!(["a", "b"]);
    let mut table = Table::start(new).await;
    let too_much = measured(json!({"kg": 99}));
    let figure = r#"{"value": 7}"#;
    let enough = measured(json!({"kg": 7}));
    let first = ["one", "two", &too_much, "Hm.", figure, figure, "Same.", "Same.", r#"[{"description": "heavy"}]"#];
    let second = ["three", "four", &enough, "Fine.", "[]", "Build it."];
    for (number, text) in first.into_iter().chain(second).enumerate() {
        let step = table.state().await.assignments.remove(0);
        let name = table.run.name_of(&step.member).chars().next().unwrap();
        let act = json!({"kind": "answer", "text": text, "seen_seq": step.seq, "client_id": number.to_string()});
        let before =
            (table.act(name, act.clone()).await, table.state().await.aerc, table.steps().await, table.log().await);
        table.app.crash_and_restart().await;
        assert_eq!(
            (table.act(name, act).await, table.state().await.aerc, table.steps().await, table.log().await),
            before
        );
    }
    let run = table.assert_ends(Agreed, "it converged in round 2, with no conflict open").await;
    assert_eq!((run.result(), run.messages), (Some("Build it."), 15));
    assert_eq!(audit(&run), ["1 scale_kg = 7 (consensus_estimated: a, b)", "2 scale_kg = 7 (tool: scale)"]);
    assert!(table.app.transcript().await.windows(2).any(|pair| pair == ["a: one", "b: two"]));
    assert_eq!(table.notices(RunEvent::Round).await.len(), 2);
}

#[tokio::test]
async fn each_tier_keeps_to_its_calls_and_reports_those_that_the_model_saw() {
    for (tier, size, round_count, calls) in
        [(Tier::Lite, 3, 1, 8), (Tier::Standard, 6, 3, 40), (Tier::Rigorous, 8, 4, 69)]
    {
        let app = TestApp::start().await;
        let model = Model::start(quarrelling).await;
        team(&app, size, &model, Ok(r#"{"kg": 42}"#)).await;
        let run = end_of(&app, &start_run(&app, request(tier, json!({}))).await).await;
        assert_eq!((run.outcome, rounds(&run).len()), (Some(NoConsensus), round_count), "{run:#?}");
        assert_eq!((model.requests().len(), run.spent.unwrap().calls), (calls, calls as u64));
        assert_eq!(audit(&run).pop().unwrap(), format!("{round_count} scale_kg = 42 (tool: scale)"));
        assert_eq!(rounds(&run).last().unwrap().conflicts[0].id, "c1");
        assert_eq!(run.proposal.unwrap().text, "It weighs 42 kg.");
    }
}

#[tokio::test]
async fn an_analyst_sees_the_last_objections_and_no_peer_and_a_reviewer_sees_all() {
    let app = TestApp::start().await;
    let model = Model::start(quarrelling).await;
    team(&app, 3, &model, Ok(r#"{"kg": 42}"#)).await;
    let options = json!({"max_rounds": 2, "creed": "Measure twice.", "devils_advocate": "e1"});
    end_of(&app, &start_run(&app, request(Tier::Rigorous, options)).await).await;
    let requests = model.requests();
    let asked = |step: &str| {
        requests.iter().filter(|request| request.question().starts_with(step)).map(Request::talk).collect::<Vec<_>>()
    };
    let instruction = "Analyse the task from your own role, alone. To have a tool run, write [NEED_TOOL: its name].";
    let first = format!("Task: Decide.\n\nRound 1 of at most 2.\n\n{instruction}");
    let second = format!(
        "Task: Decide.\nObjections of the devil's advocate, e1: objection 1\n\nRound 2 of at most 2.\n\
         Parameter scale_kg = 42 (tool: scale)\nOpen conflict c1 (severity 9): too heavy\n\n{instruction}"
    );
    assert_eq!(asked("Analyse"), [&first, &first, &first, &second, &second, &second].map(String::as_str));
    let analyses =
        "Analysis by e0: analysis 1 of e0\nAnalysis by e1: analysis 1 of e1\nAnalysis by e2: analysis 1 of e2";
    for step in ["Call the tools", "Review the others", "You are the devil's", "Review all"] {
        assert!(asked(step)[0].contains(analyses), "{}", asked(step)[0]);
    }
    assert!(asked("Review all")[1].contains("review 2 of e2\nObjections of the devil's advocate, e1: objection 2"));
    assert!(requests.iter().all(|request| request.messages()[0].1.contains("Measure twice.")));
}

#[tokio::test]
async fn client_cli_starts_an_analysis_and_shows_its_final_answer() {
    let app = TestApp::start().await;
    let model = Model::start(quarrelling).await;
    team(&app, 2, &model, Ok(r#"{"kg": 42}"#)).await;
    let output = app.client_cli("--room r1 --wait", "/aerc --rounds 1 How heavy is it?").await;
    let card = "| No consensus: it had one round, so convergence was not tested; 1 conflict is open.\n\
        | Final answer, by e0:\n|   It weighs 42 kg.\n| Parameter scale_kg = 42 (tool: scale)\n";
    assert!(output.code == Some(1) && output.stdout.contains(card), "{output:#?}");
}

#[tokio::test]
async fn the_coordinator_takes_part_though_its_tier_leaves_it_out() {
    let table = Table::analysis(Tier::Standard, json!({})).await;
    table.act_as(&table.app.boss(), json!({"kind": "stop"})).await.unwrap();
    let mut new = request(Tier::Standard, json!({"standard_exclude_agents": ["b", "c"]}));
    new["lead"] = json!(table.run.members[1].id);
    let table = Table { run: start_run(&table.app, new).await, ..table };
    assert_eq!(table.steps().await, "a analyze, b analyze");
}
