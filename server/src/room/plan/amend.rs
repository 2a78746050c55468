//! Edits, deletions and reactions.

use super::Planner;
use crate::room::Outcome;
use crate::store::{Entry, new_id};
use pergola_core::{amend::Amendment, protocol::Input};
use pergola_wire::rest::TurnFilter;
use pergola_wire::{Change, ChangeKind, ErrorCode, Message, MessageId, MessageUpdate, Participant, Problem, build};

impl Planner<'_> {
    pub(super) fn amend(
        &mut self,
        by: &Participant,
        id: &MessageId,
        amendment: &Amendment,
        is_server_admin: bool,
    ) -> Result<Outcome, Problem> {
        if *amendment != Amendment::Delete {
            self.check_not_archived()?;
        }
        let is_visible = |message: &&mut Message| message.seq <= self.state.visible(by.is_agent());
        let target = self.lookups.targets.get_mut(id).filter(is_visible);
        let target = target.ok_or_else(|| Problem::new(ErrorCode::NotFound, "Message not found"))?;
        let (has_changed, target) = (amendment.apply(target, by, is_server_admin, self.now)?, target.clone());
        if has_changed {
            self.record_change(by, amendment.kind(), target.clone());
        }
        for mut quote in
            self.lookups.quotes.remove(id).into_iter().flatten().filter(|_| *amendment == Amendment::Delete)
        {
            if amendment.apply(&mut quote, by, true, self.now) == Ok(true) {
                self.record_change(by, ChangeKind::Delete, quote);
            }
        }
        Ok(Outcome::Amended(target))
    }

    fn record_change(&mut self, by: &Participant, kind: ChangeKind, message: Message) {
        let (target, seq) = (message.seq, self.state.last_seq.next());
        self.state.last_seq = seq;
        let change = build!(Change { id: new_id(), seq, kind, participant_id: by.id.clone(), created_at: self.now });
        self.append.entries.push(Entry::Update(build!(MessageUpdate { message, change })));
        if kind == ChangeKind::Delete {
            self.append.turns.extend(self.state.turns.stop(&build!(TurnFilter { seq: Some(target) }), self.now));
            self.state.flow.floor.withdraw(target);
            self.state.errands.forget(target);
            self.inform_run(Input::Deleted(target));
        }
    }
}
