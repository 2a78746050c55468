//! The worker that calls other systems: [`push`] services, and the receivers of [`subscriptions`].
//!
//! What is due is in the store. The worker claims it by putting it off, which is also its retry after a crash, so
//! everything is sent at least once and by one node at a time.

pub mod push;
pub mod signature;
mod subscriptions;

use crate::app::App;
use futures_util::future::try_join_all;
use pergola_store::Result;
use std::{convert::Infallible, time::Duration};
use tokio::task::JoinSet;

const ROUND: Duration = Duration::from_secs(1);
const AT_ONCE: u32 = 64;
/// Slow receivers leave the other places to pushes.
const SUBSCRIPTIONS_AT_ONCE: u32 = 32;

pub async fn keep_sending(app: &App) -> Infallible {
    let mut sending = JoinSet::new();
    loop {
        report(start_due(app, &mut sending).await);
        let mut ended = tokio::select! {
            () = tokio::time::sleep(ROUND) => None,
            Some(ended) = sending.join_next() => Some(ended),
        };
        while let Some(Ok(outcome)) = ended {
            report(outcome);
            ended = sending.try_join_next();
        }
    }
}

async fn start_due(app: &App, sending: &mut JoinSet<Result<()>>) -> Result<()> {
    let pushes = app.store.due_deliveries(AT_ONCE.saturating_sub(sending.len() as u32)).await?;
    for claimed in try_join_all(pushes.into_iter().map(|due| push::claim(app, due))).await?.into_iter().flatten() {
        sending.spawn(push::deliver(app.clone(), claimed));
    }
    let behind = app.store.due_subscriptions(SUBSCRIPTIONS_AT_ONCE.saturating_sub(sending.len() as u32)).await?;
    for claimed in
        try_join_all(behind.into_iter().map(|due| subscriptions::claim(app, due))).await?.into_iter().flatten()
    {
        sending.spawn(subscriptions::deliver(app.clone(), claimed));
    }
    Ok(())
}

fn report(outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::warn!(%error, "cannot send pushes or events");
    }
}
