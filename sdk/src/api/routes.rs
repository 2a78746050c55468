//! One method for each route. A room or an agent is given by id or by name.

use super::Api;
use crate::{Error, Result};
use pergola_wire::rest::*;
use pergola_wire::runs::{Act, NewRun, Run, RunLog, RunLogQuery};
use pergola_wire::spending::{Call, CallEnd, NewCall, Price, UsageQuery, UsageReport};
use pergola_wire::{AccountId, InviteId, Message, Outgoing, Participant, ParticipantId, Role, Room, Seq, Turn, build};
use pergola_wire::{ApprovalAnswer, Attachment, CallId, FileId};
use pergola_wire::{MessageId, RoomId, RunId};
use reqwest::Method;
use serde::{Serialize, de::DeserializeOwned};

impl Api {
    pub async fn register(&self, form: &Registration) -> Result<SignIn> {
        self.send(Method::POST, &["auth", "register"], form).await
    }

    pub async fn login(&self, email: &str, password: Secret) -> Result<SignIn> {
        self.send(Method::POST, &["auth", "login"], &build!(Login { email: email.to_owned(), password })).await
    }

    pub async fn me(&self) -> Result<Account> {
        self.get(&["auth", "me"], &()).await
    }

    pub async fn users(&self) -> Result<Vec<Account>> {
        self.get(&["users"], &()).await
    }

    pub async fn create_invite(&self, new: &NewInvite) -> Result<Invite> {
        self.send(Method::POST, &["invites"], new).await
    }

    pub async fn invites(&self) -> Result<Vec<Invite>> {
        self.get(&["invites"], &()).await
    }

    /// Joins an invitation's rooms with this account, and returns their ids.
    pub async fn accept_invite(&self, code: Secret) -> Result<Vec<RoomId>> {
        self.send(Method::POST, &["invites", "accept"], &build!(InviteCode { code })).await
    }

    /// Ends this token's sign-in on the server.
    pub async fn logout(&self) -> Result<()> {
        self.call(Method::POST, &["auth", "logout"], |request| request).await
    }

    pub async fn revoke_invite(&self, id: &InviteId) -> Result<()> {
        self.delete(&["invites", id.as_str()]).await
    }

    pub async fn rooms(&self) -> Result<Vec<Room>> {
        self.get(&["rooms"], &()).await
    }

    pub async fn room(&self, room: &str) -> Result<RoomDetail> {
        self.get(&["rooms", room], &()).await
    }

    pub async fn create_room(&self, new: &NewRoom) -> Result<Room> {
        self.send(Method::POST, &["rooms"], new).await
    }

    pub async fn update_room(&self, room: &str, patch: &RoomPatch) -> Result<Room> {
        self.send(Method::PATCH, &["rooms", room], patch).await
    }

    /// Chooses the room's default agent.
    pub async fn set_representative(&self, room: &str, agent_id: Option<AccountId>) -> Result<Representative> {
        self.send(Method::PUT, &["rooms", room, "representative"], &build!(NewRepresentative { agent_id })).await
    }

    pub async fn delete_room(&self, room: &str) -> Result<()> {
        self.delete(&["rooms", room]).await
    }

    pub async fn add_member(&self, room: &str, new: &NewParticipant) -> Result<Participant> {
        self.send(Method::POST, &["rooms", room, "participants"], new).await
    }

    pub async fn set_role(&self, room: &str, member: &ParticipantId, role: Role) -> Result<Participant> {
        self.send(Method::PATCH, &["rooms", room, "participants", member.as_str()], &build!(ParticipantPatch { role }))
            .await
    }

    pub async fn remove_member(&self, room: &str, member: &ParticipantId) -> Result<()> {
        self.delete(&["rooms", room, "participants", member.as_str()]).await
    }

    pub async fn agents(&self) -> Result<Vec<Agent>> {
        self.get(&["agents"], &()).await
    }

    pub async fn agent(&self, agent: &str) -> Result<Agent> {
        self.get(&["agents", agent], &()).await
    }

    /// The result holds the agent's token, which cannot be read again.
    pub async fn create_agent(&self, new: &NewAgent) -> Result<Agent> {
        self.send(Method::POST, &["agents"], new).await
    }

    pub async fn update_agent(&self, agent: &str, patch: &AgentPatch) -> Result<Agent> {
        self.send(Method::PUT, &["agents", agent], patch).await
    }

    pub async fn delete_agent(&self, agent: &str) -> Result<()> {
        self.delete(&["agents", agent]).await
    }

    pub async fn issue_token(&self, agent: &str, new: &NewToken) -> Result<Secret> {
        let agent: Agent = self.send(Method::POST, &["agents", agent, "token"], new).await?;
        agent.token.ok_or_else(|| Error::Unreachable("the server's answer has no token; check its version".into()))
    }

    pub async fn revoke_tokens(&self, agent: &str) -> Result<()> {
        self.delete(&["agents", agent, "token"]).await
    }

    pub async fn history(&self, room: &str, query: &HistoryQuery) -> Result<Vec<Message>> {
        self.get(&["rooms", room, "messages"], query).await
    }

    /// The message with this number, if there is one that the caller may read.
    pub async fn message_at(&self, room: &str, seq: Seq) -> Result<Option<Message>> {
        let page = self.history(room, &build!(HistoryQuery { before_seq: Some(seq.next()), limit: Some(1) })).await?;
        Ok(page.into_iter().find(|message| message.seq == seq))
    }

    /// Posts without a socket. With a `client_id`, the call is safe to repeat.
    pub async fn post(&self, room: &str, message: impl Into<Outgoing>) -> Result<Message> {
        self.send(Method::POST, &["rooms", room, "messages"], &message.into()).await
    }

    /// Erases its text, its files and its copies.
    pub async fn delete_message(&self, room: &str, id: &MessageId) -> Result<Message> {
        self.call(Method::DELETE, &["rooms", room, "messages", id.as_str()], |request| request).await
    }

    /// Uploads a file. A message then takes its id in `attachments`.
    pub async fn upload(&self, room: &str, name: &str, content: Vec<u8>) -> Result<Attachment> {
        self.call(Method::POST, &["rooms", room, "files"], |request| request.query(&[("name", name)]).body(content))
            .await
    }

    pub async fn download(&self, room: &str, file: &FileId) -> Result<Vec<u8>> {
        let (request, base) = self.request(Method::GET, &["rooms", room, "files", file.as_str()]).await?;
        self.unless_cut_off(self.fetch_bytes(request, &base), &base).await
    }

    /// What each agent did with one message or, with `None`, the room's open turns.
    pub async fn turns(&self, room: &str, seq: Option<Seq>) -> Result<Vec<Turn>> {
        self.get(&["rooms", room, "turns"], &build!(TurnQuery { seq })).await
    }

    /// The room's open turns, and the latest that ended without an answer.
    pub async fn unanswered_turns(&self, room: &str) -> Result<Vec<Turn>> {
        self.get(&["rooms", room, "turns"], &build!(TurnQuery { unanswered: true })).await
    }

    /// Releases what the chain limit holds, and returns the notice that says so.
    pub async fn continue_chain(&self, room: &str) -> Result<Message> {
        self.call(Method::POST, &["rooms", room, "continue"], |request| request).await
    }

    pub async fn stop(&self, room: &str, filter: &TurnFilter) -> Result<Vec<Turn>> {
        self.send(Method::POST, &["rooms", room, "stop"], filter).await
    }

    pub async fn retry(&self, room: &str, filter: &TurnFilter) -> Result<Vec<Turn>> {
        self.send(Method::POST, &["rooms", room, "retry"], filter).await
    }

    /// Allows or refuses the tool call that a turn is waiting with.
    pub async fn approve(&self, room: &str, answer: &ApprovalAnswer) -> Result<Vec<Turn>> {
        self.send(Method::POST, &["rooms", room, "approve"], answer).await
    }

    pub async fn notes(&self, room: &str, agent: &ParticipantId) -> Result<Notes> {
        self.get(&["rooms", room, "participants", agent.as_str(), "notes"], &()).await
    }

    pub async fn set_notes(&self, room: &str, agent: &ParticipantId, text: impl Into<String>) -> Result<Notes> {
        let notes = build!(Notes { text: text.into() });
        self.send(Method::PUT, &["rooms", room, "participants", agent.as_str(), "notes"], &notes).await
    }

    /// For an agent that calls a model by itself: enters the call in the ledger, unless a budget is used up.
    pub async fn start_call(&self, room: &str, call: &NewCall) -> Result<()> {
        self.send(Method::POST, &["rooms", room, "calls"], call).await
    }

    pub async fn end_call(&self, id: &CallId, end: &CallEnd) -> Result<()> {
        self.send(Method::PUT, &["calls", id.as_str()], end).await
    }

    /// Starts a gate, five phases or a session. With a `client_id`, the call is safe to repeat.
    pub async fn start_run(&self, room: &str, new: &NewRun) -> Result<Run> {
        self.send(Method::POST, &["rooms", room, "runs"], new).await
    }

    /// The room's latest runs, newest first.
    pub async fn runs(&self, room: &str) -> Result<Vec<Run>> {
        self.get(&["rooms", room, "runs"], &()).await
    }

    pub async fn run(&self, room: &str, run: &RunId) -> Result<Run> {
        self.get(&["rooms", room, "runs", run.as_str()], &()).await
    }

    /// A run, and all its entries after `since_seq`.
    pub async fn run_log(&self, room: &str, run: &RunId, since_seq: Seq) -> Result<RunLog> {
        let mut log = build!(RunLog { through_seq: since_seq, has_more: true });
        while log.has_more {
            let query = build!(RunLogQuery { since_seq: log.through_seq });
            let page = self.get(&["rooms", room, "runs", run.as_str(), "log"], &query).await?;
            let earlier = std::mem::replace(&mut log, page).messages;
            log.messages.splice(..0, earlier);
        }
        Ok(log)
    }

    /// Writes, proposes or votes in a run. Returns the entry that this made, if it changed anything.
    pub async fn act(&self, room: &str, run: &RunId, act: &Act) -> Result<Option<Message>> {
        self.send(Method::POST, &["rooms", room, "runs", run.as_str(), "acts"], act).await
    }

    pub async fn usage(&self, query: &UsageQuery) -> Result<UsageReport> {
        self.get(&["usage"], query).await
    }

    /// A page of the ledger, newest first.
    pub async fn calls(&self, query: &UsageQuery) -> Result<Vec<Call>> {
        self.get(&["calls"], query).await
    }

    pub async fn prices(&self) -> Result<Vec<Price>> {
        self.get(&["prices"], &()).await
    }

    pub async fn set_price(&self, price: &Price) -> Result<Price> {
        self.send(Method::PUT, &["prices"], price).await
    }

    pub async fn delete_price(&self, model: &str) -> Result<()> {
        self.delete(&["prices", model]).await
    }

    /// With at most `queued` of the turns that have not begun.
    pub(crate) async fn memory(&self, room: &str, queued: Option<u32>) -> Result<Memory> {
        self.get(&["rooms", room, "memory"], &build!(MemoryQuery { queued })).await
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &(impl Serialize + Sync)) -> Result<T> {
        self.call(Method::GET, path, |request| request.query(query)).await
    }

    pub(super) async fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &[&str],
        body: &(impl Serialize + Sync),
    ) -> Result<T> {
        self.call(method, path, |request| request.json(body)).await
    }

    pub(super) async fn delete(&self, path: &[&str]) -> Result<()> {
        self.call(Method::DELETE, path, |request| request).await
    }
}
