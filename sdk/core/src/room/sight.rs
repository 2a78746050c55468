//! The one check of what a model may see.
//!
//! An agent sees its own messages and those that it is to answer. The rest is context, which is hidden from it if:
//!
//! - the room shares none or the agent has opted out, now or when the message was written or edited;
//! - the agent can change things without approval, and the message is from someone who may not address it.
//!
//! The server applies this to all that it gives an agent, and the reply policy goes by the same [`Sharing`].

use super::{Roster, State, chain::Chain, wake};
use pergola_wire::runs::{Run, RunEvent, RunMark};
use pergola_wire::teams::ErrandStage;
use pergola_wire::teams::Task;
use pergola_wire::{AccountId, Mention, Message, Metadata, Participant, ParticipantId, Release, Role, Room, Rule};
use pergola_wire::{Pin, Seq, Turn, build};
use std::slice;

/// Opens the result of a query on an Anygarden server.
pub const QUERY_RESULT_PREFIX: &str = "[취합 결과]";

/// Whether a message is another room's answer, which is context even where sharing is off.
pub fn is_query_result(message: &Message) -> bool {
    let metadata = &message.metadata;
    let from_person = message.participant_id.is_some() && !metadata.is_set(Metadata::NONCE);
    metadata.is_set("room_query_result")
        || metadata.errand().is_some_and(|mark| mark.stage == ErrandStage::Result)
        || (!from_person && metadata.is_set(Metadata::INGEST_ONLY) && message.content.starts_with(QUERY_RESULT_PREFIX))
}

const HIDDEN_TITLE: &str = "(written by someone who may not address you)";
/// What a hidden message keeps: enough for the reply policy to say why it is skipped.
const KEPT_KEYS: [&str; 7] = [
    Metadata::NAMED,
    Metadata::INGEST_ONLY,
    Metadata::WITHHELD_FROM,
    Metadata::BARRED_FROM,
    Metadata::UNSHARED,
    Metadata::RELEASED,
    Metadata::SYSTEM_ORIGIN,
];

/// The context flags of a room and of one of its agents.
#[derive(Clone, Copy, Debug)]
pub struct Sharing {
    pub is_enabled: bool,
    pub has_opted_out: bool,
}

/// A member, as a reader of its room. The default is a person, who sees everything.
#[derive(Clone, Debug, Default)]
pub struct Viewer(Option<Agent>);

#[derive(Clone, Debug)]
struct Agent {
    id: ParticipantId,
    is_observer: bool,
    joined_seq: Seq,
    sharing: Sharing,
    /// Set if it must see nothing from anyone else.
    callers: Option<Callers>,
    /// Where a chain is paused.
    held_from: Option<Seq>,
}

#[derive(Clone, Debug)]
struct Callers {
    members: Vec<ParticipantId>,
    accounts: Vec<AccountId>,
}

impl Sharing {
    pub fn of(room: &Room, agent: &Participant) -> Self {
        Self { is_enabled: room.context_window_enabled, has_opted_out: agent.context_window_opt_out }
    }

    pub fn is_on(self) -> bool {
        self.bars(false).is_none()
    }

    /// The flag that keeps context from the agent now. Another room's answer is context whatever the room's flag.
    pub fn bars(self, is_query_result: bool) -> Option<Rule> {
        if self.has_opted_out {
            Some(Rule::OptedOut)
        } else {
            (!self.is_enabled && !is_query_result).then_some(Rule::ContextOff)
        }
    }

    /// Why the agent with these `ids` may not take this message in as context.
    pub fn bars_message(self, message: &Message, ids: &[ParticipantId]) -> Option<Rule> {
        let metadata = &message.metadata;
        let was_withheld = metadata.is_set(Metadata::UNSHARED) || metadata.lists(Metadata::WITHHELD_FROM, ids);
        self.bars(is_query_result(message)).or(was_withheld.then_some(Rule::Withheld))
    }
}

impl Viewer {
    /// An agent that has not said that it `talks_only` is taken to change things without approval.
    pub fn new(room: &Room, roster: &Roster, chain: &Chain, member: &ParticipantId, talks_only: bool) -> Self {
        let agent = roster.member(member).filter(|member| member.is_agent());
        Self(agent.map(|agent| Agent {
            id: agent.id.clone(),
            is_observer: agent.role == Role::Observer,
            joined_seq: roster.joined_seq(member),
            sharing: Sharing::of(room, agent),
            callers: agent.callers.as_ref().filter(|_| !talks_only).map(|listed| Callers::of(agent, listed, roster)),
            held_from: chain.held_from(),
        }))
    }

    pub fn sees(&self, message: &Message) -> bool {
        self.0.as_ref().is_none_or(|agent| agent.sees(message))
    }

    /// [`Self::sees`], for an entry of `run`. A run's members read it whatever the flags.
    pub fn sees_in(&self, run: &Run, message: &Message) -> bool {
        match &self.0 {
            Some(agent) if run.member(&agent.id).is_some() => agent.trusts(message) || !is_from_person(message),
            _ => self.sees(message),
        }
    }

    /// Whether it is given this message as a pin. Pinning steers an agent as writing does.
    pub fn sees_pinned(&self, message: &Message) -> bool {
        let is_by_caller = |pin: Pin| self.callers().is_none_or(|callers| callers.accounts.contains(&pin.account_id));
        self.sees(message) && message.metadata.pin().is_some_and(is_by_caller)
    }

    /// Whether it is given the room's description, which any of the room's admins may have written.
    pub fn sees_description(&self, roster: &Roster) -> bool {
        let mut admins = roster.iter().filter(|member| matches!(member.role, Role::Admin | Role::Owner));
        self.callers().is_none_or(|callers| admins.all(|admin| callers.members.contains(&admin.id)))
    }

    fn callers(&self) -> Option<&Callers> {
        self.0.as_ref()?.callers.as_ref()
    }

    /// Changes whenever the settings that decide what it sees do.
    pub fn settings_key(&self) -> String {
        let Some(agent) = &self.0 else { return String::new() };
        let callers = agent.callers.as_ref().map(|callers| &callers.accounts);
        serde_json::json!([agent.sharing.is_enabled, agent.sharing.has_opted_out, callers]).to_string()
    }

    /// Whether the server routed this message to the agent, for it to answer.
    pub fn is_asked(&self, message: &Message) -> bool {
        self.0.as_ref().is_some_and(|agent| agent.is_asked(message))
    }

    /// Whether [`Self::show`] would change the message.
    pub fn alters(&self, message: &Message) -> bool {
        self.0.as_ref().is_some_and(|agent| !agent.sees(message) || agent.is_held(message))
    }

    /// Makes a message this viewer's copy of it.
    pub fn show(&self, message: &mut Message) {
        let Some(agent) = &self.0 else { return };
        if agent.is_held(message) {
            message.metadata.set(Metadata::RELEASED, &build!(Release { at: message.created_at, as_context: true }));
        }
        if !agent.sees(message) {
            conceal(message);
        }
    }

    pub fn show_run(&self, run: &mut Run) {
        if self.sees_run(run) {
            return;
        }
        run.task.clear();
        run.threads.clear();
        run.aerc = None;
        if let Some(proposal) = &mut run.proposal {
            proposal.text.clear();
        }
    }

    /// Whether [`Self::show_run`] leaves it as it is.
    pub fn sees_run(&self, run: &Run) -> bool {
        let Some(agent) = &self.0 else { return true };
        let trusts_starter = agent.callers.as_ref().is_none_or(|callers| callers.members.contains(&run.started_by));
        let is_context = agent.sharing.is_on() && run.shared_with.contains(&agent.id) && trusts_starter;
        is_context || run.member(&agent.id).is_some() || run.started_by == agent.id
    }

    /// Another agent's error, and its tool calls, may repeat what it was asked.
    pub fn show_turn(&self, turn: &mut Turn) {
        if self.0.as_ref().is_some_and(|agent| agent.id != turn.participant_id) {
            turn.detail = None;
            turn.approval = None;
            turn.progress = None;
        }
    }

    /// The task list is shared whatever the flags.
    pub fn show_task(&self, task: &mut Task) {
        if !self.trusts_part(task, task.written_by.as_ref()) {
            task.title = HIDDEN_TITLE.to_owned();
        }
        if !self.trusts_part(task, task.described_by.as_ref()) {
            task.description.clear();
        }
    }

    /// Whether [`Self::show_task`] leaves it as it is.
    pub fn sees_task(&self, task: &Task) -> bool {
        self.trusts_part(task, task.written_by.as_ref())
            && (task.description.is_empty() || self.trusts_part(task, task.described_by.as_ref()))
    }

    /// Whoever gave the agent a task was one of its callers, and answers for all of it.
    fn trusts_part(&self, task: &Task, author: Option<&AccountId>) -> bool {
        let Some(Agent { id, callers: Some(callers), .. }) = &self.0 else { return true };
        task.assignee.as_ref() == Some(id) || author.is_some_and(|author| callers.accounts.contains(author))
    }
}

impl Agent {
    fn sees(&self, message: &Message) -> bool {
        let is_context = || self.sharing.bars_message(message, slice::from_ref(&self.id)).is_none();
        let is_delivered = || message.metadata.run().is_some_and(|mark| mark.delivered_to.contains(&self.id));
        (is_context() && self.trusts(message))
            || message.participant_id.as_ref() == Some(&self.id)
            || !holds_members_text(message)
            || self.is_asked(message)
            // Whoever started the run chose its agents.
            || (is_delivered() && (self.trusts(message) || !is_from_person(message)))
    }

    /// A message is stamped as context unless all are to answer it, and is withheld from no agent that is to.
    fn is_asked(&self, message: &Message) -> bool {
        let metadata = &message.metadata;
        let is_me = |mention: &Mention| matches!(mention, Mention::User { id, .. } if *id == self.id);
        let is_addressed = || self.is_in(Metadata::NAMED, message) || metadata.mentions().iter().any(is_me);
        message.seq > self.joined_seq
            && !self.is_observer
            && message.participant_id.as_ref() != Some(&self.id)
            && !self.is_in(Metadata::WITHHELD_FROM, message)
            && !self.is_in(Metadata::BARRED_FROM, message)
            && metadata.release().is_none_or(|release| !release.as_context)
            && (!metadata.is_set(Metadata::INGEST_ONLY) || is_addressed())
    }

    /// Whether the message comes from one of its callers, or is another agent's answer to one.
    fn trusts(&self, message: &Message) -> bool {
        let Some(callers) = &self.callers else { return true };
        let is_by_caller = message.participant_id.as_ref().is_some_and(|sender| callers.members.contains(sender));
        let origin = message.metadata.text(Metadata::ON_BEHALF_OF).map(AccountId::from);
        (is_by_caller && !self.is_in(Metadata::BARRED_FROM, message))
            || origin.is_some_and(|origin| callers.accounts.contains(&origin))
    }

    /// An agent that a run needs reads on past a paused chain, and takes what is held as context.
    fn is_held(&self, message: &Message) -> bool {
        self.held_from.is_some_and(|held_from| message.seq >= held_from)
            && !message.metadata.is_set(Metadata::RUN)
            && !message.metadata.is_set(Metadata::RELEASED)
    }

    fn is_in(&self, list: &str, message: &Message) -> bool {
        message.metadata.lists(list, slice::from_ref(&self.id))
    }
}

impl Callers {
    fn of(agent: &Participant, listed: &[AccountId], roster: &Roster) -> Self {
        let accounts: Vec<_> = listed.iter().chain(agent.account_id()).cloned().collect();
        let members = roster.iter().filter(|member| member.account_id().is_some_and(|id| accounts.contains(id)));
        Self { members: members.map(|member| member.id.clone()).collect(), accounts }
    }
}

/// Keeps an edited message from the agents that would not have been given its new text as a new message.
pub fn restamp(edited: &mut Message, editor: &Participant, room: &Room, roster: &Roster) {
    let listed = |key, agent: &Participant| edited.metadata.lists(key, slice::from_ref(&agent.id));
    let barred_now = wake::barred(editor.account_id(), roster);
    let mut barred = Vec::new();
    let mut withheld = Vec::new();
    for agent in roster.iter().filter(|member| member.is_agent()) {
        if listed(Metadata::BARRED_FROM, agent) || barred_now.contains(&agent.id) {
            barred.push(&agent.id);
        }
        let is_asked = Viewer::new(room, roster, &Chain::default(), &agent.id, true).is_asked(edited);
        if listed(Metadata::WITHHELD_FROM, agent) || !(is_asked || Sharing::of(room, agent).is_on()) {
            withheld.push(&agent.id);
        }
    }
    edited.metadata.set_list(Metadata::BARRED_FROM, &barred);
    edited.metadata.set_list(Metadata::WITHHELD_FROM, &withheld);
    if !room.context_window_enabled {
        edited.metadata.insert(Metadata::UNSHARED, true);
    }
}

/// Keeps a notice from each agent that may not see what it quotes, unless that agent is to answer it.
pub(super) fn withhold(notice: &mut Message, state: &State, sees_source: impl Fn(&Viewer) -> bool) {
    let is_withheld = |agent: &&Participant| {
        let viewer = state.viewer(&agent.id, false);
        notice.metadata.lists(Metadata::WITHHELD_FROM, slice::from_ref(&agent.id))
            || !(viewer.is_asked(notice) || sees_source(&viewer))
    };
    let withheld: Vec<_> = state.roster.iter().filter(is_withheld).map(|agent| &agent.id).collect();
    notice.metadata.set_list(Metadata::WITHHELD_FROM, &withheld);
}

/// [`withhold`], for a notice that repeats an earlier message. That also holds for agents that join later.
pub(super) fn withhold_as(notice: &mut Message, state: &State, source: &Message) {
    withhold(notice, state, |viewer| viewer.sees(source));
    if source.metadata.is_set(Metadata::UNSHARED) {
        notice.metadata.insert(Metadata::UNSHARED, true);
    }
}

/// Whether a member wrote it, or it is a notice that quotes one.
pub fn holds_members_text(message: &Message) -> bool {
    let metadata = &message.metadata;
    // An anonymous answer, or a model's error, which may repeat its prompt.
    let is_quoting = |mark: RunMark| matches!(mark.event, Some(RunEvent::Revealed | RunEvent::Missed));
    let quotes =
        || metadata.notice_kind().is_some_and(|kind| kind.quotes_members()) || metadata.run().is_some_and(is_quoting);
    !metadata.is_set(Metadata::DELETED_AT) && (message.participant_id.is_some() || quotes())
}

/// Whether it is part of what was said in the room, and not a run's means of steering its members.
pub fn is_talk(message: &Message) -> bool {
    let is_miss = message.metadata.run().is_some_and(|mark| mark.event == Some(RunEvent::Missed));
    let is_receipt = message.metadata.is_set(Metadata::TAKEN_BY) && message.participant_id.is_none();
    !message.metadata.is_set(Metadata::DELETED_AT) && !is_run_prompt(message) && !is_miss && !is_receipt
}

/// Whether it only tells a run's members what to do, or stands for an answer that comes later.
pub fn is_run_prompt(message: &Message) -> bool {
    message.metadata.run().is_some_and(|mark| {
        mark.is_sealed.is_some() || matches!(mark.event, Some(RunEvent::Assigned | RunEvent::Reminder | RunEvent::Hint))
    })
}

fn is_from_person(message: &Message) -> bool {
    message.participant_id.is_some() && !message.metadata.is_set(Metadata::NONCE)
}

fn conceal(message: &mut Message) {
    let full = std::mem::take(&mut message.metadata);
    for key in KEPT_KEYS {
        if let Some(value) = full.get(key) {
            message.metadata.insert(key, value.clone());
        }
    }
    // A name or an id that nobody has is the sender's text.
    let blank = |mention| match mention {
        Mention::User { via: Some(_), .. } => mention,
        Mention::User { id, .. } if full.lists(Metadata::BARRED_FROM, slice::from_ref(&id)) => {
            Mention::User { id, via: None }
        }
        _ => Mention::Name { name: String::new() },
    };
    let mentions: Vec<_> = full.mentions().into_iter().map(blank).collect();
    message.metadata.set_list(Metadata::MENTIONS, &mentions);
    if full.is_set(Metadata::NONCE) {
        message.metadata.insert(Metadata::NONCE, message.id.as_str());
    }
    message.metadata.insert(Metadata::HIDDEN, true);
    message.content.clear();
    message.client_id = None;
}
