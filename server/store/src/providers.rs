//! The providers that admins have added.

use super::{Result, Store, StoreError, sql};
use pergola_wire::AccountId;
use sqlx_macros::FromRow;

#[derive(Clone, Debug, FromRow, PartialEq)]
pub struct ProviderRecord {
    pub id: String,
    pub engine: String,
    pub base_url: String,
    pub sealed_key: Option<String>,
}

impl Store {
    pub async fn providers(&self) -> Result<Vec<ProviderRecord>> {
        Ok(sql::query_as("SELECT * FROM providers ORDER BY id").fetch_all(&self.readers).await?)
    }

    pub async fn add_provider(&self, new: &ProviderRecord) -> Result<()> {
        let query = sql::query("INSERT INTO providers VALUES ($1, $2, $3, $4)");
        query.bind(&new.id).bind(&new.engine).bind(&new.base_url).bind(&new.sealed_key).execute(&self.writer).await?;
        Ok(())
    }

    /// A conflict if it is no longer as `before`. Returns the agents whose engine has changed with it.
    pub async fn replace_provider(&self, before: &ProviderRecord, after: &ProviderRecord) -> Result<Vec<AccountId>> {
        let mut tx = self.writer.begin().await?;
        let stored = sql::query_as::<ProviderRecord>("SELECT * FROM providers WHERE id = $1").bind(&before.id);
        if stored.fetch_optional(&mut tx).await?.as_ref() != Some(before) {
            return Err(StoreError::Conflict);
        }
        let update = sql::query("UPDATE providers SET engine = $2, base_url = $3, sealed_key = $4 WHERE id = $1");
        let update = update.bind(&before.id).bind(&after.engine).bind(&after.base_url).bind(&after.sealed_key);
        update.execute(&mut tx).await?;
        let agents = sql::query_as::<(String,)>(
            "UPDATE accounts SET engine = $2 WHERE machine_id = 'server' AND hosting ->> 'provider' = $1 AND engine <> $2
             RETURNING id",
        );
        let agents = agents.bind(&before.id).bind(&after.engine).fetch_all(&mut tx).await?;
        tx.commit().await?;
        Ok(agents.into_iter().map(|(id,)| id.into()).collect())
    }

    pub async fn delete_provider(&self, id: &str) -> Result<()> {
        sql::query("DELETE FROM providers WHERE id = $1").bind(id).execute(&self.writer).await?;
        Ok(())
    }
}
