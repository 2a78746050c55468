//! Runs whose members speak freely: who may write where, who gets it, whom it wakes, and what it counts as.

use super::ballot::{self, Claim};
use super::brief::{self, Way};
use super::ending::{self, Ending};
use super::marker::{self, Marker, Reading};
use super::phase;
use super::{Context, Subject, invalid, start::is_called, state::State};
use crate::mentions::{self, Target};
use crate::names;
use pergola_wire::runs::{Act, ActKind, RunEvent, RunMark, RunThread};
use pergola_wire::{ErrorCode, Participant, ParticipantId, Problem, build, limits};

/// A message's claim to count, or why it has none though it seems to.
enum Meaning {
    Talk,
    Claim(Claim),
    Unconfirmed(Claim),
    NearMiss(&'static str),
}

pub fn gate_closed(state: &State) -> Problem {
    let detail = match state.gate() {
        Some(gate) if state.stage().subject != Subject::Readiness => format!(
            "Work cannot be shared until the vote has passed; to discuss it, write in the thread named {}",
            gate.name
        ),
        _ => "Everyone explores alone for now; say when you are ready, and share what you found afterwards".to_owned(),
    };
    Problem::new(ErrorCode::GateClosed, detail)
}

pub fn create_thread(cx: &mut Context<'_>, by: &Participant, act: &Act) -> Result<(), Problem> {
    let name = names::title(act.thread.as_deref().unwrap_or_default())?;
    let state = &mut *cx.state;
    let mut members = called(state, &act.members);
    let verb = match state.run.threads.iter().position(|thread| thread.name == name) {
        Some(place) => {
            let known = &state.run.threads[place];
            // A gate's members are its voters, who are fixed.
            let is_gate = state.gates.values().any(|gate| *gate == known.id);
            if is_gate || members.iter().all(|id| known.members.contains(id)) {
                return Ok(());
            }
            members.extend(known.members.clone());
            members.sort_by(|a, b| state.run.name_of(a).cmp(state.run.name_of(b)));
            members.dedup();
            state.run.threads[place].members.clone_from(&members);
            "widened"
        }
        None if state.run.threads.len() >= limits::RUN_THREADS => {
            return Err(Problem::new(ErrorCode::TooLarge, "A run has at most 100 threads; use one of them"));
        }
        None => {
            state.add_thread(name, members.clone());
            "opened"
        }
    };
    let text = format!("{} {verb} the thread {name}, for {}.", by.display_name, state.names(&members));
    let thread = Some(name.to_owned());
    cx.write(text, build!(RunMark { event: Some(RunEvent::Thread), thread, members: Some(members) }));
    Ok(())
}

pub fn speak(cx: &mut Context<'_>, by: &Participant, act: &Act) -> Result<(), Problem> {
    let is_typed = !matches!(act.kind, ActKind::Say | ActKind::Remark);
    let meaning = if is_typed { typed(cx.state, act)? } else { read(cx.state, act) };
    let claim = if let Meaning::Claim(claim) | Meaning::Unconfirmed(claim) = &meaning { Some(claim) } else { None };
    let thread = thread_for(cx.state, by, act, claim)?;
    if let Some(claim) = claim {
        ballot::check(cx.state, &by.id, claim)?;
    }

    let subject = cx.state.stage().subject;
    let is_counted = matches!(meaning, Meaning::Claim(_));
    let text = if is_typed { marker::write(act.kind, subject, &act.text) } else { act.text.clone() };
    let mut mark = delivery(cx.state, by, act, thread.as_ref(), is_counted);
    mark.number = Some(cx.count_message(&by.id));
    mark.thread = thread.map(|thread| thread.name);
    cx.state.failure = None;
    let is_deciding = matches!(subject, Subject::Proposal | Subject::FinalAnswer | Subject::Commit);
    let is_chatter = is_deciding && by.is_agent() && !is_counted;
    cx.state.chatter = if is_chatter { cx.state.chatter + 1 } else { 0 };
    match meaning {
        Meaning::Claim(claim) => count(cx, by, &claim, text, mark),
        Meaning::Talk => cx.write(text, mark),
        Meaning::Unconfirmed(claim) => {
            cx.write(text, mark);
            ask_to_confirm(cx, by, claim.kind);
        }
        Meaning::NearMiss(why) => {
            cx.write(text, mark);
            let how = brief::how_to_act(cx.run(), Way::Markers);
            cx.hint(by, &format!("{why}. {how}"), RunMark::default());
        }
    }
    end_if_endless(cx);
    Ok(())
}

fn typed(state: &State, act: &Act) -> Result<Meaning, Problem> {
    if !ballot::takes_votes(state) {
        return Err(invalid("There is nothing to decide now; send a message"));
    }
    let text = act.text.trim().to_owned();
    Ok(Meaning::Claim(Claim { kind: act.kind, version: act.version, seen_seq: act.seen_seq, text }))
}

fn read(state: &State, act: &Act) -> Meaning {
    if !ballot::takes_votes(state) {
        return Meaning::Talk;
    }
    let claim = |Marker { kind, version, text, .. }| Claim { kind, version, seen_seq: act.seen_seq, text };
    let needs_final = state.stage().subject == Subject::FinalAnswer;
    match state.protocol().read(&act.text) {
        Reading::Marker(marker) if marker.kind == ActKind::Propose && marker.is_final != needs_final => {
            Meaning::NearMiss("FINAL: is for the last phase, and PROPOSE: for the others")
        }
        Reading::Marker(marker) => Meaning::Claim(claim(marker)),
        Reading::Unconfirmed(marker) => Meaning::Unconfirmed(claim(marker)),
        Reading::NearMiss(why) => Meaning::NearMiss(why),
        Reading::Plain => Meaning::Talk,
    }
}

/// Writes a message whose claim has been checked, and what follows from it.
fn count(cx: &mut Context<'_>, by: &Participant, claim: &Claim, text: String, mut mark: RunMark) {
    let versions = cx.state.versions;
    let dissents = cx.run().dissent.len();
    let was_alive = ballot::is_alive(cx.state);
    ballot::record(cx, &by.id, claim, &text, &mut mark);
    let is_new_version = cx.state.versions > versions;
    let has_cleared_votes =
        claim.kind == ActKind::Reject && cx.run().dissent.len() > dissents && !cx.run().has_one_version;
    // The rejection that was withdrawn had cleared the others' approvals.
    let is_revived = !was_alive && ballot::is_alive(cx.state);
    let (others, own): (Vec<_>, Vec<_>) = ballot::awaited(cx.state).into_iter().partition(|id| *id != by.id);
    if is_revived {
        for id in &others {
            cx.state.member_state(id).is_reminded = false;
        }
    }
    mark.wakes = if is_new_version || has_cleared_votes || is_revived { others } else { Vec::new() };
    cx.write(text, mark);

    let back_to = cx.state.stage().back_to.filter(|_| claim.kind == ActKind::SendBack);
    if let Some(passed) = ballot::tally(cx.state) {
        return cx.protocol().advance(cx, passed);
    }
    if ballot::is_turned_down(cx.state) {
        let why = format!("{} rejected it", brief::names(cx.run(), |member| member.approves == Some(false)));
        return ending::end(cx, Ending::NoConsensus, why);
    }
    if (is_new_version || back_to.is_some()) && phase::has_too_many_versions(cx) {
        return;
    }
    if let Some(phase) = back_to {
        phase::enter(cx, phase, "", None);
    } else if is_new_version {
        let version = cx.state.versions;
        let text = brief::with_how_to_act(&format!("{} proposed version {version}.", by.display_name), cx.run());
        cx.write(text, build!(RunMark { event: Some(RunEvent::Proposed), version: Some(version), wakes: own }));
    }
}

fn ask_to_confirm(cx: &mut Context<'_>, by: &Participant, kind: ActKind) {
    let version = cx.run().proposal.as_ref().map(|standing| standing.version);
    let has_approved = cx.state.member(&by.id).is_some_and(|member| member.approves == Some(true));
    let why = match version {
        None => "other words may take it back. If you are ready, send READY: and nothing else.".to_owned(),
        Some(_) if has_approved => {
            "your earlier approval stands. To withdraw it, send REJECT: and the reason.".to_owned()
        }
        Some(version) => format!(
            "other words may be a condition. To accept version {version} exactly as written, send APPROVE v{version}: \
             and nothing else. Otherwise send REJECT: and what has to change."
        ),
    };
    cx.hint(by, &why, build!(RunMark { version, confirm: Some(kind) }));
}

fn end_if_endless(cx: &mut Context<'_>) {
    if cx.state.chatter >= limits::RUN_CHATTER {
        let missing = ending::what_is_missing(cx.state);
        let why = format!("its agents wrote {} messages and no proposal or vote{missing}", limits::RUN_CHATTER);
        ending::end(cx, Ending::NoConsensus, why);
    } else if cx.run().outcome.is_none() && cx.run().messages >= limits::RUN_MESSAGES {
        let why = format!("its members wrote {} messages and did not finish", limits::RUN_MESSAGES);
        ending::end(cx, Ending::Failed, why);
    }
}

/// The members that these names or ids mean. Others are passed over.
fn called(state: &State, given: &[String]) -> Vec<ParticipantId> {
    let mut ids = Vec::new();
    for given in given {
        let found = state.present().find(|member| is_called(given, &member.name, member.id.as_str()));
        ids.extend(found.map(|member| member.id.clone()).filter(|id| !ids.contains(id)));
    }
    ids
}

/// `None` is the whole team, where no gate is closed and no thread is named.
fn thread_for(state: &State, by: &Participant, act: &Act, claim: Option<&Claim>) -> Result<Option<RunThread>, Problem> {
    let unknown = || {
        Problem::new(ErrorCode::NotFound, "There is no such thread; create it, or read the run's state for their names")
    };
    let named = act.thread.as_deref().map(|given| state.thread(given).ok_or_else(unknown)).transpose()?;
    let Some(thread) = named.or(state.gate()) else { return Ok(None) };
    let is_allowed = match state.stage().subject {
        _ if !by.is_agent() && claim.is_none() => true,
        Subject::Readiness => !by.is_agent() || claim.is_some_and(|claim| claim.kind == ActKind::Ready),
        Subject::Nothing | Subject::Proposal | Subject::FinalAnswer | Subject::Work | Subject::Commit => {
            state.gate().is_none_or(|gate| gate.id == thread.id)
        }
    };
    if !is_allowed {
        return Err(gate_closed(state));
    }
    let is_starters_proposal = act.kind == ActKind::Propose && by.id == state.run.started_by;
    if !thread.members.contains(&by.id) && !is_starters_proposal {
        let detail = format!("You are not in the thread {}; write in one of yours", thread.name);
        return Err(Problem::new(ErrorCode::NotParticipant, detail));
    }
    Ok(Some(thread.clone()))
}

/// With mentions a message is for those alone, but what is counted is for all voters.
fn delivery(state: &State, by: &Participant, act: &Act, thread: Option<&RunThread>, is_counted: bool) -> RunMark {
    let mut delivered_to = thread.map_or_else(|| state.ids(|_| true), |thread| thread.members.clone());
    delivered_to.retain(|id| state.member(id).is_some());
    if act.members.is_empty() || is_counted {
        delivered_to.retain(|id| *id != by.id);
    } else {
        let mentioned = called(state, &act.members);
        delivered_to.retain(|id| mentioned.contains(id));
    }
    let mut wakes: Vec<_> = delivered_to.iter().filter(|id| **id != by.id).cloned().collect();
    if act.kind == ActKind::Remark {
        let found = mentions::scan(&act.text, state.present().map(|member| member.name.as_str()));
        let is_named = |id: &ParticipantId, target: &Target<'_>| match target {
            Target::Name(name) => *name == state.run.name_of(id),
            Target::Participant(named) => named == id,
            other => *other == Target::Everyone,
        };
        wakes.retain(|id| found.iter().any(|found| is_named(id, &found.target)));
    } else if marker::is_for_information(&act.text) {
        wakes.clear();
    }
    build!(RunMark { delivered_to, wakes })
}
