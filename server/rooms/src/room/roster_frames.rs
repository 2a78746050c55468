//! The frames that say who is in a room and who is online, made so that a crowd that connects costs little.

use super::encode;
use crate::websocket::Frames;
use bytes::Bytes;
use pergola_core::changes::without_presence;
use pergola_core::room::Roster;
use pergola_store::digest;
use pergola_wire::{Participant, ParticipantId, PresenceChange, ServerFrame, Timestamp, Welcome, build};
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::time::Duration;
use tokio::time::Instant;

/// Welcomes share the roster in pieces of this many members. One who comes or goes outdates only their own piece.
const PIECE_MEMBERS: usize = 32;
const PARTICIPANTS_KEY: &str = r#""participants":["#;
/// The least time between two frames of gathered presence.
const PRESENCE_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct RosterFrames {
    version: Option<String>,
    pieces: HashMap<usize, Bytes>,
    /// Who has come or gone since the last frame of gathered presence.
    moved: HashSet<ParticipantId>,
    presence_waits_until: Option<Instant>,
}

impl RosterFrames {
    /// Names the members, their order and their settings. It is the same on every node, and after a restart.
    pub fn version(&mut self, roster: &Roster) -> String {
        let name = || digest(&to_json(&Vec::from_iter(roster.iter().map(without_presence))));
        self.version.get_or_insert_with(name).clone()
    }

    /// The roster has been loaded again.
    pub fn reloaded(&mut self, have_members_changed: bool) {
        self.pieces.clear();
        if have_members_changed {
            self.version = None;
        }
    }

    /// A member's presence has changed.
    pub fn outdate(&mut self, roster: &Roster, member: &ParticipantId) {
        if let Some(place) = roster.place(member) {
            self.pieces.remove(&(place / PIECE_MEMBERS));
        }
    }

    /// Encodes a welcome that has no members yet. A client that `holds` the roster gets only who is online.
    pub fn welcome(&mut self, mut welcome: Welcome, roster: &Roster, holds: Option<&str>) -> Vec<Frames> {
        if holds.is_some() && holds == welcome.roster.as_deref() {
            welcome.online = Some((0..roster.len()).filter(|place| roster[*place].online).collect());
            return vec![encode(&ServerFrame::Welcome(Box::new(welcome)))];
        }
        let mut start = to_json(&ServerFrame::Welcome(Box::new(welcome)));
        // Its quotes would be escaped inside a text, so this is the key itself.
        let key = start.find(PARTICIPANTS_KEY).expect("a welcome has participants");
        let end = start.split_off(key + PARTICIPANTS_KEY.len());
        let mut pieces = vec![Bytes::from(start)];
        for (number, members) in roster.chunks(PIECE_MEMBERS).enumerate() {
            pieces.push(self.pieces.entry(number).or_insert_with(|| piece(number, members)).clone());
        }
        pieces.push(end.into());
        Frames::text_in_pieces(pieces)
    }

    pub fn gather(&mut self, member: &ParticipantId) {
        self.moved.insert(member.clone());
    }

    /// When [`Self::take_presence`] will give a frame, if anyone is waiting to be shown.
    pub fn presence_due(&self) -> Option<Instant> {
        (!self.moved.is_empty()).then(|| self.presence_waits_until.unwrap_or_else(Instant::now))
    }

    /// It also has those who are back where they were, since a socket may have been welcomed in between.
    pub fn take_presence(&mut self, roster: &Roster) -> Option<Frames> {
        if self.moved.is_empty() || self.presence_waits_until.is_some_and(|due| Instant::now() < due) {
            return None;
        }
        self.presence_waits_until = Some(Instant::now() + PRESENCE_INTERVAL);
        let places = self.moved.drain().filter_map(|member| roster.place(&member));
        let (online, offline) = places.partition(|place| roster[*place].online);
        Some(encode(&ServerFrame::PresenceChanged(build!(PresenceChange { online, offline, at: Timestamp::now() }))))
    }
}

fn piece(number: usize, members: &[Participant]) -> Bytes {
    let list = to_json(members);
    let comma = if number == 0 { "" } else { "," };
    [comma, &list[1..list.len() - 1]].concat().into()
}

fn to_json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("frames have only string keys")
}
