//! `agent-cli policy`: the reply policy, for programs in any language.

use anyhow::{Context, bail};
use pergola_sdk::rules::policy::{Decision, Recent, View, decide};
use pergola_sdk::wire::{AccountId, Message, Participant, ParticipantId, Strategy, Timestamp, build};
use serde::Deserialize;
use std::io::{BufRead, ErrorKind, Read, Write};

const LINE_BYTES: u64 = 8 * 1024 * 1024;

#[derive(Deserialize)]
struct Case {
    #[serde(rename = "self")]
    me: Me,
    room: Room,
    message: Message,
}

#[derive(Deserialize)]
struct Me {
    name: String,
    participant_ids: Vec<ParticipantId>,
    agent_id: Option<AccountId>,
    context_window_opt_out: Option<bool>,
}

#[derive(Deserialize)]
struct Room {
    speaker_strategy: Option<Strategy>,
    orchestrator_agent_id: Option<AccountId>,
    context_window_enabled: Option<bool>,
    #[serde(default)]
    participants: Vec<Participant>,
    #[serde(default)]
    recent: Vec<Message>,
}

pub fn run(mut input: impl BufRead, mut output: impl Write) -> anyhow::Result<()> {
    let mut line = String::new();
    for number in 1_u64.. {
        line.clear();
        let read = input.by_ref().take(LINE_BYTES + 1).read_line(&mut line);
        match read.with_context(|| format!("line {number} cannot be read; save the cases as UTF-8"))? as u64 {
            0 => break,
            1..=LINE_BYTES => {}
            _ => bail!("line {number} is over 8 MiB; put one case on each line"),
        }
        let json = line.trim_start_matches('\u{feff}').trim();
        if json.is_empty() {
            continue;
        }
        let case = serde_json::from_str(json).map_err(|error| {
            let cause = error.to_string().replace("at line 1 column", "at column");
            anyhow::anyhow!("line {number}: {cause}; each line is one JSON object with self, room and message")
        })?;
        match writeln!(output, "{}", serde_json::to_string(&judge(case))?) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
            written => written?,
        }
    }
    Ok(())
}

fn judge(Case { me, room, message }: Case) -> Decision {
    let mut recent = Recent::default();
    for earlier in &room.recent {
        if let Some(sender) = &earlier.participant_id {
            recent.push(sender, &earlier.content);
        }
    }
    let is_undated = message.created_at == Timestamp::default();
    let view = build!(View {
        name: me.name,
        participant_ids: me.participant_ids,
        agent_id: me.agent_id,
        context_window_opt_out: me.context_window_opt_out.unwrap_or(false),
        context_window_enabled: room.context_window_enabled.unwrap_or(true),
        speaker_strategy: room.speaker_strategy.unwrap_or_default(),
        orchestrator_agent_id: room.orchestrator_agent_id,
        roster: room.participants,
        recent,
        now: if is_undated { message.created_at } else { Timestamp::now() },
    });
    decide(&message, &view)
}
