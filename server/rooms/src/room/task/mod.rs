//! The task that owns one room: it takes what is waiting, stores it in one append, and only then delivers it.

mod burst;
mod respond;
mod sync;

use super::{Command, Gossip, Joining, Request, Rooms, Signal, audience::Audience, facts};
use burst::Burst;
use pergola_core::access::{self, Permission};
use pergola_core::room::{self, Action, Effect, Outcome, State};
use pergola_store::{Append, PresenceChange, RoomLock, StoreError, new_id};
use pergola_wire::{CloseReason, ErrorCode, ParticipantId, Problem, RoomId, RoomRef, Seq, ServerFrame};
use pergola_wire::{Timestamp, build, limits};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};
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
    /// Where nodes share the store: the version that the state is a copy of.
    version: i64,
    audience: Audience,
    commands: Receiver<Command>,
    batch: Vec<Request>,
    batch_bytes: usize,
    burst: Option<Burst>,
    /// Since the last append.
    presence: Vec<PresenceChange>,
    /// The end of the log as it was last delivered. A plan moves the state ahead of it.
    delivered: Seq,
    /// Another node has said that it moved the room on.
    is_behind: bool,
    /// The state has been loaded and not yet planned on. Its members may have changed, and so whom it waits for.
    is_fresh: bool,
    /// Until then, other nodes are taken to be writing to this room too.
    contested_until: Instant,
}

pub async fn run(rooms: Rooms, id: RoomId, mut commands: Receiver<Command>) {
    let reason = match sync::load(&rooms, &id).await {
        Ok(sync::Loaded { state, version, here, elsewhere }) => {
            let mut task = Task {
                audience: Audience::new(rooms.clone(), elsewhere),
                rooms: rooms.clone(),
                commands,
                batch: Vec::new(),
                batch_bytes: 0,
                burst: None,
                presence: Vec::new(),
                delivered: state.last_seq,
                is_behind: false,
                is_fresh: true,
                contested_until: Instant::now(),
                state,
                version,
            };
            task.correct_presence(&here);
            let reason = task.run().await;
            commands = task.commands;
            reason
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

impl Task {
    async fn run(&mut self) -> Ended {
        let reason = self.serve().await.err().unwrap_or(CloseReason::ShuttingDown);
        if reason == CloseReason::Removed {
            self.audience.broadcast(&ServerFrame::RoomDeleted(build!(RoomRef { room_id: self.state.room.id.clone() })));
        }
        let now = Timestamp::now();
        self.presence
            .extend(self.audience.close_all(reason).into_iter().map(|member| PresenceChange::Went(member, now)));
        if reason == CloseReason::ShuttingDown {
            self.flush().await.ok();
        }
        reason
    }

    async fn serve(&mut self) -> Result<(), Ended> {
        let shutdown = self.rooms.0.shutdown.clone();
        let mut shutdown = std::pin::pin!(shutdown.cancelled());
        let mut taken = Vec::new();
        self.flush().await?;
        loop {
            let now = Timestamp::now();
            let next_tick = self.state.next_deadline(now).map(|due| due.since(now));
            // The scheduler starts the room again before a schedule is due.
            let is_busy = !self.state.runs.is_empty() || self.state.flow.is_waiting;
            let is_idle = self.audience.is_empty() && !is_busy && next_tick.is_none_or(|tick| tick > 2 * IDLE_LIFETIME);
            let presence_due = self.audience.presence_due();
            tokio::select! {
                biased;
                // What is already in the inbox is still stored and acknowledged.
                () = &mut shutdown, if !self.commands.is_closed() => self.commands.close(),
                count = self.commands.recv_many(&mut taken, super::INBOX_COMMANDS) => if count == 0 {
                    return Ok(());
                },
                () = tokio::time::sleep(next_tick.unwrap_or_default().clamp(*TICKS.start(), *TICKS.end())), if next_tick.is_some() && !is_idle => {}
                () = tokio::time::sleep_until(presence_due.unwrap_or_else(tokio::time::Instant::now)), if presence_due.is_some() => {}
                () = tokio::time::sleep(IDLE_LIFETIME), if is_idle => {
                    if self.rooms.retire(&self.state.room.id, &self.commands) {
                        return Ok(());
                    }
                }
            }
            for command in taken.drain(..) {
                self.handle(command).await?;
            }
            self.await_burst().await?;
            self.audience.send_gathered_presence(&self.state);
            self.flush().await?;
        }
    }

    async fn await_burst(&mut self) -> Result<(), Ended> {
        let burst = self.burst.take().filter(|burst| burst.until > tokio::time::Instant::now());
        let Some(Burst { writes, until }) = burst else { return Ok(()) };
        for _ in self.batch.len()..writes {
            let Ok(Some(command)) = tokio::time::timeout_at(until, self.commands.recv()).await else { break };
            self.handle(command).await?;
        }
        Ok(())
    }

    async fn handle(&mut self, command: Command) -> Result<(), Ended> {
        match command {
            Command::Write(request) => {
                self.batch_bytes += WRITE_OVERHEAD_BYTES
                    + match &request.write.action {
                        Action::Post(outgoing) | Action::Excuse(_, outgoing) | Action::Hook(_, outgoing) => {
                            outgoing.content.len()
                        }
                        // Its frame carries a whole message, of a size that is not known yet.
                        Action::Amend { .. } => limits::CONTENT_BYTES,
                        Action::Report(report) => {
                            let items = report.progress.as_ref().map_or(0, |work| work.plan.len() + work.calls.len());
                            let asked = report.approval.as_ref().map_or(0, |asked| asked.arguments.len());
                            asked + items * limits::ACTIVITY_BYTES
                        }
                        // The run's frame follows it, with a proposal of any size.
                        Action::Run(_) => limits::CONTENT_BYTES,
                        Action::CarryOut { .. } => limits::CONTENT_BYTES,
                        Action::Preview(_)
                        | Action::Continue
                        | Action::Stop(_)
                        | Action::Retry(_)
                        | Action::Approve(_)
                        | Action::Sign(..)
                        | Action::Task(..)
                        | Action::DeleteTask(_) => 0,
                    };
                self.batch.push(*request);
                if self.batch_bytes >= BATCH_BYTES {
                    self.flush().await?;
                }
            }
            Command::Join(joining) => self.join(*joining).await?,
            Command::Leave(outbox) => {
                let member = self.audience.leave(&mut self.state, &outbox);
                self.presence.extend(member.map(|member| PresenceChange::Went(member, Timestamp::now())));
            }
            Command::Signal(from, signal) => {
                if !self.audience.elsewhere.is_empty() && self.may_signal(&from, &signal) {
                    self.rooms.gossip(Gossip::Signal(self.state.room.id.clone(), from.clone(), signal.clone()));
                }
                self.signal(from, signal);
            }
            Command::Overheard(from, signal) => self.signal(from, signal),
            Command::Presence(member) => self.audience.update_presence(&mut self.state, &member),
            Command::Sync => self.is_behind = true,
            Command::TellPlain(frame) => self.audience.tell_plain(&frame),
            Command::Tell(member, frame) => self.audience.tell(&member, &frame),
            Command::Refresh(member, done) => {
                self.flush().await?;
                match member {
                    Some(account) => self.reload_member(&account).await?,
                    None => self.reload().await?,
                }
                self.flush().await?;
                done.send(()).ok();
            }
        }
        Ok(())
    }

    async fn join(&mut self, joining: Joining) -> Result<(), Ended> {
        // An agent's last reports on its old socket decide where its new one starts, and that may be on another node.
        self.is_behind = self.rooms.0.store.is_shared();
        let mut ready = self.flush().await;
        if ready.is_ok() && self.state.roster.member(&joining.participant).is_none() {
            ready = self.reload().await;
        }
        let arrival = PresenceChange::Came(joining.participant.clone(), joining.arrived_at);
        match ready {
            Ok(()) if self.rooms.0.store.is_shared() => {
                self.presence.extend(self.audience.join(&mut self.state, joining).then_some(arrival));
            }
            Ok(()) => drop(self.audience.join(&mut self.state, joining)),
            Err(reason) => joining.outbox.close(reason),
        }
        ready
    }

    fn signal(&self, from: ParticipantId, signal: Signal) {
        if self.may_signal(&from, &signal) {
            self.audience.signal(&self.state, from, signal);
        }
    }

    fn may_signal(&self, from: &ParticipantId, signal: &Signal) -> bool {
        let Some(member) = self.state.roster.member(from) else { return false };
        let turns = &self.state.turns;
        let is_current = match signal {
            Signal::Typing(_) => true,
            // A turn past the cursor is one whose report is still in the batch.
            Signal::Stream(text) => {
                member.is_agent()
                    && !self.state.hides_draft(from, text.reply_to_seq)
                    && (text.reply_to_seq > turns.cursor(from) || turns.is_open(from, text.reply_to_seq))
            }
        };
        is_current && access::check(Some(member.role), false, Permission::Post).is_ok()
    }

    /// Stores the batch, delivers it and answers its senders.
    async fn flush(&mut self) -> Result<(), Ended> {
        let mut batch = std::mem::take(&mut self.batch);
        self.batch_bytes = 0;
        let mut conflicts = 0;
        let outcomes = loop {
            batch.retain(|request| !request.is_void());
            let lock = self.take_turn(!batch.is_empty() || !self.presence.is_empty()).await?;
            let has_work = !batch.is_empty() || self.has_own_business();
            self.is_fresh = false;
            if !has_work {
                return Ok(());
            }
            let error = match self.commit(&batch, lock).await {
                Ok(outcomes) => break outcomes,
                // It may have been stored or not. Clients find out by resuming and sending again.
                Err(error @ StoreError::Lost(_)) => return Err(sync::failed(&self.state.room.id, &error)),
                Err(error) => error,
            };
            self.reload().await?;
            conflicts += 1;
            if !matches!(error, StoreError::Conflict) || conflicts > CONFLICT_RETRIES {
                tracing::error!(room = %self.state.room.id, %error, "cannot store messages");
                self.presence.clear();
                let detail = format!("The server could not store this ({error}); send it again later");
                break batch.iter().map(|_| Err(Problem::new(ErrorCode::Unavailable, &detail))).collect();
            }
            self.contest();
        };
        for (request, outcome) in batch.into_iter().zip(outcomes) {
            self.respond(request, outcome);
        }
        Ok(())
    }

    /// Whether there may be something to store with no write at all: time has passed, or a member has gone.
    fn has_own_business(&self) -> bool {
        let now = Timestamp::now();
        let state = &self.state;
        let is_closing = state.room.archived_at.is_some() && state.flow.is_waiting;
        !self.presence.is_empty()
            || (self.is_fresh && room::inbox::is_outdated(state))
            || !state.runs.is_empty()
            || is_closing
            || state.next_deadline(now).is_some_and(|due| due <= now)
    }

    async fn commit(
        &mut self,
        batch: &[Request],
        lock: Option<RoomLock>,
    ) -> Result<Vec<Result<Outcome, Problem>>, StoreError> {
        let store = &self.rooms.0.store;
        let now = Timestamp::now();
        let writes: Vec<_> = batch.iter().map(|request| &request.write).collect();
        let facts = facts::fetch(store, &self.state, &writes, now).await?;
        let plan = room::plan(&mut self.state, writes, facts, now, &mut new_id);
        let append = Arc::new(Append {
            room_id: self.state.room.id.clone(),
            version: self.version,
            effects: plan.effects,
            presence: self.presence.clone(),
        });
        if append.is_empty() {
            // A refusal is a decision too, and must not rest on a state that another node has outdated.
            let is_unsure = store.is_shared() && lock.is_none() && !batch.is_empty();
            if is_unsure && store.head(&append.room_id).await?.is_none_or(|head| head.version != append.version) {
                return Err(StoreError::Conflict);
            }
            return Ok(plan.outcomes);
        }
        let started = Instant::now();
        let stored = match lock {
            Some(lock) => lock.append(append.clone()).await,
            None => store.append(append.clone()).await,
        };
        let entries = append.entries().count();
        self.rooms.metrics().appended(entries, started.elapsed(), &stored);
        stored?;
        self.presence.clear();
        self.version += 1;
        // Counted first, since what comes during the delivery is already the senders' reply to it.
        let queued = self.commands.len();
        self.publish(&append.effects);
        self.burst = Burst::after(batch.len(), queued, tokio::time::Instant::now());
        for effect in &append.effects {
            if let Effect::Letter(room, _) = effect {
                self.rooms.wake(room);
            }
        }
        self.rooms.gossip(Gossip::Changed(append.room_id.clone()));
        self.rooms.announce_growth(&self.state, &append.effects);
        Ok(plan.outcomes)
    }

    fn publish(&mut self, effects: &[Effect]) {
        self.audience.publish(&self.state, effects);
        self.delivered = self.state.last_seq;
    }
}
