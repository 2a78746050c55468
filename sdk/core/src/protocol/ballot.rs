//! Proposals and votes, and the phases that they lead through.

use super::{Machine, Referee, brief, start::invalid};
use pergola_wire::runs::{
    ActKind, Dissent, Phase, Proposal, Quorum, RunEvent, RunKind, RunMark, RunMember, RunOutcome,
};
use pergola_wire::{ErrorCode, Participant, ParticipantId, Problem, Seq, build, limits};

const QUOTED_BYTES: usize = 4 * 1024;

/// What a message asks to be counted as.
pub struct Claim {
    pub kind: ActKind,
    pub version: Option<u32>,
    pub seen_seq: Option<Seq>,
    pub text: String,
}

impl Machine {
    pub(super) fn check(&self, by: &ParticipantId, claim: &Claim) -> Result<(), Problem> {
        let complaint = match (claim.kind, self.run.phase) {
            (ActKind::Ready, Phase::Explore) => return Ok(()),
            (ActKind::Ready, _) => "Exploring is over",
            (ActKind::Propose, _) if claim.text.is_empty() => "A proposal needs a text",
            (ActKind::Propose, _) if claim.seen_seq.is_some_and(|seen| seen < self.phase_seq) => {
                let detail = format!("That proposal was written for an earlier phase. {}", brief::phase(&self.run));
                return Err(Problem::new(ErrorCode::StaleVote, detail));
            }
            (ActKind::Propose, _) => return Ok(()),
            (ActKind::SendBack, phase) if phase != Phase::Review => "Only a review can send work back",
            _ => return self.check_vote(by, claim),
        };
        Err(invalid(format!("{complaint}. {}", brief::markers(&self.run))))
    }

    fn check_vote(&self, by: &ParticipantId, Claim { version, seen_seq, .. }: &Claim) -> Result<(), Problem> {
        let stale = |detail: String| Problem::new(ErrorCode::StaleVote, detail);
        let nothing = || stale(format!("There is no proposal to vote on yet. {}", brief::markers(&self.run)));
        let standing = self.run.proposal.as_ref().ok_or_else(nothing)?;
        let has_seen = seen_seq.map(|seen| seen >= standing.seq || standing.by.as_ref() == Some(by));
        let evidence = [version.map(|named| named == standing.version), has_seen];
        if evidence.contains(&Some(true)) && !evidence.contains(&Some(false)) {
            return Ok(());
        }
        let text = brief::proposal(&self.run);
        let (version, text) = (standing.version, &text[..text.floor_char_boundary(QUOTED_BYTES)]);
        Err(stale(format!(
            "That vote was not on version {version}, which is the standing one; read it and vote again. {text}"
        )))
    }

    fn needs_last_word(&self) -> bool {
        matches!(self.run.phase, Phase::Closed | Phase::Submit)
    }

    /// Whether the gate would open if those members approved. A majority is one of the voters that it began with.
    pub(super) fn is_carried_by(&self, approves: impl Fn(&RunMember) -> bool) -> bool {
        let approves = |member: &RunMember| !member.has_left && approves(member);
        let voters = self.run.members.iter().filter(|member| member.is_voter);
        let (ayes, all) = (voters.clone().filter(|voter| approves(voter)).count(), voters.count());
        let has_quorum = if self.run.quorum == Quorum::Majority { 2 * ayes > all } else { ayes == all };
        has_quorum
            && (!self.needs_last_word() || self.run.members.iter().filter(|member| member.has_last_word).all(approves))
    }

    pub(super) fn can_still_agree(&self) -> bool {
        let voters = self.present().filter(|member| member.is_voter).count();
        let has_enough = match (self.run.kind, self.run.quorum) {
            (RunKind::Aerc, _) => voters > 0,
            (_, Quorum::First) => voters > 1,
            _ => self.is_carried_by(|_| true),
        };
        has_enough && self.run.members.iter().all(|member| !(member.has_last_word && member.has_left))
    }

    /// Whether the standing proposal can pass with no rejection withdrawn.
    fn is_alive(&self) -> bool {
        self.is_carried_by(|member| member.approves != Some(false))
    }

    /// Whom the run needs something of.
    pub(super) fn awaited(&self) -> Vec<ParticipantId> {
        let is_alive = self.is_alive();
        match (&self.run.proposal, self.run.phase) {
            _ if self.run.assigns_steps() => {
                self.run.assignments.iter().map(|assignment| assignment.member.clone()).collect()
            }
            _ if !self.run.is_closed() => Vec::new(),
            (None, phase) if phase != Phase::Explore => vec![self.run.lead.clone()],
            // Work that was found wanting is everyone's to finish, and then to approve.
            (Some(Proposal { by: None, .. }), _) if !is_alive => {
                self.ids(|member| member.is_voter && member.approves != Some(true))
            }
            // A blocked proposal needs a new version, or an argument for this one.
            (standing, _) if !is_alive => {
                let author = standing.as_ref().and_then(|standing| standing.by.as_ref());
                vec![
                    self.present()
                        .find(|member| Some(&member.id) == author)
                        .map_or(&self.run.lead, |author| &author.id)
                        .clone(),
                ]
            }
            // The last word is asked for when it is all that is missing.
            _ if self.is_carried_by(|member| member.approves == Some(true) || member.has_last_word) => {
                self.ids(|member| member.has_last_word)
            }
            _ => self.ids(|member| member.is_voter && member.approves.is_none()),
        }
    }

    pub(super) fn agreement(&self) -> String {
        if let Some(aerc) = &self.run.aerc {
            let left = aerc.rounds.last().map_or(0, |last| last.conflicts.len());
            let state = if left == 0 { "open" } else { "eased" };
            return format!("it converged in round {}, with {} {state}", aerc.rounds.len(), brief::conflicts(left));
        }
        let standing = self.run.proposal.clone().unwrap_or_default();
        let ayes =
            self.run.members.iter().filter(|member| member.approves == Some(true)).map(|member| member.id.clone());
        format!("{} approved version {} (#{})", self.names(&ayes.collect::<Vec<_>>()), standing.version, standing.seq)
    }
}

impl Referee<'_> {
    /// Writes a message whose claim has been checked, and what follows from it.
    pub(super) fn count(&mut self, by: &Participant, claim: Claim, text: String, mut mark: RunMark) {
        let (seq, standing) = (self.next_seq(), self.machine.run.proposal.clone().unwrap_or_default());
        // A proposal that is sent again, as after a crash, keeps its votes.
        let is_new_version =
            claim.kind == ActKind::Propose && (standing.by.as_ref(), &standing.text) != (Some(&by.id), &claim.text);
        let (dissents, was_alive) = (self.machine.run.dissent.len(), self.machine.is_alive());
        match claim.kind {
            _ if is_new_version => self.propose(&by.id, seq, &claim.text, text.rfind(&claim.text).unwrap_or_default()),
            ActKind::Approve | ActKind::Ready => self.set_vote(&by.id, true),
            ActKind::Reject | ActKind::SendBack => self.reject(&by.id, standing.version, seq),
            _ => {}
        }
        let is_new_dissent = claim.kind == ActKind::Reject && self.machine.run.dissent.len() > dissents;
        let (others, own): (Vec<_>, Vec<_>) = self.machine.awaited().into_iter().partition(|id| *id != by.id);
        // The rejection that was withdrawn had cleared the others' approvals.
        let is_revived = !was_alive && self.machine.is_alive();
        others.iter().filter(|_| is_revived).for_each(|id| self.book(id).is_reminded = false);
        (mark.counted_as, mark.version) =
            (Some(claim.kind), self.machine.run.proposal.as_ref().map(|standing| standing.version));
        mark.wakes = if is_new_version || is_new_dissent || is_revived { others } else { Vec::new() };
        self.write(text, mark);

        if self.machine.is_carried_by(|member| member.approves == Some(true)) {
            self.advance();
        } else if self.machine.versions > limits::RUN_VERSIONS && (is_new_version || claim.kind == ActKind::SendBack) {
            self.end(RunOutcome::NoConsensus, format!("none of {} versions passed", limits::RUN_VERSIONS));
        } else if claim.kind == ActKind::SendBack {
            self.enter(Phase::Execute, None);
        } else if is_new_version {
            let version = self.machine.versions;
            let text = format!("{} proposed version {version}. {}", by.display_name, brief::markers(&self.machine.run));
            self.write(text, build!(RunMark { event: Some(RunEvent::Proposed), version: Some(version), wakes: own }));
        }
    }

    /// A member's text becomes the next version. It begins `start` bytes into the message at `seq`.
    pub(super) fn propose(&mut self, by: &ParticipantId, seq: Seq, text: &str, start: usize) {
        self.machine.proposal_span = start..start + text.len();
        self.put_forward(Some(build!(Proposal { seq, by: Some(by.clone()), text: text.to_owned() })));
    }

    /// Replaces what votes are on, which clears them.
    pub(super) fn put_forward(&mut self, mut proposal: Option<Proposal>) {
        let machine = &mut *self.machine;
        if let Some(proposal) = &mut proposal {
            machine.versions += 1;
            proposal.version = machine.versions;
        }
        machine.run.proposal = proposal;
        machine.run.members.iter_mut().for_each(|member| member.approves = None);
        machine.books.values_mut().for_each(|book| (book.is_reminded, book.hints) = (false, 0));
    }

    pub(super) fn set_vote(&mut self, by: &ParticipantId, approves: bool) {
        self.machine
            .run
            .members
            .iter_mut()
            .filter(|member| member.id == *by)
            .for_each(|member| member.approves = Some(approves));
    }

    /// It clears the approvals once, so that one voter cannot hold up a majority for ever.
    fn reject(&mut self, by: &ParticipantId, version: u32, seq: Seq) {
        let run = &mut self.machine.run;
        if run.dissent.iter().all(|earlier| (&earlier.by, earlier.version) != (by, version)) {
            run.dissent.push(build!(Dissent { by: by.clone(), version, seq }));
            run.members.iter_mut().for_each(|member| member.approves = member.approves.filter(|approves| !approves));
        }
        self.set_vote(by, false);
    }

    fn advance(&mut self) {
        let (next, gate) = match self.machine.run.phase {
            Phase::Explore => return self.enter(Phase::Split, None),
            Phase::Split => (Phase::Execute, self.machine.gate()),
            Phase::Execute => (Phase::Review, self.machine.gate()),
            Phase::Review => (Phase::Submit, self.machine.gate()),
            Phase::Submit => (Phase::Completed, self.machine.gate()),
            _ => (Phase::Open, self.machine.gate()),
        };
        self.enter(next, gate.map(|gate| gate.name.clone()));
    }

    fn enter(&mut self, to: Phase, opened: Option<String>) {
        let passed =
            self.machine.run.proposal.as_ref().and(opened.as_ref()).map(|_| format!("{}. ", self.machine.agreement()));
        let (from, seq) = (std::mem::replace(&mut self.machine.run.phase, to), self.next_seq());
        self.machine.phase_seq = seq;
        let is_decided = !self.machine.run.is_closed();
        if !is_decided {
            self.put_forward(matches!(to, Phase::Execute | Phase::Review).then(|| build!(Proposal { seq })));
        }
        let (machine, delivered_to) = (&*self.machine, self.machine.ids(|_| true));
        let wakes = if to == Phase::Open && machine.until_idle { delivered_to.clone() } else { machine.awaited() };
        let text = format!("{}{}", passed.unwrap_or_default(), brief::phase(&machine.run));
        self.write(
            text,
            build!(RunMark {
                event: Some(RunEvent::Phase),
                from: Some(from),
                to: Some(to),
                thread: opened,
                delivered_to,
                wakes
            }),
        );
        if is_decided && !self.machine.until_idle {
            self.end(RunOutcome::Agreed, String::new());
        }
    }
}
