//! Invitations.

use super::sql::{self, Connection};
use super::{AccountRecord, Result, Store, members, now};
use pergola_wire::rest::Invite;
use pergola_wire::{AccountId, InviteId, Kind, Role, RoomId, Timestamp, build};

/// What came of an existing account's use of an invitation.
pub enum Acceptance {
    /// With the invitation's rooms.
    Joined(Vec<RoomId>),
    Invalid,
    /// The account is a guest's, and the link is for a member or for a second room.
    NotForGuest,
}

impl Store {
    pub async fn create_invite(
        &self,
        invite: &Invite,
        code_hash: &str,
        rooms: &[RoomId],
        by: &AccountId,
    ) -> Result<()> {
        let mut tx = self.writer.begin().await?;
        sql::query(
            "INSERT INTO invites (id, code_hash, uses_left, expires_at, guest, created_by) VALUES ($1, $2, $3, $4, $5, $6)",
        )
        .bind(invite.id.as_str())
        .bind(code_hash)
        .bind(invite.uses_left)
        .bind(invite.expires_at.unix_micros())
        .bind(invite.guest)
        .bind(by.as_str())
        .execute(&mut tx)
        .await?;
        for room in rooms {
            let query = sql::query("INSERT INTO invite_rooms VALUES ($1, $2)");
            query.bind(invite.id.as_str()).bind(room.as_str()).execute(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }

    /// The invitations that can still be used: all, or the one with this code.
    pub async fn invites(&self, code_hash: Option<&str>) -> Result<Vec<Invite>> {
        let mut query = sql::build::<(String, i64, i64, bool, Option<String>, Option<String>)>(
            "SELECT i.id, expires_at, uses_left, guest, maker.name, room.name FROM invites i
             LEFT JOIN accounts maker ON maker.id = i.created_by
             LEFT JOIN invite_rooms ON invite_id = i.id LEFT JOIN rooms room ON room.id = room_id
             WHERE uses_left > 0 AND expires_at > ",
        );
        query.push_bind(now());
        if let Some(code_hash) = code_hash {
            query.push(" AND code_hash = ").push_bind(code_hash);
        }
        query.push(" ORDER BY i.id, room.name");
        let mut invites: Vec<Invite> = Vec::new();
        for (id, expires_at, uses_left, guest, created_by, room) in query.fetch_all(&self.readers).await? {
            if let Some(same) = invites.last_mut().filter(|last| last.id.as_str() == id) {
                same.rooms.extend(room);
                continue;
            }
            invites.push(build!(Invite {
                id: id.into(),
                expires_at: Timestamp::from_unix_micros(expires_at),
                uses_left: uses_left.try_into().unwrap_or(0),
                guest,
                rooms: Vec::from_iter(room),
                created_by,
            }));
        }
        Ok(invites)
    }

    /// It is used up only if it adds the account to a room.
    pub async fn accept_invite(&self, code_hash: &str, account: &AccountRecord) -> Result<Acceptance> {
        let mut tx = self.writer.begin().await?;
        let Some((is_for_guest, rooms)) = use_once(&mut tx, code_hash).await? else { return Ok(Acceptance::Invalid) };
        let own = sql::query_scalar::<String>("SELECT room_id FROM participants WHERE account_id = $1");
        let own = own.bind(account.id.as_str()).fetch_all(&mut tx).await?;
        let new: Vec<_> = rooms.iter().filter(|room| !own.contains(&room.to_string())).collect();
        if account.kind() == Kind::Guest && (!is_for_guest || own.len() + new.len() > 1) {
            return Ok(Acceptance::NotForGuest);
        }
        if !new.is_empty() {
            for room in new {
                members::insert(&mut tx, room, &account.id, Role::Member).await?;
            }
            tx.commit().await?;
        }
        Ok(Acceptance::Joined(rooms))
    }

    pub async fn delete_invite(&self, id: &InviteId) -> Result<bool> {
        let query = sql::query("DELETE FROM invites WHERE id = $1").bind(id.as_str());
        Ok(query.execute(&self.writer).await? == 1)
    }
}

/// Uses an invitation for a new account. Returns false if it is not valid for one of that kind.
pub(super) async fn redeem(tx: &mut Connection, code_hash: &str, account: &AccountId, as_guest: bool) -> Result<bool> {
    let Some((_, rooms)) = use_once(tx, code_hash).await?.filter(|(is_for_guest, _)| *is_for_guest == as_guest) else {
        return Ok(false);
    };
    for room in &rooms {
        members::insert(tx, room, account, Role::Member).await?;
    }
    Ok(true)
}

/// Gives whether it is for a guest, and its rooms. `None` if it is unknown, used up or expired.
async fn use_once(tx: &mut Connection, code_hash: &str) -> Result<Option<(bool, Vec<RoomId>)>> {
    let query = sql::query_as::<(String, bool)>(
        "UPDATE invites SET uses_left = uses_left - 1 WHERE code_hash = $1 AND uses_left > 0 AND expires_at > $2
         RETURNING id, guest",
    );
    let Some((id, is_for_guest)) = query.bind(code_hash).bind(now()).fetch_optional(&mut *tx).await? else {
        return Ok(None);
    };
    let rooms = sql::query_scalar::<String>("SELECT room_id FROM invite_rooms WHERE invite_id = $1");
    Ok(Some((is_for_guest, rooms.bind(id).fetch_all(tx).await?.into_iter().map(Into::into).collect())))
}

/// Before a room is deleted: revokes the invitations that have no other.
pub(super) async fn revoke_for_room(tx: &mut Connection, room: &RoomId) -> Result<()> {
    let query = sql::query(
        "DELETE FROM invites WHERE id IN (SELECT invite_id FROM invite_rooms WHERE room_id = $1)
         AND NOT EXISTS (SELECT 1 FROM invite_rooms WHERE invite_id = invites.id AND room_id <> $1)",
    );
    query.bind(room.as_str()).execute(tx).await?;
    Ok(())
}

/// Before an admin loses that right. An invitation with no record of its maker may be theirs.
pub(super) async fn revoke_made_by(tx: &mut Connection, account: &AccountId) -> Result<()> {
    let query = sql::query(
        "DELETE FROM invites WHERE coalesce(created_by, $1) = (SELECT id FROM accounts WHERE id = $1 AND is_admin)",
    );
    query.bind(account.as_str()).execute(tx).await?;
    Ok(())
}
