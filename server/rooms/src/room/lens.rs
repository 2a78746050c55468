//! One socket's copy of the log: what its member may see, in the form that its client needs.

use crate::anygarden::{assignment, steering, wording};
use pergola_core::room::{LogEntry, State, sight::Viewer};
use pergola_wire::{Message, Participant, ParticipantId};

/// What a socket's client is.
#[derive(Clone, Copy, Debug)]
pub struct Client {
    /// It offered `pergola.v1`.
    pub extended: bool,
    /// It is sent what changed in the roster and in runs, in place of the whole.
    pub lean: bool,
    pub talks_only: bool,
}

#[derive(Clone, Debug)]
pub struct Lens {
    pub viewer: Viewer,
    is_plain: bool,
    /// The member, if it is an agent that did not offer `pergola.v1`.
    plain_agent: Option<Participant>,
}

impl Lens {
    pub fn new(state: &State, member: &ParticipantId, client: Client) -> Self {
        Self {
            viewer: state.viewer(member, client.talks_only),
            is_plain: !client.extended,
            plain_agent: state.roster.member(member).filter(|member| !client.extended && member.is_agent()).cloned(),
        }
    }

    /// Whether [`Self::apply`] may change the message.
    pub fn alters(&self, message: &Message) -> bool {
        self.plain_agent.is_some() || self.viewer.alters(message) || (self.is_plain && wording::applies_to(message))
    }

    /// The agent, if the entry is an [`assignment`] that has to be written out for it.
    pub fn assignee_of(&self, entry: &LogEntry) -> Option<&ParticipantId> {
        let agent = &self.plain_agent.as_ref()?.id;
        assignment::mark(entry.message())?.wakes.contains(agent).then_some(agent)
    }

    pub fn apply(&self, entry: &mut LogEntry) {
        let is_new = matches!(entry, LogEntry::Message(_));
        let message = entry.message_mut();
        self.viewer.show(message);
        if self.is_plain {
            wording::reword(message);
        }
        if let Some(agent) = self.plain_agent.as_ref().filter(|_| is_new) {
            steering::steer(message, agent, self.viewer.is_asked(message));
        }
    }
}
