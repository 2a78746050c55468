//! Both ends of a room query or a delegation. Each step here is one commit, with the letter that leads to the next.

use super::Planner;
use crate::store::Entry;
use pergola_core::mentions::with_names;
use pergola_core::routing::Scene;
use pergola_core::teams::{Ask, Letter, Request, Return};
use pergola_wire::teams::{ErrandKind, ErrandStatus};
use pergola_wire::{AccountId, ErrorCode, Message, NoticeKind, Outgoing, Participant, Problem, Role, RoomId, build};

/// What a message that is being posted asks of another room.
pub(super) struct Errand {
    pub kind: ErrandKind,
    room: (RoomId, String),
    relay: Option<AccountId>,
    text: String,
    refusal: Option<ErrandStatus>,
}

impl Errand {
    /// Its kind, unless it is refused.
    pub fn going(&self) -> Option<ErrandKind> {
        self.refusal.is_none().then_some(self.kind)
    }
}

impl Planner<'_> {
    pub(super) fn find_errand(&self, sender: &Participant, outgoing: &Outgoing) -> Result<Option<Errand>, Problem> {
        let rooms = self.lookups.rooms.get(&sender.id).filter(|_| Request::may_be_in(&outgoing.content));
        let request = rooms.and_then(|rooms| Request::find(&outgoing.content, sender, &self.state.roster, rooms));
        let Some(Request { kind, room, name, text, carrier, .. }) = request else { return Ok(None) };
        if text.is_empty() {
            return Err(Problem::new(ErrorCode::Invalid, "The task is missing; write /delegate SUB-ROOM and the task"));
        }
        let (relay, refusal) = match (room, kind) {
            (None, _) => (None, Some(ErrandStatus::NoAccess)),
            (Some(room), ErrandKind::Query) => {
                let relay = room.representative_agent_id.clone();
                (relay.clone(), relay.is_none().then_some(ErrandStatus::NoRepresentative))
            }
            (Some(_), _) => (carrier.and_then(|agent| agent.agent_id.clone()), None),
        };
        // Participant ids mean nothing in the other room.
        let written = build!(Message { content: text, metadata: outgoing.metadata.clone() });
        let text = with_names(&written, |id| Some(self.state.member(id)?.display_name.as_str()));
        let room = (room.map(|room| room.id.clone()).unwrap_or_default(), name);
        Ok(Some(Errand { kind, room, relay, text, refusal }))
    }

    pub(super) fn ask(&self, errand: &Errand, asker: &Participant, message: &mut Message) -> Ask {
        let mut ask = Ask::new(errand.kind, errand.room.clone(), &self.state.room, asker, message);
        ask.relay.clone_from(&errand.relay);
        ask
    }

    pub(super) fn send_errand(&mut self, ask: Ask, errand: Errand) {
        if let Some(status) = errand.refusal {
            return self.write_result(&ask.end(status, Vec::new()));
        }
        if errand.kind == ErrandKind::Delegation {
            let mut notice = self.quoting(NoticeKind::Errand, None);
            ask.write_sent(&mut notice);
            self.append.entries.push(Entry::Message(notice));
        }
        self.append.letters.push((errand.room.0, Letter::Ask(ask, errand.text)));
    }

    pub(super) fn read_letters(&mut self) {
        for (id, letter) in std::mem::take(&mut self.state.letters) {
            self.append.taken.push(id);
            match letter {
                Letter::Return(result) => self.write_result(&result),
                Letter::Ask(ask, text) => match self.speaker_for(&ask) {
                    Ok(speaker) => self.forward(ask, &speaker, &text),
                    Err(status) => self.send_back(ask.end(status, Vec::new())),
                },
            }
        }
    }

    pub(super) fn settle_errands(&mut self) {
        let (clock, _, errands) = self.state.at(self.now);
        let results = if clock.room.archived_at.is_some() { errands.abandon() } else { errands.settle(clock) };
        results.into_iter().for_each(|result| self.send_back(result));
    }

    /// In whose name a question is posted here: its relay's, unless no other agent is left to answer.
    fn speaker_for(&self, ask: &Ask) -> Result<Participant, ErrandStatus> {
        let speakers = || self.state.roster.iter().filter(|member| member.role != Role::Observer);
        let asker = speakers().find(|member| member.account_id() == ask.account.as_ref());
        let asker = asker.filter(|_| self.state.room.archived_at.is_none()).ok_or(ErrandStatus::NoAccess)?;
        let agents: Vec<_> = speakers()
            .filter(|member| member.is_agent() && member.id != asker.id && member.listens_to(asker.account_id()))
            .collect();
        match agents.len() {
            0 => Err(ErrandStatus::Solo),
            _ if self.state.errands.is_full() => Err(ErrandStatus::Busy),
            1 => Ok(asker.clone()),
            _ => Ok(agents.into_iter().find(|agent| agent.agent_id == ask.relay).unwrap_or(asker).clone()),
        }
    }

    /// It ends this room's chain as a person's message does, since the asking room's limit bounds how often it comes.
    fn forward(&mut self, ask: Ask, speaker: &Participant, text: &str) {
        let mut forward = self.message_from(speaker, &ask.forward_text(text).into());
        // Who may be addressed is the asker's affair, whoever carries the question.
        let mut voice = speaker.clone();
        (voice.agent_id, voice.user_id) = (None, ask.account.clone());
        let route = Scene::new(&self.state.room, &self.state.roster).route(&voice, &forward.content);
        route.stamp(&mut forward, speaker);
        ask.mark_forward(&mut forward);
        let asked = self.state.roster.iter().filter(|agent| route.wakes.contains(&agent.id));
        self.state.errands.open(ask, &forward, asked);
        self.end_chain(forward.seq);
        self.append.entries.push(Entry::Message(forward));
    }

    fn send_back(&mut self, result: Return) {
        self.append.letters.push((result.to.clone(), Letter::Return(result)));
    }

    /// An agent that asked is woken, to go on with its work.
    fn write_result(&mut self, result: &Return) {
        let agent = self.state.member(&result.asker).filter(|asker| asker.is_agent()).map(|agent| agent.id.clone());
        let mut notice = self.quoting(NoticeKind::Errand, agent.as_ref());
        result.write(&mut notice);
        let seq = notice.seq;
        self.append.entries.push(Entry::Message(notice));
        if agent.is_some() {
            self.lengthen_chain(seq);
        }
    }
}
