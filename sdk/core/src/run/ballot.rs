//! Proposals and votes. A vote passes only on approvals of one version, each from a voter who had seen that version.

use super::{Context, Subject, brief, invalid, state::State};
use pergola_wire::runs::{ActKind, Dissent, Proposal, Quorum, RunMark, RunMember};
use pergola_wire::{ErrorCode, ParticipantId, Problem, Seq, build};

const QUOTED_BYTES: usize = 4 * 1024;

/// What a message asks to be counted as.
pub struct Claim {
    pub kind: ActKind,
    pub version: Option<u32>,
    pub seen_seq: Option<Seq>,
    pub text: String,
}

/// Proof that the standing version has the votes that it needs. Only [`tally`] gives it.
pub struct Passed(());

pub fn tally(state: &State) -> Option<Passed> {
    is_carried_by(state, |member| member.approves == Some(true)).then_some(Passed(()))
}

pub fn takes_votes(state: &State) -> bool {
    state.stage().subject != Subject::Nothing
}

pub fn check(state: &State, by: &ParticipantId, claim: &Claim) -> Result<(), Problem> {
    let stage = state.stage();
    match claim.kind {
        ActKind::Ready if stage.subject == Subject::Readiness => Ok(()),
        ActKind::Ready => Err(invalid("Exploring is over; read where the run stands")),
        _ if stage.subject == Subject::Readiness => Err(invalid("Everyone is still exploring; say when you are ready")),
        ActKind::Propose if stage.subject == Subject::Commit => {
            Err(invalid("Only a new commit replaces this version; reject it, and say what has to change"))
        }
        ActKind::Propose if state.run.has_one_version && (*by != state.run.started_by || state.versions > 0) => {
            Err(invalid("This gate has only one version; reject it, and say what has to change"))
        }
        ActKind::Propose if claim.text.is_empty() => Err(invalid("A proposal needs a text; write all of it")),
        ActKind::Propose if claim.seen_seq.is_some_and(|seen| seen < state.phase_seq) => {
            let detail = format!("That proposal was written for an earlier phase. {}", brief::phase(&state.run));
            Err(Problem::new(ErrorCode::StaleVote, detail))
        }
        ActKind::Propose => Ok(()),
        ActKind::SendBack if stage.back_to.is_none() => {
            Err(invalid("Only a review can send work back; reject instead"))
        }
        _ => check_vote(state, by, claim),
    }
}

pub fn check_vote(state: &State, by: &ParticipantId, claim: &Claim) -> Result<(), Problem> {
    let Some(standing) = &state.run.proposal else {
        return Err(Problem::new(ErrorCode::StaleVote, "There is no proposal to vote on yet; make one, or wait"));
    };
    let has_seen = claim.seen_seq.map(|seen| seen >= standing.seq || standing.by.as_ref() == Some(by));
    let evidence = [claim.version.map(|named| named == standing.version), has_seen];
    if evidence.contains(&Some(true)) && !evidence.contains(&Some(false)) {
        return Ok(());
    }
    let text = brief::proposal(&state.run);
    let detail = format!(
        "That vote was not on version {}, which is the standing one; read it and vote again. {}",
        standing.version,
        &text[..text.floor_char_boundary(QUOTED_BYTES)]
    );
    Err(Problem::new(ErrorCode::StaleVote, detail))
}

/// Whether the vote would pass if those members approved. A majority is one of the voters that it began with.
fn is_carried_by(state: &State, approves: impl Fn(&RunMember) -> bool) -> bool {
    let approves = |member: &RunMember| !member.has_left && approves(member);
    let author = state.run.proposal.as_ref().and_then(|standing| standing.by.as_ref());
    let voters: Vec<_> = state.run.members.iter().filter(|member| member.is_voter).collect();
    let ayes: Vec<_> = voters.iter().filter(|voter| approves(voter)).collect();
    let has_quorum = match state.run.quorum {
        Quorum::First => ayes.iter().any(|voter| Some(&voter.id) != author),
        Quorum::Majority => 2 * ayes.len() > voters.len(),
        Quorum::Unanimous | _ => ayes.len() == voters.len(),
    };
    let mut last_word = state.run.members.iter().filter(|member| member.has_last_word && state.stage().is_last);
    has_quorum && voters.len() >= state.protocol().least_voters() && last_word.all(approves)
}

pub fn can_still_agree(state: &State) -> bool {
    let has_voters = state.ids(|member| member.is_voter).len() >= state.protocol().least_voters();
    let has_last_word = state.run.members.iter().all(|member| !(member.has_last_word && member.has_left));
    has_voters && has_last_word && (!takes_votes(state) || is_carried_by(state, |_| true))
}

/// Whether the standing proposal can pass with no rejection withdrawn.
pub(super) fn is_alive(state: &State) -> bool {
    is_carried_by(state, |member| member.approves != Some(false))
}

/// Whom the run needs something of.
pub fn awaited(state: &State) -> Vec<ParticipantId> {
    let run = &state.run;
    if run.assigns_steps() {
        return run.assignments.iter().map(|assignment| assignment.member.clone()).collect();
    }
    match &run.proposal {
        _ if !run.is_closed() => Vec::new(),
        // Only its author can go on, who is no member.
        _ if state.stage().subject == Subject::Commit && (run.proposal.is_none() || !is_alive(state)) => Vec::new(),
        None if run.has_one_version => Vec::new(),
        // It cannot pass, but the agents that are still reading it may have more to say.
        _ if run.has_one_version && !is_alive(state) => {
            state.ids(|member| member.is_voter && member.is_agent && member.approves.is_none())
        }
        None if state.stage().subject != Subject::Readiness => vec![run.lead.clone()],
        // Work that was found wanting is everyone's to finish, and then to approve.
        Some(Proposal { by: None, .. }) if !is_alive(state) => {
            state.ids(|member| member.is_voter && member.approves != Some(true))
        }
        // A blocked proposal needs a new version, or an argument for this one.
        Some(Proposal { by: Some(author), .. }) if !is_alive(state) => {
            vec![state.member(author).map_or(&run.lead, |author| &author.id).clone()]
        }
        // The last word is asked for when it is all that is missing.
        _ if is_carried_by(state, |member| member.approves == Some(true) || member.has_last_word) => {
            state.ids(|member| member.has_last_word)
        }
        _ => state.ids(|member| member.is_voter && member.approves.is_none()),
    }
}

/// Records a claim that has been checked. `written` is its message, which is to be the next entry.
pub fn record(cx: &mut Context<'_>, by: &ParticipantId, claim: &Claim, written: &str, mark: &mut RunMark) {
    let seq = cx.next_seq();
    let state = &mut *cx.state;
    let standing = state.run.proposal.as_ref();
    // A proposal that is sent again, as after a crash, keeps its votes.
    let is_repeated = standing.is_some_and(|standing| standing.by.as_ref() == Some(by) && standing.text == claim.text);
    match claim.kind {
        ActKind::Propose if !is_repeated => {
            propose(state, by, seq, &claim.text, written.rfind(&claim.text).unwrap_or_default());
        }
        ActKind::Approve | ActKind::Ready => set_vote(state, by, true),
        ActKind::Reject | ActKind::SendBack => reject(state, by, seq),
        _ => {}
    }
    mark.counted_as = Some(claim.kind);
    mark.version = state.run.proposal.as_ref().map(|standing| standing.version);
}

/// A member's text becomes the next version. It begins `start` bytes into the message at `seq`.
pub fn propose(state: &mut State, by: &ParticipantId, seq: Seq, text: &str, start: usize) {
    let replaces = state.run.proposal.as_ref().filter(|earlier| earlier.by.is_some()).map(|earlier| earlier.seq);
    state.proposal_span = start..start + text.len();
    put_forward(state, Some(build!(Proposal { seq, by: Some(by.clone()), text: text.to_owned(), replaces })));
}

/// Replaces what votes are on, which clears them.
pub(super) fn put_forward(state: &mut State, mut proposal: Option<Proposal>) {
    if let Some(proposal) = &mut proposal {
        state.versions += 1;
        proposal.version = state.versions;
    }
    state.run.proposal = proposal;
    for member in &mut state.run.members {
        member.approves = None;
    }
    for member in state.members.values_mut() {
        member.is_reminded = false;
        member.hints = 0;
    }
}

fn set_vote(state: &mut State, by: &ParticipantId, approves: bool) {
    if let Some(member) = state.member_mut(by) {
        member.approves = Some(approves);
    }
}

/// It clears the approvals once, so that one voter cannot hold up a majority for ever. With only one version it
/// clears none, since there is nothing to revise.
fn reject(state: &mut State, by: &ParticipantId, seq: Seq) {
    let version = state.versions;
    if !state.run.dissent.iter().any(|earlier| earlier.by == *by && earlier.version == version) {
        state.run.dissent.push(build!(Dissent { by: by.clone(), version, seq }));
        let clears = !state.run.has_one_version;
        for member in state.run.members.iter_mut().filter(|member| clears && member.approves == Some(true)) {
            member.approves = None;
        }
    }
    set_vote(state, by, false);
}

/// Whether a gate's only version has failed, and its agents have all voted.
pub fn is_turned_down(state: &State) -> bool {
    state.run.has_one_version && !is_alive(state) && awaited(state).is_empty()
}
