//! `/v1`: every agent as a model of OpenAI's Chat Completions API.
//!
//! The server still calls no model. A [`request`] becomes a message in the caller's direct room with the agent, and an
//! [`exchange`] follows that turn, so callers, budgets and the ledger apply as they do to any question.

mod completion;
mod deltas;
mod exchange;
mod failure;
mod request;

use super::usage::{agent_budget, room_budget};
use super::{agents, extract::Body};
use crate::app::App;
use crate::auth::{Caller, bearer};
use crate::error::{ApiError, ApiResult};
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::HeaderMap;
use axum::response::Response;
use axum::routing::{any, get, post};
use axum::{Json, Router};
use exchange::Exchange;
use failure::Failure;
use pergola_core::{room::wake, spending};
use pergola_store::AccountRecord;
use pergola_wire::{Participant, Problem, Room, build, limits};
use request::ChatRequest;
use serde_json::{Value, json};

pub fn router() -> Router<App> {
    Router::new()
        .route("/v1/models", get(list_models))
        .route("/v1/models/{model}", get(show_model))
        .route("/v1/chat/completions", post(complete))
        .route("/v1/{*other}", any(no_such_route))
        .layer(DefaultBodyLimit::max(limits::FRAME_BYTES))
}

async fn no_such_route() -> Failure {
    ApiError::not_found("No such route; use /v1/models or /v1/chat/completions").into()
}

async fn list_models(State(app): State<App>, caller: ApiResult<Caller>) -> Result<Json<Value>, Failure> {
    let caller = caller?;
    caller.require_user()?;
    let mut agents = app.store.accounts(true).await.map_err(ApiError::from)?;
    agents.retain(|agent| check_caller(&caller, agent).is_ok());
    Ok(Json(json!({"object": "list", "data": Vec::from_iter(agents.iter().map(as_model))})))
}

async fn show_model(
    State(app): State<App>,
    caller: ApiResult<Caller>,
    Path(model): Path<String>,
) -> Result<Json<Value>, Failure> {
    Ok(Json(as_model(&find(&app, &caller?, &model).await?)))
}

async fn complete(
    State(app): State<App>,
    caller: ApiResult<Caller>,
    headers: HeaderMap,
    body: ApiResult<Body<ChatRequest>>,
) -> Result<Response, Failure> {
    let caller = caller?;
    let Body(request) = body?;
    let agent = find(&app, &caller, &request.model).await?;
    let question = request.question()?;
    let room = agents::open_direct_room(&app, &caller, &agent).await?;
    check_budgets(&app, &room, &agent).await?;

    let api = app.pipes.api()?.with_token(bearer(&headers).unwrap_or_default().into());
    let exchange = Exchange::begin(app, api, &room, &agent, question).await?;
    if request.stream == Some(true) {
        completion::streamed(exchange, agent.name, request.wants_usage()).await
    } else {
        completion::whole(exchange, agent.name).await
    }
}

async fn find(app: &App, caller: &Caller, model: &str) -> Result<AccountRecord, Failure> {
    caller.require_user()?;
    let agent = agents::find(app, model).await.map_err(Failure::of_model)?;
    check_caller(caller, &agent)?;
    Ok(agent)
}

/// Unlike in the routes that manage agents, a server admin has to be on the list too.
fn check_caller(caller: &Caller, agent: &AccountRecord) -> Result<(), Problem> {
    let agent = build!(Participant { display_name: agent.name.clone(), callers: agent.callers() });
    wake::check(Some(&caller.account.id), &agent)?;
    Ok(())
}

/// The agent's own call would be refused too, but a failed turn has no code by which to tell why.
async fn check_budgets(app: &App, room: &Room, agent: &AccountRecord) -> ApiResult<()> {
    for (id, budget) in [(room.id.as_str(), room_budget(room)), (agent.id.as_str(), agent_budget(agent))] {
        if let Some(budget) = budget {
            spending::admit(&app.store.spent(id, budget).await?)?;
        }
    }
    Ok(())
}

fn as_model(agent: &AccountRecord) -> Value {
    json!({"id": agent.name, "object": "model", "created": agent.created_at / 1_000_000, "owned_by": "pergola"})
}
