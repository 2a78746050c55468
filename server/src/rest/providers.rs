//! The engines that hosted agents may use.

use super::extract::Body;
use crate::app::App;
use crate::auth::Caller;
use crate::error::ApiResult;
use crate::hosting::{provider_failed, trial};
use axum::Json;
use axum::extract::{Path, State};
use futures_util::future::join_all;
use pergola_wire::rest::{NewTrial, Provider, Trial};

/// The engines that hosted agents may use.
#[utoipa::path(get, path = "/providers", responses((status = 200, body = Vec<Provider>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Provider>>> {
    caller.require_admin()?;
    Ok(Json(join_all(app.host.providers.iter().map(|provider| provider.describe(&app.host.home))).await))
}

/// The models that a provider offers.
#[utoipa::path(get, path = "/providers/{provider}/models", responses((status = 200, body = Vec<String>)))]
pub async fn models(
    State(app): State<App>,
    caller: Caller,
    Path(provider): Path<String>,
) -> ApiResult<Json<Vec<String>>> {
    caller.require_admin()?;
    app.host.provider(&provider)?.models(&app.host.home).await.map(Json).map_err(provider_failed)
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
