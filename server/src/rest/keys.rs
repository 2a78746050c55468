//! A person's keys, for scripts and other programs.

use super::{Created, created, extract::Body, sign_in};
use crate::app::App;
use crate::auth::{Caller, KEY_PREFIX, NEVER, random_secret};
use crate::error::{ApiError, ApiResult};
use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use pergola_core::names;
use pergola_store::NewSignIn;
use pergola_store::digest;
use pergola_wire::rest::{ApiKey, NewApiKey};
use pergola_wire::{ErrorCode, Timestamp, build, limits};

/// The caller's keys, oldest first.
#[utoipa::path(get, path = "/auth/keys", responses((status = 200, body = Vec<ApiKey>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<ApiKey>>> {
    caller.require_user()?;
    Ok(Json(app.store.keys(&caller.account.id).await?))
}

/// Make a key that acts as the caller until it is revoked. Its token is returned this once.
#[utoipa::path(post, path = "/auth/keys", request_body = NewApiKey, responses((status = 201, body = ApiKey)))]
pub async fn create(State(app): State<App>, caller: Caller, Body(new): Body<NewApiKey>) -> ApiResult<Created<ApiKey>> {
    caller.require_user()?;
    // Revoking a key that has leaked would otherwise not be enough.
    if caller.has_key() {
        return Err(ApiError::forbidden("A key cannot make keys; sign in with your password"));
    }
    let name = names::title(&new.name)?;
    if app.store.keys(&caller.account.id).await?.len() >= limits::KEYS {
        return Err(ApiError::new(ErrorCode::TooLarge, "A person has at most 50 keys; revoke one"));
    }
    let token = random_secret(KEY_PREFIX);
    let id = digest(token.expose());
    let created_at = Timestamp::now();
    let record = NewSignIn {
        id: &id,
        account: &caller.account,
        user_agent: None,
        key_name: Some(name),
        created_at,
        expires_at: NEVER,
    };
    if !app.store.record_sign_in(record).await? {
        return Err(ApiError::conflict("You have a key with that name; choose another"));
    }
    Ok(created(build!(ApiKey { id, name: name.to_owned(), created_at, token: Some(token) })))
}

/// Revoke one of the caller's keys, given by its id or its name.
#[utoipa::path(delete, path = "/auth/keys/{key}", responses((status = 204)))]
pub async fn revoke(State(app): State<App>, caller: Caller, Path(key): Path<String>) -> ApiResult<StatusCode> {
    caller.require_user()?;
    let keys = app.store.keys(&caller.account.id).await?;
    let found = keys.iter().find(|known| known.id == key || known.name == key);
    let found = found.ok_or_else(|| ApiError::not_found("You have no such key; check its name"))?;
    sign_in::end(&app, &caller, &found.id).await
}
