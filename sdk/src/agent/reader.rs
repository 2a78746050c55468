//! Decides on a room's messages in order, each once.

use crate::Room;
use pergola_core::policy::{self, Decision, Recent, View};
use pergola_wire::{Message, Policy, Report, Rule, Seq, TurnState, build};

#[derive(Default)]
pub struct Reader {
    recent: Recent,
    /// The last message that has been decided.
    pub cursor: Seq,
}

impl Reader {
    /// Decides and reports. `None` for the agent's own message, and for one that was decided before.
    pub fn read(&mut self, message: &Message, mut view: View, room: &Room) -> Option<Decision> {
        view.recent = std::mem::take(&mut self.recent);
        let decision = policy::decide(message, &view);
        self.recent = view.recent;
        if let Some(sender) = &message.participant_id {
            self.recent.push(sender, &message.content);
        }
        if message.seq <= self.cursor || decision.rule == Rule::OwnMessage {
            return None;
        }
        self.cursor = message.seq;
        let Decision { policy, rule, .. } = decision;
        tracing::debug!(seq = %message.seq, %policy, %rule, "decided");
        let state = if policy == Policy::Respond {
            Some(TurnState::Queued)
        } else {
            (rule == Rule::Missed).then_some(TurnState::Missed)
        };
        room.report(build!(Report { seq: message.seq, policy, rule, state }));
        Some(decision)
    }
}
