//! Subscriptions to a room's events.

use super::{Created, created, extract::Body};
use crate::app::App;
use crate::auth::Caller;
use crate::deliveries::signature;
use crate::error::{ApiError, ApiResult};
use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use pergola_core::access::Permission;
use pergola_store::{SubscriptionRecord, new_id};
use pergola_wire::subscriptions::{DeliveryFailure, EventType, NewSubscription, Subscription};
use pergola_wire::{ErrorCode, SubscriptionId, build};
use reqwest::Url;

const URL_BYTES: usize = 2048;

/// A room's subscriptions, each with its failure if it has one.
#[utoipa::path(get, path = "/rooms/{room}/subscriptions", responses((status = 200, body = Vec<Subscription>)))]
pub async fn list(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
) -> ApiResult<Json<Vec<Subscription>>> {
    let room = app.require(&caller, &room, Permission::Manage).await?.room;
    Ok(Json(app.store.subscriptions(&room.id).await?.into_iter().map(describe).collect()))
}

/// Have the room's events from now on sent to an address, as Standard Webhooks. The secret is returned this once.
#[utoipa::path(
    post, path = "/rooms/{room}/subscriptions",
    request_body = NewSubscription,
    responses((status = 201, body = Subscription))
)]
pub async fn create(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Body(new): Body<NewSubscription>,
) -> ApiResult<Created<Subscription>> {
    // It reads the room, which even a server admin does only as a member.
    let room = app.require_member(&caller, &room, Permission::Manage).await?.0.room;
    check(&app, &new)?;
    let id = new_id();
    let secret = signature::new_secret();
    if !app.store.create_subscription(&id, &room.id, &caller.account.id, &new, &secret).await? {
        return Err(ApiError::new(ErrorCode::TooLarge, "A room has at most 20 subscriptions; delete one"));
    }
    Ok(created(build!(Subscription {
        id,
        url: without_password(new.url.expose()),
        events: new.events,
        created_by: caller.account.name,
        secret: Some(secret),
    })))
}

/// Send the event that has failed again now.
#[utoipa::path(post, path = "/rooms/{room}/subscriptions/{id}/retry", responses((status = 204)))]
pub async fn retry(
    State(app): State<App>,
    caller: Caller,
    Path((room, id)): Path<(String, SubscriptionId)>,
) -> ApiResult<StatusCode> {
    let room = app.require(&caller, &room, Permission::Manage).await?.room;
    found(app.store.retry_subscription(&room.id, &id).await?)
}

/// Delete a subscription. Events that are waiting are not sent.
#[utoipa::path(delete, path = "/rooms/{room}/subscriptions/{id}", responses((status = 204)))]
pub async fn remove(
    State(app): State<App>,
    caller: Caller,
    Path((room, id)): Path<(String, SubscriptionId)>,
) -> ApiResult<StatusCode> {
    let room = app.require(&caller, &room, Permission::Manage).await?.room;
    found(app.store.delete_subscription(&room.id, &id).await?)
}

fn found(exists: bool) -> ApiResult<StatusCode> {
    if exists { Ok(StatusCode::NO_CONTENT) } else { Err(ApiError::not_found("Subscription not found")) }
}

fn check(app: &App, new: &NewSubscription) -> ApiResult<()> {
    if new.events.is_empty() || new.events.len() > EventType::ALL.len() || new.events.contains(&EventType::Unknown) {
        let known = EventType::ALL.map(EventType::as_str).join(", ");
        return Err(ApiError::invalid(format!("Name one or more of these events, once each: {known}")));
    }
    if new.url.expose().len() > URL_BYTES {
        return Err(ApiError::invalid("That address is over 2 KiB; use a shorter one"));
    }
    app.outbound.check(new.url.expose()).map_err(|refusal| ApiError::invalid(refusal.to_string()))?;
    Ok(())
}

fn describe(record: SubscriptionRecord) -> Subscription {
    let failure = if record.can_maker_read {
        record
            .failure
            .map(|detail| build!(DeliveryFailure { detail, attempts: record.attempts, retry_at: record.due_at }))
    } else {
        let detail = format!("{} can no longer read this room; make the subscription again", record.maker_name);
        Some(build!(DeliveryFailure { detail }))
    };
    build!(Subscription {
        id: record.id,
        url: without_password(record.url.expose()),
        events: record.events,
        created_by: record.maker_name,
        failure,
    })
}

fn without_password(address: &str) -> String {
    let Ok(mut url) = Url::parse(address) else { return String::new() };
    url.set_password(None).ok();
    url.into()
}
