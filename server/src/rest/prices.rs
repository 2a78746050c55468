//! What models cost. A price applies to the calls that end after it is set.

use super::{check_model, extract::Body};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use pergola_core::spending::check_price;
use pergola_wire::spending::Price;

/// The prices that are set.
#[utoipa::path(get, path = "/prices", responses((status = 200, body = Vec<Price>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Price>>> {
    caller.require_user()?;
    Ok(Json(app.store.prices().await?))
}

/// Set a model's price.
#[utoipa::path(put, path = "/prices", request_body = Price, responses((status = 200, body = Price)))]
pub async fn set(State(app): State<App>, caller: Caller, Body(mut price): Body<Price>) -> ApiResult<Json<Price>> {
    caller.require_admin()?;
    price.model = price.model.trim().to_owned();
    if price.model.is_empty() {
        return Err(ApiError::invalid("A price is for one model; name it as the ledger does"));
    }
    check_model(Some(&price.model))?;
    check_price(&price)?;
    app.store.set_price(&price).await?;
    Ok(Json(price))
}

/// Remove a model's price.
#[utoipa::path(delete, path = "/prices/{model}", responses((status = 204)))]
pub async fn remove(State(app): State<App>, caller: Caller, Path(model): Path<String>) -> ApiResult<StatusCode> {
    caller.require_admin()?;
    let existed = app.store.delete_price(&model).await?;
    existed.then_some(StatusCode::NO_CONTENT).ok_or_else(|| ApiError::not_found("That model has no price"))
}
