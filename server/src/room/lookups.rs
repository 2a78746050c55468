//! What a batch needs to know from the store, fetched first so that planning does no I/O.

use super::{Action, Write, state::State};
use crate::store::{self, Store, Thread};
use pergola_core::access::{self, Permission};
use pergola_core::{amend::Amendment, spending, teams::Request};
use pergola_wire::{
    Attachment, FileId, Message, MessageId, Participant, ParticipantId, Room, Timestamp, Turn, build,
    spending::BudgetUse,
};
use std::collections::HashMap;

#[derive(Default)]
pub struct Lookups {
    /// Stored messages, by their sender and `client_id`.
    pub sent: HashMap<(ParticipantId, String), Message>,
    /// Threads, by the id that a sender gave for them.
    pub threads: HashMap<MessageId, Thread>,
    /// The messages that are to be changed.
    pub targets: HashMap<MessageId, Message>,
    /// Files that are uploaded and not yet sent, by who uploaded them.
    pub files: HashMap<(ParticipantId, FileId), Attachment>,
    /// For each retry, by its place in the batch, the turns that it means.
    pub retryable: HashMap<usize, Vec<Turn>>,
    /// The notices that quote a message which is to be deleted.
    pub quotes: HashMap<MessageId, Vec<Message>>,
    /// The rooms that a member may post in, if its text may send an errand to one.
    pub rooms: HashMap<ParticipantId, Vec<Room>>,
    /// The message that a nominee is to answer.
    pub floor: Option<Message>,
    /// A schedule is due, and the room's budget is used up.
    pub is_over_budget: bool,
}

impl Lookups {
    pub async fn fetch(store: &Store, state: &State, batch: &[Write], now: Timestamp) -> store::Result<Self> {
        let (mut found, room) = (Self::default(), &state.room.id);
        if let Some(seq) = state.flow.floor.about() {
            found.floor = store.message_at(room, seq).await?;
        }
        for due in state.schedules.iter().filter(|schedule| schedule.next_at.is_some_and(|at| at <= now)) {
            found.fetch_rooms(store, state.member(&due.author), &due.prompt).await?;
            if let Some(budget) = state.room.budget {
                let spent = store.spent(room.as_str(), build!(BudgetUse { is_room: true, budget })).await?;
                found.is_over_budget = spending::admit(&spent).is_err();
            }
        }
        let mut client_ids: HashMap<&ParticipantId, Vec<&str>> = HashMap::new();
        for (place, write) in batch.iter().enumerate() {
            if let Some(client_id) = write.client_id() {
                client_ids.entry(&write.by).or_default().push(client_id);
            }
            match &write.action {
                Action::Post(outgoing) => {
                    found.fetch_rooms(store, state.member(&write.by), &outgoing.content).await?;
                    for id in &outgoing.attachments {
                        found.files.extend(
                            store.unsent_file(&write.by, id).await?.map(|file| ((write.by.clone(), id.clone()), file)),
                        );
                    }
                    if let Some(id) = &outgoing.thread_root_id
                        && !found.threads.contains_key(id)
                        && let Some(thread) = store.thread(room, id).await?
                    {
                        found.threads.insert(id.clone(), thread);
                    }
                }
                Action::Amend { message, amendment, .. } => {
                    let Some(target) = store.message(room, message).await? else { continue };
                    if *amendment == Amendment::Delete {
                        found.quotes.insert(message.clone(), store.quotes_of(room, target.seq).await?);
                    }
                    found.targets.insert(message.clone(), target);
                }
                Action::Retry(filter) => {
                    found.retryable.insert(place, store.retryable_turns(room, filter).await?);
                }
                _ => {}
            }
        }
        for (sender, client_ids) in client_ids {
            for message in store.already_sent(sender, &client_ids).await? {
                found.sent.insert((sender.clone(), message.client_id.clone().unwrap_or_default()), message);
            }
        }
        Ok(found)
    }

    async fn fetch_rooms(&mut self, store: &Store, sender: Option<&Participant>, text: &str) -> store::Result<()> {
        let sender = sender.filter(|sender| Request::may_be_in(text) && !self.rooms.contains_key(&sender.id));
        let Some((sender, account)) = sender.and_then(|sender| Some((sender, sender.account_id()?))) else {
            return Ok(());
        };
        let open = store.rooms(account, false).await?.into_iter().filter(|record| {
            let role = record.membership.as_ref().map(|(_, role)| *role);
            record.room.archived_at.is_none() && access::check(role, false, Permission::Post).is_ok()
        });
        self.rooms.insert(sender.id.clone(), open.map(|record| record.room).collect());
        Ok(())
    }
}
