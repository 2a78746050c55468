//! Members' messages: who may write where, who gets it, and whom it wakes.

use super::marker::{self, Reading};
use super::start::{invalid, is_called};
use super::{Machine, Referee, ballot::Claim, brief};
use crate::mentions::{self, Target};
use crate::names;
use pergola_wire::runs::{Act, ActKind, Phase, RunEvent, RunMark, RunOutcome, RunThread, StepKind};
use pergola_wire::{ErrorCode, Kind, Participant, ParticipantId, Problem, Seq, build, limits};

/// On one version. A model that has not understood by then would only be woken to repeat itself.
const HINTS: u8 = 2;

impl Machine {
    /// By name, or else by id.
    pub(super) fn thread(&self, given: &str) -> Option<&RunThread> {
        let mut threads = self.run.threads.iter();
        threads
            .clone()
            .find(|thread| thread.name == given.trim())
            .or_else(|| threads.find(|thread| thread.id == given.trim()))
    }

    /// The id of the thread whose gate is closed. Exploring borrows the next phase's.
    pub(super) fn gate_thread(&self) -> Option<String> {
        let phase = if self.run.phase == Phase::Explore { Phase::Split } else { self.run.phase };
        self.gates.get(phase.as_str()).cloned()
    }

    pub(super) fn gate(&self) -> Option<&RunThread> {
        let id = self.gate_thread()?;
        self.run.threads.iter().find(|thread| thread.id == id)
    }

    /// The members that these names or ids mean. Others are passed over.
    fn called(&self, given: &[String]) -> Vec<ParticipantId> {
        let mut ids = Vec::new();
        for given in given {
            let found = self.present().find(|member| is_called(given, &member.name, member.id.as_str()));
            ids.extend(found.map(|member| member.id.clone()).filter(|id| !ids.contains(id)));
        }
        ids
    }

    fn gate_closed(&self) -> Problem {
        let detail = match (self.run.phase, self.gate()) {
            (Phase::Explore, _) => {
                "Everyone explores alone for now; send READY: when you have, and share it afterwards".to_owned()
            }
            (_, gate) => format!(
                "The gate is closed, so work cannot be shared; write in its thread, {}, or vote. {}",
                gate.map_or("", |thread| &thread.name),
                brief::markers(&self.run)
            ),
        };
        Problem::new(ErrorCode::GateClosed, detail)
    }
}

impl Referee<'_> {
    pub(super) fn act(&mut self, by: &Participant, act: &Act) -> Result<(), Problem> {
        let is_starter = by.id == self.machine.run.started_by;
        let is_member = self.machine.present().any(|member| member.id == by.id);
        if act.text.len() > limits::CONTENT_BYTES - 32 || act.members.len() > limits::RUN_MEMBERS {
            return Err(Problem::new(
                ErrorCode::TooLarge,
                "A text has under 128 KiB, and a list at most 64 members; shorten it",
            ));
        }
        match act.kind {
            ActKind::Stop if is_starter || by.kind == Kind::User => {
                self.end(RunOutcome::Stopped, format!("{} stopped it", by.display_name))
            }
            ActKind::Finish if is_starter => self.run_dry(),
            ActKind::Stop | ActKind::Finish => {
                return Err(Problem::new(ErrorCode::Forbidden, "Only whoever started a run can do that; ask them"));
            }
            ActKind::Unknown => {
                return Err(invalid("There is no such kind of act; use say, propose, approve or reject".to_owned()));
            }
            ActKind::Say | ActKind::Remark | ActKind::Note | ActKind::Propose if act.text.trim().is_empty() => {
                return Err(invalid("The text is empty; write something".to_owned()));
            }
            ActKind::Note if !by.is_agent() => self.note(by, &act.text),
            ActKind::Note => return Err(Problem::new(ErrorCode::Forbidden, "Notes are for people; send a message")),
            _ if !(is_member || is_starter && act.kind == ActKind::Propose) => {
                return Err(Problem::new(
                    ErrorCode::NotParticipant,
                    "You are not in this run; add a note, or start another",
                ));
            }
            _ if self.machine.run.assigns_steps() => self.answer(by, act)?,
            ActKind::Answer | ActKind::Override => {
                return Err(invalid("This run assigns no steps; use say, propose, approve or reject".to_owned()));
            }
            ActKind::CreateThread => self.create_thread(by, act)?,
            _ => self.speak(by, act)?,
        }
        Ok(())
    }

    pub(super) fn post(
        &mut self,
        by: &Participant,
        text: &str,
        seen_seq: Option<Seq>,
        is_answer: bool,
    ) -> Result<(), Problem> {
        let Some(member) = self.machine.present().find(|member| member.id == by.id).cloned() else { return Ok(()) };
        let is_closed = self.machine.run.is_closed();
        if self.machine.run.assigns_steps() {
            let is_due = self.machine.run.assignment(&by.id).is_some_and(|open| open.step != StepKind::Checkpoint);
            let is_held = is_due || (is_closed && member.is_voter);
            return if is_held { self.answer(by, &build!(Act { text: text.to_owned(), seen_seq })) } else { Ok(()) };
        }
        let is_for_gate = is_answer || (is_closed && marker::read(text) != Reading::Plain);
        // A person reads the room as it goes. An agent answers what woke it, in order.
        let (live, book) = (self.at.last_seq, self.book(&by.id));
        match seen_seq {
            Some(seen) => book.unanswered.retain(|wake| *wake > seen),
            None => book.answered = book.unanswered.pop_front().unwrap_or(book.answered),
        }
        let seen_seq = seen_seq.or(Some(if member.is_agent { book.answered } else { live }));
        match (is_for_gate, is_closed && (member.is_voter || member.is_agent)) {
            (true, _) => self.speak(by, &build!(Act { kind: ActKind::Remark, text: text.to_owned(), seen_seq })),
            (false, true) => Err(self.machine.gate_closed()),
            (false, false) => Ok(()),
        }
    }

    fn note(&mut self, by: &Participant, text: &str) {
        let (awaited, machine) = (self.machine.awaited(), &mut *self.machine);
        let awaits_agent = machine.present().any(|member| member.is_agent && awaited.contains(&member.id));
        let mut wakes = if awaits_agent { awaited } else { vec![machine.run.lead.clone()] };
        // Where steps are assigned, the next one sees it.
        wakes.retain(|_| !machine.run.assigns_steps());
        (machine.last_progress, machine.chatter) = (self.at.now, 0);
        let delivered_to = machine.ids(|member| member.id != by.id);
        self.write(text.to_owned(), build!(RunMark { counted_as: Some(ActKind::Note), delivered_to, wakes }));
    }

    fn create_thread(&mut self, by: &Participant, act: &Act) -> Result<(), Problem> {
        let (name, machine) = (names::title(act.thread.as_deref().unwrap_or_default())?, &mut *self.machine);
        let (given, known) =
            (machine.called(&act.members), machine.run.threads.iter().position(|thread| thread.name == name));
        let (verb, place) = match known {
            // A gate's members are its voters, who are fixed.
            Some(place) if machine.gates.values().any(|gate| *gate == machine.run.threads[place].id) => return Ok(()),
            Some(place) if given.iter().all(|id| machine.run.threads[place].members.contains(id)) => return Ok(()),
            Some(place) => {
                let mut members = [machine.run.threads[place].members.clone(), given].concat();
                members.sort_by(|a, b| machine.run.name_of(a).cmp(machine.run.name_of(b)));
                members.dedup();
                machine.run.threads[place].members = members;
                ("widened", place)
            }
            None if machine.run.threads.len() >= limits::RUN_THREADS => {
                return Err(Problem::new(ErrorCode::TooLarge, "A run has at most 100 threads; use one of them"));
            }
            None => {
                machine.add_thread(name, given);
                ("opened", machine.run.threads.len() - 1)
            }
        };
        let members = machine.run.threads[place].members.clone();
        let text = format!("{} {verb} the thread {name}, for {}.", by.display_name, machine.names(&members));
        self.write(
            text,
            build!(RunMark { event: Some(RunEvent::Thread), thread: Some(name.to_owned()), members: Some(members) }),
        );
        Ok(())
    }

    fn speak(&mut self, by: &Participant, act: &Act) -> Result<(), Problem> {
        let (machine, is_typed) = (&*self.machine, !matches!(act.kind, ActKind::Say | ActKind::Remark));
        let (is_closed, phase) = (machine.run.is_closed(), machine.run.phase);
        let reading = match is_typed {
            true if !is_closed => {
                return Err(invalid("No gate is closed, so there is nothing to decide; send a message".to_owned()));
            }
            true => Reading::Marker {
                kind: act.kind,
                version: act.version,
                text: act.text.trim().to_owned(),
                is_final: phase == Phase::Submit,
            },
            false if is_closed => marker::read(&act.text),
            false => Reading::Plain,
        };
        let thread = self.thread_for(by, act, &reading)?;
        let (claim, hint) = match reading {
            Reading::Marker { kind: ActKind::Propose, is_final, .. } if is_final != (phase == Phase::Submit) => {
                (None, Some("FINAL: is for the last phase, and PROPOSE: for the others"))
            }
            Reading::Marker { kind, version, text, .. } => {
                (Some(Claim { kind, version, seen_seq: act.seen_seq, text }), None)
            }
            Reading::NearMiss(why) => (None, Some(why)),
            Reading::Plain => (None, None),
        };
        claim.as_ref().map(|claim| machine.check(&by.id, claim)).transpose()?;

        let text = if is_typed {
            format!("{} {}", marker::written(act.kind, phase), act.text.trim()).trim_end().to_owned()
        } else {
            act.text.clone()
        };
        let mut mark = self.delivery(by, act, thread.as_ref(), claim.as_ref());
        let machine = &mut *self.machine;
        (mark.number, mark.thread) = (Some(machine.run.messages), thread.map(|thread| thread.name));
        (machine.run.messages, machine.last_progress, machine.failure) = (machine.run.messages + 1, self.at.now, None);
        let is_deciding = matches!(phase, Phase::Closed | Phase::Split | Phase::Submit);
        machine.chatter = if is_deciding && by.is_agent() && claim.is_none() { machine.chatter + 1 } else { 0 };
        match claim {
            Some(claim) => self.count(by, claim, text, mark),
            None => self.write(text, mark),
        }
        if let Some(why) = hint.filter(|_| self.book(&by.id).hints < HINTS) {
            self.book(&by.id).hints += 1;
            let text =
                format!("{}, that was not counted: {why}. {}", by.display_name, brief::markers(&self.machine.run));
            self.tell(RunEvent::Hint, vec![by.id.clone()], text);
        }
        if self.machine.chatter >= limits::RUN_CHATTER {
            let (count, missing) = (limits::RUN_CHATTER, self.machine.what_is_missing());
            self.end(
                RunOutcome::NoConsensus,
                format!("its agents wrote {count} messages and no proposal or vote{missing}"),
            );
        }
        if self.machine.run.outcome.is_none() && self.machine.run.messages >= limits::RUN_MESSAGES {
            self.end(
                RunOutcome::Failed,
                format!("its members wrote {} messages and did not finish", limits::RUN_MESSAGES),
            );
        }
        Ok(())
    }

    /// `None` is the whole team, where no gate is closed and no thread is named.
    fn thread_for(&self, by: &Participant, act: &Act, reading: &Reading) -> Result<Option<RunThread>, Problem> {
        let machine = &*self.machine;
        let unknown = || {
            Problem::new(
                ErrorCode::NotFound,
                "There is no such thread; create it, or read the run's state for their names",
            )
        };
        let named = act.thread.as_deref().map(|given| machine.thread(given).ok_or_else(unknown)).transpose()?;
        let Some(thread) = named.or(machine.gate()) else { return Ok(None) };
        let is_allowed = match (machine.run.phase, reading) {
            (Phase::Explore, Reading::Marker { kind, .. }) => *kind == ActKind::Ready,
            (Phase::Explore, _) => false,
            _ => machine.gate().is_none_or(|gate| gate.id == thread.id),
        };
        if !is_allowed {
            return Err(machine.gate_closed());
        }
        let is_starters_proposal = act.kind == ActKind::Propose && by.id == machine.run.started_by;
        if !thread.members.contains(&by.id) && !is_starters_proposal {
            let detail = format!("You are not in the thread {}; write in one of yours", thread.name);
            return Err(Problem::new(ErrorCode::NotParticipant, detail));
        }
        Ok(Some(thread.clone()))
    }

    /// With mentions a message is for those alone, but what counts in a gate is for all its voters.
    fn delivery(&self, by: &Participant, act: &Act, thread: Option<&RunThread>, claim: Option<&Claim>) -> RunMark {
        let (machine, is_for_all) = (&*self.machine, act.members.is_empty() || claim.is_some());
        let (present, mentioned) = (machine.ids(|_| true), machine.called(&act.members));
        let members = thread.map_or(&present, |thread| &thread.members).iter().filter(|id| present.contains(id));
        let delivered_to: Vec<_> =
            members.filter(|id| if is_for_all { **id != by.id } else { mentioned.contains(id) }).cloned().collect();
        let mut wakes: Vec<_> = delivered_to.iter().filter(|id| **id != by.id).cloned().collect();
        if act.kind == ActKind::Remark {
            let found = mentions::scan(&act.text, machine.present().map(|member| member.name.as_str()));
            let is_named = |id: &ParticipantId, target: &Target<'_>| match target {
                Target::Name(name) => *name == machine.run.name_of(id),
                Target::Participant(named) => named == id,
                other => *other == Target::Everyone,
            };
            wakes.retain(|id| found.iter().any(|found| is_named(id, &found.target)));
        } else if marker::is_for_information(&act.text) {
            wakes.clear();
        }
        build!(RunMark { delivered_to, wakes })
    }
}
