//! Agents: their settings, owners and tokens.

use super::sql::{self, Connection};
use super::{AccountRecord, Result, Store, accounts, clearing, members, now, to_json};
use pergola_core::names::fold;
use pergola_wire::rest::{AgentPatch, Callers, Hosting, NewAgent};
use pergola_wire::{AccountId, Kind, Role, RoomId};

impl Store {
    pub async fn members_add_agents(&self) -> Result<bool> {
        Ok(sql::query_scalar("SELECT members_add_agents FROM installation").fetch_one(&self.readers).await?)
    }

    pub async fn set_members_add_agents(&self, may: bool) -> Result<()> {
        sql::query("UPDATE installation SET members_add_agents = $1").bind(may).execute(&self.writer).await?;
        Ok(())
    }

    pub async fn agents_of(&self, owner: &AccountId) -> Result<Vec<AccountId>> {
        owned_by(&mut self.readers.acquire().await?, owner).await
    }

    /// `callers` and `owner` are ids.
    pub async fn create_agent(&self, new: &NewAgent, token_hash: &str, rooms: &[RoomId]) -> Result<AccountId> {
        let mut tx = self.writer.begin().await?;
        let id = accounts::insert(&mut tx, Kind::Agent, &new.name).await?;
        let query =
            sql::query("UPDATE accounts SET engine = $2, description = $3, owner_id = $4, callers = $5 WHERE id = $1");
        query
            .bind(id.as_str())
            .bind(&new.engine)
            .bind(&new.description)
            .bind(&new.owner)
            .bind(callers_column(new.callers.as_ref()))
            .execute(&mut tx)
            .await?;
        set_hosting(&mut tx, &id, new.hosting.as_ref()).await?;
        insert_token(&mut tx, &id, token_hash).await?;
        for room in rooms {
            members::insert(&mut tx, room, &id, Role::Member).await?;
        }
        tx.commit().await?;
        Ok(id)
    }

    /// A direct room that bears the agent's name follows a rename. `callers` and `owner` are ids.
    pub async fn update_agent(&self, id: &AccountId, patch: &AgentPatch) -> Result<()> {
        let mut tx = self.writer.begin().await?;
        if let Some(name) = &patch.name {
            let rename = sql::query(
                "UPDATE rooms SET name = $2, name_key = $3
                 WHERE is_dm AND representative_agent_id = $1 AND name = (SELECT name FROM accounts WHERE id = $1)",
            );
            rename.bind(id.as_str()).bind(name).bind(fold(name)).execute(&mut tx).await?;
        }
        if let Some(patch) = &patch.hosting {
            let before = stored_hosting(&mut tx, id).await?;
            let after = patch.apply(before.clone());
            set_hosting(&mut tx, id, after.as_ref()).await?;
            if before.as_ref().map(Hosting::machine_id) != after.as_ref().map(Hosting::machine_id) {
                cut_off(&mut tx, id).await?;
            }
        }
        if let Some(owner) = &patch.owner {
            let give = sql::query("UPDATE accounts SET owner_id = nullif($2, ''), active = TRUE WHERE id = $1");
            give.bind(id.as_str()).bind(owner).execute(&mut tx).await?;
            revoke_tokens(&mut tx, id).await?;
        }
        sql::query(
            "UPDATE accounts SET name = coalesce($2, name), name_key = coalesce($3, name_key),
                 engine = coalesce($4, engine), description = nullif(coalesce($5, description), ''),
                 context_window_opt_out = coalesce($6, context_window_opt_out),
                 callers = coalesce($7, callers), budget = coalesce($8, budget)
             WHERE id = $1",
        )
        .bind(id.as_str())
        .bind(&patch.name)
        .bind(patch.name.as_deref().map(fold))
        .bind(&patch.engine)
        .bind(&patch.description)
        .bind(patch.context_window_opt_out)
        .bind(callers_column(patch.callers.as_ref()))
        .bind(to_json(patch.budget.as_ref()))
        .execute(&mut tx)
        .await?;
        Ok(tx.commit().await?)
    }

    /// Has a hosted agent's machine start it afresh.
    pub async fn restart_agent(&self, id: &AccountId) -> Result<()> {
        let mut tx = self.writer.begin().await?;
        if let Some(mut hosting) = stored_hosting(&mut tx, id).await? {
            hosting.running = true;
            set_hosting(&mut tx, id, Some(&hosting)).await?;
            cut_off(&mut tx, id).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Revokes an agent's tokens, adds one, or does both at once.
    pub async fn change_tokens(&self, id: &AccountId, revoke: bool, new_hash: Option<&str>) -> Result<()> {
        let mut tx = self.writer.begin().await?;
        if revoke {
            revoke_tokens(&mut tx, id).await?;
        }
        if let Some(hash) = new_hash {
            insert_token(&mut tx, id, hash).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Its direct rooms are archived.
    pub async fn delete_agent(&self, id: &AccountId) -> Result<()> {
        loop {
            let mut step = self.steps.begin().await?;
            let is_done = delete(&mut step.tx, id).await?;
            step.commit().await?;
            if is_done {
                return Ok(());
            }
        }
    }
}

/// False if it takes another step.
async fn delete(tx: &mut Connection, agent: &AccountId) -> Result<bool> {
    let query = sql::query_as::<(String, String)>("SELECT room_id, id FROM participants WHERE account_id = $1");
    let places = query.bind(agent.as_str()).fetch_all(&mut *tx).await?;
    super::shared::lock_rooms(tx, &Vec::from_iter(places.iter().map(|(room, _)| room.as_str()))).await?;
    let leaving = Vec::from_iter(places.into_iter().map(|(_, member)| member.into()));
    if !clearing::clear_old_turns(tx, &leaving).await? {
        return Ok(false);
    }
    for member in &leaving {
        members::abandon_work(tx, member).await?;
    }
    let archive = sql::query("UPDATE rooms SET archived_at = $2 WHERE is_dm AND representative_agent_id = $1");
    archive.bind(agent.as_str()).bind(now()).execute(&mut *tx).await?;
    sql::query("DELETE FROM accounts WHERE id = $1").bind(agent.as_str()).execute(tx).await?;
    Ok(true)
}

pub(super) async fn owned_by(connection: &mut Connection, owner: &AccountId) -> Result<Vec<AccountId>> {
    let query = sql::query_scalar::<String>("SELECT id FROM accounts WHERE owner_id = $1").bind(owner.as_str());
    Ok(query.fetch_all(connection).await?.into_iter().map(Into::into).collect())
}

pub(super) async fn revoke_tokens(tx: &mut Connection, agent: &AccountId) -> Result<()> {
    sql::query("DELETE FROM agent_tokens WHERE agent_id = $1").bind(agent.as_str()).execute(&mut *tx).await?;
    cut_off(tx, agent).await
}

/// Closes an agent's sockets, and voids the token that its machine has for it.
pub(super) async fn cut_off(tx: &mut Connection, agent: &AccountId) -> Result<()> {
    let raise = sql::query("UPDATE accounts SET token_version = token_version + 1 WHERE id = $1");
    raise.bind(agent.as_str()).execute(&mut *tx).await?;
    // The process that began them can no longer say how they ended.
    let interrupt = sql::query("UPDATE calls SET outcome = 'interrupted' WHERE outcome = 'running' AND agent_id = $1");
    interrupt.bind(agent.as_str()).execute(tx).await?;
    Ok(())
}

async fn set_hosting(tx: &mut Connection, agent: &AccountId, hosting: Option<&Hosting>) -> Result<()> {
    let query = sql::query("UPDATE accounts SET hosting = $2, machine_id = $3 WHERE id = $1");
    query.bind(agent.as_str()).bind(to_json(hosting)).bind(hosting.map(Hosting::machine_id)).execute(tx).await?;
    Ok(())
}

async fn stored_hosting(tx: &mut Connection, agent: &AccountId) -> Result<Option<Hosting>> {
    let stored = sql::query_as::<AccountRecord>("SELECT * FROM accounts WHERE id = $1").bind(agent.as_str());
    Ok(stored.fetch_optional(tx).await?.and_then(|agent| agent.hosting()))
}

async fn insert_token(tx: &mut Connection, agent: &AccountId, hash: &str) -> Result<()> {
    sql::query("INSERT INTO agent_tokens VALUES ($1, $2)").bind(hash).bind(agent.as_str()).execute(&mut *tx).await?;
    Ok(())
}

/// Anyone is JSON's `null`, so that it differs from "no change".
fn callers_column(callers: Option<&Callers>) -> Option<String> {
    to_json(callers.map(|callers| (!callers.anyone).then_some(&callers.only)).as_ref())
}
