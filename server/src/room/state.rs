//! What a room's task knows: a copy of what the store holds.

use crate::store::{Flow, Snapshot};
use pergola_core::teams::{Board, Clock, Errands, Letter};
use pergola_core::{protocol::Machine, turns::Turns};
use pergola_wire::{Participant, ParticipantId, Room, Seq, Timestamp, teams::Schedule};
use std::collections::{HashMap, HashSet};

pub struct State {
    pub room: Room,
    /// In order of joining.
    pub roster: Vec<Participant>,
    /// Each member's place in the roster, and its token version.
    index: HashMap<ParticipantId, (usize, i64)>,
    pub last_seq: Seq,
    pub flow: Flow,
    pub turns: Turns,
    /// The run that is in progress.
    pub run: Option<Machine>,
    pub errands: Errands,
    pub board: Board,
    pub schedules: Vec<Schedule>,
    /// From other rooms, with their ids.
    pub letters: Vec<(String, Letter)>,
    /// Where nodes share the store: the version that this is a copy of, and who has a socket on another node.
    pub version: i64,
    pub elsewhere: HashSet<ParticipantId>,
    /// Agents have until then to come back after the server's start.
    settled_at: Timestamp,
}

impl State {
    pub fn new(snapshot: Snapshot, settled_at: Timestamp) -> Self {
        let Snapshot {
            room,
            flow,
            members,
            last_seq,
            turns,
            run,
            errands,
            board,
            schedules,
            letters,
            version,
            presence,
        } = snapshot;
        let elsewhere = presence.into_iter().filter(|(_, is_here)| !is_here).map(|(member, _)| member).collect();
        let places = members.iter().enumerate();
        let index =
            places.map(|(place, member)| (member.participant.id.clone(), (place, member.token_version))).collect();
        let roster = members.into_iter().map(|member| member.participant).collect();
        Self {
            room,
            roster,
            index,
            last_seq,
            flow,
            turns,
            run,
            errands,
            board,
            schedules,
            letters,
            version,
            elsewhere,
            settled_at,
        }
    }

    pub fn member_mut(&mut self, id: &ParticipantId) -> Option<&mut Participant> {
        self.index.get(id).map(|(place, _)| &mut self.roster[*place])
    }

    /// The room as of `now`, beside what changes with time.
    pub fn at(&mut self, now: Timestamp) -> (Clock<'_>, &mut Flow, &mut Errands) {
        let clock = Clock { room: &self.room, roster: &self.roster, now, settled_at: self.settled_at };
        (clock, &mut self.flow, &mut self.errands)
    }

    /// When the room next has something to do by itself.
    pub fn next_deadline(&mut self, now: Timestamp) -> Option<Timestamp> {
        let (run, letters) = (self.run.as_ref().and_then(Machine::next_deadline), self.letters.first().map(|_| now));
        let schedule = self.schedules.iter().filter_map(|schedule| schedule.next_at).min();
        let (clock, flow, errands) = self.at(now);
        let floor = flow.floor.next_deadline(clock).filter(|_| flow.chain.held_from().is_none());
        [run, letters, schedule, floor, errands.next_deadline(clock)].into_iter().flatten().min()
    }

    pub fn member(&self, id: &ParticipantId) -> Option<&Participant> {
        self.index.get(id).map(|(place, _)| &self.roster[*place])
    }

    pub fn token_version(&self, id: &ParticipantId) -> Option<i64> {
        self.index.get(id).map(|(_, version)| *version)
    }

    /// Whether what this member is writing must not be seen yet.
    pub fn is_sealed(&self, member: &ParticipantId) -> bool {
        self.run.as_ref().and_then(|machine| machine.run().assignment(member)).is_some_and(|open| open.step.is_sealed())
    }

    /// Where steps are assigned, a voter's draft is shown only during a step that is not sealed. A piece of a sealed
    /// one may arrive after its answer.
    pub fn hides_draft(&self, member: &ParticipantId, reply_to_seq: Seq) -> bool {
        let run = self.run.as_ref().map(Machine::run).filter(|run| run.assigns_steps());
        run.is_some_and(|run| {
            run.member(member).is_some_and(|member| member.is_voter && !member.has_left)
                && run.assignment(member).is_none_or(|open| open.seq != reply_to_seq || open.step.is_sealed())
        })
    }

    /// The last entry that a person, or an agent, may be given.
    pub fn visible(&self, to_agent: bool) -> Seq {
        if to_agent { self.flow.chain.visible_to_agents(self.last_seq) } else { self.last_seq }
    }
}
