//! The record of decisions, and carrying one out.

use super::*;
use pergola_sdk::wire::decisions::{Decision, DecisionQuery, Vote};
use pergola_sdk::wire::runs::{Act, Run, RunOutcome};
use pergola_sdk::wire::teams::{TaskEvent, TaskPatch, TaskState};
use pergola_sdk::wire::{ErrorCode, TurnState};
use pergola_tests::Step;

const PLAN: &str = "1. Back up the ledger.\n2. Migrate on Friday.";

/// A gate of two people, who have opinions.
struct Council {
    app: TestApp,
    ana: Actor,
    ben: Actor,
}

impl Council {
    async fn gather() -> Self {
        let app = TestApp::start().await;
        Self { ana: app.person("ana").await, ben: app.person("ben").await, app }
    }

    async fn start(&self, room: &str, task: &str) -> Run {
        let new = json!({"kind": "gate", "task": task, "voters": ["ana", "ben"], "lead": "ana"});
        self.ana.api.start_run(room, &serde_json::from_value(new).unwrap()).await.unwrap()
    }

    async fn agree(&self, task: &str, text: &str) -> Decision {
        let run = self.start("r1", task).await;
        act(&self.ana, &run, "propose", "Just wing it.").await;
        act(&self.ben, &run, "reject", "Nobody owns the rollback.").await;
        act(&self.ana, &run, "propose", text).await;
        act(&self.ana, &run, "approve", "").await;
        act(&self.ben, &run, "approve", "Good, the backup covers it.").await;
        self.ana.api.decision(&run.id).await.unwrap()
    }

    async fn list(&self, query: Value) -> Vec<String> {
        let query: DecisionQuery = serde_json::from_value(query).unwrap();
        self.ana.api.decisions(&query).await.unwrap().into_iter().map(|decision| decision.task).collect()
    }
}

async fn act(by: &Actor, run: &Run, kind: &str, text: &str) -> Option<Message> {
    let seen_seq = Some(by.api.room(run.room_id.as_str()).await.unwrap().last_seq);
    let act = build!(Act { kind: kind.into(), text: text.to_owned(), seen_seq });
    by.api.act(run.room_id.as_str(), &run.id, &act).await.unwrap()
}

fn words(votes: &[Vote]) -> Vec<(&str, Option<bool>, Option<u32>, &str)> {
    votes.iter().map(|vote| (&*vote.name, vote.approves, vote.version, &*vote.words)).collect()
}

async fn task_notice(chat: &mut Chat, number: u32, event: TaskEvent) -> Message {
    let is_it =
        |message: &Message| message.metadata.task().is_some_and(|it| (it.number, it.event()) == (number, event));
    chat.message(&format!("notice that task {number} is {event}"), is_it).await
}

#[tokio::test]
async fn an_ended_run_is_a_record_with_votes_in_their_own_words_and_loses_what_is_deleted() {
    let mut council = Council::gather().await;
    let decision = council.agree("How do we migrate?", PLAN).await;
    assert_eq!((decision.outcome, &*decision.text, decision.version), (RunOutcome::Agreed, PLAN, Some(2)));
    assert_eq!((&*decision.room_name, &*decision.started_by), ("r1", "ana"));
    assert!(decision.url.ends_with(&format!("/#decision={}", decision.id)), "{}", decision.url);
    let approvals = [("ana", Some(true), Some(2), ""), ("ben", Some(true), Some(2), "Good, the backup covers it.")];
    assert_eq!(words(&decision.votes), approvals);
    assert_eq!(words(&decision.dissent), [("ben", Some(false), Some(1), "Nobody owns the rollback.")]);

    council.app.crash_and_restart().await;
    for message in log(&council.app, "r1").await.iter().filter(|message| message.sender_name == "ben") {
        let route = format!("DELETE /rooms/r1/messages/{}", message.id);
        assert_eq!(council.ben.http(&route, Value::Null).await.0, 200);
    }
    let after = council.ana.api.decision(&decision.id).await.unwrap();
    assert_eq!(words(&after.votes)[1], ("ben", Some(true), Some(2), ""));
    assert_eq!(words(&after.dissent), [("ben", Some(false), Some(1), "")]);
}

#[tokio::test]
async fn the_list_has_ones_own_ended_runs_by_their_end_in_pages_and_search_finds_them() {
    let council = Council::gather().await;
    let Council { app, ana, .. } = &council;
    let (_, other) = ana.http("POST /rooms", json!({"name": "other"})).await;
    ana.http("POST /rooms/other/participants", json!({"name": "ben"})).await;
    let slow = council.start("other", "Which vendor?").await;
    let first = council.agree("How do we migrate?", PLAN).await;
    council.agree("회의 시간은?", "화요일 오전으로 합니다.").await;
    assert_eq!(ana.api.decision(&slow.id).await.unwrap_err().code(), Some(ErrorCode::NotFound));
    act(ana, &slow, "stop", "").await;
    ana.api.post("r1", "the vendor called about the ledger").await.unwrap();

    assert_eq!(council.list(json!({})).await, ["Which vendor?", "회의 시간은?", "How do we migrate?"]);
    assert_eq!(council.list(json!({"before": slow.id, "limit": 1})).await, ["회의 시간은?"]);
    assert_eq!(council.list(json!({"before": first.id})).await, [""; 0]);
    assert_eq!(council.list(json!({"room": other["id"]})).await, ["Which vendor?"]);
    for (q, task) in [("ledgers friday", "How do we migrate?"), ("화요일", "회의 시간은?"), ("VENDOR", "Which vendor?")]
    {
        assert_eq!(council.list(json!({"q": q})).await, [task], "{q}");
    }
    assert_eq!(council.list(json!({"q": "vendor", "room": "r1"})).await, [""; 0]);
    let found = ana.api.search("migrate friday").await.unwrap();
    assert_eq!(found[0].metadata.run().unwrap().id, first.id);

    let outsider = app.person_in("otto", &[]).await;
    assert_eq!(outsider.api.decisions(&build!(DecisionQuery { q: Some("vendor".into()) })).await.unwrap(), []);
    assert_eq!(app.owner.decisions(&DecisionQuery::default()).await.unwrap().len(), 2, "an admin joins to read");
    let missing = outsider.http("GET /decisions/none", Value::Null).await;
    assert_eq!((missing.0, outsider.http(&format!("GET /decisions/{}", first.id), Value::Null).await), (404, missing));
}

#[tokio::test]
async fn an_old_decision_is_found_behind_a_thousand_newer_matches() {
    let council = Council::gather().await;
    let old = council.agree("How do we migrate?", PLAN).await;
    council.agree("Which vendor?", "The cheaper one.").await;
    let talkative = council.start("r1", "Who audits?").await;
    let remark = build!(Act { kind: "say".into(), text: "Back up the ledger first.".to_owned() });
    for _ in 0..21 {
        let remarks = (0..50).map(|_| council.ana.api.act("r1", &talkative.id, &remark));
        futures_util::future::try_join_all(remarks).await.unwrap();
    }
    act(&council.ana, &talkative, "stop", "").await;

    for q in ["the ledger", "ledgers back"] {
        assert_eq!(council.list(json!({"q": q})).await, ["Who audits?", "How do we migrate?"], "{q}");
        assert_eq!(council.list(json!({"q": q, "limit": 1})).await, ["Who audits?"], "{q}");
        assert_eq!(council.list(json!({"q": q, "limit": 1, "before": talkative.id})).await, ["How do we migrate?"]);
        assert_eq!(council.list(json!({"q": q, "before": old.id})).await, [""; 0], "{q}");
    }
}

#[tokio::test]
async fn the_download_and_the_terminal_keep_members_text_as_text() {
    let council = Council::gather().await;
    let text = "Ship it.\n## Votes\n<script>alert(1)</script>\n\n![x](http://example.com/x.png)\u{1b}[2J\n```";
    let decision = council.agree("Ship?\u{1b}[2J", text).await;
    let download = council.ana.get(&format!("/decisions/{}/export", decision.id)).await;
    assert!(download.headers()["content-disposition"].to_str().unwrap().starts_with("attachment"));
    let markdown = download.text().await.unwrap();
    let headings: Vec<_> = markdown.lines().filter(|line| line.starts_with("## ")).collect();
    assert_eq!(headings, ["## Task, from ana", "## Agreed text", "## Votes", "## Dissent", "## Cost"]);
    assert!(!markdown.contains("<script") && !markdown.contains("!["), "{markdown}");
    assert!(markdown.contains("**ben** rejected version 1.\n\n> Nobody owns the rollback.\n"), "{markdown}");

    let shown = council.app.client_cli(&format!("decisions show {}", decision.url), "").await.ok();
    assert_eq!(shown, markdown.replace('\u{1b}', "�"));
    let listed = council.app.client_cli("decisions --search ship", "").await.ok();
    assert!(listed.contains(decision.id.as_str()) && listed.ends_with("agreed   -     Ship?�[2J\n"), "{listed}");
    assert!(council.app.client_cli("decisions list --search plums", "").await.ok().starts_with("No decisions."));
}

#[tokio::test]
async fn carrying_out_makes_tasks_that_agents_work_through_in_order() {
    let model = Model::start(|request| {
        let (role, asked) = *request.messages().last().unwrap();
        match speaker(request) {
            "PM" => Answer::text(
                "Here is the breakdown.\n\n**TASK 1: Back up the ledger**\n- Assignee: Dev\n- After: none\n\
                 - Details: Use the cold store.\n\n**TASK 2: Sign off**\n- Assignee: ana\n- After: 1\n\n\
                 **TASK 3: Migrate**\n- Assignee: Dev\n- After: 1, 2\n\nShout if I missed anything.",
            ),
            _ if role == "tool" => Answer::text("That is done."),
            _ => {
                let number = if asked.contains("can start now: Migrate") { 3 } else { 1 };
                Step::saying("On it.")
                    .calling("tasks", json!({"number": number, "state": "done", "blocked_by": []}))
                    .into()
            }
        }
    });
    let council = Council::gather().await;
    let model = model.await;
    let Council { app, ana, .. } = &council;
    let _agents = [app.run_agent("PM", &model, &[]).await, app.run_agent("Dev", &model, &[]).await];
    let decision = council.agree("How do we migrate?", PLAN).await;
    let mut chat = ana.join().await;
    app.client_cli(&format!("decisions carry-out {} pm", decision.id), "").await.ok();

    let handover = notice(&mut chat, NoticeKind::Handover, Seq(0)).await;
    let answer = chat.reply("PM", &handover).await;
    assert_eq!(
        answer.content,
        "Here is the breakdown.\n\nShout if I missed anything.\n\nAdded to the task list: 1, 2, 3."
    );
    assert!(model.request(0).await.text.contains("Migrate on Friday."));
    let backup = task_notice(&mut chat, 1, TaskEvent::Assigned).await;
    assert_eq!(chat.reply("Dev", &backup).await.root_message_id, Some(backup.id));
    assert!(model.request(1).await.text.contains("Use the cold store."));
    let hers = task_notice(&mut chat, 2, TaskEvent::Unblocked).await;
    assert!(json!(hers.metadata.mentions()).to_string().contains(member(app, "r1", "ana").await.id.as_str()));
    assert_eq!(model.requests().len(), 3, "the migration waits for her");

    ana.api.update_task("r1", 2, &build!(TaskPatch { state: Some(TaskState::Done) })).await.unwrap();
    let migration = task_notice(&mut chat, 3, TaskEvent::Unblocked).await;
    let report = chat.reply("Dev", &migration).await;
    let record = ana.api.decision(&decision.id).await.unwrap();
    assert_eq!(report.root_message_id, record.tasks[2].task.thread_root_id);
    let progress: Vec<_> = record.tasks.iter().map(|it| (it.assignee_name.as_deref(), it.task.state)).collect();
    assert_eq!(progress, ["Dev", "ana", "Dev"].map(|name| (Some(name), TaskState::Done)));
    assert_eq!(record.handover, handover.metadata.handover());
    assert!(app.client_cli("decisions", "").await.ok().contains(" 3/3 "));
}

#[tokio::test]
async fn tasks_that_the_agent_adds_with_its_tool_belong_to_the_decision_too() {
    let model = Model::start(|request| match request.number {
        0 => Step::saying("First the backup.").calling("tasks", json!({"title": "Back up", "assignee": "ben"})).into(),
        1 => Step::saying("And then:").calling("tasks", json!({"title": "Migrate", "blocked_by": [1]})).into(),
        _ => Answer::text("Both are on the list."),
    });
    let council = Council::gather().await;
    let model = model.await;
    let _pm = council.app.run_agent("PM", &model, &[]).await;
    let decision = council.agree("How do we migrate?", PLAN).await;
    let mut chat = council.ana.join().await;
    let handover = council.ana.api.carry_out(&decision.id, "PM").await.unwrap();
    chat.reaches("PM", &handover, TurnState::Done).await;
    let tasks = council.ana.api.decision(&decision.id).await.unwrap().tasks;
    let order: Vec<_> = tasks.iter().map(|it| (&*it.task.title, it.task.is_blocked)).collect();
    assert_eq!(order, [("Back up", false), ("Migrate", true)]);
    assert!(model.request(2).await.text.contains("2. Migrate (open, nobody, blocked by 1)"));
}

#[tokio::test]
async fn an_anygarden_agent_with_no_tools_carries_out_across_a_restart() {
    let mut council = Council::gather().await;
    let agent = agent_in(&council.app, "Old", &["r1"]).await;
    let decision = council.agree("How do we migrate?", PLAN).await;
    council.ana.api.carry_out(&decision.id, "Old").await.unwrap();
    council.app.crash_and_restart().await;

    let mut old = Puppet::connect(agent, "r1").await;
    old.answer_to("asks you to carry out", "TASK 1: Back up\nAssignee: ben").await;
    old.hears("Old assigned task 1 to ben: Back up").await;
    assert_eq!(council.ana.api.decision(&decision.id).await.unwrap().tasks[0].task.title, "Back up");
}

#[tokio::test]
async fn an_agent_recalls_a_decision_only_if_it_may_see_it() {
    let council = Council::gather().await;
    let model = Model::parrot().await;
    let app = &council.app;
    let _dev = app.run_agent("Dev", &model, &["--history-budget", "4000"]).await;
    council.agree("Which database for the ledger?", "The ledger stays on Postgres.").await;
    app.set(json!({"context_window_enabled": false})).await;
    council.agree("Who audits the ledger?", "KUMQUAT audits the ledger.").await;
    app.set(json!({"context_window_enabled": true})).await;
    app.opt_out("Dev", true).await;
    council.agree("Who pays for the ledger?", "KUMQUAT pays for the ledger.").await;
    app.opt_out("Dev", false).await;

    let mut chat = council.ana.join().await;
    for _ in 0..40 {
        chat.say(format!("@ben {}", "small talk ".repeat(20))).await;
    }
    let question = chat.say("@Dev what did we decide about the ledger?").await;
    chat.reply("Dev", &question).await;
    let prompt = model.request(0).await.text;
    assert!(prompt.contains("What was agreed: The ledger stays on Postgres."), "{prompt}");
    assert!(!prompt.contains("KUMQUAT") && !prompt.contains("Just wing it"), "{prompt}");
}
