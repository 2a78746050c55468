//! One debater's turn.

use super::reading::{self, AGREED};
use crate::run::ballot::{self, Claim};
use crate::run::marker::{self, Marker, Reading};
use crate::run::{Context, invalid, showing, steps};
use pergola_wire::runs::{Act, ActKind, Assignment, RunMark};
use pergola_wire::{Participant, Problem, build};

enum Contribution {
    Act(Claim),
    Pass,
    /// It is not counted, for this reason, and an agent's turn is over.
    Void(&'static str),
    /// It is not counted, for this reason, and is asked for again.
    Unclear(String, Option<ActKind>),
}

pub fn take(cx: &mut Context<'_>, by: &Participant, step: &Assignment, act: &Act) -> Result<(), Problem> {
    let text = act.text.trim();
    let is_typed = match act.kind {
        ActKind::Answer | ActKind::Say | ActKind::Remark => false,
        ActKind::Propose | ActKind::Approve | ActKind::Reject | ActKind::Ask => true,
        _ => return Err(invalid("A debater's turn is one of propose, approve, reject and ask; choose one")),
    };
    let reading = if is_typed {
        Reading::Marker(Marker { kind: act.kind, version: act.version, text: text.to_owned(), ..Marker::default() })
    } else {
        reading::read(text)
    };
    let turn = judge(cx, by, step, act, reading);
    let written = if is_typed { reading::write(act.kind, text) } else { showing::shown(text).to_owned() };
    match turn {
        Contribution::Act(claim) => return carry_out(cx, step, &claim, written),
        Contribution::Void(why) if is_typed => return Err(invalid(format!("That was not counted: {why}"))),
        Contribution::Pass => close(cx, step, written),
        Contribution::Void(why) => {
            write_uncounted(cx, by, step, written);
            cx.hint(by, why, RunMark::default());
        }
        Contribution::Unclear(why, confirm) => {
            write_uncounted(cx, by, step, written);
            let version = cx.run().proposal.as_ref().map(|standing| standing.version);
            cx.hint(by, &why, build!(RunMark { version, confirm }));
            if by.is_agent() {
                steps::ask_again(cx, step);
            }
        }
    }
    steps::go_on_if_through(cx);
    Ok(())
}

fn judge(cx: &Context<'_>, by: &Participant, step: &Assignment, act: &Act, reading: Reading) -> Contribution {
    let text = act.text.trim();
    let has_proposal = cx.run().proposal.is_some();
    let is_vote = reading.marker().is_some_and(|marker| matches!(marker.kind, ActKind::Approve | ActKind::Reject));
    let names_version = reading.marker().is_some_and(|marker| marker.version.is_some());
    let claim = |kind, version, text| Contribution::Act(Claim { kind, version, seen_seq: Some(step.seq), text });
    match reading {
        _ if is_vote && !has_proposal => Contribution::Void("there is no proposal yet."),
        _ if is_vote && by.is_agent() && !names_version && steps::may_be_late(cx, &by.id, act) => {
            Contribution::Void("it may answer the turn that was missed.")
        }
        Reading::Marker(Marker { kind: ActKind::Ask, .. }) if !super::may_ask(cx.run()) => {
            Contribution::Void("no person can be asked now, so say what you assume.")
        }
        Reading::Marker(marker) if marker.text.is_empty() && !is_vote => {
            Contribution::Unclear("the marker has no text after it.".to_owned(), None)
        }
        Reading::Marker(marker) => claim(marker.kind, marker.version, marker.text),
        Reading::Unconfirmed(_) => {
            let why = format!("other words may be a condition. To agree, send {AGREED} and nothing else.");
            Contribution::Unclear(why, Some(ActKind::Approve))
        }
        Reading::Plain if text.is_empty() => Contribution::Pass,
        // An agent says nothing in its turn but what it was asked for, and a person may say anything.
        Reading::Plain if by.is_agent() && !marker::is_plain_assent(text) => claim(ActKind::Propose, None, text.into()),
        Reading::NearMiss(_) if by.is_agent() && !has_proposal && !text.to_ascii_uppercase().contains(AGREED) => {
            claim(ActKind::Propose, None, text.into())
        }
        Reading::NearMiss(why) => Contribution::Unclear(format!("{why}."), None),
        Reading::Plain => {
            Contribution::Unclear(format!("start with PROPOSE:, OBJECT: or ASK:, or send {AGREED} alone."), None)
        }
    }
}

fn carry_out(cx: &mut Context<'_>, step: &Assignment, claim: &Claim, written: String) -> Result<(), Problem> {
    let is_question = claim.kind == ActKind::Ask;
    if !is_question {
        ballot::check(cx.state, &step.member, claim)?;
    }
    let seq = cx.next_seq();
    let mut mark = steps::close(cx, step);
    ballot::record(cx, &step.member, claim, &written, &mut mark);
    cx.write(written, mark);
    if is_question {
        steps::open_question(cx, &step.member, seq);
    }
    steps::go_on_if_through(cx);
    Ok(())
}

/// A person keeps the turn.
fn write_uncounted(cx: &mut Context<'_>, by: &Participant, step: &Assignment, written: String) {
    if by.is_agent() {
        close(cx, step, written);
    } else {
        steps::write_aside(cx, by, &written);
    }
}

fn close(cx: &mut Context<'_>, step: &Assignment, written: String) {
    let mark = steps::close(cx, step);
    cx.write(written, mark);
}
