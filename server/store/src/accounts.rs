//! Accounts, and people's credentials.

use super::sql::{self, Connection, Text};
use super::{Result, Store, from_json, invites, new_id, now, sign_ins};
use pergola_core::names::fold;
use pergola_wire::rest::{Account, Hosting};
use pergola_wire::spending::Budget;
use pergola_wire::{AccountId, Kind, build};
use sqlx_macros::FromRow;

/// What the first start creates.
#[derive(FromRow)]
pub struct Installation {
    pub epoch: String,
    pub jwt_secret: String,
    pub owner_id: AccountId,
    /// This start created it.
    #[sqlx(default)]
    pub is_new: bool,
}

#[derive(Clone, FromRow)]
pub struct AccountRecord {
    pub id: AccountId,
    kind: String,
    pub name: String,
    pub created_at: i64,
    pub token_version: i64,
    pub email: Option<String>,
    pub password_hash: Option<String>,
    pub is_admin: bool,
    pub active: bool,
    pub time_zone: Option<String>,
    hosting: Option<String>,
    pub engine: Option<String>,
    pub description: Option<Text>,
    pub context_window_opt_out: bool,
    callers: Option<String>,
    budget: Option<String>,
    owner_id: Option<String>,
}

impl AccountRecord {
    pub fn kind(&self) -> Kind {
        self.kind.as_str().into()
    }

    pub fn hosting(&self) -> Option<Hosting> {
        from_json(self.hosting.as_deref())
    }

    /// Who may address this agent; `None` is anyone.
    pub fn callers(&self) -> Option<Vec<AccountId>> {
        from_json(self.callers.as_deref())
    }

    pub fn budget(&self) -> Option<Budget> {
        from_json(self.budget.as_deref()).filter(Budget::is_limited)
    }

    /// `None` for an agent of the admins, and for a person.
    pub fn owner(&self) -> Option<AccountId> {
        self.owner_id.as_deref().map(Into::into)
    }

    pub fn is_agent(&self) -> bool {
        self.kind() == Kind::Agent
    }

    pub fn describe(&self) -> Account {
        build!(Account {
            id: self.id.clone(),
            kind: self.kind(),
            display_name: self.name.clone(),
            email: self.email.clone(),
            is_admin: self.is_admin,
            active: self.active,
            time_zone: self.time_zone.clone(),
        })
    }
}

/// What a person signs up with.
pub struct Credentials {
    pub name: String,
    pub email: String,
    pub password_hash: String,
}

impl Store {
    pub async fn set_time_zone(&self, id: &AccountId, zone: &str) -> Result<()> {
        let query = sql::query("UPDATE accounts SET time_zone = $2 WHERE id = $1");
        query.bind(id.as_str()).bind(zone).execute(&self.writer).await?;
        Ok(())
    }

    /// Loads the installation. On the first start, creates it with the owner's account.
    pub async fn installation(&self, owner_name: &str, jwt_secret: &str) -> Result<Installation> {
        let mut tx = self.writer.begin().await?;
        if let Some(existing) = sql::query_as("SELECT * FROM installation").fetch_optional(&mut tx).await? {
            return Ok(existing);
        }
        let owner = insert(&mut tx, Kind::User, owner_name).await?;
        sql::query("UPDATE accounts SET is_admin = TRUE WHERE id = $1").bind(owner.as_str()).execute(&mut tx).await?;
        let query = sql::query_as(
            "INSERT INTO installation (singleton, epoch, jwt_secret, owner_id) VALUES (1, $1, $2, $3) RETURNING *",
        );
        let created = query.bind(new_id::<String>()).bind(jwt_secret).bind(owner.as_str()).fetch_one(&mut tx).await?;
        tx.commit().await?;
        Ok(Installation { is_new: true, ..created })
    }

    pub async fn account(&self, id: &AccountId) -> Result<Option<AccountRecord>> {
        self.account_where("SELECT * FROM accounts WHERE id = $1", id.as_str()).await
    }

    /// `email` is in lower case.
    pub async fn account_by_email(&self, email: &str) -> Result<Option<AccountRecord>> {
        self.account_where("SELECT * FROM accounts WHERE email = $1", email).await
    }

    pub async fn account_by_name(&self, name: &str) -> Result<Option<AccountRecord>> {
        self.account_where("SELECT * FROM accounts WHERE name_key = $1", &fold(name.trim())).await
    }

    pub async fn agent_by_token(&self, token_hash: &str) -> Result<Option<AccountRecord>> {
        let sql = "SELECT a.* FROM agent_tokens t JOIN accounts a ON a.id = t.agent_id WHERE t.token_hash = $1";
        self.account_where(sql, token_hash).await
    }

    async fn account_where(&self, sql: &'static str, key: &str) -> Result<Option<AccountRecord>> {
        Ok(sql::query_as(sql).bind(key).fetch_optional(&self.urgent_readers).await?)
    }

    /// Every agent, or else every person, guests included.
    pub async fn accounts(&self, agents: bool) -> Result<Vec<AccountRecord>> {
        let query = sql::query_as(if agents {
            "SELECT * FROM accounts WHERE kind = 'agent' ORDER BY name_key"
        } else {
            "SELECT * FROM accounts WHERE kind <> 'agent' ORDER BY name_key"
        });
        Ok(query.fetch_all(&self.readers).await?)
    }

    /// Gives the owner an email and a password. `None` if that has been done.
    pub async fn set_up_owner(&self, owner: &AccountId, credentials: &Credentials) -> Result<Option<AccountId>> {
        let mut tx = self.writer.begin().await?;
        let done = set_credentials(&mut tx, owner, credentials).await?;
        tx.commit().await?;
        Ok(done.then(|| owner.clone()))
    }

    /// Creates a person, using up the invitation if there is one. `None` if the invitation is not valid.
    pub async fn create_user(&self, credentials: &Credentials, invite_hash: Option<&str>) -> Result<Option<AccountId>> {
        let mut tx = self.writer.begin().await?;
        let id = insert(&mut tx, Kind::User, &credentials.name).await?;
        set_credentials(&mut tx, &id, credentials).await?;
        if let Some(hash) = invite_hash
            && !invites::redeem(&mut tx, hash, &id, false).await?
        {
            return Ok(None);
        }
        tx.commit().await?;
        Ok(Some(id))
    }

    /// `None` if the invitation is not valid.
    pub async fn create_guest(&self, name: &str, invite_hash: &str) -> Result<Option<AccountId>> {
        let mut tx = self.writer.begin().await?;
        let id = insert(&mut tx, Kind::Guest, name).await?;
        if !invites::redeem(&mut tx, invite_hash, &id, true).await? {
            return Ok(None);
        }
        tx.commit().await?;
        Ok(Some(id))
    }

    /// Also revokes the account's tokens.
    pub async fn set_password(&self, id: &AccountId, hash: &str) -> Result<()> {
        let query =
            sql::query("UPDATE accounts SET password_hash = $2, token_version = token_version + 1 WHERE id = $1");
        let mut tx = self.writer.begin().await?;
        query.bind(id.as_str()).bind(hash).execute(&mut tx).await?;
        sign_ins::end(&mut tx, id, None).await?;
        Ok(tx.commit().await?)
    }
}

pub(super) async fn insert(tx: &mut Connection, kind: Kind, name: &str) -> Result<AccountId> {
    let id: AccountId = new_id();
    let query = sql::query("INSERT INTO accounts (id, kind, name, name_key, created_at) VALUES ($1, $2, $3, $4, $5)");
    query.bind(id.as_str()).bind(kind.as_str()).bind(name).bind(fold(name)).bind(now()).execute(&mut *tx).await?;
    Ok(id)
}

async fn set_credentials(tx: &mut Connection, id: &AccountId, credentials: &Credentials) -> Result<bool> {
    let outcome = sql::query(
        "UPDATE accounts SET name = $2, name_key = $3, email = $4, password_hash = $5
         WHERE id = $1 AND password_hash IS NULL",
    )
    .bind(id.as_str())
    .bind(&credentials.name)
    .bind(fold(&credentials.name))
    .bind(&credentials.email)
    .bind(&credentials.password_hash)
    .execute(&mut *tx)
    .await?;
    Ok(outcome == 1)
}
