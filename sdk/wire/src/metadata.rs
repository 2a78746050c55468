use crate::decisions::Handover;
use crate::macros::{records, string_enum};
use crate::reviews::{Commit, Landed, LandingOrder};
use crate::runs::RunMark;
use crate::teams::{ErrandMark, PassMark, ScheduleMark, TaskMark};
use crate::{AccountId, Attachment, ParticipantId, RoomId, Seq, Timestamp, WorkSummary};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};
use serde_json::{Map, Value};

/// A message's metadata: the sender's own keys, and those that only the server may set. `null` when empty.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = Option<crate::schema::ServerKeys>))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(as = "Option<crate::schema::ServerKeys>"))]
pub struct Metadata(Map<String, Value>);

/// Keys that steer agents or what people see, so the server takes no client's word for them.
const GUARDED: &[&str] = &[
    Metadata::MENTIONS,
    Metadata::NONCE,
    Metadata::INGEST_ONLY,
    Metadata::SYSTEM_ORIGIN,
    Metadata::RELEASED,
    Metadata::UNKNOWN_MENTION,
    Metadata::NAMED,
    Metadata::WITHHELD_FROM,
    Metadata::BARRED_FROM,
    Metadata::NAMED_OBSERVERS,
    Metadata::UNSHARED,
    Metadata::HIDDEN,
    Metadata::ON_BEHALF_OF,
    Metadata::RUN,
    Metadata::ERRAND,
    Metadata::PASS,
    Metadata::TASK,
    Metadata::HANDOVER,
    Metadata::LANDING,
    Metadata::SCHEDULE,
    Metadata::WEBHOOK,
    "room_query",
    "room_query_forward",
    "room_query_result",
    Metadata::NEXT_SPEAKER,
    Metadata::REQUEST_ID,
    "reply_to_request_id",
    "kind",
    "peer_depth",
    "peer_blocked",
    "peer_redundant",
    "peer_call_undelivered",
    "_rep_offline",
    "wake_trigger",
    "references",
    Metadata::EDITED_AT,
    Metadata::DELETED_AT,
    Metadata::ATTACHMENTS,
    Metadata::REACTIONS,
    Metadata::PINNED,
    Metadata::FOUND_IN,
];

impl Metadata {
    /// A list of [`Mention`]s.
    pub const MENTIONS: &str = "mentions";
    /// Present on agents' messages and on no others.
    pub const NONCE: &str = "_nonce";
    /// Marks a message as context for the agents that it does not address.
    pub const INGEST_ONLY: &str = "ingest_only";
    /// The [`NoticeKind`] of a server notice.
    pub const SYSTEM_ORIGIN: &str = "system_origin";
    /// The [`Release`] of a message that the chain limit held.
    pub const RELEASED: &str = "released";
    /// The name that opens the message, when nobody in the room has it.
    pub const UNKNOWN_MENTION: &str = "unknown_mention";
    /// The participant ids of the agents that its `@name`s meant when it was sent, which a rename does not change.
    pub const NAMED: &str = "named";
    /// The participant ids of the agents that shared no context when it was sent, and are not to answer it.
    pub const WITHHELD_FROM: &str = "withheld_from";
    /// The participant ids of the agents that its sender was not allowed to address.
    pub const BARRED_FROM: &str = "barred_from";
    /// The participant ids of the agents that it addressed while they were observers.
    pub const NAMED_OBSERVERS: &str = "named_observers";
    /// The room shared no context when it was sent, so it is also kept from agents that join later.
    pub const UNSHARED: &str = "unshared";
    /// On an agent's copy of a message that its model may not see. The copy has no text.
    pub const HIDDEN: &str = "hidden";
    /// On an agent's reply, a forward or a notice: the account whose request it goes back to.
    pub const ON_BEHALF_OF: &str = "on_behalf_of";
    /// The [`RunMark`] of a message that belongs to a run.
    pub const RUN: &str = "run";
    /// The [`ErrandMark`] of a message that belongs to a room query or a delegation.
    pub const ERRAND: &str = "errand";
    /// The [`PassMark`] of a notice.
    pub const PASS: &str = "pass";
    /// The [`TaskMark`] of a notice.
    pub const TASK: &str = "task";
    /// The [`Handover`] of a notice.
    pub const HANDOVER: &str = "handover";
    /// The [`LandingOrder`] of a notice.
    pub const LANDING: &str = "landing";
    /// An agent's own: the [`Commit`] that its message hands back.
    pub const COMMIT: &str = "commit";
    /// An agent's own: how it has [`Landed`] a commit.
    pub const LANDED: &str = "landed";
    /// A [`ScheduleMark`].
    pub const SCHEDULE: &str = "schedule";
    /// True on a webhook's message, whose `participant_id` is the webhook's id.
    pub const WEBHOOK: &str = "webhook";
    /// The participant id of the agent whose turn it is.
    pub const NEXT_SPEAKER: &str = "next_speaker_participant_id";
    /// A token that an answer may echo, to say what it answers.
    pub const REQUEST_ID: &str = "request_id";
    /// The sender's own: see [`Self::room_name`].
    pub const ROOM_NAMES: &str = "room_names";

    /// The sender's own: the message holds all that its answer needs, so an agent is not given the talk around it.
    pub const STANDALONE: &str = "standalone";

    /// A list of [`Attachment`]s.
    pub const ATTACHMENTS: &str = "attachments";
    /// A list of [`Reaction`]s.
    pub const REACTIONS: &str = "reactions";
    /// A [`Pin`].
    pub const PINNED: &str = "pinned";
    /// A [`FoundIn`], on a search result. It is not stored.
    pub const FOUND_IN: &str = "found_in";
    /// The sender's own, on an agent's reply: the messages with a file that did not fit in its prompt whole.
    pub const PARTLY_READ: &str = "partly_read";
    /// The sender's own, on an agent's reply: the model that wrote it because the first one was not available.
    pub const FALLBACK_MODEL: &str = "fallback_model";
    /// The sender's own, on an agent's reply: a [`WorkSummary`].
    pub const WORK: &str = "work";
    /// On a notice that a message was taken in: the agent's name.
    pub const TAKEN_BY: &str = "taken_by";
    pub const EDITED_AT: &str = "edited_at";
    /// The message has been deleted, and has no content any more.
    pub const DELETED_AT: &str = "deleted_at";

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn insert(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.0.remove(key)
    }

    /// Whether `key` is present and not null, false, zero or empty.
    pub fn is_set(&self, key: &str) -> bool {
        match self.get(key) {
            None | Some(Value::Null) => false,
            Some(Value::Bool(flag)) => *flag,
            Some(Value::Number(number)) => number.as_f64() != Some(0.0),
            Some(Value::String(text)) => !text.is_empty(),
            Some(Value::Array(items)) => !items.is_empty(),
            Some(Value::Object(fields)) => !fields.is_empty(),
        }
    }

    pub fn mentions(&self) -> Vec<Mention> {
        self.list(Self::MENTIONS)
    }

    pub fn attachments(&self) -> Vec<Attachment> {
        self.list(Self::ATTACHMENTS)
    }

    pub fn reactions(&self) -> Vec<Reaction> {
        self.list(Self::REACTIONS)
    }

    pub fn partly_read(&self) -> Vec<Seq> {
        self.list(Self::PARTLY_READ)
    }

    pub fn work(&self) -> Option<WorkSummary> {
        self.read(Self::WORK)
    }

    pub fn pin(&self) -> Option<Pin> {
        self.read(Self::PINNED)
    }

    pub fn found_in(&self) -> Option<FoundIn> {
        self.read(Self::FOUND_IN)
    }

    /// The items under `key` that this version can read.
    fn list<T: DeserializeOwned>(&self, key: &str) -> Vec<T> {
        let entries = self.get(key).and_then(Value::as_array).into_iter().flatten();
        entries.filter_map(|entry| T::deserialize(entry).ok()).collect()
    }

    /// An empty list removes the key.
    pub fn set_list(&mut self, key: &str, items: &[impl Serialize]) {
        if items.is_empty() {
            self.remove(key);
        } else {
            self.insert(key, serde_json::json!(items));
        }
    }

    /// Whether the list under `key` holds one of these ids.
    pub fn lists(&self, key: &str, ids: &[ParticipantId]) -> bool {
        let mut listed = self.get(key).and_then(Value::as_array).into_iter().flatten();
        listed.any(|entry| ids.iter().any(|id| entry == id.as_str()))
    }

    /// What the sender calls a room that its text has a token for.
    pub fn room_name(&self, id: &RoomId) -> Option<&str> {
        self.get(Self::ROOM_NAMES)?.get(id.as_str())?.as_str()
    }

    pub fn notice_kind(&self) -> Option<NoticeKind> {
        self.text(Self::SYSTEM_ORIGIN).map(NoticeKind::from)
    }

    pub fn run(&self) -> Option<RunMark> {
        self.read(Self::RUN)
    }

    pub fn errand(&self) -> Option<ErrandMark> {
        self.read(Self::ERRAND)
    }

    pub fn pass(&self) -> Option<PassMark> {
        self.read(Self::PASS)
    }

    pub fn task(&self) -> Option<TaskMark> {
        self.read(Self::TASK)
    }

    pub fn handover(&self) -> Option<Handover> {
        self.read(Self::HANDOVER)
    }

    pub fn landing(&self) -> Option<LandingOrder> {
        self.read(Self::LANDING)
    }

    /// `None` on a message that no agent wrote.
    pub fn commit(&self) -> Option<Commit> {
        self.read(Self::COMMIT).filter(|_| self.is_set(Self::NONCE) && !self.is_set(Self::WEBHOOK))
    }

    pub fn landed(&self) -> Option<Landed> {
        self.read(Self::LANDED)
    }

    pub fn schedule(&self) -> Option<ScheduleMark> {
        self.read(Self::SCHEDULE)
    }

    fn read<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        T::deserialize(self.get(key)?).ok()
    }

    pub fn set(&mut self, key: &str, value: &impl Serialize) {
        self.insert(key, serde_json::json!(value));
    }

    pub fn release(&self) -> Option<Release> {
        self.read(Self::RELEASED)
    }

    /// Drops every key that is the server's alone.
    pub fn remove_guarded(&mut self) {
        self.0.retain(|key, _| !GUARDED.contains(&key.as_str()) && !key.starts_with("turn_"));
    }

    /// As a JSON object.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&self.0).expect("its keys are strings")
    }

    pub(crate) fn json_len(&self) -> usize {
        if self.is_empty() { 0 } else { self.to_json().len() }
    }

    pub(crate) fn depth(&self) -> usize {
        fn around<'a>(values: impl Iterator<Item = &'a Value>) -> usize {
            let depths = values.map(|value| match value {
                Value::Array(items) => around(items.iter()),
                Value::Object(fields) => around(fields.values()),
                _ => 0,
            });
            1 + depths.max().unwrap_or(0)
        }
        around(self.0.values())
    }
}

impl Serialize for Metadata {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (!self.is_empty()).then_some(&self.0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Metadata {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::deserialize(deserializer)?.unwrap_or_default()))
    }
}

/// Whom or what a message names.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub enum Mention {
    /// `<@user:ID>`, or the server's choice of who answers; `via` then says how it was made.
    User {
        id: ParticipantId,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        via: Option<String>,
    },
    /// `@name`, spelt as in the roster.
    #[serde(rename = "legacy")]
    Name { name: String },
    /// `<#room:ID>`.
    Room { id: RoomId },
}

string_enum! {
    NoticeKind {
        /// Delivery to the room's agents has paused.
        #[default]
        ChainLimit = "chain_limit",
        /// A person let the agents go on.
        ChainContinued = "chain_continued",
        /// A person allowed or refused a tool call, or dealt with an agent's question.
        Approval = "approval",
        /// An agent's running turn has taken in the message at `reply_to_seq`.
        TakenIn = "taken_in",
        /// Something happened in a run; its [`RunMark`] says what.
        Run = "run",
        /// A task went to a sub-room, or an errand ended; its [`ErrandMark`] says how.
        Errand = "errand",
        /// A nominee was passed over; see its [`PassMark`].
        Pass = "pass",
        /// See its [`TaskMark`].
        Task = "task",
        /// An agent is to carry out a decision; see its [`Handover`].
        Handover = "handover",
        /// An agent is to merge or publish a commit; see its [`LandingOrder`].
        Landing = "landing",
        /// A commit has the votes that it needs, of which whoever started its review is told.
        Approved = "approved",
        /// A schedule is being skipped, because the room's budget is used up.
        Schedule = "schedule",
        /// Several people write in the room, so its agents now answer only when they are addressed.
        Quiet = "quiet",
        /// Something that was asked gets no answer, and no turn shows why.
        Unanswered = "unanswered",
    }
}

impl NoticeKind {
    /// Whether such a notice holds members' text, and may wake an agent to deal with it.
    pub fn quotes_members(self) -> bool {
        matches!(self, Self::Errand | Self::Pass | Self::Task | Self::Handover | Self::Landing)
    }
}

records! {
    /// Who pinned a message.
    pub struct Pin {
        pub account_id: AccountId,
        pub name: String,
    }

    /// The file by which a search found a message, and the passage that matched.
    pub struct FoundIn {
        pub name: String,
        pub text: String,
    }

    pub struct Reaction {
        pub emoji: String,
        pub participant_id: ParticipantId,
        pub name: String,
    }

    /// How a message that the chain limit held came to reach the agents.
    pub struct Release {
        pub at: Timestamp,
        /// True when a person's message released it: no agent answers it then.
        pub as_context: bool,
    }
}
