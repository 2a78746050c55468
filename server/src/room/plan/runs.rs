//! Drives the room's run: hands it what happens, and turns its lines into entries.

use super::Planner;
use crate::room::{Outcome, RunAction};
use crate::store::{Entry, new_id};
use pergola_core::names;
use pergola_core::protocol::{Input, Line, Machine, Moment};
use pergola_core::routing::stamp_run;
use pergola_wire::runs::{ActKind, NewRun, Run};
use pergola_wire::{
    ErrorCode, Kind, Message, Metadata, NoticeKind, Outgoing, Participant, Problem, Role, Seq, Turn, TurnState,
};

impl Planner<'_> {
    /// Time and departures come first, so that no vote counts after either.
    pub(super) fn before_writes(&mut self) {
        let Some(run) = self.run() else { return };
        let can_post = |id| self.state.member(id).is_some_and(|member| member.role != Role::Observer);
        let gone = run.members.iter().filter(|member| !member.has_left && !can_post(&member.id));
        for member in gone.map(|member| member.id.clone()).collect::<Vec<_>>() {
            self.inform_run(Input::Left(&member));
        }
        self.inform_run(if self.state.room.archived_at.is_some() {
            Input::Stop("the room was archived")
        } else {
            Input::Tick
        });
    }

    pub(super) fn after_writes(&mut self) {
        let Some(machine) = &self.state.run else { return };
        let (turns, since) = (&self.state.turns, machine.run().task_seq);
        if machine.last_wakes().all(|(agent, wake)| turns.cursor(agent) >= wake && !turns.is_at_run_step(agent, since))
        {
            self.inform_run(Input::Idle);
        }
    }

    pub(super) fn after_report(&mut self, turn: &Turn) {
        let is_step = turn.rule == pergola_wire::Rule::Run && self.run().is_some_and(|run| turn.seq >= run.task_seq);
        if is_step && matches!(turn.state, Some(TurnState::Failed | TurnState::TimedOut)) {
            self.inform_run(Input::StepFailed(
                &turn.participant_id,
                turn.seq,
                turn.detail.as_deref().unwrap_or("no reason given"),
            ));
        }
    }

    pub(super) fn run_action(&mut self, by: &Participant, action: &RunAction) -> Result<Outcome, Problem> {
        self.check_not_archived()?;
        let (lines, client_id) = match action {
            RunAction::Start(new) => (self.start_run(by, new)?, &new.client_id),
            RunAction::Act(id, act) if self.run().is_some_and(|run| run.id == *id) => {
                (act.kind == ActKind::Note).then(|| self.check_may_steer(by)).transpose()?;
                (self.handle(Input::Act(by, act))?, &act.client_id)
            }
            RunAction::Act(..) => return Err(Machine::over()),
            RunAction::Exhausted(id, why) if self.run().is_some_and(|run| run.id == *id) => {
                (self.handle(Input::Stop(why))?, &None)
            }
            RunAction::Exhausted(..) => return Ok(Outcome::Unchanged),
        };
        let is_message = lines.first().is_some_and(|line| line.mark.event.is_none());
        let message = is_message.then(|| {
            let mut message = self.next_entry(&by.display_name, String::new());
            (message.participant_id, message.client_id) = (Some(by.id.clone()), client_id.clone());
            message
        });
        if !by.is_agent() {
            self.end_chain(self.state.last_seq.next());
        }
        Ok(self.write_lines(message, lines))
    }

    /// The lines that an ordinary message makes, if it is the run's business.
    pub(super) fn offer_to_run(&mut self, by: &Participant, outgoing: &Outgoing) -> Result<Vec<Line>, Problem> {
        let Some(run) = self.run() else { return Ok(Vec::new()) };
        let echoed =
            outgoing.metadata.text(Metadata::REQUEST_ID).and_then(|id| id.strip_prefix("run:")?.parse().ok().map(Seq));
        let is_step = |seq: Seq| self.state.turns.is_run_step(&by.id, seq);
        let root = outgoing.thread_root_id.as_ref().and_then(|id| self.lookups.threads.get(id));
        let is_answer =
            echoed.or(outgoing.reply_to_seq.filter(|seq| is_step(*seq))).is_some_and(|seq| seq >= run.task_seq)
                || root.is_some_and(|thread| thread.root == run.task_id);
        if !outgoing.attachments.is_empty() && self.state.is_sealed(&by.id) {
            return Err(Problem::new(ErrorCode::Invalid, "A file cannot be sealed; put it in the text"));
        }
        let seen_seq = outgoing.seen_seq.or(outgoing.reply_to_seq).or(echoed);
        self.handle(Input::Post { by, text: &outgoing.content, seen_seq, is_answer })
    }

    /// For what cannot be refused, and has no sender.
    pub(super) fn inform_run(&mut self, input: Input<'_>) {
        let lines = self.handle(input).unwrap_or_default();
        self.write_lines(None, lines);
    }

    /// `message` is the entry for the first line, if that is its sender's.
    pub(super) fn write_lines(&mut self, mut message: Option<Message>, lines: Vec<Line>) -> Outcome {
        let mut first = None;
        for Line { text, mark, author, .. } in lines {
            let mut entry = message.take().unwrap_or_else(|| self.next_entry(names::SERVER, String::new()));
            entry.content = text;
            if let Some((author, run)) = author.zip(self.run()) {
                (entry.sender_name, entry.participant_id) = (run.name_of(&author).to_owned(), Some(author));
            }
            if let Some(run) = self.run().filter(|run| run.task_seq == entry.seq) {
                entry.id = run.task_id.clone();
            }
            stamp_run(&mut entry, &mark, &self.state.room, &self.state.roster);
            if mark.event.is_some() {
                entry.metadata.insert(Metadata::SYSTEM_ORIGIN, NoticeKind::Run.as_str());
            }
            first.get_or_insert_with(|| entry.clone());
            self.append.entries.push(Entry::Message(entry));
        }
        self.append.runs.extend(self.state.run.take_if(|machine| machine.run().outcome.is_some()));
        first.map_or(Outcome::Unchanged, Outcome::Posted)
    }

    fn start_run(&mut self, by: &Participant, new: &NewRun) -> Result<Vec<Line>, Problem> {
        let refusal = match by.kind {
            _ if self.run().is_some() => {
                Some((ErrorCode::Conflict, "A run is in progress in this room; stop it, or wait for its end"))
            }
            Kind::User => None,
            Kind::Agent if self.state.room.agents_start_runs => None,
            Kind::Agent => {
                Some((ErrorCode::Forbidden, "Agents may not start runs in this room; ask a room admin to allow it"))
            }
            _ => Some((ErrorCode::Forbidden, "Guests cannot start runs; ask a team member")),
        };
        refusal.map_or(Ok(()), |(code, detail)| Err(Problem::new(code, detail)))?;
        let (machine, lines) = Machine::start((new_id(), new_id()), new, by, &self.state.roster, self.moment())?;
        self.state.run = Some(machine);
        Ok(lines)
    }

    /// A note reaches every agent of the run, as a question would.
    fn check_may_steer(&self, by: &Participant) -> Result<(), Problem> {
        let Some(run) = self.run().filter(|run| run.member(&by.id).is_none()) else { return Ok(()) };
        let mut agents = run.members.iter().filter_map(|member| self.state.member(&member.id));
        let barred = agents.find(|agent| !agent.listens_to(by.account_id()));
        barred.map_or(Ok(()), |agent| {
            Err(Problem::new(
                ErrorCode::Forbidden,
                format!("You may not address {}; ask someone who may", agent.display_name),
            ))
        })
    }

    fn handle(&mut self, input: Input<'_>) -> Result<Vec<Line>, Problem> {
        let at = self.moment();
        self.state.run.as_mut().map_or(Ok(Vec::new()), |machine| machine.handle(at, input))
    }

    fn run(&self) -> Option<&Run> {
        self.state.run.as_ref().map(Machine::run)
    }

    fn moment(&self) -> Moment {
        Moment { now: self.now, last_seq: self.state.last_seq }
    }
}
