//! Invitations.

use super::sql::{self, Connection};
use super::{Result, Store, members, now};
use pergola_wire::rest::Invite;
use pergola_wire::{AccountId, InviteId, Role, RoomId, Timestamp, build};

impl Store {
    pub async fn create_invite(&self, invite: &Invite, code_hash: &str, rooms: &[RoomId]) -> Result<()> {
        let mut tx = self.writer.begin().await?;
        sql::query("INSERT INTO invites (id, code_hash, uses_left, expires_at, guest) VALUES ($1, $2, $3, $4, $5)")
            .bind(invite.id.as_str())
            .bind(code_hash)
            .bind(invite.uses_left)
            .bind(invite.expires_at.unix_micros())
            .bind(invite.guest)
            .execute(&mut tx)
            .await?;
        for room in rooms {
            let query = sql::query("INSERT INTO invite_rooms VALUES ($1, $2)");
            query.bind(invite.id.as_str()).bind(room.as_str()).execute(&mut tx).await?;
        }
        Ok(tx.commit().await?)
    }

    /// The invitations that can still be used.
    pub async fn invites(&self) -> Result<Vec<Invite>> {
        let query = sql::query_as::<(String, i64, i64, bool)>(
            "SELECT id, expires_at, uses_left, guest FROM invites WHERE uses_left > 0 AND expires_at > $1 ORDER BY id",
        );
        let rows = query.bind(now()).fetch_all(&self.readers).await?;
        let invites = rows.into_iter().map(|(id, expires_at, uses_left, guest)| {
            let uses_left = uses_left.try_into().unwrap_or(0);
            build!(Invite { id: id.into(), expires_at: Timestamp::from_unix_micros(expires_at), uses_left, guest })
        });
        Ok(invites.collect())
    }

    pub async fn is_invited(&self, code_hash: &str) -> Result<bool> {
        let query = sql::query("SELECT 1 FROM invites WHERE code_hash = $1 AND uses_left > 0 AND expires_at > $2");
        Ok(query.bind(code_hash).bind(now()).fetch_optional(&self.readers).await?.is_some())
    }

    pub async fn delete_invite(&self, id: &InviteId) -> Result<bool> {
        let query = sql::query("DELETE FROM invites WHERE id = $1").bind(id.as_str());
        Ok(query.execute(&self.writer).await? == 1)
    }
}

/// Uses an invitation once and adds the account to its rooms. Returns false if it is unknown, used up or expired.
pub(super) async fn redeem(tx: &mut Connection, code_hash: &str, account: &AccountId, as_guest: bool) -> Result<bool> {
    let query = sql::query_scalar::<String>(
        "UPDATE invites SET uses_left = uses_left - 1 WHERE code_hash = $1 AND uses_left > 0 AND expires_at > $2
         AND guest = $3 RETURNING id",
    );
    let Some(id) = query.bind(code_hash).bind(now()).bind(as_guest).fetch_optional(&mut *tx).await? else {
        return Ok(false);
    };
    let rooms = sql::query_scalar::<String>("SELECT room_id FROM invite_rooms WHERE invite_id = $1");
    for room in rooms.bind(id).fetch_all(&mut *tx).await? {
        members::insert(tx, &room.into(), account, Role::Member).await?;
    }
    Ok(true)
}
