//! What a room's task knows: a copy of what the store holds.

use crate::store::{Flow, Snapshot};
use pergola_core::{protocol::Machine, turns::Turns};
use pergola_wire::{Participant, ParticipantId, Room, Seq};
use std::collections::HashMap;

pub struct State {
    pub room: Room,
    /// In order of joining. `online` is not kept here.
    pub roster: Vec<Participant>,
    /// Each member's place in the roster, and its token version.
    index: HashMap<ParticipantId, (usize, i64)>,
    pub last_seq: Seq,
    pub flow: Flow,
    pub turns: Turns,
    /// The run that is in progress.
    pub run: Option<Machine>,
}

impl From<Snapshot> for State {
    fn from(Snapshot { room, flow, members, last_seq, turns, run }: Snapshot) -> Self {
        let places = members.iter().enumerate();
        let index =
            places.map(|(place, member)| (member.participant.id.clone(), (place, member.token_version))).collect();
        let roster = members.into_iter().map(|member| member.participant).collect();
        Self { room, roster, index, last_seq, flow, turns, run }
    }
}

impl State {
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
