//! What counts as a vote, and whom it wakes. `h2` to `h12` are ways in which agent-augury 0.3 can report an agreement
//! that did not happen; those that need a server are in the system suite.

use super::{ending, notices, votes};
use crate::stage::Stage;
use pergola_core::room::{Action, RunAction};
use pergola_wire::ErrorCode::{self, Invalid, StaleVote};
use pergola_wire::runs::{ActKind, Phase, Run, RunEvent, RunMark};
use serde_json::{Value, json};

/// A run that ana has started for the agents A, B and C.
struct Table {
    room: Stage,
    run: Run,
}

impl Table {
    fn start(new: Value) -> Self {
        let mut room = Stage::new("ana A B C");
        Self { run: room.start_run("ana", new), room }
    }

    fn act(&mut self, by: &str, act: Value) -> Result<RunMark, ErrorCode> {
        let action = RunAction::Act(self.run.id.clone(), serde_json::from_value(act).unwrap());
        let outcome = self.room.act(by, Action::Run(action)).map_err(|problem| problem.code)?;
        Ok(outcome.into_message().metadata.run().unwrap())
    }

    /// Writes as someone who has read everything.
    fn say(&mut self, by: &str, text: &str) -> Result<RunMark, ErrorCode> {
        self.act(by, json!({"text": text, "seen_seq": self.room.state.last_seq}))
    }

    fn all_say(&mut self, agents: &str, text: &str) {
        for agent in agents.chars() {
            self.say(&agent.to_string(), text).unwrap();
        }
    }

    fn state(&self) -> Run {
        self.room.run(&self.run)
    }

    fn votes(&self) -> Vec<Option<bool>> {
        votes(&self.room, &self.run)
    }

    fn reach_review(&mut self) {
        self.all_say("ABC", "READY:");
        self.all_say("A", "PROPOSE: shares");
        self.all_say("ABCABC", "APPROVE:");
        assert_eq!(self.state().phase, Phase::Review);
    }
}

fn woken(mark: RunMark) -> String {
    mark.wakes.iter().map(ToString::to_string).collect()
}

#[test]
fn h2_and_h3_a_vote_before_any_proposal_is_refused_and_the_proposal_asks_everyone() {
    let mut table = Table::start(json!({}));
    for agent in ["A", "B", "C"] {
        assert_eq!(table.say(agent, "APPROVE:"), Err(StaleVote));
    }
    assert_eq!(woken(table.say("A", "PROPOSE: one").unwrap()), "BC");
    table.all_say("A", "APPROVE:");
    assert_eq!(table.votes(), [Some(true), None, None]);
    assert_eq!(Vec::from_iter(table.state().members.iter().map(|member| member.is_awaited)), [false, true, true]);
}

#[test]
fn h4_an_approval_that_objects_is_not_counted() {
    let mut table = Table::start(json!({}));
    table.all_say("A", "PROPOSE: one");
    table.all_say("AB", "APPROVE: fine");
    assert_eq!(table.say("C", "APPROVE: no, I object").unwrap().counted_as, None);
    assert_eq!(table.votes(), [Some(true), Some(true), None]);
    let hints = notices(&table.room, RunEvent::Hint);
    assert!(hints[0].starts_with("C, that was not counted: other words may be a condition"), "{hints:?}");
}

#[test]
fn h5_a_marker_in_any_dress_counts_and_a_near_miss_gets_a_hint() {
    let mut table = Table::start(json!({}));
    table.all_say("A", "PROPOSE: one");
    table.all_say("A", "APPROVE");
    table.all_say("BBB", "Looks right.\nAPPROVE: yes");
    table.all_say("C", "APPROVED");
    assert_eq!(table.votes(), [None; 3]);
    assert_eq!(notices(&table.room, RunEvent::Hint).len(), 4);
    for (agent, text) in [("A", "approve:"), ("B", " APPROVE:"), ("C", "**APPROVE:**")] {
        table.all_say(agent, text);
    }
    assert_eq!(table.state().result(), Some("one"));
}

#[test]
fn h7_a_proposal_reaches_every_voter_whomever_it_mentions() {
    let mark = Table::start(json!({})).act("A", json!({"text": "PROPOSE: one", "members": ["A"]})).unwrap();
    assert_eq!(mark.delivered_to, ["B".into(), "C".into()]);
}

#[test]
fn h9_the_last_gate_needs_a_final_answer_which_is_the_result() {
    let mut table = Table::start(json!({"kind": "phases"}));
    table.reach_review();
    table.all_say("AB", "APPROVE:");
    table.all_say("C", "REWORK: the numbers are wrong");
    assert_eq!((table.state().phase, table.votes()), (Phase::Execute, vec![None; 3]));
    table.all_say("ABCABC", "APPROVE:");
    assert_eq!(table.say("A", "APPROVE:"), Err(StaleVote));
    assert_eq!(table.say("A", "FINAL:"), Err(Invalid));
    table.all_say("A", "FINAL: 42");
    table.all_say("ABC", "APPROVE:");
    let run = table.state();
    assert_eq!((run.phase, run.result(), run.dissent.len()), (Phase::Completed, Some("42"), 1));
}

#[test]
fn h10_every_phase_has_a_gate_and_its_own_round_of_votes_even_on_one_thread() {
    let one_thread = json!({"P2_SPLIT": "x", "P3_EXECUTE": "x", "P4_REVIEW": "x", "P5_SUBMIT": "x"});
    for threads in [json!({"P3_EXECUTE": "work"}), one_thread] {
        let mut table = Table::start(json!({"kind": "phases", "threads": threads}));
        table.reach_review();
        assert_eq!(table.act("A", json!({"kind": "approve", "version": 2})), Err(StaleVote));
        assert_eq!(table.votes(), [None; 3]);
    }
}

#[test]
fn h12_ready_need_not_be_exact() {
    let mut table = Table::start(json!({"kind": "phases"}));
    assert_eq!(table.say("A", "READY: done").unwrap().counted_as, Some(ActKind::Ready));
    table.all_say("BC", "**Ready:** OK.");
    assert_eq!(table.state().phase, Phase::Split);
}

#[test]
fn a_withdrawn_rejection_wakes_those_whose_approvals_it_cleared() {
    let mut table = Table::start(json!({}));
    table.all_say("A", "PROPOSE: one");
    table.all_say("AB", "APPROVE:");
    table.all_say("C", "REJECT: too soon");
    assert_eq!(woken(table.say("C", "APPROVE:").unwrap()), "AB");
    assert_eq!(table.votes(), [None, None, Some(true)]);
    assert_eq!(woken(table.say("A", "APPROVE:").unwrap()), "");
}

#[test]
fn a_proposal_that_was_written_for_an_earlier_phase_is_refused() {
    let mut table = Table::start(json!({"kind": "phases"}));
    table.all_say("ABC", "READY:");
    table.all_say("A", "PROPOSE: shares");
    table.all_say("AB", "APPROVE:");
    let seen = table.room.state.last_seq;
    table.all_say("C", "APPROVE:");
    assert_eq!(table.act("B", json!({"text": "PROPOSE: other shares", "seen_seq": seen})), Err(StaleVote));
    let run = table.state();
    assert_eq!((run.phase, run.proposal.unwrap().version), (Phase::Execute, 2));
}

#[test]
fn a_note_from_the_last_word_wakes_the_lead_when_no_agent_is_awaited() {
    let mut table = Table::start(json!({"last_word": "ana", "lead": "B"}));
    let note = json!({"kind": "note", "text": "make it cheaper"});
    table.all_say("B", "PROPOSE: one");
    table.all_say("AB", "APPROVE:");
    assert_eq!(woken(table.act("ana", note.clone()).unwrap()), "C");
    table.all_say("C", "APPROVE:");
    assert_eq!(woken(table.act("ana", note).unwrap()), "B");
}

#[test]
fn fifty_messages_in_a_row_with_no_proposal_or_vote_end_a_gate() {
    let mut table = Table::start(json!({"max_steps": 0}));
    table.all_say("ABC", "Let me think.");
    table.all_say("A", "PROPOSE: one");
    table.all_say(&"ABCABCA".repeat(7), "Thank you.");
    assert_eq!(table.state().outcome, None);
    table.all_say("B", "Thank you.");
    assert_eq!(
        ending(&table.room, &table.run),
        "no_consensus: its agents wrote 50 messages and no proposal or vote; A, B, C did not vote on version 1"
    );
}
