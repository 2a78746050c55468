//! Invitation links.

use super::{Created, created, extract::Body};
use crate::app::App;
use crate::auth::{Caller, digest, random_secret};
use crate::error::{ApiError, ApiResult};
use crate::store::new_id;
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use pergola_wire::rest::{Invite, NewInvite};
use pergola_wire::{InviteId, Timestamp, build};
use std::time::Duration;

const DEFAULT_HOURS: u32 = 7 * 24;
const MAX_HOURS: u32 = 365 * 24;

/// Make an invitation link.
#[utoipa::path(post, path = "/invites", request_body = NewInvite, responses((status = 201, body = Invite)))]
pub async fn create(State(app): State<App>, caller: Caller, Body(new): Body<NewInvite>) -> ApiResult<Created<Invite>> {
    caller.require_admin()?;
    let (hours, uses_left) = (new.expires_in_hours.unwrap_or(DEFAULT_HOURS), new.max_uses.unwrap_or(1));
    if !(1..=MAX_HOURS).contains(&hours) || uses_left == 0 {
        return Err(ApiError::invalid(format!(
            "Give expires_in_hours from 1 to {MAX_HOURS}, and max_uses of 1 or more"
        )));
    }
    let (rooms, code) = (app.require_managed(&caller, &new.rooms).await?, random_secret(""));
    if new.guest && rooms.len() != 1 {
        return Err(ApiError::invalid("A guest's link is for exactly one room; choose it"));
    }
    let kind = if new.guest { "guest" } else { "invite" };
    let invite = build!(Invite {
        id: new_id(),
        expires_at: Timestamp::now() + Duration::from_secs(u64::from(hours) * 3600),
        uses_left,
        guest: new.guest,
        // A browser never sends the fragment, so the code stays out of every server's and proxy's log.
        url: Some(format!("{}/#{kind}={}", app.public_url, code.expose()).into()),
    });
    app.store.create_invite(&invite, &digest(code.expose()), &rooms).await?;
    Ok(created(invite))
}

/// The invitations that can still be used.
#[utoipa::path(get, path = "/invites", responses((status = 200, body = Vec<Invite>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Invite>>> {
    caller.require_admin()?;
    Ok(Json(app.store.invites().await?))
}

/// Revoke an invitation.
#[utoipa::path(delete, path = "/invites/{id}", responses((status = 204)))]
pub async fn revoke(State(app): State<App>, caller: Caller, Path(id): Path<InviteId>) -> ApiResult<StatusCode> {
    caller.require_admin()?;
    let existed = app.store.delete_invite(&id).await?;
    existed.then_some(StatusCode::NO_CONTENT).ok_or_else(|| ApiError::not_found("Invitation not found"))
}
