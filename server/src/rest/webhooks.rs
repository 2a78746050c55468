//! Incoming webhooks.

use super::{Created, created, extract::Body, slack};
use crate::app::App;
use crate::auth::{Caller, bearer, random_secret};
use crate::error::{ApiError, ApiResult};
use axum::Json;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header::AUTHORIZATION};
use base64::prelude::{BASE64_STANDARD, Engine};
use pergola_core::room::Action;
use pergola_core::{access::Permission, names};
use pergola_store::digest;
use pergola_store::new_id;
use pergola_wire::teams::{NewWebhook, Webhook};
use pergola_wire::{ErrorCode, Outgoing, ParticipantId, WebhookId, build, limits};

/// A room's webhooks.
#[utoipa::path(get, path = "/rooms/{room}/webhooks", responses((status = 200, body = Vec<Webhook>)))]
pub async fn list(State(app): State<App>, caller: Caller, Path(room): Path<String>) -> ApiResult<Json<Vec<Webhook>>> {
    let room = app.require(&caller, &room, Permission::Manage).await?.room;
    Ok(Json(app.store.webhooks(&room.id).await?.into_iter().map(|hook| with_url(&app, hook)).collect()))
}

/// Make a webhook. Its token is returned this once.
#[utoipa::path(post, path = "/rooms/{room}/webhooks", request_body = NewWebhook, responses((status = 201, body = Webhook)))]
pub async fn create(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Body(new): Body<NewWebhook>,
) -> ApiResult<Created<Webhook>> {
    // It posts, which even a server admin does only as a member.
    let room = app.require_member(&caller, &room, Permission::Manage).await?.0.room;
    let name = names::member(&new.name)?.to_owned();
    let token = random_secret("whk_");
    if app.store.account_by_name(&name).await?.is_some() {
        return Err(ApiError::conflict("A person or agent has that name; choose another"));
    }
    let hash = digest(token.expose());
    let hook = build!(Webhook { id: new_id(), name, token: Some(token) });
    if !app.store.create_webhook(&room.id, &hook, &hash).await? {
        return Err(ApiError::new(ErrorCode::TooLarge, "A room has at most 20 webhooks; delete one"));
    }
    Ok(created(with_url(&app, hook)))
}

/// Delete a webhook. Its messages stay.
#[utoipa::path(delete, path = "/rooms/{room}/webhooks/{id}", responses((status = 204)))]
pub async fn remove(
    State(app): State<App>,
    caller: Caller,
    Path((room, id)): Path<(String, WebhookId)>,
) -> ApiResult<StatusCode> {
    let room = app.require(&caller, &room, Permission::Manage).await?.room;
    let existed = app.store.delete_webhook(&room.id, &id).await?;
    existed.then_some(StatusCode::NO_CONTENT).ok_or_else(|| ApiError::not_found("Webhook not found"))
}

/// Post to a webhook's room, with that webhook's token and a body as for Slack.
#[utoipa::path(
    post, path = "/webhooks/{id}",
    request_body(content_type = "application/json"),
    responses((status = 200, description = "ok"))
)]
pub async fn post(
    State(app): State<App>,
    Path(id): Path<WebhookId>,
    headers: HeaderMap,
    body: axum::body::Body,
) -> ApiResult<&'static str> {
    let token = bearer(&headers).map(str::to_owned).or_else(|| basic_password(&headers)).unwrap_or_default();
    let unknown = || {
        let detail = "No webhook has that id and token; send its token as a bearer token or as a Basic password";
        ApiError::new(ErrorCode::Unauthenticated, detail)
    };
    let (room, name) = app.store.webhook(&id, &digest(&token)).await?.ok_or_else(unknown)?;
    let too_large = |_| ApiError::new(ErrorCode::TooLarge, "The body is over 1 MiB or did not arrive whole; send less");
    let mut outgoing =
        Outgoing::from(slack::text(&axum::body::to_bytes(body, limits::FRAME_BYTES).await.map_err(too_large)?)?);
    let key = headers.get("idempotency-key").filter(|key| !key.is_empty());
    outgoing.client_id = key.map(|key| key.as_bytes().escape_ascii().to_string());
    outgoing.check()?;
    let sender = ParticipantId::from(id.as_str());
    app.limits.send_rate.wait(&sender).await;
    app.rooms.submit(&room, sender, 0, Action::Hook(name, outgoing)).await?;
    Ok("ok")
}

fn basic_password(headers: &HeaderMap) -> Option<String> {
    let (scheme, encoded) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let pair = String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()?;
    Some(pair.split_once(':').filter(|_| scheme.eq_ignore_ascii_case("basic"))?.1.to_owned())
}

fn with_url(app: &App, mut hook: Webhook) -> Webhook {
    hook.url = format!("{}/api/v1/webhooks/{}", app.public_url, hook.id);
    hook
}
