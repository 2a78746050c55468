//! Where hosted agents get their answers.

use super::{Created, created, extract::Body};
use crate::app::App;
use crate::auth::Caller;
use crate::error::ApiResult;
use crate::hosting::{provider_failed, trial};
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use futures_util::future::join_all;
use pergola_rooms::tabs::News;
use pergola_wire::rest::{NewProvider, NewTrial, Provider, ProviderPatch, Trial};

/// The providers that hosted agents may use.
#[utoipa::path(get, path = "/providers", responses((status = 200, body = Vec<Provider>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Provider>>> {
    caller.require_admin()?;
    let providers = app.providers.all().await?;
    Ok(Json(join_all(providers.iter().map(|provider| provider.describe(&app.providers.home))).await))
}

/// Add a model's API. Its key is stored sealed, and is never given back.
#[utoipa::path(post, path = "/providers", request_body = NewProvider, responses((status = 201, body = Provider)))]
pub async fn create(
    State(app): State<App>,
    caller: Caller,
    Body(new): Body<NewProvider>,
) -> ApiResult<Created<Provider>> {
    caller.require_admin()?;
    let provider = app.providers.add(new).await?;
    app.rooms.announce(News::Directory);
    Ok(created(provider.describe(&app.providers.home).await))
}

/// Change a provider that an admin added. Its agents start again with the change.
#[utoipa::path(
    method(put, patch), path = "/providers/{provider}",
    request_body = ProviderPatch,
    responses((status = 200, body = Provider))
)]
pub async fn update(
    State(app): State<App>,
    caller: Caller,
    Path(provider): Path<String>,
    Body(patch): Body<ProviderPatch>,
) -> ApiResult<Json<Provider>> {
    caller.require_admin()?;
    let agents = app.providers.update(&provider, patch).await?;
    app.rooms.announce(News::Directory);
    for agent in agents {
        app.refresh_account(&agent).await?;
    }
    Ok(Json(app.providers.find(&provider).await?.describe(&app.providers.home).await))
}

/// Remove a provider that an admin added, with its key. Its agents stop until they are given another.
#[utoipa::path(delete, path = "/providers/{provider}", responses((status = 204)))]
pub async fn remove(State(app): State<App>, caller: Caller, Path(provider): Path<String>) -> ApiResult<StatusCode> {
    caller.require_admin()?;
    app.providers.remove(&provider).await?;
    app.rooms.announce(News::Directory);
    Ok(StatusCode::NO_CONTENT)
}

/// The models that a provider offers, with the likeliest choice first.
#[utoipa::path(get, path = "/providers/{provider}/models", responses((status = 200, body = Vec<String>)))]
pub async fn models(
    State(app): State<App>,
    caller: Caller,
    Path(provider): Path<String>,
) -> ApiResult<Json<Vec<String>>> {
    caller.require_admin()?;
    app.providers.find(&provider).await?.models(&app.providers.home).await.map(Json).map_err(provider_failed)
}

/// Have a model answer a greeting.
#[utoipa::path(
    post, path = "/providers/{provider}/test",
    request_body = NewTrial,
    responses((status = 200, body = Trial))
)]
pub async fn test(
    State(app): State<App>,
    caller: Caller,
    Path(provider): Path<String>,
    Body(new): Body<NewTrial>,
) -> ApiResult<Json<Trial>> {
    caller.require_admin()?;
    super::check_model(new.model.as_deref())?;
    // In a task of its own, so that the call is entered in the ledger even if the admin hangs up.
    let testing = app.tasks.spawn(trial(app.clone(), provider, new.model, caller.account.name));
    testing.await.map_err(provider_failed)?.map(Json)
}
