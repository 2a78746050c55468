//! A batch while it is planned: the state that it moves on, and the effects so far.

use crate::names;
use crate::room::routing::{Scene, stamp_notice};
use crate::room::{Effect, Facts, Flow, LogEntry, State, copies::Place, errands::Errands, inbox, wait::Sign};
use crate::run::Machine;
use pergola_wire::{AccountId, Change, ChangeKind, MessageId, MessageUpdate, Timestamp, build};
use pergola_wire::{ErrorCode, Message, Metadata, NoticeKind, Outgoing, Participant, ParticipantId, Problem, Seq};

pub struct Batch<'a> {
    pub state: &'a mut State,
    pub facts: Facts,
    pub now: Timestamp,
    pub effects: Vec<Effect>,
    new_id: &'a mut dyn FnMut() -> String,
    /// The parts of the state that are stored whole, and only if they change.
    before: (Flow, Errands, Vec<Machine>),
}

impl<'a> Batch<'a> {
    pub fn begin(state: &'a mut State, facts: Facts, now: Timestamp, new_id: &'a mut dyn FnMut() -> String) -> Self {
        let before = (state.flow.clone(), state.errands.clone(), state.runs.clone());
        Self { state, facts, now, effects: Vec::new(), new_id, before }
    }

    pub fn end(self) -> Vec<Effect> {
        let Self { state, mut facts, mut effects, before: (flow, errands, runs), .. } = self;
        state.flow.is_waiting =
            state.flow.floor.about().is_some() || !state.errands.is_empty() || !state.flow.waits.0.is_empty();
        if state.flow != flow {
            effects.push(Effect::Flow(Box::new(state.flow.clone())));
        }
        if state.errands != errands {
            effects.push(Effect::Errands(state.errands.clone()));
        }
        for changed in state.runs.iter().filter(|machine| !runs.contains(machine)) {
            effects.push(Effect::Run(Box::new(changed.clone())));
        }
        let called = inbox::follow(state, &mut facts, &effects);
        effects.extend(called.into_iter().map(Effect::Inbox));
        effects
    }

    pub fn new_id<Id: From<String>>(&mut self) -> Id {
        (self.new_id)().into()
    }

    pub fn take_seq(&mut self) -> Seq {
        self.state.last_seq = self.state.last_seq.next();
        self.state.last_seq
    }

    /// The next entry, as the server's. It has taken its `seq`, so it has to be appended.
    pub fn next_entry(&mut self, content: String) -> Message {
        build!(Message {
            id: self.new_id(),
            room_id: self.state.room.id.clone(),
            seq: self.take_seq(),
            sender_name: names::SERVER.to_owned(),
            content,
            created_at: self.now,
        })
    }

    /// The next entry, as a member's. It is not routed yet.
    pub fn next_message(&mut self, sender: &Participant, outgoing: &Outgoing) -> Message {
        let mut message = self.next_entry(outgoing.content.clone());
        message.participant_id = Some(sender.id.clone());
        message.sender_name.clone_from(&sender.display_name);
        message.client_id.clone_from(&outgoing.client_id);
        message.reply_to_seq = outgoing.reply_to_seq;
        message.metadata = outgoing.metadata.clone();
        message
    }

    /// The next entry, as a notice that wakes nobody.
    pub fn next_notice(&mut self, kind: NoticeKind, text: String) -> Message {
        let mut notice = self.next_entry(text);
        notice.metadata.insert(Metadata::SYSTEM_ORIGIN, kind.as_str());
        notice.metadata.insert(Metadata::INGEST_ONLY, true);
        notice
    }

    /// The next entry, as a notice that quotes members because of what `asker` did, and mentions `to`.
    pub fn next_quoting_notice(
        &mut self,
        kind: NoticeKind,
        asker: Option<&AccountId>,
        to: Option<&ParticipantId>,
    ) -> Message {
        let mut notice = self.next_entry(String::new());
        stamp_notice(&mut notice, kind, asker, to, self.scene());
        notice
    }

    pub fn append(&mut self, message: Message) {
        self.effects.push(Effect::Entry(LogEntry::Message(message)));
    }

    /// Appends a change to a message. The server's own are `by` the empty id.
    pub fn append_change(&mut self, by: &ParticipantId, kind: ChangeKind, message: Message) {
        let change = build!(Change {
            id: self.new_id(),
            seq: self.take_seq(),
            kind,
            participant_id: by.clone(),
            created_at: self.now
        });
        self.facts.messages.insert(message.seq, message.clone());
        self.effects.push(Effect::Entry(LogEntry::Update(build!(MessageUpdate { message, change }))));
    }

    pub fn place(&self, seq: Seq) -> Place {
        Place::new(&self.state.room.id, seq)
    }

    pub fn record_copy(&mut self, source: Place, copy: Place) {
        self.facts.copies.entry(source.clone()).or_default().push(copy.clone());
        self.effects.push(Effect::Copy { source, copy });
    }

    /// A message as it now stands, if this batch wrote it or the facts have it.
    pub fn message(&self, seq: Seq) -> Option<&Message> {
        let mut written = self.effects.iter().rev().filter_map(Effect::entry).map(LogEntry::message);
        self.facts.messages.get(&seq).or_else(|| written.find(|message| message.seq == seq))
    }

    /// The message that a member has sent under this id, in this batch or before.
    pub fn sent(&self, sender: &ParticipantId, client_id: &str) -> Option<&Message> {
        let written = self.effects.iter().filter_map(Effect::entry).map(LogEntry::message);
        self.facts.sent.iter().chain(written).find(|message| {
            message.client_id.as_deref() == Some(client_id) && message.participant_id.as_ref() == Some(sender)
        })
    }

    pub fn scene(&self) -> Scene<'_> {
        Scene::new(&self.state.room, &self.state.roster)
    }

    /// Passes on what an agent has shown to whatever is waiting for it.
    pub fn hear(&mut self, agent: &ParticipantId, seq: Seq, sign: Sign) {
        self.state.flow.floor.hear(agent, seq, sign);
        self.state.flow.waits.hear(agent, seq, sign);
        self.state.errands.hear(agent, seq, sign);
    }

    pub fn check_not_archived(&self) -> Result<(), Problem> {
        match self.state.room.archived_at {
            Some(_) => Err(Problem::new(ErrorCode::Forbidden, "This room is archived; a room admin can unarchive it")),
            None => Ok(()),
        }
    }
}

pub fn put_in_thread(message: &mut Message, root: Option<MessageId>) {
    message.parent_message_id.clone_from(&root);
    message.root_message_id = root;
}
