//! The task that owns one room: it takes what is waiting, stores it in one append, and only then delivers it.

use super::{Action, Command, Joining, News, Outcome, Responder, Rooms, Signal, Write};
use super::{audience::Audience, lookups::Lookups, plan, state::State};
use crate::store::{Append, StoreError};
use pergola_core::access::{self, Permission};
use pergola_wire::{CloseReason, ErrorCode, Message, Metadata, ParticipantId, Problem, RoomId, RoomRef, ServerFrame};
use pergola_wire::{Timestamp, build, limits};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::mpsc::Receiver;

const IDLE_LIFETIME: Duration = Duration::from_secs(30);
/// Keeps one delivery well inside a socket's queue.
const BATCH_BYTES: usize = 512 * 1024;
/// Counted for each write beside its text: about what the rest of its frame takes.
const WRITE_OVERHEAD_BYTES: usize = 512;
/// The least wait keeps a store that fails from being asked without pause, and the longest follows a clock that is set.
const TICKS: RangeInclusive<Duration> = Duration::from_millis(100)..=Duration::from_secs(30);
const CONFLICT_RETRIES: usize = 8;

/// The room cannot go on, and its sockets close for this reason.
type Ended = CloseReason;

struct Task {
    rooms: Rooms,
    state: State,
    audience: Audience,
    batch: Vec<Write>,
    batch_bytes: usize,
    /// Members that went offline since the last append.
    departures: Vec<(ParticipantId, Timestamp)>,
}

pub async fn run(rooms: Rooms, id: RoomId, mut commands: Receiver<Command>) {
    let reason = match load(&rooms, &id).await {
        Ok(state) => {
            let audience = Audience::new(rooms.clone());
            let task =
                Task { rooms: rooms.clone(), state, audience, batch: vec![], batch_bytes: 0, departures: vec![] };
            task.run(&mut commands).await
        }
        Err(reason) => reason,
    };
    commands.close();
    rooms.forget(&id);
    while let Some(command) = commands.recv().await {
        if let Command::Join(joining) = command {
            joining.outbox.close(reason);
        }
    }
}

async fn load(rooms: &Rooms, id: &RoomId) -> Result<State, Ended> {
    match rooms.0.store.snapshot(id).await {
        Ok(snapshot) => {
            let mut state = State::new(snapshot.ok_or(CloseReason::Removed)?, rooms.0.settled_at);
            state.roster.iter_mut().for_each(|member| member.online = rooms.is_online(&member.id));
            state.run.iter_mut().for_each(|machine| machine.allow_for_downtime(rooms.0.up_since));
            Ok(state)
        }
        Err(error) => {
            tracing::error!(room = %id, %error, "cannot read the room");
            Err(CloseReason::ServerFault)
        }
    }
}

impl Task {
    async fn run(mut self, commands: &mut Receiver<Command>) -> Ended {
        let reason = self.serve(commands).await.err().unwrap_or(CloseReason::ShuttingDown);
        if reason == CloseReason::Removed {
            self.audience.broadcast(&ServerFrame::RoomDeleted(build!(RoomRef { room_id: self.state.room.id.clone() })));
        }
        let now = Timestamp::now();
        self.departures.extend(self.audience.close_all(reason).into_iter().map(|member| (member, now)));
        if reason == CloseReason::ShuttingDown {
            self.flush().await.ok();
        }
        reason
    }

    async fn serve(&mut self, commands: &mut Receiver<Command>) -> Result<(), Ended> {
        let shutdown = self.rooms.0.shutdown.clone();
        let mut taken = Vec::new();
        loop {
            let now = Timestamp::now();
            let next_tick = self.state.next_deadline(now).map(|due| due.since(now));
            // The scheduler starts the room again before a schedule is due.
            let is_busy = self.state.run.is_some() || self.state.flow.is_waiting;
            let is_idle = self.audience.is_empty() && !is_busy && next_tick.is_none_or(|tick| tick > 2 * IDLE_LIFETIME);
            tokio::select! {
                biased;
                // What is already in the inbox is still stored and acknowledged.
                () = shutdown.cancelled(), if !commands.is_closed() => commands.close(),
                count = commands.recv_many(&mut taken, super::INBOX_COMMANDS) => if count == 0 {
                    return Ok(());
                },
                () = tokio::time::sleep(next_tick.unwrap_or_default().clamp(*TICKS.start(), *TICKS.end())), if next_tick.is_some() && !is_idle => {}
                () = tokio::time::sleep(IDLE_LIFETIME), if is_idle => {
                    if self.rooms.retire(&self.state.room.id, commands) {
                        return Ok(());
                    }
                }
            }
            for command in taken.drain(..) {
                self.handle(command).await?;
            }
            self.flush().await?;
        }
    }

    async fn handle(&mut self, command: Command) -> Result<(), Ended> {
        match command {
            Command::Write(write) => {
                self.batch_bytes += WRITE_OVERHEAD_BYTES
                    + match &write.action {
                        Action::Post(outgoing) | Action::Hook(_, outgoing) => outgoing.content.len(),
                        // Its frame carries a whole message, of a size that is not known yet.
                        Action::Amend { .. } => limits::CONTENT_BYTES,
                        Action::Report(report) => report.approval.as_ref().map_or(0, |asked| asked.arguments.len()),
                        // The run's frame follows it, with a proposal of any size.
                        Action::Run(_) => limits::CONTENT_BYTES,
                        _ => 0,
                    };
                self.batch.push(*write);
                if self.batch_bytes >= BATCH_BYTES {
                    self.flush().await?;
                }
            }
            Command::Join(joining) => self.join(*joining).await?,
            Command::Leave(outbox) => {
                let (id, now) = (self.audience.leave(&self.state, &outbox), Timestamp::now());
                if let Some(member) = id.as_ref().and_then(|id| self.state.member_mut(id)) {
                    (member.online, member.last_seen_at) = (false, Some(now));
                }
                self.departures.extend(id.map(|id| (id, now)));
            }
            Command::Signal(from, signal) => self.signal(from, signal),
            Command::TellPlain(frame) => self.audience.tell_plain(&frame),
            Command::Tell(member, frame) => self.audience.tell(&member, &frame),
            Command::Refresh(done) => {
                self.flush().await?;
                self.reload().await?;
                self.flush().await?;
                done.send(()).ok();
            }
        }
        Ok(())
    }

    async fn join(&mut self, joining: Joining) -> Result<(), Ended> {
        // An agent's last reports on its old socket decide where its new one starts.
        let mut ready = self.flush().await;
        if ready.is_ok() && self.state.member(&joining.participant).is_none() {
            ready = self.reload().await;
        }
        match ready {
            Ok(()) => {
                let id = joining.participant.clone();
                self.audience.join(&self.state, joining);
                self.state.member_mut(&id).into_iter().for_each(|member| member.online = self.rooms.is_online(&id));
            }
            Err(reason) => joining.outbox.close(reason),
        }
        ready
    }

    fn signal(&self, from: ParticipantId, signal: Signal) {
        let Some(member) = self.state.member(&from) else { return };
        let turns = &self.state.turns;
        let is_current = match &signal {
            Signal::Typing(_) => true,
            // A turn past the cursor is one whose report is still in the batch.
            Signal::Stream(text) => {
                member.is_agent()
                    && !self.state.hides_draft(&from, text.reply_to_seq)
                    && (text.reply_to_seq > turns.cursor(&from) || turns.is_open(&from, text.reply_to_seq))
            }
        };
        if is_current && access::check(Some(member.role), false, Permission::Post).is_ok() {
            self.audience.signal(&self.state, from, signal);
        }
    }

    /// Stores the batch, delivers it and answers its senders.
    async fn flush(&mut self) -> Result<(), Ended> {
        let mut batch = std::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        let mut conflicts = 0;
        let outcomes = loop {
            batch.retain(|write| !write.is_void());
            // A run may have something to say with no write at all: time has passed, or a member has gone.
            let now = Timestamp::now();
            let is_due = self.state.run.is_some() || self.state.next_deadline(now).is_some_and(|due| due <= now);
            let is_closing = self.state.room.archived_at.is_some() && self.state.flow.is_waiting;
            if batch.is_empty() && self.departures.is_empty() && !is_due && !is_closing {
                return Ok(());
            }
            let error = match self.commit(&batch).await {
                Ok(outcomes) => break outcomes,
                Err(error) => error,
            };
            self.reload().await?;
            conflicts += 1;
            if !matches!(error, StoreError::Conflict) || conflicts > CONFLICT_RETRIES {
                tracing::error!(room = %self.state.room.id, %error, "cannot store messages");
                let detail = format!("The server could not store this ({error}); send it again later");
                break batch.iter().map(|_| Err(Problem::new(ErrorCode::Unavailable, &detail))).collect();
            }
        };
        for (write, outcome) in batch.into_iter().zip(outcomes) {
            self.respond(write, outcome);
        }
        Ok(())
    }

    async fn commit(&mut self, batch: &[Write]) -> Result<Vec<Result<Outcome, Problem>>, StoreError> {
        let (store, last_seen) = (&self.rooms.0.store, std::mem::take(&mut self.departures));
        let now = Timestamp::now();
        let lookups = Lookups::fetch(store, &self.state, batch, now).await?;
        let plan = plan::plan(&mut self.state, batch, lookups, now);
        let append = Arc::new(Append { last_seen, ..plan.append });
        if !append.is_empty() {
            store.append(append.clone()).await?;
            self.audience.publish(&self.state, &append);
        }
        append.letters.iter().for_each(|(room, _)| self.rooms.wake(room));
        if !append.entries.is_empty() {
            self.rooms.announce(News::Room(append.room_id.clone()));
        }
        Ok(plan.outcomes)
    }

    async fn reload(&mut self) -> Result<(), Ended> {
        let loaded = load(&self.rooms, &self.state.room.id).await?;
        let old = std::mem::replace(&mut self.state, loaded);
        self.audience.reconcile(&old, &self.state);
        Ok(())
    }

    fn respond(&self, write: Write, outcome: Result<Outcome, Problem>) {
        let client_id = write.client_id().cloned();
        let (outbox, extended) = match write.responder {
            Responder::Socket { outbox, extended } => (outbox, extended),
            Responder::Request(done) => return drop(done.send(outcome)),
        };
        let error = |mut problem: Problem| {
            problem.client_id.clone_from(&client_id);
            outbox.send(&ServerFrame::Error(problem));
        };
        let is_agent = self.state.member(&write.by).is_some_and(|member| member.is_agent());
        let is_held = |message: &Message| message.seq > self.state.visible(is_agent);
        match outcome {
            Ok(Outcome::Posted(message) | Outcome::Repeated(message)) if is_held(&message) => {
                // An Anygarden agent would take an early echo as its position, and miss what is held.
                if extended {
                    outbox.send(&ServerFrame::Held(message));
                }
            }
            Ok(Outcome::Posted(message)) => {
                if let Some(name) = message.metadata.text(Metadata::UNKNOWN_MENTION) {
                    let detail = format!("There is no {name} in this room; check the name, or add them");
                    error(Problem::new(ErrorCode::UnknownMention, detail));
                }
            }
            Ok(Outcome::Repeated(message)) => outbox.send(&ServerFrame::Message(message)),
            Ok(Outcome::Reported) => outbox.send(&ServerFrame::Reported),
            Ok(Outcome::Turns(_) | Outcome::Task(_) | Outcome::Amended(_) | Outcome::Unchanged) => {}
            Err(problem) if problem.code == ErrorCode::Unavailable && matches!(write.action, Action::Report(_)) => {
                outbox.close(CloseReason::ServerFault);
            }
            Err(problem) => error(problem),
        }
    }
}
