//! Invitation links.

use super::{Created, created, extract::Body, sign_up::BAD_LINK};
use crate::app::App;
use crate::auth::{Caller, random_secret};
use crate::error::{ApiError, ApiResult};
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use pergola_store::digest;
use pergola_store::{Acceptance, new_id};
use pergola_wire::rest::{Invite, InviteCode, InvitePreview, NewInvite, Secret};
use pergola_wire::{InviteId, RoomId, Timestamp, build};
use std::time::Duration;

const DEFAULT_HOURS: u32 = 7 * 24;
const MAX_HOURS: u32 = 365 * 24;

/// Make an invitation link.
#[utoipa::path(post, path = "/invites", request_body = NewInvite, responses((status = 201, body = Invite)))]
pub async fn create(State(app): State<App>, caller: Caller, Body(new): Body<NewInvite>) -> ApiResult<Created<Invite>> {
    caller.require_admin()?;
    let hours = new.expires_in_hours.unwrap_or(DEFAULT_HOURS);
    let uses_left = new.max_uses.unwrap_or(1);
    if !(1..=MAX_HOURS).contains(&hours) || uses_left == 0 {
        return Err(ApiError::invalid(format!(
            "Give expires_in_hours from 1 to {MAX_HOURS}, and max_uses of 1 or more"
        )));
    }
    let rooms = app.require_managed(&caller, &new.rooms).await?;
    let code = random_secret("");
    if new.guest && rooms.len() != 1 {
        return Err(ApiError::invalid("A guest's link is for exactly one room; choose it"));
    }
    let kind = if new.guest { "guest" } else { "invite" };
    let mut invite = build!(Invite {
        id: new_id(),
        expires_at: Timestamp::now() + Duration::from_secs(u64::from(hours) * 3600),
        uses_left,
        guest: new.guest,
        // A browser never sends the fragment, so the code stays out of every server's and proxy's log.
        url: Some(format!("{}/#{kind}={}", app.public_url, code.expose()).into()),
    });
    app.store.create_invite(&invite, &digest(code.expose()), &rooms, &caller.account.id).await?;
    invite.created_by = Some(caller.account.name);
    invite.rooms = find(&app, &code).await?.rooms;
    Ok(created(invite))
}

/// The invitations that can still be used.
#[utoipa::path(get, path = "/invites", responses((status = 200, body = Vec<Invite>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Invite>>> {
    caller.require_admin()?;
    Ok(Json(app.store.invites(None).await?))
}

/// Revoke an invitation.
#[utoipa::path(delete, path = "/invites/{id}", responses((status = 204)))]
pub async fn revoke(State(app): State<App>, caller: Caller, Path(id): Path<InviteId>) -> ApiResult<StatusCode> {
    caller.require_admin()?;
    let existed = app.store.delete_invite(&id).await?;
    existed.then_some(StatusCode::NO_CONTENT).ok_or_else(|| ApiError::not_found("Invitation not found"))
}

/// What an invitation's link is for, if it can still be used.
#[utoipa::path(
    post, path = "/invites/preview",
    request_body = InviteCode,
    responses((status = 200, body = InvitePreview)),
    security()
)]
pub async fn preview(State(app): State<App>, Body(link): Body<InviteCode>) -> ApiResult<Json<InvitePreview>> {
    let Invite { rooms, created_by, .. } = find(&app, &link.code).await?;
    Ok(Json(build!(InvitePreview { rooms, created_by })))
}

/// Join an invitation's rooms with the caller's account. Gives their ids.
#[utoipa::path(post, path = "/invites/accept", request_body = InviteCode, responses((status = 200, body = Vec<RoomId>)))]
pub async fn accept(
    State(app): State<App>,
    caller: Caller,
    Body(link): Body<InviteCode>,
) -> ApiResult<Json<Vec<RoomId>>> {
    caller.require_person()?;
    match app.store.accept_invite(&digest(link.code.expose()), &caller.account).await? {
        Acceptance::Joined(rooms) => {
            app.refresh_account(&caller.account.id).await?;
            Ok(Json(rooms))
        }
        Acceptance::Invalid => Err(ApiError::forbidden(BAD_LINK)),
        Acceptance::NotForGuest => {
            Err(ApiError::forbidden("A guest has one room, by a guest's link; use this link as someone new"))
        }
    }
}

async fn find(app: &App, code: &Secret) -> ApiResult<Invite> {
    app.store.invites(Some(&digest(code.expose()))).await?.pop().ok_or_else(|| ApiError::forbidden(BAD_LINK))
}
