//! What each MCP tool does.

use super::mentions;
pub use super::runs::{Acting, InRun, Start, act_in_run, read_run, start_run};
use crate::client::closing_answer;
pub(crate) use crate::tool::LoadSkill;
use crate::tool::{self, ListFiles, ReadFile, SearchFiles, TaskRequest};
use crate::{Api, ChatClient, Error, Result, RoomState};
use pergola_wire::rest::Recollection;
use pergola_wire::{Message, Outgoing, Participant, Seq, TurnState};
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

/// Just under the minute after which many clients give up on a call.
const DEFAULT_WAIT_SECONDS: u64 = 50;
const LONGEST_WAIT_SECONDS: u64 = 3600;

#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

#[derive(Deserialize, JsonSchema)]
pub struct InRoom {
    /// Its name or id
    pub room: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Read {
    /// Its name or id
    room: String,
    /// Only messages before this number
    before: Option<u64>,
    /// 1 to 200; 20 by default
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    text: String,
    /// Its name or id; all your rooms by default
    room: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Send {
    /// Its name or id
    room: String,
    /// Markdown
    text: String,
    /// The number of the question that this answers. With it, sending twice posts once
    reply_to: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Wait {
    /// Its name or id; all your rooms by default
    room: Option<String>,
    /// How long to wait, up to 3600; 50 by default
    timeout_seconds: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Notes {
    /// Its name or id
    room: String,
    text: String,
}

// A doc comment here would become each tool's description.
#[derive(Deserialize, JsonSchema)]
pub struct WithRoom<Request> {
    /// Its name or id
    room: String,
    #[serde(flatten)]
    request: Request,
}

pub type Tasks = WithRoom<TaskRequest>;
pub type Listing = WithRoom<ListFiles>;
pub type Searching = WithRoom<SearchFiles>;
pub type Reading = WithRoom<ReadFile>;

pub async fn tasks(api: &Api, WithRoom { room, request }: Tasks) -> Result<String> {
    request.carry_out(api, &state(api, &room).await?).await
}

pub async fn list_attachments(api: &Api, WithRoom { room, request }: Listing) -> Result<String> {
    request.carry_out(api, &room).await
}

pub async fn search_attachments(api: &Api, WithRoom { room, request }: Searching) -> Result<String> {
    request.carry_out(api, &room).await
}

pub async fn read_attachment(api: &Api, WithRoom { room, request }: Reading) -> Result<String> {
    request.carry_out(api, &room).await
}

pub async fn load_skill(api: &Api, request: LoadSkill) -> Result<String> {
    request.carry_out(api, &[]).await
}

pub async fn list_rooms(api: &Api, _: Nothing) -> Result<String> {
    let mut lines = Vec::new();
    for RoomState { room, participants, participant_id, .. } in rooms(api, None).await? {
        let label = |member: &Participant| {
            let kind = if member.id == participant_id {
                " (you)"
            } else if member.is_agent() {
                " (agent)"
            } else {
                ""
            };
            format!("{}{kind}", member.display_name)
        };
        let members: Vec<_> = participants.iter().map(label).collect();
        lines.push(format!("{} (id {}): {}", room.name, room.id, members.join(", ")));
    }
    Ok(if lines.is_empty() {
        "You are in no room; ask an admin to add you to one.".to_owned()
    } else {
        lines.join("\n")
    })
}

pub async fn read_messages(api: &Api, Read { room, before, limit }: Read) -> Result<String> {
    tool::read_messages(api, &state(api, &room).await?, before, limit).await
}

pub async fn search_messages(api: &Api, Search { text, room }: Search) -> Result<String> {
    let mut parts = Vec::new();
    for state in rooms(api, room).await? {
        let found = tool::search_messages(api, &state, text.clone(), None).await?;
        parts.extend(found.map(|found| format!("In {}:\n{found}", state.room.name)));
    }
    Ok(if parts.is_empty() { "No messages.".to_owned() } else { parts.join("\n\n") })
}

pub async fn send_message(api: &Api, Send { room, text, reply_to }: Send) -> Result<String> {
    let is_agent = api.me().await?.kind == pergola_wire::Kind::Agent;
    let question = match reply_to {
        _ if !is_agent => None,
        Some(seq) => Some(given_question(api, &room, Seq(seq)).await?),
        None => handed_out(api, &room).await?.map(|open| open.message),
    };
    let outgoing = match &question {
        Some(question) => closing_answer(question, text),
        None => Outgoing::from(text),
    };
    let stored = api.post(&room, outgoing).await?;
    let answered = question.map(|question| format!(", as the answer to #{}", question.seq)).unwrap_or_default();
    Ok(format!("Sent #{}{answered}.", stored.seq))
}

pub async fn wait_for_mention(api: &Api, Wait { room, timeout_seconds }: Wait) -> Result<String> {
    let limit = Duration::from_secs(timeout_seconds.unwrap_or(DEFAULT_WAIT_SECONDS).min(LONGEST_WAIT_SECONDS));
    let question = mentions::next(&ChatClient::with_api(api.clone()).await?, room.as_deref(), limit).await?;
    Ok(question.unwrap_or_else(|| "Nothing to answer yet; call wait_for_mention again.".to_owned()))
}

pub async fn stay_silent(api: &Api, InRoom { room }: InRoom) -> Result<String> {
    let Some(open) = handed_out(api, &room).await? else { return Ok("No question is waiting there.".to_owned()) };
    mentions::close_silently(&ChatClient::with_api(api.clone()).await?, &open.turn).await?;
    Ok(format!("Left #{} unanswered.", open.message.seq))
}

pub async fn update_notes(api: &Api, Notes { room, text }: Notes) -> Result<String> {
    api.set_notes(&room, &state(api, &room).await?.participant_id, text).await.map(|_| "Saved.".to_owned())
}

/// The question that `wait_for_mention` last returned, if it is still open.
pub async fn handed_out(api: &Api, room: &str) -> Result<Option<Recollection>> {
    Ok(api.memory(room, Some(0)).await?.open.into_iter().find(|open| open.turn.state == Some(TurnState::Running)))
}

/// A reply to one that it has not been given would move its cursor past the questions before that.
async fn given_question(api: &Api, room: &str, seq: Seq) -> Result<Message> {
    let missing = || Error::Setup(format!("there is no message #{seq} in that room; leave out reply_to"));
    let question = api.message_at(room, seq).await?.ok_or_else(missing)?;
    if seq > api.memory(room, Some(0)).await?.cursor {
        return Err(Error::Setup(format!("you have not been given #{seq} yet; call wait_for_mention first")));
    }
    Ok(question)
}

pub async fn state(api: &Api, room: &str) -> Result<RoomState> {
    Ok(RoomState::described(api.room(room).await?, &api.me().await?.id))
}

/// The named room, or else all that the caller is a member of.
async fn rooms(api: &Api, only: Option<String>) -> Result<Vec<RoomState>> {
    if let Some(room) = only {
        return Ok(vec![state(api, &room).await?]);
    }
    let me = api.me().await?.id;
    let mut states = Vec::new();
    for room in api.rooms().await? {
        states.push(RoomState::described(api.room(room.id.as_str()).await?, &me));
    }
    states.retain(|state| state.me().is_some());
    Ok(states)
}
