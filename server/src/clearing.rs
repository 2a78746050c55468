//! Clearing away what was deleted, behind the backs of those who no longer see it, and giving its space back.

use crate::app::App;
use pergola_store as store;
use std::{convert::Infallible, time::Duration};

const ROUND: Duration = Duration::from_millis(500);

pub async fn keep(app: &App) -> Infallible {
    loop {
        if let Err(error) = clear(app).await {
            tracing::warn!(%error, "cannot clear away what was deleted");
        }
        tokio::time::sleep(ROUND).await;
    }
}

async fn clear(app: &App) -> store::Result<()> {
    let mut has_cleared = false;
    loop {
        if erase_some(app).await? {
            has_cleared = true;
        } else if std::mem::take(&mut has_cleared) {
            app.store.trim_index().await?;
        } else if !app.store.shrink().await? {
            return Ok(());
        }
    }
}

/// False if nothing is left to erase.
async fn erase_some(app: &App) -> store::Result<bool> {
    if app.store.clear_files().await? {
        return Ok(true);
    }
    let Some(room) = app.store.deleted_room().await? else { return Ok(false) };
    for addressee in app.store.clear_room(&room).await? {
        app.rooms.wake(&addressee);
    }
    Ok(true)
}
