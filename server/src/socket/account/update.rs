//! The frames that bring a tab up to date.

use crate::app::App;
use pergola_rooms::tabs::{Pending, Tab};
use pergola_store::{Result, RoomRecord, StoreError};
use pergola_wire::{CountList, RoomCounts, RoomId, RoomList, RoomSummary, ServerFrame, build};
use std::collections::HashMap;
use std::sync::Arc;

pub struct Updates<'a> {
    app: &'a App,
    tab: &'a Arc<Tab>,
    /// The last list that was sent, without its counts.
    listed: Option<RoomList>,
}

impl<'a> Updates<'a> {
    pub fn new(app: &'a App, tab: &'a Arc<Tab>) -> Self {
        Self { app, tab, listed: None }
    }

    pub async fn next(&mut self) -> Result<Vec<ServerFrame>> {
        // First, so that news which comes meanwhile raises it again.
        self.tab.pending.send_replace(Pending::Nothing);
        let is_list_stale = std::mem::take(&mut self.tab.kept().is_list_stale);
        let list = if is_list_stale { self.changed_list().await? } else { None };
        for room in self.take_stale() {
            for place in self.app.store.places_of(&self.tab.person, Some(&room)).await? {
                self.recount(place.counts).await?;
            }
        }
        if self.tab.kept().rooms.values().any(|tally| tally.is_stale) {
            self.tab.raise(Pending::Counts);
        }

        let moved = self.take_unsent();
        let mut frames = Vec::new();
        if let Some(list) = list {
            frames.push(ServerFrame::Rooms(Box::new(self.with_counts(list))));
        } else if !moved.is_empty() {
            frames.push(ServerFrame::Counts(build!(CountList { rooms: moved })));
        }
        if std::mem::take(&mut self.tab.kept().has_inbox_changed) {
            frames.push(ServerFrame::Inbox);
        }
        Ok(frames)
    }

    /// Reads the list again, and gives it if more than its counts has changed.
    async fn changed_list(&mut self) -> Result<Option<RoomList>> {
        let store = &self.app.store;
        let person = store.account(&self.tab.person).await?.ok_or(StoreError::Conflict)?;
        let records = store.rooms(&person.id, false).await?;
        let member_in = |record: &RoomRecord| Some((record.room.id.clone(), record.membership.clone()?.0));
        // Before they are counted, so that no message falls between.
        self.app.rooms.tabs().watch(self.tab, records.iter().filter_map(member_in).collect());
        self.take_stale();
        let mut muted = HashMap::new();
        for place in store.places_of(&person.id, None).await? {
            muted.insert(place.counts.room_id.clone(), place.is_muted);
            self.recount(place.counts).await?;
        }
        let summary = |record: RoomRecord| {
            let is_muted = *muted.get(&record.room.id)?;
            Some(build!(RoomSummary { role: record.membership?.1, room: record.room, is_muted }))
        };
        let rooms = records.into_iter().filter_map(summary).collect();
        let list = build!(RoomList { rooms, projects: store.projects(&person).await?, me: person.describe() });
        Ok((self.listed.replace(list.clone()).as_ref() != Some(&list)).then_some(list))
    }

    async fn recount(&self, mut stored: RoomCounts) -> Result<()> {
        let kept = self.tab.kept().rooms.get(&stored.room_id).map(|it| (it.member.clone(), it.unread_for(&stored)));
        stored.unread = match kept {
            Some((_, Some(unread))) => unread,
            Some((reader, None)) => self.app.store.unread(&reader, &stored).await?,
            None => return Ok(()),
        };
        let mut kept = self.tab.kept();
        if let Some(tally) = kept.rooms.get_mut(&stored.room_id) {
            // The news of it may have been lost on its way from another node.
            let has_changed = tally.counts().is_some_and(|counts| counts.inbox != stored.inbox);
            tally.set(stored);
            kept.has_inbox_changed |= has_changed;
        }
        Ok(())
    }

    fn take_stale(&self) -> Vec<RoomId> {
        let mut kept = self.tab.kept();
        kept.rooms
            .iter_mut()
            .filter_map(|(room, tally)| std::mem::take(&mut tally.is_stale).then(|| room.clone()))
            .collect()
    }

    fn take_unsent(&self) -> Vec<RoomCounts> {
        let mut kept = self.tab.kept();
        let unsent = kept.rooms.values_mut().filter_map(|tally| std::mem::take(&mut tally.is_unsent).then_some(tally));
        unsent.filter_map(|tally| tally.counts().cloned()).collect()
    }

    fn with_counts(&self, mut list: RoomList) -> RoomList {
        let kept = self.tab.kept();
        for summary in &mut list.rooms {
            summary.counts = kept.rooms.get(&summary.room.id).and_then(|it| it.counts().cloned()).unwrap_or_default();
        }
        list
    }
}
