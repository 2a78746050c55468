//! The open account sockets, which the web app has one of in each tab, and the counts that are kept for them.
//!
//! News of a room goes only to the tabs of its members, where it moves a [`Tally`] in memory. The tab's socket then
//! sends what has moved, at its own pace.

mod news;
mod tally;

pub use news::{Growth, News};
pub use tally::Tally;

use parking_lot::{Mutex, MutexGuard};
use pergola_wire::{AccountId, ParticipantId, RoomId};
use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;
use tokio::sync::watch;

#[derive(Default)]
pub struct Tabs(Mutex<Index>);

#[derive(Default)]
struct Index {
    by_room: HashMap<RoomId, Vec<Arc<Tab>>>,
    by_person: HashMap<AccountId, Vec<Arc<Tab>>>,
    /// The people who have a tab on another node.
    elsewhere: HashSet<AccountId>,
}

pub struct Tab {
    pub person: AccountId,
    kept: Mutex<Kept>,
    pub pending: watch::Sender<Pending>,
}

#[derive(Default)]
pub struct Kept {
    pub rooms: HashMap<RoomId, Tally>,
    pub is_list_stale: bool,
    pub has_inbox_changed: bool,
}

/// What a tab has yet to be sent.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Pending {
    Nothing,
    /// Only unread counts, which can wait a moment.
    Counts,
    More,
}

impl Tab {
    pub fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock()
    }

    /// It wakes the socket only if that has more to do than before.
    pub fn raise(&self, level: Pending) {
        self.pending.send_if_modified(|pending| *pending < level && std::mem::replace(pending, level) < level);
    }

    fn hear(&self, news: &News) {
        let mut kept = self.kept();
        let mut is_urgent = true;
        match news {
            News::Directory | News::Room(_) | News::Account(_) => kept.is_list_stale = true,
            News::Growth(growth) => {
                is_urgent = kept.rooms.get_mut(&growth.room).is_some_and(|tally| tally.grow(growth));
                kept.has_inbox_changed |= is_urgent;
            }
            News::Read { room, read_seq, has_seen, .. } => {
                let Some(tally) = kept.rooms.get_mut(room) else { return };
                tally.read(read_seq.unwrap_or_default());
                is_urgent = *has_seen && tally.counts().is_none_or(|counts| counts.inbox > 0);
                tally.is_stale |= is_urgent;
                kept.has_inbox_changed |= is_urgent;
            }
        }
        self.raise(if is_urgent { Pending::More } else { Pending::Counts });
    }
}

impl Tabs {
    /// Also returns whether it is the person's first on this node.
    pub fn open(&self, person: &AccountId) -> (Arc<Tab>, bool) {
        let kept = Mutex::new(Kept { is_list_stale: true, ..Kept::default() });
        let tab = Arc::new(Tab { person: person.clone(), kept, pending: watch::Sender::new(Pending::More) });
        let mut index = self.0.lock();
        let own = index.by_person.entry(person.clone()).or_default();
        own.push(tab.clone());
        (tab, own.len() == 1)
    }

    /// Returns whether it was the person's last on this node.
    pub fn close(&self, tab: &Arc<Tab>) -> bool {
        self.watch(tab, HashMap::new());
        let mut index = self.0.lock();
        remove(&mut index.by_person, &tab.person, tab);
        !index.by_person.contains_key(&tab.person)
    }

    /// Sets the rooms that a tab hears of, with its person's id in each.
    pub fn watch(&self, tab: &Arc<Tab>, rooms: HashMap<RoomId, ParticipantId>) {
        let mut index = self.0.lock();
        let mut kept = tab.kept();
        for (room, _) in kept.rooms.extract_if(|room, tally| rooms.get(room) != Some(&tally.member)) {
            remove(&mut index.by_room, &room, tab);
        }
        for (room, member) in rooms {
            if !kept.rooms.contains_key(&room) {
                kept.rooms.insert(room.clone(), Tally::new(member));
                index.by_room.entry(room).or_default().push(tab.clone());
            }
        }
    }

    pub fn hear(&self, news: &News) {
        let index = self.0.lock();
        let lists: Vec<_> = match news {
            News::Directory => index.by_person.values().collect(),
            News::Room(room) | News::Growth(Growth { room, .. }) => Vec::from_iter(index.by_room.get(room)),
            News::Account(person) | News::Read { person, .. } => Vec::from_iter(index.by_person.get(person)),
        };
        for tab in lists.into_iter().flatten() {
            tab.hear(news);
        }
    }

    pub fn is_watching(&self, room: &RoomId) -> bool {
        self.0.lock().by_room.contains_key(room)
    }

    /// On any node.
    pub fn has_open(&self, person: &AccountId) -> bool {
        let index = self.0.lock();
        index.by_person.contains_key(person) || index.elsewhere.contains(person)
    }

    /// Those with a tab on this node, in order.
    pub fn people(&self) -> Vec<AccountId> {
        let mut people: Vec<_> = self.0.lock().by_person.keys().cloned().collect();
        people.sort();
        people
    }

    /// Returns those who have come or gone.
    pub fn set_elsewhere(&self, people: HashSet<AccountId>) -> Vec<AccountId> {
        let mut index = self.0.lock();
        let changed = index.elsewhere.symmetric_difference(&people).cloned().collect();
        index.elsewhere = people;
        changed
    }
}

fn remove<Key: Eq + Hash>(lists: &mut HashMap<Key, Vec<Arc<Tab>>>, key: &Key, tab: &Arc<Tab>) {
    let Some(list) = lists.get_mut(key) else { return };
    list.retain(|other| !Arc::ptr_eq(other, tab));
    if list.is_empty() {
        lists.remove(key);
    }
}
