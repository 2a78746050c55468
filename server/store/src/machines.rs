//! People's machines.

use super::{Result, Store, from_json, new_id, now, sql, to_json};
use pergola_wire::machines::{Machine, MachineReport, ProfileOffer};
use pergola_wire::{AccountId, MachineId, build};
use sqlx_macros::FromRow;

#[derive(Clone, FromRow)]
pub struct MachineRecord {
    pub id: MachineId,
    pub owner_id: AccountId,
    pub name: String,
    pub process: Option<String>,
    profiles: Option<String>,
    online_until: i64,
}

impl MachineRecord {
    pub fn is_online(&self) -> bool {
        self.online_until > now()
    }

    pub fn profiles(&self) -> Vec<ProfileOffer> {
        from_json(self.profiles.as_deref()).unwrap_or_default()
    }

    pub fn describe(&self) -> Machine {
        build!(Machine {
            id: self.id.clone(),
            name: self.name.clone(),
            owner_id: Some(self.owner_id.clone()),
            online: self.is_online(),
            profiles: self.profiles(),
        })
    }
}

impl Store {
    /// One person's, or all.
    pub async fn machines(&self, owner: Option<&AccountId>) -> Result<Vec<MachineRecord>> {
        let query = match owner {
            Some(owner) => {
                sql::query_as("SELECT * FROM machines WHERE owner_id = $1 ORDER BY name").bind(owner.as_str())
            }
            None => sql::query_as("SELECT * FROM machines ORDER BY name, id"),
        };
        Ok(query.fetch_all(&self.readers).await?)
    }

    pub async fn machine_by_token(&self, token_hash: &str) -> Result<Option<MachineRecord>> {
        let query = sql::query_as("SELECT * FROM machines WHERE token_hash = $1").bind(token_hash);
        Ok(query.fetch_optional(&self.urgent_readers).await?)
    }

    /// Adds a machine, or gives the owner's machine of that name another token.
    pub async fn sign_in_machine(&self, owner: &AccountId, name: &str, token_hash: &str) -> Result<MachineRecord> {
        let query = sql::query_as(
            "INSERT INTO machines (id, owner_id, name, token_hash) VALUES ($1, $2, $3, $4)
             ON CONFLICT (owner_id, name) DO UPDATE SET token_hash = $4, process = NULL, online_until = 0 RETURNING *",
        );
        let mut tx = self.writer.begin().await?;
        let query = query.bind(new_id::<String>()).bind(owner.as_str()).bind(name).bind(token_hash);
        let machine = query.fetch_one(&mut tx).await?;
        tx.commit().await?;
        Ok(machine)
    }

    /// Returns false, and records nothing, if another process has taken the machine over.
    pub async fn record_report(&self, id: &MachineId, report: &MachineReport, online_until: i64) -> Result<bool> {
        let query = sql::query(
            "UPDATE machines SET process = $2, profiles = coalesce($3, profiles), online_until = $4
             WHERE id = $1 AND ($5 OR coalesce(process, $2) = $2)",
        );
        let profiles = to_json(Some(&report.profiles).filter(|_| !report.is_leaving));
        let query = query.bind(id.as_str()).bind(&report.process).bind(profiles).bind(online_until);
        Ok(query.bind(report.is_starting).execute(&self.writer).await? == 1)
    }

    /// Returns its agents, which are cut off.
    pub async fn delete_machine(&self, id: &MachineId) -> Result<Vec<AccountId>> {
        let mut tx = self.writer.begin().await?;
        let on_it = sql::query_scalar::<String>("SELECT id FROM accounts WHERE machine_id = $1").bind(id.as_str());
        let agents: Vec<AccountId> = on_it.fetch_all(&mut tx).await?.into_iter().map(Into::into).collect();
        for agent in &agents {
            super::agents::cut_off(&mut tx, agent).await?;
        }
        sql::query("DELETE FROM machines WHERE id = $1").bind(id.as_str()).execute(&mut tx).await?;
        tx.commit().await?;
        Ok(agents)
    }
}
