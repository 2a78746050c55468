//! What an operator does to a database from outside the server.

use crate::Config;
use crate::auth::{Passwords, random_secret};
use crate::data_folder::{DataFolder, database_in};
use pergola_store::Store;
use pergola_wire::rest::Secret;
use std::error::Error;
use std::path::Path;

const PASSWORD_CHARS: usize = 20;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Writes all of a SQLite installation to `file`, which must not exist. Its server may be running.
pub async fn back_up(config: &Config, file: &Path) -> Result<()> {
    check_sqlite(config, "pg_dump")?;
    check_exists(&config.data)?;
    copy_database(&database_in(&config.data), file).await
}

/// Makes a backup the database of a folder that has none.
pub async fn restore(config: &Config, file: &Path) -> Result<()> {
    check_sqlite(config, "pg_restore")?;
    let folder = DataFolder::claim(&config.data)?;
    // A log that is left over would be played into the new database.
    if ["db", "db-wal", "db-recent"].iter().any(|ending| folder.database.with_extension(ending).exists()) {
        return Err(format!(
            "{} has a database; move that folder away, or choose another --data",
            config.data.display()
        )
        .into());
    }
    copy_database(file, &folder.database).await
}

/// The copy is private, and gets its name only once it is whole, checked and on disk.
async fn copy_database(from: &Path, to: &Path) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| format!("cannot copy {} to {}: {cause}", from.display(), to.display());
    if to.exists() {
        return Err(failed(&"that file exists; choose another name").into());
    }
    let to = std::path::absolute(to)?;
    let copy = tempfile::NamedTempFile::new_in(to.parent().unwrap_or(&to)).map_err(|error| failed(&error))?;
    pergola_store::back_up(from, copy.path()).await.map_err(|error| failed(&error))?;
    copy.as_file().sync_all()?;
    copy.persist_noclobber(&to).map_err(|error| failed(&error))?;
    Ok(())
}

/// Copies the SQLite installation in `data` into an empty PostgreSQL database, and checks every row. Returns each
/// table's count. Its server has to be stopped.
pub async fn copy_to_postgres(data: &Path, database_url: &Secret) -> Result<Vec<(String, u64)>> {
    check_exists(data)?;
    let folder = DataFolder::claim(data)?;
    let source = Store::open(&folder.database).await?;
    let target = connect(database_url).await?;
    let counts = source.copy_into(&target).await?;
    source.close().await;
    Ok(counts)
}

/// Gives the account with this email a new random password, and revokes its tokens. The server may be running.
pub async fn reset_password(config: &Config, email: &str) -> Result<Secret> {
    let store = match &config.database_url {
        Some(url) => connect(url).await?,
        None => {
            check_exists(&config.data)?;
            Store::open(&database_in(&config.data)).await?
        }
    };
    let Some(account) = store.account_by_email(&email.trim().to_lowercase()).await? else {
        let emails: Vec<_> =
            store.accounts(false).await?.into_iter().filter_map(|person| person.email).take(20).collect();
        return Err(format!("no account has that email; the accounts include: {}", emails.join(", ")).into());
    };
    let password = Secret::from(&random_secret("").expose()[..PASSWORD_CHARS]);
    store.set_password(&account.id, &Passwords::default().hash(password.clone()).await).await?;
    store.close().await;
    Ok(password)
}

async fn connect(url: &Secret) -> Result<Store> {
    Ok(Store::connect(url).await.map_err(|error| crate::StartError::Postgres(error.to_string()))?)
}

fn check_exists(data: &Path) -> Result<()> {
    let missing = || format!("there is no database in {}; pass the server's --data", data.display()).into();
    database_in(data).is_file().then_some(()).ok_or_else(missing)
}

fn check_sqlite(config: &Config, instead: &str) -> Result<()> {
    config
        .database_url
        .as_ref()
        .map_or(Ok(()), |_| Err(format!("this is for SQLite; on PostgreSQL, use {instead}").into()))
}
