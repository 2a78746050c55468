//! The way back in for someone who has forgotten their password.

use crate::auth::{Passwords, random_secret};
use crate::{data_folder::database_in, store::Store};
use pergola_wire::rest::Secret;
use std::error::Error;
use std::path::Path;

const PASSWORD_CHARS: usize = 20;

/// Gives the account with this email a new random password, and revokes its tokens. The server may be running.
pub async fn reset_password(data: &Path, email: &str) -> Result<Secret, Box<dyn Error + Send + Sync>> {
    let database = database_in(data);
    if !database.is_file() {
        return Err(format!("there is no database in {}; pass the server's --data", data.display()).into());
    }
    let store = Store::open(&database).await?;
    let Some(account) = store.account_by_email(&email.trim().to_lowercase()).await? else {
        let emails: Vec<_> =
            store.accounts(false).await?.into_iter().filter_map(|person| person.email).take(20).collect();
        return Err(format!("no account has that email; the accounts include: {}", emails.join(", ")).into());
    };
    let password = Secret::from(&random_secret("").expose()[..PASSWORD_CHARS]);
    store.set_password(&account.id, &Passwords::default().hasher().await.hash(password.clone()).await).await?;
    store.close().await;
    Ok(password)
}
