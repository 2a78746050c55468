//! An inbox item as it is shown. Its texts are read when it is, so an edit or a deletion shows at once.

use aws_lc_rs::digest::{SHA256, digest};
use pergola_core::mentions::with_names;
use pergola_core::room::{Roster, board::Board};
use pergola_store::{Result, Store, StoredItem};
use pergola_wire::inbox::{InboxItem, InboxKind};
use pergola_wire::{RoomId, build};
use std::collections::HashMap;

const PREVIEW_BYTES: usize = 400;
const ID_BYTES: usize = 4;

pub struct Describer<'a> {
    store: &'a Store,
    rosters: HashMap<RoomId, Roster>,
    boards: HashMap<RoomId, Board>,
}

impl<'a> Describer<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, rosters: HashMap::new(), boards: HashMap::new() }
    }

    pub async fn describe(&mut self, stored: &StoredItem) -> Result<InboxItem> {
        let StoredItem { item, room_id: room, .. } = stored;
        let mut shown = build!(InboxItem {
            id: id_of(stored),
            kind: item.kind,
            room_id: room.clone(),
            room_name: stored.room_name.clone(),
            seq: item.seq,
            first_seq: stored.first_seq,
            count: stored.messages,
            is_seen: stored.is_seen,
            created_at: stored.created_at,
        });
        if !self.rosters.contains_key(room) {
            self.rosters.insert(room.clone(), self.store.members(room).await?.into_iter().collect());
        }
        let roster = &self.rosters[room];
        if let Some(message) = self.store.message_at(room, item.seq).await? {
            shown.text = with_names(&message, |id| Some(&roster.member(id)?.display_name));
            if shown.text.is_empty() {
                shown.text =
                    Vec::from_iter(message.metadata.attachments().into_iter().map(|file| file.name)).join(", ");
            }
            shown.message_id = Some(message.id);
            shown.thread_root_id = message.root_message_id;
            shown.sender_name = message.sender_name;
        }
        match item.kind {
            InboxKind::Vote | InboxKind::Question => {
                shown.run = self.store.run(room, &item.subject.as_str().into()).await?;
                if let Some(run) = shown.run.as_ref().filter(|_| item.kind == InboxKind::Vote) {
                    shown.text.clone_from(&run.task);
                }
            }
            InboxKind::Approval | InboxKind::Failure => {
                let agent = item.agent();
                shown.sender_name = roster.member(&agent).map(|agent| agent.display_name.clone()).unwrap_or_default();
                let turns = self.store.turns_for(room, item.seq).await?;
                shown.turn = turns.into_iter().find(|turn| turn.participant_id == agent);
            }
            InboxKind::Task => self.add_task(&mut shown, item.subject.parse().unwrap_or(0)).await?,
            _ => {}
        }
        if shown.text.len() > PREVIEW_BYTES {
            shown.text.truncate(shown.text.floor_char_boundary(PREVIEW_BYTES));
            shown.text.push('…');
        }
        Ok(shown)
    }

    async fn add_task(&mut self, shown: &mut InboxItem, number: u32) -> Result<()> {
        let room = &shown.room_id;
        if !self.boards.contains_key(room) {
            self.boards.insert(room.clone(), self.store.board(room).await?);
        }
        shown.task = self.boards[room].task(number).ok().cloned();
        shown.text = shown.task.as_ref().map(|task| task.title.clone()).unwrap_or_default();
        shown.thread_root_id = shown.task.as_ref().and_then(|task| task.thread_root_id.clone());
        shown.message_id.clone_from(&shown.thread_root_id);
        shown.sender_name.clear();
        Ok(())
    }
}

/// Short enough to type. An item that gathers messages keeps its id, and a new version to vote on has a new one.
fn id_of(StoredItem { item, first_seq, .. }: &StoredItem) -> String {
    let hash = digest(&SHA256, format!("{} {} {first_seq} {}", item.person, item.kind, item.subject).as_bytes());
    hash.as_ref()[..ID_BYTES].iter().map(|byte| format!("{byte:02x}")).collect()
}
