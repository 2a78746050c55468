//! An agent in one room: decides on each message, reports it, and runs the turns that follow, one at a time.
//!
//! The server holds the truth about what is left to do. On every connection, and whenever a person stops or retries
//! a turn, the session replaces its history and its queue with the server's; a restart is no different.

use super::history::History;
use super::turn::{Ending, Mind, Turn};
use super::{Shared, patiently};
use crate::client::Events;
use crate::{Error, Event, EventKind, Result, Room, text};
use futures_util::StreamExt;
use pergola_core::policy::{self, Recent, View};
use pergola_wire::rest::Recollection;
use pergola_wire::{ChangeKind, Message, Policy, Report, Rule, Seq, Timestamp, TurnState, build};
use std::collections::VecDeque;
use std::sync::Arc;
use tokio_util::task::AbortOnDropHandle;

/// The server counts whole messages and the history keeps only the start of long ones, so more is fetched than kept.
const RECALL_FACTOR: usize = 16;

struct Question {
    message: Message,
    rule: Rule,
    waiting_since: Timestamp,
}

pub struct Session {
    shared: Arc<Shared>,
    room: Room,
    mind: Mind,
    recent: Recent,
    /// The last message that has been decided.
    cursor: Seq,
    queue: VecDeque<Question>,
    /// Dropping the handle cancels the turn.
    running: Option<(Question, AbortOnDropHandle<Ending>)>,
    /// Turns start only when the replay is over, so that they see all that was said.
    caught_up: bool,
    /// A person changed something that the queue or the history rests on. Many such changes cost one recall.
    is_outdated: bool,
}

impl Session {
    pub fn new(shared: Arc<Shared>, room: Room) -> Self {
        let (mind, recent, queue) = (Mind::new(room.state()), Recent::default(), VecDeque::new());
        Self { shared, room, mind, recent, cursor: Seq(0), queue, running: None, caught_up: false, is_outdated: false }
    }

    pub async fn run(mut self, mut events: Events) -> Error {
        loop {
            let can_start = self.caught_up && self.running.is_none() && !self.queue.is_empty();
            tokio::select! {
                // In this order, all that has arrived is read before the next turn starts.
                biased;
                Some(ending) = ending_of(&mut self.running) => self.finish(ending),
                event = events.next() => {
                    let handled = match event {
                        Some(event) => self.handle(event).await,
                        None => Err(Error::Left),
                    };
                    if let Err(error) = handled {
                        return error;
                    }
                }
                () = std::future::ready(()), if self.is_outdated && self.caught_up => {
                    if let Err(error) = self.recall().await {
                        return error;
                    }
                }
                () = std::future::ready(()), if can_start => self.start_next(),
            }
        }
    }

    async fn handle(&mut self, Event { state, kind, .. }: Event) -> Result<()> {
        self.mind.lock().room = state.clone();
        match kind {
            EventKind::Message(message) => self.read(message),
            EventKind::Connected(welcome) => {
                self.caught_up = false;
                if welcome.log_replaced {
                    self.running = None;
                    self.mind.lock().ingested = Seq(0);
                }
                welcome.pending_rooms.into_iter().for_each(|room| drop(self.shared.discovered.send(room)));
                self.recall().await?;
                tracing::info!("{} is listening in {}", state.me().map_or("", |me| &me.display_name), state.room.name);
            }
            EventKind::CaughtUp => self.caught_up = true,
            EventKind::Turn(_) => self.is_outdated = true,
            EventKind::Updated(update) => self.is_outdated |= update.change.kind != ChangeKind::Reaction,
            EventKind::AddedTo(room) => drop(self.shared.discovered.send(room)),
            EventKind::Disconnected(cause) => {
                self.caught_up = false;
                tracing::warn!("{}: {cause}; reconnecting", state.room.name);
            }
            EventKind::Closed(error) => return Err(error),
            _ => {}
        }
        Ok(())
    }

    fn view(&self) -> View {
        let mut view = self.mind.lock().room.view();
        view.max_age = self.shared.agent.max_age;
        view
    }

    fn read(&mut self, message: Message) {
        let mut view = self.view();
        view.recent = std::mem::take(&mut self.recent);
        let decision = policy::decide(&message, &view);
        self.recent = view.recent;
        if let Some(sender) = &message.participant_id {
            self.recent.push(sender, &message.content);
        }
        if message.seq <= self.cursor || decision.rule == Rule::OwnMessage {
            return;
        }
        self.cursor = message.seq;
        tracing::debug!(seq = %message.seq, policy = %decision.policy, rule = %decision.rule, "decided");
        let question = Question { message, rule: decision.rule, waiting_since: view.now };
        if decision.policy == Policy::Respond {
            self.report(&question, Policy::Respond, Some(TurnState::Queued), None);
            self.queue.push_back(question);
        } else {
            self.leave_unanswered(&question, decision.policy);
        }
    }

    fn leave_unanswered(&self, question: &Question, policy: Policy) {
        self.report(question, policy, (question.rule == Rule::Missed).then_some(TurnState::Missed), None);
        if policy == Policy::IngestOnly {
            let mind = &mut *self.mind.lock();
            mind.history.add_context(&question.message, &mind.room);
        }
    }

    fn start_next(&mut self) {
        let (Some(question), view) = (self.queue.pop_front(), self.view()) else { return };
        if view.is_stale(question.waiting_since) {
            let policy = if view.bars_context(false).is_some() { Policy::Skip } else { Policy::IngestOnly };
            return self.leave_unanswered(&Question { rule: Rule::Missed, ..question }, policy);
        }
        self.report(&question, Policy::Respond, Some(TurnState::Running), None);
        self.room.typing(true);
        let (shared, room, mind) = (self.shared.clone(), self.room.clone(), self.mind.clone());
        let turn = Turn { shared, room, mind, question: question.message.clone() };
        self.running = Some((question, AbortOnDropHandle::new(tokio::spawn(turn.run()))));
    }

    fn finish(&mut self, ending: Ending) {
        let Some((question, _)) = self.running.take() else { return };
        self.room.typing(false);
        let mind = &mut *self.mind.lock();
        let about = format!("{}: #{} from {}", mind.room.room.name, question.message.seq, question.message.sender_name);
        let (state, detail) = match ending {
            // Storing the reply closed the turn, so there is nothing to report.
            Ending::Answered(reply) => {
                mind.history.add_exchange(&question.message, Some(&reply), &mind.room);
                return tracing::info!("{about}: answered");
            }
            Ending::Silent => {
                mind.history.add_exchange(&question.message, None, &mind.room);
                tracing::info!("{about}: chose to stay silent");
                return self.report(&question, Policy::Respond, Some(TurnState::Silent), None);
            }
            Ending::Failed(detail) => (TurnState::Failed, detail),
            Ending::TimedOut => (TurnState::TimedOut, format!("no answer within {:?}", self.shared.agent.turn_timeout)),
        };
        let detail = text::cut(&detail, pergola_wire::limits::DETAIL_BYTES);
        tracing::warn!("{about}: {}", text::printable(&detail));
        self.report(&question, Policy::Respond, Some(state), Some(detail));
    }

    /// Takes over the server's record of this agent in this room.
    async fn recall(&mut self) -> Result<()> {
        let (room, budget) = (&self.room, self.shared.agent.history_budget);
        let memory = patiently(|| async {
            room.settle().await?;
            self.shared.api.memory(room.id().as_str(), budget.saturating_mul(RECALL_FACTOR)).await
        });
        let memory = memory.await?;
        (self.cursor, self.is_outdated) = (memory.cursor, false);

        let is_open = |seq: Seq| memory.open.iter().any(|open| open.message.seq == seq);
        if self.running.take_if(|(question, _)| !is_open(question.message.seq)).is_some() {
            self.room.typing(false);
        }
        let running = self.running.as_ref().map(|(question, _)| question.message.seq);
        let waiting = memory.open.into_iter().filter(|open| Some(open.message.seq) != running);
        let question =
            |Recollection { message, turn, .. }| Question { message, rule: turn.rule, waiting_since: turn.updated_at };
        self.queue = waiting.map(question).collect();

        let mind = &mut *self.mind.lock();
        mind.history = History::new(budget, memory.truncated);
        for Recollection { message, turn, reply, .. } in &memory.history {
            if turn.policy != Policy::Respond {
                mind.history.add_context(message, &mind.room);
                continue;
            }
            mind.history.add_exchange(message, reply.as_deref(), &mind.room);
            // What came before a finished turn was given to the engine then, if only by an earlier process.
            mind.ingested = mind.ingested.max(message.seq);
        }
        Ok(())
    }

    fn report(&self, question: &Question, policy: Policy, state: Option<TurnState>, detail: Option<String>) {
        self.room.report(build!(Report { seq: question.message.seq, policy, rule: question.rule, state, detail }));
    }
}

async fn ending_of(running: &mut Option<(Question, AbortOnDropHandle<Ending>)>) -> Option<Ending> {
    let (_, turn) = running.as_mut()?;
    Some(turn.await.unwrap_or_else(|_| Ending::Failed("the engine crashed; see the agent's log".into())))
}
