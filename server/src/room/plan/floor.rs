//! Nominees, and passing one over.

use super::Planner;
use crate::store::Entry;
use pergola_core::teams::request_id;
use pergola_wire::{Message, Metadata, NoticeKind, ParticipantId, build, rest::TurnFilter};

pub(super) fn nominate(message: &mut Message, agent: &ParticipantId) {
    message.metadata.insert(Metadata::NEXT_SPEAKER, agent.as_str());
    message.metadata.insert(Metadata::REQUEST_ID, request_id(message.seq));
}

impl Planner<'_> {
    /// Nobody is passed over for a message that the chain limit keeps from it.
    pub(super) fn pass_floor(&mut self) {
        let (is_closed, notice_seq) = (self.state.room.archived_at.is_some(), self.state.last_seq.next());
        let (clock, flow, _) = self.state.at(self.now);
        let Some(about) = flow.floor.about().filter(|_| flow.chain.held_from().is_none()) else { return };
        // Nobody answers what was released as context.
        let is_context = self.append.releases.iter().any(|(held, release)| release.as_context && about < held.end);
        if is_closed || is_context {
            return flow.floor.withdraw(about);
        }
        let Some(pass) = flow.floor.pass(clock, notice_seq) else { return };
        let new = self.append.entries.iter().rev().map(Entry::message).find(|message| message.seq == about);
        let text = pass.text(new.or(self.lookups.floor.as_ref()).unwrap_or(&Message::default()));
        let mut notice = self.quoting(NoticeKind::Pass, pass.next.as_ref());
        (notice.content, notice.reply_to_seq) = (text, Some(about));
        notice.metadata.set(Metadata::PASS, &pass.mark);
        pass.next.iter().for_each(|next| nominate(&mut notice, next));
        self.append.entries.push(Entry::Message(notice));
        let late = build!(TurnFilter { participant_id: Some(pass.agent), seq: Some(pass.woken_at) });
        self.append.turns.extend(self.state.turns.stop(&late, self.now));
    }
}
