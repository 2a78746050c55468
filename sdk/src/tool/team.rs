//! The tools of a step in a run. Each result is JSON, and a refusal is `{"error", "message"}`.

use super::{Context, RESULT_BYTES, Tool};
use crate::agent::patiently;
use crate::{Error, Result, text};
use pergola_core::protocol::brief;
use pergola_wire::runs::{Act, ActKind, Phase, Run};
use pergola_wire::{Message, ParticipantId, RunId, Seq, build};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
struct NewThread {
    name: String,
    /// Their names, yours too
    participants: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Sending {
    /// Its name or id
    thread: Option<String>,
    content: String,
    /// Whom alone it is for; by default the whole thread
    mentions: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
struct Proposing {
    /// The whole proposal
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct Voting {
    decision: Decision,
    /// Of the proposal that you read
    version: u32,
    reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Decision {
    Approve,
    Reject,
    SendBack,
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

/// For a model that has been given the run's log up to `seen`.
pub fn team(run: &Run, seen: Seq) -> Vec<Tool> {
    let (id, at) = (run.id.clone(), (run.id.clone(), seen));
    let mut tools = vec![
        acting("create_thread", "Opens a thread, or adds members to one", &at, |NewThread { name, participants }| {
            build!(Act { kind: ActKind::CreateThread, thread: Some(name), members: participants })
        }),
        acting(
            "send_message",
            "Sends to a thread, and returns at once. Start with FYI: if it needs no reply",
            &at,
            |sending: Sending| {
                build!(Act {
                    thread: sending.thread,
                    text: sending.content,
                    members: sending.mentions.unwrap_or_default()
                })
            },
        ),
        Tool::typed("read_resource", "Reads the team's threads and latest messages", move |Nothing {}, context| {
            snapshot(id.clone(), context)
        }),
    ];
    match run.phase {
        _ if !run.is_closed() => {}
        Phase::Explore => tools.push(acting("ready", "Says that you have explored", &at, |Nothing {}| {
            build!(Act { kind: ActKind::Ready })
        })),
        _ => tools.extend([
            acting("propose", "Puts a new version to the vote, which clears all votes", &at, |Proposing { text }| {
                build!(Act { kind: ActKind::Propose, text })
            }),
            acting(
                "vote",
                "Votes on the standing version. send_back is for the review",
                &at,
                |Voting { decision, version, reason }| {
                    let kind = match decision {
                        Decision::Approve => ActKind::Approve,
                        Decision::Reject => ActKind::Reject,
                        Decision::SendBack => ActKind::SendBack,
                    };
                    build!(Act { kind, version: Some(version), text: reason.unwrap_or_default() })
                },
            ),
        ]),
    }
    tools.into_iter().map(Tool::read_only).collect()
}

fn acting<Input: DeserializeOwned + JsonSchema + 'static>(
    name: &str,
    description: &str,
    at: &(RunId, Seq),
    make: fn(Input) -> Act,
) -> Tool {
    let (run, seen) = at.clone();
    Tool::typed(name, description, move |input, context| {
        let (run, mut act) = (run.clone(), make(input));
        (act.seen_seq, act.client_id) = (Some(seen), Some(uuid::Uuid::new_v4().to_string()));
        async move {
            match perform(&run, &act, context).await {
                Err(Error::Refused(problem)) => {
                    Ok(json!({"error": problem.code, "message": problem.detail}).to_string())
                }
                outcome => outcome.map(|result| result.to_string()),
            }
        }
    })
}

async fn perform(run: &RunId, act: &Act, Context { api, room }: Context) -> Result<Value> {
    let stored = patiently(|| api.act(room.id().as_str(), run, act)).await?.unwrap_or_default();
    if act.kind == ActKind::CreateThread {
        let threads = patiently(|| api.run(room.id().as_str(), run)).await?.threads;
        let thread =
            threads.into_iter().find(|thread| Some(thread.name.as_str()) == act.thread.as_deref().map(str::trim));
        return Ok(json!({"thread_id": thread.map(|thread| thread.id), "entry": stored.seq}));
    }
    let mark = stored.metadata.run().unwrap_or_default();
    let mut result = json!({"message_id": format!("msg-{}", mark.number.unwrap_or_default() + 1), "status": "sent", "entry": stored.seq});
    if let Some(kind) = mark.counted_as {
        (result["counted_as"], result["version"]) = (json!(kind), json!(mark.version));
    }
    Ok(result)
}

async fn snapshot(id: RunId, Context { api, room }: Context) -> Result<String> {
    let log = patiently(|| api.run_log(room.id().as_str(), &id, Seq(0))).await?;
    let names = |ids: &[ParticipantId]| ids.iter().map(|id| log.run.name_of(id)).collect::<Vec<_>>();
    let describe = |message: &Message| {
        let mark = message.metadata.run()?;
        let content = text::cut(&message.content, RESULT_BYTES / 16);
        Some(
            json!({"seq": mark.number?, "thread": mark.thread, "author": message.sender_name, "content": content, "delivered_to": names(&mark.delivered_to)}),
        )
    };
    let threads = log
        .run
        .threads
        .iter()
        .map(|thread| json!({"thread_id": thread.id, "name": thread.name, "participants": names(&thread.members)}));
    let mut state = json!({
        "agents": log.run.members.iter().map(|member| member.name.as_str()).collect::<Value>(),
        "phase": brief::phase(&log.run),
        "threads": threads.collect::<Value>(),
        "message_count": log.run.messages,
        "messages": [],
    });
    let mut spent = state.to_string().len();
    let fitting = log.messages.iter().rev().filter_map(describe).take_while(|message| {
        spent += message.to_string().len() + 1;
        spent <= RESULT_BYTES
    });
    state["messages"] = fitting.collect::<Vec<_>>().into_iter().rev().collect();
    Ok(state.to_string())
}
