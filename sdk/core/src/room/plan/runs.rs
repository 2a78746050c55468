//! Drives the room's runs: hands each what happens, and turns its lines into entries.

use super::{Batch, chain};
use crate::protocols;
use crate::room::routing::stamp_run;
use crate::room::{Effect, Outcome, RunAction, State, sight, sight::Sharing, wake};
use crate::run::{Input, Line, Machine, Moment};
use crate::spending::admit_to_run;
use pergola_wire::runs::{Act, ActKind, NewRun, RunEvent, RunSpend};
use pergola_wire::{ErrorCode, Kind, Message, Metadata, NoticeKind, Outgoing, Participant, Problem, Role, Rule};
use pergola_wire::{ParticipantId, RunId, Turn, TurnState, build, limits};

pub fn ids(batch: &Batch<'_>) -> Vec<RunId> {
    batch.state.current_runs().map(|run| run.id.clone()).collect()
}

/// Tells the runs who has left, and what time it is.
pub fn catch_up(batch: &mut Batch<'_>) {
    let can_post = |id| batch.state.roster.member(id).is_some_and(|member| member.role != Role::Observer);
    let members = batch.state.current_runs().flat_map(|run| &run.members);
    let gone = members.filter(|member| !member.has_left && !can_post(&member.id));
    for member in gone.map(|member| member.id.clone()).collect::<Vec<_>>() {
        inform_all(batch, Input::Left(&member));
    }
    let is_archived = batch.state.room.archived_at.is_some();
    inform_all(batch, if is_archived { Input::Stop("the room was archived") } else { Input::Tick });
}

/// Ends a run whose steps were all taken by agents that ask the ledger for none.
pub fn enforce_cap(batch: &mut Batch<'_>) {
    for id in ids(batch) {
        let run = batch.state.current_run(&id).filter(|run| run.unmetered_steps > 0);
        if let Some(Err(spent)) = run.map(|run| admit_to_run(run, RunSpend::default())) {
            inform(batch, &id, Input::Stop(&spent.detail));
        }
    }
}

pub fn after_report(batch: &mut Batch<'_>, turn: &Turn) {
    if turn.rule == Rule::Run
        && matches!(turn.state, Some(TurnState::Failed | TurnState::TimedOut))
        && let Some(mark) = batch.message(turn.seq).and_then(|step| step.metadata.run())
    {
        let why = turn.detail.as_deref().unwrap_or("no reason given");
        inform(batch, &mark.id, Input::StepFailed(&turn.participant_id, turn.seq, why));
    }
}

pub fn act(batch: &mut Batch<'_>, by: &Participant, action: &RunAction) -> Result<Outcome, Problem> {
    batch.check_not_archived()?;
    let is_current = |id: &RunId| batch.state.current_run(id).is_some();
    let (lines, client_id) = match action {
        RunAction::Start(new) => (start(batch, by, new)?, new.client_id.clone()),
        RunAction::Act(id, act) if is_current(id) => (hear(batch, id, by, Input::Act(by, act))?, act.client_id.clone()),
        RunAction::Act(id, Act { kind: ActKind::MoreRounds, client_id, .. }) => {
            (start_sequel(batch, by, id)?, client_id.clone())
        }
        RunAction::Act(..) => return Err(Machine::over()),
        RunAction::Exhausted(id, why) if is_current(id) => (handle(batch, id, Input::Stop(why))?, None),
        RunAction::Exhausted(..) => return Ok(Outcome::Unchanged),
    };
    let is_message = lines.first().is_some_and(|line| line.mark.event.is_none());
    let message = is_message.then(|| batch.next_message(by, &build!(Outgoing { client_id })));
    if !by.is_agent() {
        chain::end(batch, batch.state.last_seq.next());
    }
    Ok(write_lines(batch, message, lines))
}

/// For what cannot be refused, and has no entry of its own.
pub fn inform(batch: &mut Batch<'_>, run: &RunId, input: Input<'_>) {
    let lines = handle(batch, run, input).unwrap_or_default();
    write_lines(batch, None, lines);
}

pub fn inform_all(batch: &mut Batch<'_>, input: Input<'_>) {
    for run in ids(batch) {
        inform(batch, &run, input);
    }
}

/// `lines` are from one run. `message` is the entry for the first, if that is its sender's.
pub fn write_lines(batch: &mut Batch<'_>, mut message: Option<Message>, lines: Vec<Line>) -> Outcome {
    let Some(run) = lines.first().map(|line| line.mark.id.clone()) else { return Outcome::Unchanged };
    let sharing = sharing_agents(batch.state);
    if let Some(machine) = batch.state.machine(&run) {
        machine.shared_with().retain(|agent| sharing.contains(agent));
    }
    let mut first = None;
    for line in lines {
        for agent in &line.mark.wakes {
            batch.state.flow.chain.exempt(agent);
        }
        let mut entry = message.take().unwrap_or_else(|| batch.next_entry(String::new()));
        for &source in &line.erased_with {
            batch.record_copy(batch.place(source), batch.place(entry.seq));
        }
        fill(batch, &mut entry, line);
        first.get_or_insert_with(|| entry.clone());
        batch.append(entry);
    }
    if let Some(place) = batch.state.runs.iter().position(|machine| machine.run().outcome.is_some()) {
        let ended = batch.state.runs.remove(place);
        for other in &mut batch.state.runs {
            other.note_end_of(ended.run(), batch.state.last_seq);
        }
        batch.effects.push(Effect::Run(Box::new(ended)));
    }
    first.map_or(Outcome::Unchanged, Outcome::Posted)
}

fn fill(batch: &Batch<'_>, entry: &mut Message, Line { text, mark, author, .. }: Line) {
    let Some(run) = batch.state.current_run(&mark.id) else { return };
    entry.content = text;
    if let Some(author) = author {
        entry.sender_name = run.name_of(&author).to_owned();
        entry.participant_id = Some(author);
    }
    if entry.seq == run.task_seq {
        entry.id = run.task_id.clone();
    }
    stamp_run(entry, &mark, batch.scene());
    if mark.event.is_some() {
        entry.metadata.insert(Metadata::SYSTEM_ORIGIN, NoticeKind::Run.as_str());
    }
}

fn start(batch: &mut Batch<'_>, by: &Participant, new: &NewRun) -> Result<Vec<Line>, Problem> {
    let refusal = match by.kind {
        Kind::User => None,
        Kind::Agent if batch.state.room.agents_start_runs => None,
        Kind::Agent => Some("Agents may not start runs in this room; ask a room admin to allow it"),
        Kind::Guest | _ => Some("Guests cannot start runs; ask a team member"),
    };
    if let Some(detail) = refusal {
        return Err(Problem::new(ErrorCode::Forbidden, detail));
    }
    if batch.state.runs.len() >= limits::ROOM_RUNS {
        let detail = format!("This room has {} runs in progress; stop one, or wait for its end", limits::ROOM_RUNS);
        return Err(Problem::new(ErrorCode::Conflict, detail));
    }
    if new.about.is_some_and(|about| batch.message(about).is_none_or(|message| !sight::is_talk(message))) {
        return Err(Problem::new(ErrorCode::NotFound, "There is no such message to start from; check its number"));
    }
    let ids = (batch.new_id(), batch.new_id());
    let (mut machine, lines) = Machine::start(ids, new, by, &batch.state.roster, moment(batch))?;
    *machine.shared_with() = sharing_agents(batch.state);
    batch.state.runs.push(machine);
    Ok(lines)
}

fn start_sequel(batch: &mut Batch<'_>, by: &Participant, id: &RunId) -> Result<Vec<Line>, Problem> {
    let ended = batch.facts.past_runs.get(id).ok_or_else(Machine::over)?.run().clone();
    if ended.started_by != by.id {
        return Err(Problem::new(ErrorCode::Forbidden, "Only whoever started a run can do that; ask them"));
    }
    let mut new = protocols::of(ended.kind).sequel(&ended).ok_or_else(|| {
        Problem::new(ErrorCode::Invalid, "More rounds are for an analysis that had only one; start another run")
    })?;
    new.about = new.about.filter(|about| batch.message(*about).is_some_and(sight::is_talk));
    let lines = start(batch, by, &new)?;
    batch.record_copy(batch.place(ended.task_seq), batch.place(batch.state.last_seq.next()));
    Ok(lines)
}

fn sharing_agents(state: &State) -> Vec<ParticipantId> {
    let shares = |member: &&Participant| member.is_agent() && Sharing::of(&state.room, member).is_on();
    state.roster.iter().filter(shares).map(|agent| agent.id.clone()).collect()
}

/// Hands a run what a member did. A person who may not address all of its agents can only vote and remark.
pub fn hear(batch: &mut Batch<'_>, run: &RunId, by: &Participant, input: Input<'_>) -> Result<Vec<Line>, Problem> {
    if by.is_agent() {
        return hear_agent(batch, run, by, input);
    }
    let Err(refusal) = check_may_steer(batch.state, run, by) else { return handle(batch, run, input) };
    let before = batch.state.runs.clone();
    let lines = handle(batch, run, input)?;
    if lines.first().is_some_and(steers) {
        batch.state.runs = before;
        return Err(refusal);
    }
    Ok(lines)
}

fn hear_agent(batch: &mut Batch<'_>, run: &RunId, agent: &Participant, input: Input<'_>) -> Result<Vec<Line>, Problem> {
    let lines = handle(batch, run, input)?;
    let is_metered =
        batch.state.current_run(run).is_some_and(|it| batch.state.turns.is_at_run_step(&agent.id, it.task_seq));
    if let Some(machine) = batch.state.machine(run).filter(|_| !lines.is_empty() && !is_metered) {
        machine.count_unmetered_step();
    }
    Ok(lines)
}

/// Whoever started the run was checked then, and chose its agents.
fn check_may_steer(state: &State, run: &RunId, by: &Participant) -> Result<(), Problem> {
    let Some(run) = state.current_run(run).filter(|run| run.started_by != by.id) else { return Ok(()) };
    let agents = run.members.iter().filter(|member| member.is_agent && !member.has_left);
    for agent in agents.filter_map(|agent| state.roster.member(&agent.id)) {
        wake::check(by.account_id(), agent)?;
    }
    Ok(())
}

/// Whether a member's act, known by its first line, gives the agents something to work on or stops them.
fn steers(Line { mark, .. }: &Line) -> bool {
    match (mark.event, mark.counted_as) {
        (Some(event), _) => event != RunEvent::Hint,
        (None, Some(ActKind::Approve | ActKind::Reject | ActKind::SendBack | ActKind::Ready)) => false,
        (None, counted_as) => counted_as.is_some() || mark.step.is_some(),
    }
}

fn handle(batch: &mut Batch<'_>, run: &RunId, input: Input<'_>) -> Result<Vec<Line>, Problem> {
    let at = moment(batch);
    batch.state.machine(run).map_or(Ok(Vec::new()), |machine| machine.handle(at, input))
}

pub fn moment(batch: &Batch<'_>) -> Moment {
    Moment { now: batch.now, last_seq: batch.state.last_seq }
}
