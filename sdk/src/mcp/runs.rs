//! The MCP tools for runs.

use super::mentions;
use super::tools::{InRoom, handed_out, state};
use crate::{Api, ChatClient, Error, Result};
use pergola_core::protocol::brief;
use pergola_wire::runs::{Act, ActKind, NewRun, Quorum, Run, RunKind};
use pergola_wire::{Rule, build, spending::Budget};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Start {
    /// Its name or id
    room: String,
    /// gate or phases; gate by default
    kind: Option<String>,
    task: String,
    /// Names of people and agents; the room's agents by default
    voters: Option<Vec<String>>,
    /// More than half is enough; by default all have to approve
    majority: Option<bool>,
    /// A person who has to approve the result
    last_word: Option<String>,
    deadline_seconds: Option<u32>,
    budget_tokens: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Acting {
    /// Its name or id
    room: String,
    /// propose, approve, reject, send_back, ready, say, create_thread or stop
    kind: String,
    /// The proposal, the message, or the reason for a vote
    text: Option<String>,
    /// For a vote: the version that you read
    version: Option<u32>,
    /// For say and create_thread
    thread: Option<String>,
    /// Whom alone a message is for, or who is in a new thread
    members: Option<Vec<String>>,
}

pub async fn start_run(api: &Api, start: Start) -> Result<String> {
    let new = build!(NewRun {
        kind: start.kind.map_or(RunKind::Gate, |kind| kind.as_str().into()),
        task: start.task,
        voters: start.voters.unwrap_or_default(),
        quorum: if start.majority == Some(true) { Quorum::Majority } else { Quorum::Unanimous },
        last_word: start.last_word,
        deadline_seconds: start.deadline_seconds,
        budget: Some(build!(Budget { tokens: start.budget_tokens })),
    });
    Ok(brief::status(&api.start_run(&start.room, &new).await?))
}

pub async fn read_run(api: &Api, InRoom { room }: InRoom) -> Result<String> {
    Ok(brief::for_member(&latest(api, &room).await?, &state(api, &room).await?.participant_id))
}

pub async fn act_in_run(api: &Api, Acting { room, kind, text, version, thread, members }: Acting) -> Result<String> {
    let (kind, run) = (ActKind::from(kind.as_str()), latest(api, &room).await?.id);
    let act =
        build!(Act { kind, text: text.unwrap_or_default(), version, thread, members: members.unwrap_or_default() });
    api.act(&room, &run, &act).await?;
    if api.me().await?.kind == pergola_wire::Kind::Agent
        && let Some(open) = handed_out(api, &room).await?.filter(|open| open.turn.rule == Rule::Run)
    {
        mentions::close_silently(&ChatClient::with_api(api.clone()).await?, &open.turn).await?;
    }
    Ok(brief::status(&api.run(&room, &run).await?))
}

async fn latest(api: &Api, room: &str) -> Result<Run> {
    api.runs(room).await?.into_iter().next().ok_or_else(|| Error::Setup("that room has had no run; start one".into()))
}
