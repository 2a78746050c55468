//! Changing whether a person is active or an admin, and all that rests on that.

use super::agents::{owned_by, revoke_tokens};
use super::sql::{self, Connection};
use super::{Result, Store, invites, sign_ins};
use pergola_wire::{AccountId, rest::UserPatch};

impl Store {
    /// Deactivating also revokes the account's tokens. Returns the agents that the person had.
    pub async fn update_user(&self, id: &AccountId, patch: &UserPatch) -> Result<Vec<AccountId>> {
        let mut tx = self.writer.begin().await?;
        if patch.active == Some(false) {
            sign_ins::end(&mut tx, id, None).await?;
        }
        if patch.active == Some(false) || patch.is_admin == Some(false) {
            invites::revoke_made_by(&mut tx, id).await?;
        }
        let agents = follow_owner(&mut tx, id, patch).await?;
        let query = sql::query(
            "UPDATE accounts SET active = coalesce($2, active), is_admin = coalesce($3, is_admin),
                 token_version = token_version + CASE $2 WHEN FALSE THEN 1 ELSE 0 END
             WHERE id = $1",
        );
        query.bind(id.as_str()).bind(patch.active).bind(patch.is_admin).execute(&mut tx).await?;
        tx.commit().await?;
        Ok(agents)
    }
}

/// Carries a change of a person over to their agents and machines, and returns the agents that they had.
async fn follow_owner(tx: &mut Connection, owner: &AccountId, patch: &UserPatch) -> Result<Vec<AccountId>> {
    let agents = owned_by(tx, owner).await?;
    if patch.is_admin == Some(false) {
        // Only an admin may have one that spends the team's keys unasked, or that reads rooms which are closed to them.
        let hand_over = sql::query(
            "UPDATE accounts SET owner_id = NULL
             WHERE owner_id = $1 AND (SELECT is_admin FROM accounts WHERE id = $1) AND (machine_id = 'server' OR EXISTS (
                 SELECT 1 FROM participants p WHERE p.account_id = accounts.id
                 AND NOT EXISTS (SELECT 1 FROM participants WHERE room_id = p.room_id AND account_id = $1)))",
        );
        hand_over.bind(owner.as_str()).execute(&mut *tx).await?;
    }
    if let Some(active) = patch.active {
        let follow = sql::query("UPDATE accounts SET active = $2 WHERE owner_id = $1");
        follow.bind(owner.as_str()).bind(active).execute(&mut *tx).await?;
    }
    if patch.active == Some(false) {
        for agent in owned_by(tx, owner).await? {
            revoke_tokens(tx, &agent).await?;
        }
        let sign_out = sql::query("UPDATE machines SET token_hash = NULL, online_until = 0 WHERE owner_id = $1");
        sign_out.bind(owner.as_str()).execute(&mut *tx).await?;
    }
    Ok(agents)
}
