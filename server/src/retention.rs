//! Holding rooms to their `retention_days`.

use crate::app::App;
use pergola_store as store;
use pergola_wire::{RoomId, Timestamp};
use std::{convert::Infallible, time::Duration};

const ROUND: Duration = Duration::from_secs(3600);
const DAY_MICROS: i64 = 24 * 3600 * 1_000_000;

pub async fn keep(app: &App) -> Infallible {
    loop {
        for (room, days) in app.store.rooms_with_retention().await.unwrap_or_default() {
            if let Err(error) = apply(app, &room, days).await {
                tracing::error!(%room, %error, "cannot erase old messages");
            }
        }
        app.store.trim_index().await.ok();
        tokio::time::sleep(ROUND).await;
    }
}

pub async fn apply(app: &App, room: &RoomId, days: u32) -> store::Result<()> {
    let cutoff = Timestamp::from_unix_micros(Timestamp::now().unix_micros() - DAY_MICROS.saturating_mul(days.into()));
    let mut has_trimmed = false;
    while days > 0
        && let Some(holders) = app.store.trim(room, cutoff).await?
    {
        has_trimmed = true;
        for holder in &holders {
            app.rooms.wake(holder);
        }
    }
    if has_trimmed {
        app.rooms.refresh(room).await;
    }
    Ok(())
}
