//! An agent's plan and tool calls: while it works, and with `/work` afterwards.

use super::arguments::message_at;
use crate::output::Report;
use pergola_sdk::wire::{Progress, Seq, WorkItem, WorkState};
use pergola_sdk::{Api, Room};
use serde_json::json;

/// How many of the latest calls show above the prompt.
const LIVE_CALLS: usize = 3;

/// `seq` is a question or a reply. Without, it is the turns that are running.
pub async fn report(api: &Api, room: &Room, seq: Option<Seq>) -> anyhow::Result<Report> {
    let message = match seq {
        Some(seq) => Some(message_at(api, room, seq).await?),
        None => None,
    };
    let reply = message.filter(|message| message.metadata.work().is_some());
    let mut turns = api.turns(room.id().as_str(), reply.as_ref().and_then(|it| it.reply_to_seq).or(seq)).await?;
    turns.retain(|turn| turn.progress.is_some() && (reply.is_none() || turn.reply_seq == seq));
    let state = room.state();
    let mut text = Vec::new();
    for turn in &turns {
        let name = state.member(&turn.participant_id).map_or("An agent", |agent| &agent.display_name);
        text.push(format!("{name}, on #{}:", turn.seq));
        text.extend(turn.progress.iter().flat_map(|all| lines(all, usize::MAX)).map(|line| format!("    {line}")));
    }
    let text = if text.is_empty() { "There is no plan or tool call to show.".to_owned() } else { text.join("\n") };
    Ok(Report::new(&json!({"type": "work", "turns": turns}), text))
}

pub fn live(progress: &Progress) -> Vec<String> {
    lines(progress, LIVE_CALLS)
}

fn lines(progress: &Progress, calls: usize) -> Vec<String> {
    let (earlier, latest) = progress.calls.split_at(progress.calls.len().saturating_sub(calls));
    let left_out = progress.earlier_calls.saturating_add(earlier.len());
    let mut lines: Vec<_> = progress.plan.iter().map(|step| line("", step)).collect();
    lines.extend((left_out > 0).then(|| format!("({left_out} earlier calls)")));
    lines.extend(latest.iter().map(|call| line("$ ", call)));
    lines
}

fn line(label: &str, item: &WorkItem) -> String {
    let mark = match item.state {
        WorkState::Done => 'x',
        WorkState::Running => '>',
        WorkState::Failed => '!',
        WorkState::Pending | _ => ' ',
    };
    format!("[{mark}] {label}{}", item.text.replace('\n', " "))
}
