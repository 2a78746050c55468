//! The agent's side of who answers: one pure function from a message to RESPOND, INGEST_ONLY or SKIP.

mod cycle;

pub use cycle::Recent;

use crate::mentions::{self, Target};
use crate::names::fold;
use crate::room::sight::Sharing;
use pergola_wire::teams::{ErrandKind, ErrandStage};
use pergola_wire::{AccountId, Mention, Message, Metadata, Participant, ParticipantId, Policy, Rule};
use pergola_wire::{Role, Strategy, Timestamp};
use serde::Serialize;
use std::time::Duration;

const TASK_PREFIXES: [&str; 2] = ["[DELEGATED]", "[ROOM_QUERY]"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Decision {
    pub policy: Policy,
    pub rule: Rule,
}

/// What an agent knows about itself and a room.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct View {
    pub name: String,
    /// The agent's own memberships, in any room.
    pub participant_ids: Vec<ParticipantId>,
    pub agent_id: Option<AccountId>,
    pub context_window_opt_out: bool,
    pub context_window_enabled: bool,
    pub speaker_strategy: Strategy,
    pub orchestrator_agent_id: Option<AccountId>,
    pub roster: Vec<Participant>,
    /// The messages before the one being decided.
    pub recent: Recent,
    pub now: Timestamp,
    /// A question older than this is not answered. `None` answers at any age; the default is an hour.
    pub max_age: Option<Duration>,
}

impl Default for View {
    fn default() -> Self {
        Self {
            name: String::new(),
            participant_ids: Vec::new(),
            agent_id: None,
            context_window_opt_out: false,
            context_window_enabled: true,
            speaker_strategy: Strategy::default(),
            orchestrator_agent_id: None,
            roster: Vec::new(),
            recent: Recent::default(),
            now: Timestamp::default(),
            max_age: Some(Duration::from_secs(3600)),
        }
    }
}

/// Decides what the agent of `view` does with `message`, and why.
pub fn decide(message: &Message, view: &View) -> Decision {
    if message.participant_id.as_ref().is_some_and(|sender| view.participant_ids.contains(sender)) {
        return skip(Rule::OwnMessage);
    }
    if message.metadata.is_set(Metadata::DELETED_AT) {
        return skip(Rule::Deleted);
    }
    let metadata = &message.metadata;
    let release = metadata.release();
    let run = metadata.run();
    let is_barred = metadata.lists(Metadata::BARRED_FROM, &view.participant_ids);
    // A run has its own limits, and a step that comes late finds out how it stands.
    if !is_barred && run.as_ref().is_some_and(|run| run.wakes.iter().any(|id| view.participant_ids.contains(id))) {
        return respond(Rule::Run);
    }
    let decision = match &release {
        _ if run.is_some() || is_delegating(message) => ingest(Rule::Context),
        Some(release) if release.as_context => ingest(Rule::HeldByChainLimit),
        _ => when_fresh(message, view),
    };
    // Time spent held by the chain limit is not the agent's delay.
    let is_stale = view.is_stale(release.map_or(message.created_at, |release| release.at));
    let is_hidden = metadata.is_set(Metadata::HIDDEN);
    let decision = match decision.policy {
        Policy::Respond if is_barred => ingest(Rule::NotAllowed),
        Policy::Respond if view.is_observer() => ingest(Rule::Observer),
        Policy::Respond if is_hidden => ingest(Rule::Context),
        Policy::Respond if is_stale => ingest(Rule::Missed),
        _ if is_stale => ingest(Rule::Stale),
        _ => decision,
    };
    let bar = view.sharing().bars_message(message, &view.participant_ids).or(is_hidden.then_some(Rule::NotAllowed));
    match bar {
        // These keep their rule, so that people see why there is no answer.
        Some(_) if matches!(decision.rule, Rule::Missed | Rule::NotAllowed) => skip(decision.rule),
        Some(rule) if decision.policy == Policy::IngestOnly => skip(rule),
        _ => decision,
    }
}

/// The rules in order; the first that matches wins.
fn when_fresh(message: &Message, view: &View) -> Decision {
    let metadata = &message.metadata;
    let stamped = metadata.is_set(Metadata::INGEST_ONLY);
    let Some(sender) = &message.participant_id else {
        let is_mine =
            |mention: &Mention| matches!(mention, Mention::User { id, .. } if view.participant_ids.contains(id));
        return match metadata.notice_kind() {
            Some(kind) if kind.quotes_members() && metadata.mentions().iter().any(is_mine) => respond(Rule::Chosen),
            _ if stamped => ingest(Rule::Notice),
            _ => skip(Rule::Notice),
        };
    };
    let mentions = metadata.mentions();
    let addressed = view.addressed(&mentions, message);
    let from_agent = view.is_agent(sender).unwrap_or_else(|| metadata.is_set(Metadata::NONCE));

    if message.root_message_id.is_some() {
        if addressed.is_none() {
            return ingest(Rule::OtherThread);
        }
    } else if is_task(&message.content) && !is_never_a_task(metadata) {
        return respond(Rule::Task);
    } else if metadata.is_set("room_query") {
        return room_query(metadata, view);
    }
    if from_agent && view.recent.repeats(sender, &message.content) {
        return skip(Rule::Cycle);
    }
    if let Some(rule) = addressed {
        return respond(rule);
    }
    if !stamped && matches!(metadata.text("wake_trigger"), Some("reminder" | "message")) {
        return respond(Rule::WakeTrigger);
    }
    let orchestrated = view.speaker_strategy == Strategy::Orchestrator && view.orchestrator_agent_id.is_some();
    if orchestrated && view.orchestrator_agent_id == view.agent_id {
        return respond(Rule::Orchestrator);
    }
    let nominee = metadata.text(Metadata::NEXT_SPEAKER).map(ParticipantId::from);
    if matches!(view.speaker_strategy, Strategy::RoundRobin | Strategy::Orchestrator)
        && nominee.is_some_and(|nominee| view.participant_ids.contains(&nominee))
    {
        return respond(Rule::Nominated);
    }
    if stamped {
        ingest(Rule::Context)
    } else if mentions.iter().any(|mention| !matches!(mention, Mention::Room { .. })) {
        skip(Rule::AddressedToAnother)
    } else if orchestrated || view.speaker_strategy == Strategy::RoundRobin {
        skip(Rule::NotNominated)
    } else if from_agent {
        skip(Rule::UnaddressedFromAgent)
    } else {
        respond(Rule::UnaddressedFromPerson)
    }
}

/// A prefix counts for nothing where an edit added it to context, or from a webhook.
fn is_never_a_task(metadata: &Metadata) -> bool {
    let is_context = metadata.is_set(Metadata::INGEST_ONLY);
    (is_context && metadata.is_set(Metadata::EDITED_AT)) || metadata.is_set(Metadata::WEBHOOK)
}

fn room_query(metadata: &Metadata, view: &View) -> Decision {
    let representative = metadata.get("room_query").and_then(|query| query.get("representative_agent_id")?.as_str());
    match (representative, &view.agent_id) {
        (Some(other), Some(me)) if !other.is_empty() && other != me.as_str() => skip(Rule::OtherRepresentative),
        _ => respond(Rule::RoomQuery),
    }
}

impl View {
    /// Whether something that happened at `time` is too old to answer.
    pub fn is_stale(&self, time: Timestamp) -> bool {
        self.max_age.is_some_and(|max_age| self.now.since(time) > max_age)
    }

    /// The rule that keeps context from this agent's model, if there is one.
    pub fn bars_context(&self, is_query_result: bool) -> Option<Rule> {
        self.sharing().bars(is_query_result)
    }

    fn sharing(&self) -> Sharing {
        Sharing { is_enabled: self.context_window_enabled, has_opted_out: self.context_window_opt_out }
    }

    fn is_agent(&self, id: &ParticipantId) -> Option<bool> {
        self.roster.iter().find(|member| member.id == *id).map(Participant::is_agent)
    }

    fn is_observer(&self) -> bool {
        self.roster.iter().any(|member| member.role == Role::Observer && self.participant_ids.contains(&member.id))
    }

    fn addressed(&self, mentions: &[Mention], message: &Message) -> Option<Rule> {
        if message.metadata.lists(Metadata::NAMED, &self.participant_ids) {
            return Some(Rule::Mentioned);
        }
        // Where the server has said whom the names meant, they are not this agent's, even if it has since taken one.
        let goes_by_name = !message.metadata.is_set(Metadata::NAMED);
        let is_me = |name: &str| goes_by_name && !name.is_empty() && fold(name) == fold(&self.name);
        let listed = mentions.iter().find_map(|mention| match mention {
            Mention::User { id, via } if self.participant_ids.contains(id) => {
                Some(if via.as_deref().is_none_or(|via| via == "everyone") { Rule::Mentioned } else { Rule::Chosen })
            }
            Mention::Name { name } if is_me(name) => Some(Rule::Mentioned),
            _ => None,
        });
        // An Anygarden server lists only the first word of a name, so the text is scanned as well.
        listed.or_else(|| {
            // What an edit adds addresses nobody.
            if message.metadata.is_set(Metadata::EDITED_AT) {
                return None;
            }
            let names = self.roster.iter().map(|member| member.display_name.as_str()).chain([self.name.as_str()]);
            let found = mentions::scan(&message.content, names);
            found
                .iter()
                .any(|found| matches!(found.target, Target::Name(name) if is_me(name)))
                .then_some(Rule::Mentioned)
        })
    }
}

/// Whether it is a `/delegate` that the server has taken on.
#[doc(hidden)]
pub fn is_delegating(message: &Message) -> bool {
    message
        .metadata
        .errand()
        .is_some_and(|mark| (mark.kind, mark.stage) == (ErrandKind::Delegation, ErrandStage::Asked))
}

#[doc(hidden)]
pub fn is_task(content: &str) -> bool {
    TASK_PREFIXES.iter().any(|prefix| content.starts_with(prefix))
}

fn respond(rule: Rule) -> Decision {
    Decision { policy: Policy::Respond, rule }
}

fn ingest(rule: Rule) -> Decision {
    Decision { policy: Policy::IngestOnly, rule }
}

fn skip(rule: Rule) -> Decision {
    Decision { policy: Policy::Skip, rule }
}
