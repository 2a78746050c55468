//! History, posting, and changing a message.

use super::extract::{Body, Query};
use super::{Created, created, pages};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use axum::Json;
use axum::extract::{Path, State};
use axum::response::Response;
use pergola_core::access::Permission;
use pergola_core::room::Action;
use pergola_core::room::amend::Amendment;
use pergola_store::{Page, RoomRecord};
use pergola_wire::rest::{Edit, HistoryQuery};
use pergola_wire::{Message, MessageId, Outgoing, ReactionChange, Seq, ServerFrame, build, limits};

const DEFAULT_PAGE: u32 = 50;

/// A page of messages, in ascending order.
#[utoipa::path(
    get, path = "/rooms/{room}/messages",
    params(HistoryQuery),
    responses((status = 200, body = Vec<Message>))
)]
pub async fn history(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Query(query): Query<HistoryQuery>,
) -> ApiResult<Response> {
    let record = app.require(&caller, &room, Permission::Read).await?;
    let after = query.since_seq.unwrap_or_default();
    let page = Page {
        after,
        before: end_of_page(&record, &caller, query.before_seq),
        newest: after == Seq(0),
        limit: page_size(query.limit)?,
        thread: query.thread_root_id,
        roots_only: query.roots_only,
    };
    let viewer = app.viewer(&caller, &record).await?;
    let listed = app.store.list_page(&record.room.id, &page).await?;
    let show = move |message: &mut Message| {
        viewer.show(message);
        true
    };
    pages::respond(&app, listed, show).await
}

/// Send a message.
#[utoipa::path(
    post, path = "/rooms/{room}/messages",
    request_body = Outgoing,
    responses((status = 201, body = Message))
)]
pub async fn post(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Body(outgoing): Body<Outgoing>,
) -> ApiResult<Created<Message>> {
    let (record, sender) = app.require_member(&caller, &room, Permission::Post).await?;
    outgoing.check()?;
    app.limits.send_rate.wait(&sender).await;
    Ok(created(
        app.rooms
            .submit(&record.room.id, sender, caller.account.token_version, Action::Post(outgoing))
            .await?
            .into_message(),
    ))
}

/// Edit one's own message.
#[utoipa::path(
    patch, path = "/rooms/{room}/messages/{message}",
    request_body = Edit,
    responses((status = 200, body = Message))
)]
pub async fn edit(
    State(app): State<App>,
    caller: Caller,
    Path((room, message)): Path<(String, MessageId)>,
    Body(edit): Body<Edit>,
) -> ApiResult<Json<Message>> {
    let replacement = Outgoing::from(edit.content);
    replacement.check()?;
    amend(&app, &caller, &room, message, Amendment::Edit(replacement.content)).await
}

/// Delete a message's text and files.
#[utoipa::path(delete, path = "/rooms/{room}/messages/{message}", responses((status = 200, body = Message)))]
pub async fn remove(
    State(app): State<App>,
    caller: Caller,
    Path((room, message)): Path<(String, MessageId)>,
) -> ApiResult<Json<Message>> {
    amend(&app, &caller, &room, message, Amendment::Delete).await
}

/// Add a reaction.
#[utoipa::path(
    put, path = "/rooms/{room}/messages/{message}/reactions/{emoji}",
    responses((status = 200, body = Message))
)]
pub async fn react(
    State(app): State<App>,
    caller: Caller,
    Path((room, message, emoji)): Path<(String, MessageId, String)>,
) -> ApiResult<Json<Message>> {
    amend(&app, &caller, &room, message, Amendment::React { emoji, add: true }).await
}

/// Take back a reaction.
#[utoipa::path(
    delete, path = "/rooms/{room}/messages/{message}/reactions/{emoji}",
    responses((status = 200, body = Message))
)]
pub async fn unreact(
    State(app): State<App>,
    caller: Caller,
    Path((room, message, emoji)): Path<(String, MessageId, String)>,
) -> ApiResult<Json<Message>> {
    amend(&app, &caller, &room, message, Amendment::React { emoji, add: false }).await
}

/// The pinned messages, oldest first.
#[utoipa::path(get, path = "/rooms/{room}/pins", responses((status = 200, body = Vec<Message>)))]
pub async fn pins(State(app): State<App>, caller: Caller, Path(room): Path<String>) -> ApiResult<Response> {
    let record = app.require(&caller, &room, Permission::Read).await?;
    let viewer = app.viewer(&caller, &record).await?;
    let pins = app.store.pins(&record.room.id).await?;
    pages::respond(&app, pins, move |pin| viewer.sees_pinned(pin)).await
}

/// Pin a message, which puts it in every prompt of its room.
#[utoipa::path(put, path = "/rooms/{room}/messages/{message}/pin", responses((status = 200, body = Message)))]
pub async fn pin(
    State(app): State<App>,
    caller: Caller,
    Path((room, message)): Path<(String, MessageId)>,
) -> ApiResult<Json<Message>> {
    let record = app.require(&caller, &room, Permission::Read).await?;
    let pins = app.store.pins(&record.room.id).await?;
    if pins.len() >= limits::PINS && pins.iter().all(|pin| pin.id != message) {
        return Err(ApiError::conflict(format!("A room has at most {} pins; unpin one first", limits::PINS)));
    }
    amend(&app, &caller, &room, message, Amendment::Pin(true)).await
}

/// Unpin a message.
#[utoipa::path(delete, path = "/rooms/{room}/messages/{message}/pin", responses((status = 200, body = Message)))]
pub async fn unpin(
    State(app): State<App>,
    caller: Caller,
    Path((room, message)): Path<(String, MessageId)>,
) -> ApiResult<Json<Message>> {
    amend(&app, &caller, &room, message, Amendment::Pin(false)).await
}

async fn amend(
    app: &App,
    caller: &Caller,
    room: &str,
    message: MessageId,
    amendment: Amendment,
) -> ApiResult<Json<Message>> {
    let (record, by) = app.require_member(caller, room, Permission::Post).await?;
    app.limits.send_rate.wait(&by).await;
    let action = Action::Amend { message, amendment: amendment.clone(), is_server_admin: caller.account.is_admin };
    let viewer = app.viewer(caller, &record).await?;
    let mut changed =
        app.rooms.submit(&record.room.id, by.clone(), caller.account.token_version, action).await?.into_message();
    if let Amendment::React { emoji, add } = amendment {
        let room_id = record.room.id;
        let action = if add { "added" } else { "removed" }.to_owned();
        let frame =
            build!(ReactionChange { room_id, message_id: changed.id.clone(), participant_id: by, emoji, action });
        app.rooms.tell_plain(&changed.room_id, ServerFrame::Reaction(frame)).await;
    }
    viewer.show(&mut changed);
    Ok(Json(changed))
}

/// An agent reads no further than the chain limit lets it.
pub(super) fn end_of_page(record: &RoomRecord, caller: &Caller, before: Option<Seq>) -> Seq {
    let agent = record.membership.as_ref().filter(|_| caller.account.is_agent());
    let held_from = agent.and_then(|(agent, _)| record.flow.chain.held_for(agent));
    before.into_iter().chain(held_from).min().unwrap_or(Seq::MAX)
}

pub(super) fn page_size(limit: Option<u32>) -> ApiResult<u32> {
    match limit.unwrap_or(DEFAULT_PAGE) {
        limit @ 1..=limits::PAGE_MESSAGES => Ok(limit),
        _ => Err(ApiError::malformed(["query", "limit"], format!("limit must be from 1 to {}", limits::PAGE_MESSAGES))),
    }
}
