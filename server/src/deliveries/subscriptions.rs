//! Sends a room's log to a subscription's receiver, one event at a time. None is passed over because it failed.

use super::signature;
use crate::app::App;
use pergola_core::decision;
use pergola_core::room::{LogEntry, events};
use pergola_store::{Result, SubscriptionRecord};
use pergola_wire::subscriptions::EventType;
use pergola_wire::{Message, MessageId, Timestamp, limits};
use reqwest::{StatusCode, header::CONTENT_TYPE};
use serde_json::{Value, json};
use std::time::Duration;

/// Longer than a call can take.
const CLAIM: Duration = Duration::from_secs(12);
/// Once it has caught up, so that a busy room is read in batches.
const REST: Duration = Duration::from_millis(500);
/// The waits after each failure in a row. The last one repeats.
const RETRY_SECONDS: [u64; 7] = [1, 5, 15, 60, 300, 1800, 3600];

struct Event {
    /// That of its entry, so that a receiver can tell a repeat.
    id: MessageId,
    body: Value,
}

struct Failure {
    cause: String,
    /// The receiver wants no more.
    is_final: bool,
}

pub async fn claim(app: &App, mut subscription: SubscriptionRecord) -> Result<Option<SubscriptionRecord>> {
    let is_ours = app.store.put_off_subscription(&mut subscription, Some(Timestamp::now() + CLAIM)).await?;
    Ok(is_ours.then_some(subscription))
}

/// Sends a page of the log, or as much of it as the receiver takes.
pub async fn deliver(app: App, mut subscription: SubscriptionRecord) -> Result<()> {
    let SubscriptionRecord { room_id, through_seq, last_seq, .. } = &subscription;
    for mut entry in app.store.log(room_id, *through_seq, *last_seq, limits::PAGE_MESSAGES).await? {
        let kind = events::type_of(&entry).filter(|kind| subscription.events.contains(kind));
        let Some(kind) = kind else {
            subscription.through_seq = entry.seq();
            continue;
        };
        // The text may have been erased while the events before it were sent.
        let Some(current) = app.store.message_at(&subscription.room_id, entry.message().seq).await? else {
            subscription.through_seq = entry.seq();
            continue;
        };
        *entry.message_mut() = current;
        let event = describe(&app, &subscription, kind, &entry).await?;
        if let Err(failure) = send(&app, &subscription, &event).await {
            return record_failure(&app, subscription, failure).await;
        }
        subscription.through_seq = entry.seq();
        subscription.attempts = 0;
        subscription.failure = None;
        if !app.store.put_off_subscription(&mut subscription, Some(Timestamp::now() + CLAIM)).await? {
            return Ok(());
        }
    }
    let rest = if subscription.through_seq < subscription.last_seq { Duration::ZERO } else { REST };
    app.store.put_off_subscription(&mut subscription, Some(Timestamp::now() + rest)).await?;
    Ok(())
}

async fn record_failure(app: &App, mut subscription: SubscriptionRecord, failure: Failure) -> Result<()> {
    let wait = RETRY_SECONDS[(subscription.attempts as usize).min(RETRY_SECONDS.len() - 1)];
    let retry_at = (!failure.is_final).then(|| Timestamp::now() + Duration::from_secs(wait));
    tracing::warn!(room = %subscription.room_id, subscription = %subscription.id, failure.cause, "an event was not delivered");
    subscription.attempts += 1;
    subscription.failure = Some(failure.cause);
    app.store.put_off_subscription(&mut subscription, retry_at).await?;
    Ok(())
}

async fn describe(app: &App, subscription: &SubscriptionRecord, kind: EventType, entry: &LogEntry) -> Result<Event> {
    let (id, timestamp) = match entry {
        LogEntry::Message(message) => (&message.id, message.created_at),
        LogEntry::Update(update) => (&update.change.id, update.change.created_at),
    };
    let data = if kind == EventType::RunEnded {
        decision_in(app, subscription, entry.message()).await?
    } else {
        json!(entry.message())
    };
    Ok(Event { id: id.clone(), body: json!({"type": kind, "timestamp": timestamp, "data": data}) })
}

async fn decision_in(app: &App, subscription: &SubscriptionRecord, ending: &Message) -> Result<Value> {
    let mark = ending.metadata.run().unwrap_or_default();
    let Some(run) = app.store.run(&subscription.room_id, &mark.id).await? else {
        // Retention has erased it.
        return Ok(json!({"id": mark.id, "room_id": subscription.room_id, "outcome": mark.outcome}));
    };
    let mut record = decision::record(&run, &app.store.task_and_votes(&run).await?);
    record.url = app.decision_url(&run.id);
    record.room_name.clone_from(&subscription.room_name);
    Ok(json!(record))
}

/// An address may hold a secret, so no cause quotes it.
async fn send(app: &App, subscription: &SubscriptionRecord, event: &Event) -> std::result::Result<(), Failure> {
    let for_now = |cause: String| Failure { cause, is_final: false };
    let body = event.body.to_string();
    let now = Timestamp::now().unix_seconds();
    let request = app.outbound.post(subscription.url.expose()).map_err(|refusal| for_now(refusal.to_string()))?;
    let request = request
        .header(CONTENT_TYPE, "application/json")
        .header("webhook-id", event.id.as_str())
        .header("webhook-timestamp", now)
        .header("webhook-signature", signature::sign(&subscription.secret, event.id.as_str(), now, &body));
    match request.body(body).send().await.map(|response| response.status()) {
        Ok(status) if status.is_success() => Ok(()),
        Ok(status) => {
            Err(Failure { cause: format!("The receiver answered {status}"), is_final: status == StatusCode::GONE })
        }
        Err(error) => Err(for_now(format!("{:#}", anyhow::Error::from(error.without_url())))),
    }
}
