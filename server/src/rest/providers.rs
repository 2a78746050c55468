//! The model servers that hosted agents may use.

use super::extract::Body;
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use futures_util::future::join_all;
use pergola_wire::ErrorCode;
use pergola_wire::rest::{NewTrial, Provider, Trial};

/// The model servers that hosted agents may use.
#[utoipa::path(get, path = "/providers", responses((status = 200, body = Vec<Provider>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Provider>>> {
    caller.require_admin()?;
    Ok(Json(join_all(app.host.providers.iter().map(|provider| provider.describe())).await))
}

/// The models that a provider offers.
#[utoipa::path(get, path = "/providers/{provider}/models", responses((status = 200, body = Vec<String>)))]
pub async fn models(
    State(app): State<App>,
    caller: Caller,
    Path(provider): Path<String>,
) -> ApiResult<Json<Vec<String>>> {
    caller.require_admin()?;
    app.host.provider(&provider)?.models().await.map(Json).map_err(failed)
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
    app.host.provider(&provider)?.trial(new.model.as_deref()).await.map(Json).map_err(failed)
}

fn failed(error: impl ToString) -> ApiError {
    ApiError::new(ErrorCode::Unavailable, error.to_string()).with_status(StatusCode::BAD_GATEWAY)
}
