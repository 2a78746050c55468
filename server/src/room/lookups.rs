//! What a batch needs to know from the store, fetched first so that planning does no I/O.

use super::{Action, Write};
use crate::store::{self, Store, Thread};
use pergola_wire::{Attachment, FileId, Message, MessageId, ParticipantId, RoomId, Turn};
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
}

impl Lookups {
    pub async fn fetch(store: &Store, room: &RoomId, batch: &[Write]) -> store::Result<Self> {
        let mut found = Self::default();
        let mut client_ids: HashMap<&ParticipantId, Vec<&str>> = HashMap::new();
        for (place, write) in batch.iter().enumerate() {
            if let Some(client_id) = write.client_id() {
                client_ids.entry(&write.by).or_default().push(client_id);
            }
            match &write.action {
                Action::Post(outgoing) => {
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
                Action::Amend { message, .. } => {
                    found.targets.extend(store.message(room, message).await?.map(|target| (message.clone(), target)));
                }
                Action::Retry(filter) => {
                    found.retryable.insert(place, store.retryable_turns(room, filter).await?);
                }
                Action::Report(_) | Action::Continue | Action::Stop(_) | Action::Approve(_) | Action::Run(_) => {}
            }
        }
        for (sender, client_ids) in client_ids {
            for message in store.already_sent(sender, &client_ids).await? {
                found.sent.insert((sender.clone(), message.client_id.clone().unwrap_or_default()), message);
            }
        }
        Ok(found)
    }
}
