//! A person's inbox, and their say over what comes into it and where it is pushed.

use super::extract::{Body, Query};
use super::messages::page_size;
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use crate::{deliveries::push, inbox::Describer};
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use pergola_core::{access::Permission, room::Thread};
use pergola_rooms::tabs::News;
use pergola_wire::inbox::{Following, InboxItem, InboxQuery, PushKey, PushSubscription};
use pergola_wire::{MessageId, ParticipantId, build, rest::ReadMark};

/// What waits for the caller in all their rooms: first what others are waiting for, then messages, then tasks.
#[utoipa::path(get, path = "/inbox", params(InboxQuery), responses((status = 200, body = Vec<InboxItem>)))]
pub async fn list(
    State(app): State<App>,
    caller: Caller,
    Query(query): Query<InboxQuery>,
) -> ApiResult<Json<Vec<InboxItem>>> {
    caller.require_person()?;
    let stored = app.store.inbox(&caller.account.id, query.offset.unwrap_or(0), page_size(query.limit)?).await?;
    let mut describer = Describer::new(&app.store);
    let mut items = Vec::new();
    for item in &stored {
        items.push(describer.describe(item).await?);
    }
    Ok(Json(items))
}

/// Record how far the caller has read, and which inbox items they have seen.
#[utoipa::path(put, path = "/rooms/{room}/read", request_body = ReadMark, responses((status = 204)))]
pub async fn mark_read(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Body(mark): Body<ReadMark>,
) -> ApiResult<StatusCode> {
    let (record, reader) = app.require_member(&caller, &room, Permission::Read).await?;
    app.mark_read(&caller.account.id, record.room.id, reader, mark).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Mute a room: nothing of it is pushed, and its replies and direct messages stay out of the inbox.
#[utoipa::path(put, path = "/rooms/{room}/mute", responses((status = 204)))]
pub async fn mute(State(app): State<App>, caller: Caller, Path(room): Path<String>) -> ApiResult<StatusCode> {
    set_muted(&app, caller, &room, true).await
}

/// Unmute a room.
#[utoipa::path(delete, path = "/rooms/{room}/mute", responses((status = 204)))]
pub async fn unmute(State(app): State<App>, caller: Caller, Path(room): Path<String>) -> ApiResult<StatusCode> {
    set_muted(&app, caller, &room, false).await
}

async fn set_muted(app: &App, caller: Caller, room: &str, is_muted: bool) -> ApiResult<StatusCode> {
    caller.require_person()?;
    let (_, member) = app.require_member(&caller, room, Permission::Read).await?;
    app.store.set_muted(&member, is_muted).await?;
    app.rooms.announce(News::Account(caller.account.id));
    Ok(StatusCode::NO_CONTENT)
}

/// Whether the caller follows the thread that a message starts or is in.
#[utoipa::path(get, path = "/rooms/{room}/messages/{message}/follow", responses((status = 200, body = Following)))]
pub async fn following(
    State(app): State<App>,
    caller: Caller,
    Path((room, message)): Path<(String, MessageId)>,
) -> ApiResult<Json<Following>> {
    let (thread, member) = find_thread(&app, &caller, &room, &message).await?;
    Ok(Json(build!(Following { is_following: thread.followers.contains(&member) })))
}

/// Follow a thread, so that its replies come to the inbox.
#[utoipa::path(put, path = "/rooms/{room}/messages/{message}/follow", responses((status = 204)))]
pub async fn follow(
    State(app): State<App>,
    caller: Caller,
    Path((room, message)): Path<(String, MessageId)>,
) -> ApiResult<StatusCode> {
    let (thread, member) = find_thread(&app, &caller, &room, &message).await?;
    app.store.set_following(&thread.root, &member, true).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Stop following a thread, until the caller replies or is mentioned there.
#[utoipa::path(delete, path = "/rooms/{room}/messages/{message}/follow", responses((status = 204)))]
pub async fn unfollow(
    State(app): State<App>,
    caller: Caller,
    Path((room, message)): Path<(String, MessageId)>,
) -> ApiResult<StatusCode> {
    let (thread, member) = find_thread(&app, &caller, &room, &message).await?;
    app.store.set_following(&thread.root, &member, false).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn find_thread(
    app: &App,
    caller: &Caller,
    room: &str,
    message: &MessageId,
) -> ApiResult<(Thread, ParticipantId)> {
    caller.require_person()?;
    let (record, member) = app.require_member(caller, room, Permission::Read).await?;
    let found = app.store.thread(&record.room.id, message, &app.roster(&record.room.id).await?).await?;
    let (thread, _) = found.ok_or_else(|| ApiError::not_found("Message not found"))?;
    Ok((thread, member))
}

/// The key with which a browser subscribes to this server's pushes.
#[utoipa::path(get, path = "/push", responses((status = 200, body = PushKey)))]
pub async fn push_key(State(app): State<App>, caller: Caller) -> ApiResult<Json<PushKey>> {
    caller.require_person()?;
    Ok(Json(build!(PushKey { public_key: push::Key::load(&app.store).await?.public })))
}

/// Have the caller's inbox pushed to a browser, until this sign-in ends or the browser unsubscribes.
#[utoipa::path(put, path = "/push", request_body = PushSubscription, responses((status = 204)))]
pub async fn subscribe(
    State(app): State<App>,
    caller: Caller,
    Body(new): Body<PushSubscription>,
) -> ApiResult<StatusCode> {
    caller.require_person()?;
    push::check(&app, &new)?;
    app.store.subscribe(&caller.account.id, caller.sign_in_id(), &new).await?;
    Ok(StatusCode::NO_CONTENT)
}
