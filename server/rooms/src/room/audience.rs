//! A room's open sockets, and what each is sent.
//!
//! Every socket has a position. New entries go to it as shared frames when they follow on from that position, and
//! otherwise as a range to read from the log. Resuming, catching up and releasing held messages are all that case.

use super::roster_frames::RosterFrames;
use super::run_frames::{HeldRuns, RunCopies, RunFrames};
use super::{Backlog, Client, Joining, Lens, Outbox, Rooms, Signal, encode};
use crate::anygarden::wording;
use crate::websocket::Frames;
use pergola_core::changes;
use pergola_core::room::{Effect, LogEntry, State};
use pergola_wire::{CloseReason, MembershipChange, Participant, ParticipantId, Presence, RoomRef, Seq};
use pergola_wire::{ServerFrame, Settings, Timestamp, Turn, Typing, Welcome, build};
use pergola_wire::{runs::Run, teams::TaskList};
use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use tokio::time::Instant;

/// An agent that returns to more entries than this reads them without a `turn` frame for each.
const LONG_BACKLOG: u64 = 200;

struct Connection {
    participant: ParticipantId,
    is_agent: bool,
    client: Client,
    token_version: i64,
    arrived_at: Timestamp,
    outbox: Arc<Outbox>,
    /// The last entry that has been queued for it.
    position: Seq,
    runs: HeldRuns,
}

pub struct Audience {
    rooms: Rooms,
    connections: Vec<Connection>,
    /// The members that have a socket on another node.
    pub elsewhere: HashSet<ParticipantId>,
    roster_frames: RosterFrames,
    run_copies: RunCopies,
    /// For each agent that has returned to a long backlog, where that ends.
    backlog_ends: HashMap<ParticipantId, Seq>,
}

impl Audience {
    pub fn new(rooms: Rooms, elsewhere: HashSet<ParticipantId>) -> Self {
        Self {
            rooms,
            connections: Vec::new(),
            elsewhere,
            roster_frames: RosterFrames::default(),
            run_copies: RunCopies::default(),
            backlog_ends: HashMap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.connections.is_empty()
    }

    /// Returns whether the store has to be told, where nodes share it.
    pub fn join(&mut self, state: &mut State, joining: Joining) -> bool {
        let Joining { participant, token_version, outbox, client, .. } = &joining;
        let member = match lost_access(state, participant, *token_version) {
            Some(reason) => {
                outbox.close(reason);
                return false;
            }
            None => state.roster.member(participant).cloned().unwrap_or_default(),
        };
        if member.is_agent() {
            if self.sockets_of(participant).any(|other| other.arrived_at > joining.arrived_at) {
                outbox.close(CloseReason::Superseded);
                return false;
            }
            for older in self.connections.extract_if(.., |connection| connection.participant == *participant) {
                older.outbox.close(CloseReason::Superseded);
            }
        }
        let is_news = member.is_agent() || !self.rooms.is_online(participant);
        self.set_presence(state, participant, true);
        self.note_return(state, participant);
        let mut welcome = self.welcome(state, &member, &joining);
        let mut runs = HeldRuns::new();
        if client.lean {
            welcome.roster = Some(self.roster_frames.version(&state.roster));
            runs.extend(welcome.runs.iter().map(|run| self.run_copies.share(run.clone())));
        } else {
            welcome.run = welcome.runs.last().cloned();
        }
        let mut connection = Connection {
            participant: participant.clone(),
            is_agent: member.is_agent(),
            client: *client,
            token_version: *token_version,
            arrived_at: joining.arrived_at,
            outbox: outbox.clone(),
            position: welcome.since_seq,
            runs,
        };
        outbox.push(&self.roster_frames.welcome(welcome, &state.roster, joining.resume.roster.as_deref()));
        connection.catch_up(state, joining.is_paced);
        if joining.wants_ready {
            outbox.send(&ServerFrame::RoomReady(build!(RoomRef { room_id: state.room.id.clone() })));
        }
        self.connections.push(connection);
        is_news
    }

    /// A member has opened a socket, on any node.
    pub fn note_return(&mut self, state: &State, member: &ParticipantId) {
        let is_agent = state.roster.member(member).is_some_and(Participant::is_agent);
        if is_agent && state.last_seq.0 > state.turns.cursor(member).0 + LONG_BACKLOG {
            self.backlog_ends.insert(member.clone(), state.last_seq);
        }
    }

    /// A member has opened a socket on another node.
    pub fn supersede(&self, member: &ParticipantId, arrived_at: Timestamp) {
        for older in self.sockets_of(member).filter(|here| here.is_agent && here.arrived_at < arrived_at) {
            older.outbox.close(CloseReason::Superseded);
        }
    }

    /// The members that have a socket which is not closing, and when it arrived.
    pub fn members(&self) -> HashMap<ParticipantId, Timestamp> {
        let open = self.connections.iter().filter(|connection| connection.outbox.close_reason().is_none());
        open.map(|connection| (connection.participant.clone(), connection.arrived_at)).collect()
    }

    fn sockets_of(&self, member: &ParticipantId) -> impl Iterator<Item = &Connection> {
        self.connections.iter().filter(move |connection| connection.participant == *member)
    }

    fn welcome(&self, state: &State, member: &Participant, joining: &Joining) -> Welcome {
        let resume = &joining.resume;
        let epoch = &self.rooms.0.epoch;
        let last_seq = state.last_for(&member.id);
        let log_replaced = joining.position_unknown
            || resume.epoch.as_ref().is_some_and(|theirs| theirs != epoch)
            || resume.since_seq.is_some_and(|since| since > state.last_seq);
        let since_seq = match resume.since_seq.filter(|_| !log_replaced) {
            Some(since) => since,
            None if resume.unreported && member.is_agent() => state.turns.cursor(&member.id),
            None => Seq(last_seq.0.saturating_sub(resume.recent.unwrap_or(0).into())),
        };
        build!(Welcome {
            participant_id: member.id.clone(),
            agent_id: member.agent_id.clone(),
            pending_rooms: joining.pending_rooms.clone(),
            context_window_opt_out: member.context_window_opt_out,
            ephemeral: state.room.ephemeral,
            speaker_strategy: state.room.speaker_strategy,
            orchestrator_agent_id: state.room.orchestrator_agent_id.clone(),
            room: state.room.clone(),
            epoch: epoch.clone(),
            first_seq: joining.first_seq,
            last_seq,
            since_seq: since_seq.max(joining.first_seq.previous()),
            log_replaced,
            held_from: state.flow.chain.held_from(),
            runs: state.current_runs().map(|run| shown_run(state, &member.id, joining.client, run)).collect(),
            server_time: Timestamp::now(),
        })
    }

    /// Forgets a socket. Returns its member, if that was the member's last one.
    pub fn leave(&mut self, state: &mut State, outbox: &Arc<Outbox>) -> Option<ParticipantId> {
        let place = self.connections.iter().position(|connection| Arc::ptr_eq(&connection.outbox, outbox))?;
        let member = self.connections.swap_remove(place).participant;
        let was_last = self.connections.iter().all(|connection| connection.participant != member);
        was_last.then(|| {
            self.set_presence(state, &member, false);
            member
        })
    }

    /// Delivers what has just been committed. `state` already includes it.
    pub fn publish(&mut self, state: &State, effects: &[Effect]) {
        self.publish_entries(state, effects);
        for effect in effects {
            match effect {
                Effect::Run(machine) => self.publish_run(state, machine.run()),
                Effect::Board(board) => self.tell_each(|connection| {
                    let viewer = state.viewer(&connection.participant, connection.client.talks_only);
                    let mut tasks = board.tasks().to_vec();
                    for task in &mut tasks {
                        viewer.show_task(task);
                    }
                    ServerFrame::Tasks(build!(TaskList { tasks }))
                }),
                Effect::Entry(_)
                | Effect::Turn(_)
                | Effect::ImposedTurn(_)
                | Effect::Release(..)
                | Effect::Flow(_)
                | Effect::PastRun(_)
                | Effect::Copy { .. }
                | Effect::SharedFile { .. }
                | Effect::Errands(_)
                | Effect::Inbox(_)
                | Effect::Letter(..)
                | Effect::LetterRead(_)
                | Effect::Schedule(..) => {}
            }
        }
        for effect in effects {
            if let Some(turn) = effect.turn() {
                self.publish_turn(turn, matches!(effect, Effect::ImposedTurn(_)));
            }
        }
    }

    fn publish_entries(&mut self, state: &State, effects: &[Effect]) {
        let entries: Vec<_> = effects.iter().filter_map(Effect::entry).collect();
        let after = Seq(state.last_seq.0 - entries.len() as u64);
        let shared = Frames::text(&entries);
        let is_reworded = entries.iter().any(|entry| wording::applies_to(entry.message()));
        // A release marks entries in the store, so agents have to read them from there.
        let releases = effects.iter().any(|effect| matches!(effect, Effect::Release(..)));
        // Other frames that follow the entries should share their system call.
        let is_all = entries.len() == effects.len();
        for connection in &mut self.connections {
            let is_current = connection.position == after && !(connection.is_agent && releases);
            let is_current = is_current && !connection.has_assignment(state, &entries);
            if is_current && !entries.is_empty() && state.last_for(&connection.participant) == state.last_seq {
                let own = (connection.is_agent || is_reworded).then(|| connection.own_copy(state, &entries)).flatten();
                let frames = own.as_ref().unwrap_or(&shared);
                if is_all {
                    connection.outbox.write_or_push(frames);
                } else {
                    connection.outbox.push([frames]);
                }
                connection.position = state.last_seq;
            }
            connection.catch_up(state, false);
        }
    }

    pub fn publish_run(&mut self, state: &State, run: &Run) {
        let mut with_texts = None;
        let mut without_texts = None;
        for connection in self.connections.iter_mut().filter(|connection| connection.client.extended) {
            let Connection { participant, client, outbox, runs, .. } = connection;
            let sees = state.viewer(participant, client.talks_only).sees_run(run);
            let frames = if sees { &mut with_texts } else { &mut without_texts };
            let frames = frames.get_or_insert_with(|| {
                RunFrames::new(self.run_copies.share(shown_run(state, participant, *client, run)))
            });
            outbox.push([&if client.lean { frames.lean(runs) } else { frames.whole() }]);
        }
    }

    /// People get every turn but those that only read a long backlog, and an agent its own that it did not report.
    fn publish_turn(&self, turn: &Turn, is_imposed: bool) {
        let is_old = || self.backlog_ends.get(&turn.participant_id).is_some_and(|end| turn.seq <= *end);
        if turn.state.is_none() && !is_imposed && is_old() {
            return;
        }
        let frame = encode(&ServerFrame::Turn(turn.clone()));
        for connection in self.connections.iter().filter(|connection| connection.client.extended) {
            if !connection.is_agent || (is_imposed && connection.participant == turn.participant_id) {
                connection.outbox.push([&frame]);
            }
        }
    }

    /// Closes sockets that lost access between two states, and tells the rest what changed.
    pub fn reconcile(&mut self, old: &State, new: &State) {
        for connection in &self.connections {
            if let Some(reason) = lost_access(new, &connection.participant, connection.token_version) {
                connection.outbox.close(reason);
            }
        }
        let missing_from = |state: &State, member: &Participant| state.roster.member(&member.id).is_none();
        let added = new.roster.iter().filter(|member| missing_from(old, member)).map(|member| ("added", member));
        let removed = old.roster.iter().filter(|member| missing_from(new, member)).map(|member| ("removed", member));
        for (action, member) in added.chain(removed) {
            self.broadcast(&ServerFrame::RoomMembershipChanged(build!(MembershipChange {
                room_id: new.room.id.clone(),
                action: action.to_owned(),
                user_id: member.user_id.clone(),
                agent_id: member.agent_id.clone(),
            })));
        }
        self.publish_settings(old, new);
        for member in new.roster.iter() {
            if old.roster.member(&member.id).is_some_and(|was| was.online != member.online) {
                self.show_presence(member);
            }
        }
    }

    fn publish_settings(&mut self, old: &State, new: &State) {
        let mut change = changes::between_rosters(&old.roster, &new.roster);
        let have_members_changed = !change.removed.is_empty() || !change.changed.is_empty();
        self.roster_frames.reloaded(have_members_changed);
        if old.room == new.room && !have_members_changed {
            return;
        }
        self.push_to(
            |connection| !connection.client.lean,
            || ServerFrame::RoomSettingsChanged(Box::new(settings(new))),
        );
        if self.connections.iter().any(|connection| connection.client.lean) {
            change.room = new.room.clone();
            change.roster = self.roster_frames.version(&new.roster);
            self.push_to(|connection| connection.client.lean, || ServerFrame::RoomChanged(Box::new(change)));
        }
    }

    /// The frame is made once, if it is for anyone.
    fn push_to(&self, is_for: impl Fn(&Connection) -> bool, make: impl FnOnce() -> ServerFrame) {
        let frame = LazyCell::new(|| encode(&make()));
        for connection in self.connections.iter().filter(|connection| is_for(connection)) {
            connection.outbox.push([&*frame]);
        }
    }

    /// Sends each socket that offered `pergola.v1` its copy of a frame. People all see the same, so they share one.
    fn tell_each(&self, copy_for: impl Fn(&Connection) -> ServerFrame) {
        let mut for_people = None;
        for connection in self.connections.iter().filter(|connection| connection.client.extended) {
            if connection.is_agent {
                connection.outbox.send(&copy_for(connection));
            } else {
                connection.outbox.push([&*for_people.get_or_insert_with(|| encode(&copy_for(connection)))]);
            }
        }
    }

    pub fn signal(&self, state: &State, from: ParticipantId, signal: Signal) {
        let room_id = state.room.id.clone();
        let participant_id = from.clone();
        match signal {
            Signal::Typing(is_typing) => {
                let frame = encode(&ServerFrame::Typing(build!(Typing { room_id, participant_id, is_typing })));
                self.offer(&frame, |connection| connection.participant != from);
            }
            Signal::Stream(mut text) => {
                (text.room_id, text.participant_id) = (room_id, participant_id);
                self.offer(&encode(&ServerFrame::Stream(*text)), |connection| {
                    connection.client.extended && !connection.is_agent
                });
            }
        }
    }

    pub fn tell(&self, member: &ParticipantId, frame: &ServerFrame) {
        for connection in self.sockets_of(member) {
            connection.outbox.send(frame);
        }
    }

    pub fn tell_plain(&self, frame: &ServerFrame) {
        self.offer(&encode(frame), |connection| !connection.client.extended);
    }

    pub fn broadcast(&self, frame: &ServerFrame) {
        self.push_to(|_| true, || frame.clone());
    }

    /// Closes every socket, and returns the members that had one.
    pub fn close_all(&mut self, reason: CloseReason) -> Vec<ParticipantId> {
        let closed = self.connections.drain(..).map(|connection| {
            connection.outbox.close(reason);
            self.rooms.set_online(&connection.participant, false);
            connection.participant
        });
        closed.collect()
    }

    fn offer(&self, frame: &Frames, to: impl Fn(&Connection) -> bool) {
        for connection in self.connections.iter().filter(|connection| to(connection)) {
            connection.outbox.offer(frame);
        }
    }

    fn set_presence(&mut self, state: &mut State, id: &ParticipantId, is_here: bool) {
        self.rooms.set_online(id, is_here);
        if let Some(member) = state.roster.member_mut(id).filter(|_| !is_here) {
            member.last_seen_at = Some(Timestamp::now());
        }
        self.update_presence(state, id);
    }

    pub fn update_presence(&mut self, state: &mut State, id: &ParticipantId) {
        self.roster_frames.outdate(&state.roster, id);
        let Some(member) = state.roster.member_mut(id) else { return };
        let online = self.rooms.is_present(member) || self.elsewhere.contains(id);
        if std::mem::replace(&mut member.online, online) != online {
            self.show_presence(member);
            self.send_gathered_presence(state);
        }
    }

    /// When [`Self::send_gathered_presence`] next has something to send.
    pub fn presence_due(&self) -> Option<Instant> {
        self.roster_frames.presence_due()
    }

    /// Tells the lean sockets who has come and gone, unless they were told a moment ago.
    pub fn send_gathered_presence(&mut self, state: &State) {
        if let Some(frame) = self.roster_frames.take_presence(&state.roster) {
            self.offer(&frame, |connection| connection.client.lean);
        }
    }

    fn show_presence(&mut self, Participant { id, room_id, online, .. }: &Participant) {
        if self.connections.iter().any(|connection| connection.client.lean) {
            self.roster_frames.gather(id);
        }
        let presence = build!(Presence {
            room_id: room_id.clone(),
            participant_id: id.clone(),
            online: *online,
            last_seen_at: Timestamp::now()
        });
        self.offer(&encode(&ServerFrame::PresenceUpdate(presence)), |connection| {
            !connection.client.lean && connection.participant != *id
        });
    }
}

/// If the task ends by a panic, its clients reconnect to a new one instead of waiting on a dead room.
impl Drop for Audience {
    fn drop(&mut self) {
        self.close_all(CloseReason::ServerFault);
    }
}

impl Connection {
    /// Writing one out takes the store, so its socket reads these entries from there.
    fn has_assignment(&self, state: &State, entries: &[&LogEntry]) -> bool {
        let lens = || Lens::new(state, &self.participant, self.client);
        self.is_agent && !state.runs.is_empty() && entries.iter().any(|entry| lens().assignee_of(entry).is_some())
    }

    /// `None` where it is sent the same frames as everyone.
    fn own_copy(&self, state: &State, entries: &[&LogEntry]) -> Option<Frames> {
        let lens = Lens::new(state, &self.participant, self.client);
        let copy = |entry: &&LogEntry| {
            let mut entry = (*entry).clone();
            lens.apply(&mut entry);
            entry
        };
        entries.iter().any(|entry| lens.alters(entry.message())).then(|| Frames::text(entries.iter().map(copy)))
    }

    fn catch_up(&mut self, state: &State, is_paced: bool) {
        let through = state.last_for(&self.participant);
        if through > self.position {
            let lens = Box::new(Lens::new(state, &self.participant, self.client));
            self.outbox.push_backlog(Backlog { after: self.position, through, lens, is_paced });
            self.position = through;
        }
    }
}

fn shown_run(state: &State, member: &ParticipantId, client: Client, run: &Run) -> Run {
    let mut run = run.clone();
    state.viewer(member, client.talks_only).show_run(&mut run);
    run
}

fn lost_access(state: &State, member: &ParticipantId, token_version: i64) -> Option<CloseReason> {
    match state.roster.token_version(member) {
        None => Some(CloseReason::Removed),
        Some(current) => (current > token_version).then_some(CloseReason::Revoked),
    }
}

fn settings(State { room, roster, .. }: &State) -> Settings {
    build!(Settings {
        room_id: room.id.clone(),
        context_window_enabled: room.context_window_enabled,
        ephemeral: room.ephemeral,
        speaker_strategy: room.speaker_strategy,
        orchestrator_agent_id: Some(room.orchestrator_agent_id.clone().unwrap_or_default()),
        participants: roster.to_vec(),
        room: room.clone(),
    })
}
