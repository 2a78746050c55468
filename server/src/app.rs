//! What every request shares, and the room authorisation that sockets and routes both go through.

use crate::auth::{Auth, Caller};
use crate::error::{ApiError, ApiResult};
use crate::hosting::Providers;
use crate::limits::Limits;
use crate::outbound::Outbound;
use crate::pipes::Pipes;
use crate::reading::Readers;
use pergola_core::access::{self, Permission};
use pergola_core::room::{Roster, sight::Viewer};
use pergola_rooms::room::{Command, Rooms};
use pergola_rooms::tabs::News;
use pergola_store::{self as store, RoomRecord, Store};
use pergola_wire::{AccountId, JoinRoom, Participant, ParticipantId, RoomId, RunId, ServerFrame, build};
use pergola_wire::{limits, rest::ReadMark};
use std::{collections::HashSet, sync::Arc, time::Duration};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub type App = Arc<Services>;

pub struct Services {
    pub store: Store,
    pub rooms: Rooms,
    pub auth: Auth,
    pub limits: Limits,
    pub outbound: Outbound,
    pub readers: Readers,
    /// The address that links are built on, without a trailing slash.
    pub public_url: String,
    /// Where this computer reaches the server.
    pub own_url: String,
    pub pipes: Pipes,
    pub open_registration: bool,
    /// Sockets, rooms and writes in progress, which a shutdown waits for.
    pub tasks: TaskTracker,
    pub shutdown: CancellationToken,
    pub providers: Providers,
    pub machine_lease: Duration,
}

impl Services {
    pub async fn authenticate(&self, token: Option<&str>) -> ApiResult<Caller> {
        Caller::authenticate(&self.auth, &self.store, token).await
    }

    /// Finds a room by id or name, if the caller may do this in it.
    pub async fn require(&self, caller: &Caller, room: &str, permission: Permission) -> ApiResult<RoomRecord> {
        let is_admin = caller.account.is_admin;
        let mut found = self.store.find_rooms(&caller.account.id, room).await?;
        // A name means one of the caller's own rooms first. Others' rooms are not revealed, except to an admin.
        if !is_admin || found.iter().any(|record| record.membership.is_some()) {
            found.retain(|record| record.membership.is_some());
        }
        // Then the one outside every project, which is what `--room NAME` creates, so that no later room takes its place.
        let is_plain = |RoomRecord { room, .. }: &RoomRecord| {
            room.project_id.is_none() && room.parent_room_id.is_none() && !room.is_dm
        };
        if found.iter().any(is_plain) {
            found.retain(is_plain);
        }
        if found.len() > 1 {
            let ids: Vec<_> = found.iter().map(|record| record.room.id.as_str()).collect();
            return Err(ApiError::conflict(format!("Several rooms have that name; use an id: {}", ids.join(", "))));
        }
        if found.is_empty() && is_admin {
            return Err(ApiError::not_found("Room not found"));
        }
        let record = found.pop();
        let role = record.as_ref().and_then(|record| record.membership.as_ref()).map(|(_, role)| *role);
        access::check(role, is_admin, permission)?;
        record.ok_or_else(|| ApiError::not_found("Room not found"))
    }

    /// [`Self::require`], for the permissions that only members have.
    pub async fn require_member(
        &self,
        caller: &Caller,
        room: &str,
        permission: Permission,
    ) -> ApiResult<(RoomRecord, ParticipantId)> {
        let record = self.require(caller, room, permission).await?;
        let (participant, _) =
            record.membership.clone().ok_or_else(|| ApiError::forbidden("Not a member of this room"))?;
        Ok((record, participant))
    }

    /// The caller as a reader of a room. All that a route gives of its members' text has to pass through it.
    pub async fn viewer(&self, caller: &Caller, record: &RoomRecord) -> ApiResult<Viewer> {
        let Some((member, _)) = record.membership.as_ref().filter(|_| caller.account.is_agent()) else {
            return Ok(Viewer::default());
        };
        let roster: Roster = self.store.members(&record.room.id).await?.into_iter().collect();
        access::check(roster.member(member).map(|member| member.role), false, Permission::Read)?;
        Ok(Viewer::new(&record.room, &roster, &record.flow.chain, member, caller.talks_only))
    }

    /// The ids of rooms that the caller may add members to, without repeats.
    pub async fn require_managed(&self, caller: &Caller, rooms: &[String]) -> ApiResult<Vec<RoomId>> {
        let mut ids = Vec::new();
        for room in rooms {
            let id = self.require(caller, room, Permission::Manage).await?.room.id;
            if !ids.contains(&id) {
                ids.push(id);
            }
        }
        Ok(ids)
    }

    /// A decision's page in the web app.
    pub fn decision_url(&self, id: &RunId) -> String {
        format!("{}/#decision={id}", self.public_url)
    }

    /// Whether the owner has yet to set an email and a password.
    pub async fn needs_setup(&self) -> store::Result<bool> {
        Ok(self.store.account(&self.auth.owner_id).await?.is_some_and(|owner| owner.password_hash.is_none()))
    }

    pub async fn roster(&self, room: &RoomId) -> ApiResult<Vec<Participant>> {
        let mut roster: Vec<_> = self.store.members(room).await?.into_iter().map(|member| member.participant).collect();
        let online = self.online(roster.iter().map(|member| &member.id).collect()).await?;
        for member in &mut roster {
            member.online = online.contains(&member.id) || self.rooms.is_present(member);
        }
        Ok(roster)
    }

    /// Those of these members that have a socket on any node.
    pub async fn online(&self, members: Vec<&ParticipantId>) -> ApiResult<HashSet<ParticipantId>> {
        let elsewhere = self.store.present_elsewhere(&members).await?;
        Ok(members.into_iter().filter(|id| self.rooms.is_online(id)).cloned().chain(elsewhere).collect())
    }

    /// Makes a change to an account take effect in all its rooms.
    pub async fn refresh_account(&self, account: &AccountId) -> ApiResult<()> {
        let is_agent = self.store.account(account).await?.is_some_and(|account| account.is_agent());
        for (room, _) in self.store.memberships(account).await? {
            self.rooms.refresh_member(&room, account, is_agent).await;
        }
        self.rooms.announce(News::Account(account.clone()));
        Ok(())
    }

    /// Tells a person's rooms that they have opened the app, or closed it.
    pub async fn show_presence(&self, person: &AccountId) {
        for (room, member) in self.store.memberships(person).await.unwrap_or_default() {
            self.rooms.tell(&room, Command::Presence(member)).await;
        }
    }

    /// Stores how far a person has read, and tells their other tabs.
    pub async fn mark_read(
        &self,
        person: &AccountId,
        room: RoomId,
        reader: ParticipantId,
        mark: ReadMark,
    ) -> ApiResult<()> {
        let seen = mark.seen.as_ref().map(Vec::len);
        if seen.is_some_and(|seen| seen > limits::PAGE_MESSAGES as usize) {
            return Err(ApiError::invalid("A read mark names at most 200 messages; send it in parts"));
        }
        let read_seq = self.store.mark_read(reader, mark).await?;
        self.rooms.announce(News::Read { person: person.clone(), room, read_seq, has_seen: seen != Some(0) });
        Ok(())
    }

    /// Tells an agent, on the sockets that it has, to open one in a room that it was added to.
    pub async fn summon(&self, agent: &AccountId, to: &RoomId) -> ApiResult<()> {
        for (room, participant) in self.store.memberships(agent).await? {
            if room != *to {
                let frame = ServerFrame::JoinRoom(build!(JoinRoom { room_id: to.clone() }));
                self.rooms.tell_member(&room, participant, frame).await?;
            }
        }
        Ok(())
    }
}
