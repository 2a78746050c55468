//! `agent-cli policy`: the reply policy, for programs in any language.

use pergola_sdk::rules::policy::{Decision, Recent, View, decide};
use pergola_sdk::wire::{AccountId, Message, Participant, ParticipantId, Strategy, Timestamp, build};
use serde::Deserialize;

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

pub fn run() -> anyhow::Result<()> {
    crate::cases::answer_each("self, room and message", judge)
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
