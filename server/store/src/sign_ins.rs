//! The record of people's tokens, by which one can be listed and ended. A key is such a token with a name.

use super::sql::{self, Connection, Text};
use super::{AccountRecord, Result, Store, now};
use pergola_wire::rest::{ApiKey, SignInRecord};
use pergola_wire::{AccountId, Timestamp, build};
use sqlx_macros::FromRow;

pub struct NewSignIn<'a> {
    pub id: &'a str,
    pub account: &'a AccountRecord,
    pub user_agent: Option<&'a str>,
    pub key_name: Option<&'a str>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

#[derive(FromRow)]
struct HolderRow {
    #[sqlx(flatten)]
    account: AccountRecord,
    has_ended: Option<bool>,
}

impl Store {
    /// The account, and whether this sign-in has ended, if there is a record of it.
    pub async fn holder(&self, account: &AccountId, sign_in: &str) -> Result<Option<(AccountRecord, Option<bool>)>> {
        let query = sql::query_as::<HolderRow>(
            "SELECT *, (SELECT ended_at IS NOT NULL FROM sign_ins WHERE id = $2) AS has_ended FROM accounts WHERE id = $1",
        );
        let row = query.bind(account.as_str()).bind(sign_in).fetch_optional(&self.urgent_readers).await?;
        Ok(row.map(|row| (row.account, row.has_ended)))
    }

    /// The person whose key has this hash, unless it has been revoked.
    pub async fn key_holder(&self, id: &str) -> Result<Option<AccountRecord>> {
        let query = sql::query_as(
            "SELECT a.* FROM sign_ins s JOIN accounts a ON a.id = s.account_id
             WHERE s.id = $1 AND key_name IS NOT NULL AND ended_at IS NULL",
        );
        Ok(query.bind(id).fetch_optional(&self.urgent_readers).await?)
    }

    /// Returns false, and stores nothing, if the account's tokens have been revoked meanwhile or the key's name is taken.
    pub async fn record_sign_in(&self, new: NewSignIn<'_>) -> Result<bool> {
        let account = new.account.id.as_str();
        let mut tx = self.writer.begin().await?;
        let purge = sql::query("DELETE FROM sign_ins WHERE account_id = $1 AND expires_at < $2");
        purge.bind(account).bind(now()).execute(&mut tx).await?;
        let insert = sql::query(
            "INSERT INTO sign_ins SELECT $1, id, $2, $3, $4, NULL, $7 FROM accounts WHERE id = $5 AND token_version = $6
             ON CONFLICT DO NOTHING",
        );
        let insert = insert.bind(new.id).bind(new.user_agent).bind(new.created_at.unix_micros());
        let insert = insert.bind(new.expires_at.unix_micros()).bind(account).bind(new.account.token_version);
        let is_stored = insert.bind(new.key_name).execute(&mut tx).await? == 1;
        tx.commit().await?;
        Ok(is_stored)
    }

    /// Those that are valid, newest first.
    pub async fn sign_ins(&self, account: &AccountId) -> Result<Vec<SignInRecord>> {
        let query = sql::query_as::<(String, Option<Text>, i64)>(
            "SELECT id, user_agent, created_at FROM sign_ins
             WHERE account_id = $1 AND ended_at IS NULL AND expires_at > $2 AND key_name IS NULL
             ORDER BY created_at DESC",
        );
        let rows = query.bind(account.as_str()).bind(now()).fetch_all(&self.readers).await?;
        let records = rows.into_iter().map(|(id, user_agent, created_at)| {
            let created_at = Timestamp::from_unix_micros(created_at);
            build!(SignInRecord { id, user_agent: user_agent.map(Into::into), created_at })
        });
        Ok(records.collect())
    }

    /// Those that have not been revoked, oldest first.
    pub async fn keys(&self, account: &AccountId) -> Result<Vec<ApiKey>> {
        let query = sql::query_as::<(String, String, i64)>(
            "SELECT id, key_name, created_at FROM sign_ins
             WHERE account_id = $1 AND key_name IS NOT NULL AND ended_at IS NULL ORDER BY created_at",
        );
        let rows = query.bind(account.as_str()).fetch_all(&self.readers).await?;
        let key = |(id, name, time)| build!(ApiKey { id, name, created_at: Timestamp::from_unix_micros(time) });
        Ok(rows.into_iter().map(key).collect())
    }

    /// Returns whether the account had it.
    pub async fn end_sign_in(&self, account: &AccountId, id: &str) -> Result<bool> {
        let mut tx = self.writer.begin().await?;
        let has_ended = end(&mut tx, account, Some(id)).await?;
        tx.commit().await?;
        Ok(has_ended)
    }

    pub async fn sign_ins_ended_since(&self, time: i64) -> Result<Vec<String>> {
        Ok(sql::query_scalar("SELECT id FROM sign_ins WHERE ended_at > $1")
            .bind(time)
            .fetch_all(&self.urgent_readers)
            .await?)
    }
}

/// Ends one of the account's sign-ins or, with `None`, all. Nothing more is pushed to their browsers.
pub(super) async fn end(tx: &mut Connection, account: &AccountId, id: Option<&str>) -> Result<bool> {
    let stop_pushing = sql::query(
        "DELETE FROM push_subscriptions WHERE account_id = $1 AND (sign_in_id = $2 OR coalesce($2, '') = '')",
    );
    stop_pushing.bind(account.as_str()).bind(id).execute(&mut *tx).await?;
    let end = sql::query(
        "UPDATE sign_ins SET ended_at = $3 WHERE account_id = $1 AND id = coalesce($2, id) AND ended_at IS NULL",
    );
    Ok(end.bind(account.as_str()).bind(id).bind(now()).execute(tx).await? > 0)
}
