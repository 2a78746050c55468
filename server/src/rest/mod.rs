//! The HTTP routes. A handler extracts, authorises, calls the store or a room, and answers.

mod agents;
mod briefing;
mod calls;
mod decisions;
mod export;
mod extract;
mod files;
mod inbox;
mod invites;
mod keys;
mod machines;
mod members;
mod messages;
mod notes;
mod openai;
mod openapi;
mod pages;
mod prices;
mod projects;
mod providers;
mod rooms;
mod runs;
mod schedules;
mod search;
mod settings;
mod sign_in;
mod sign_up;
mod skills;
mod slack;
mod subscriptions;
mod tasks;
mod turns;
mod uploading;
mod usage;
mod users;
mod webhooks;

use crate::app::App;
use crate::error::{ApiError, ApiResult};
use crate::{korean, mcp, socket, web};
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use pergola_core::names::is_control;
use pergola_wire::{ErrorCode, limits, rest::Secret};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tower_http::timeout::RequestBodyTimeoutLayer;
use tower_http::trace::TraceLayer;
use utoipa::OpenApi;
use utoipa_axum::{router::OpenApiRouter, routes};

const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const READY_WITHIN: Duration = Duration::from_secs(2);
const DESCRIPTION_BYTES: usize = 2048;
const MIN_PASSWORD_CHARS: usize = 8;

type Created<T> = (StatusCode, Json<T>);

pub fn router(app: App) -> Router {
    let api = OpenApiRouter::with_openapi(openapi::Base::openapi())
        .routes(routes!(sign_up::setup_status))
        .routes(routes!(sign_up::register))
        .routes(routes!(sign_up::enter_as_guest))
        .routes(routes!(sign_in::login))
        .routes(routes!(sign_in::logout))
        .routes(routes!(sign_in::list))
        .routes(routes!(sign_in::remove))
        .routes(routes!(sign_in::change_password))
        .routes(routes!(sign_in::me))
        .routes(routes!(sign_in::set_time_zone))
        .routes(routes!(sign_in::proof))
        .routes(routes!(keys::list, keys::create))
        .routes(routes!(keys::revoke))
        .routes(routes!(users::list))
        .routes(routes!(users::update))
        .routes(routes!(invites::list, invites::create))
        .routes(routes!(invites::revoke))
        .routes(routes!(invites::preview))
        .routes(routes!(invites::accept))
        .routes(routes!(projects::list, projects::create))
        .routes(routes!(projects::remove))
        .routes(routes!(providers::list, providers::create))
        .routes(routes!(providers::update, providers::remove))
        .routes(routes!(providers::models))
        .routes(routes!(providers::test))
        .routes(routes!(agents::list, agents::create))
        .routes(routes!(agents::show, agents::update, agents::remove))
        .routes(routes!(agents::issue_token, agents::revoke_tokens))
        .routes(routes!(agents::restart))
        .routes(routes!(agents::direct_room))
        .routes(routes!(machines::list, machines::create))
        .routes(routes!(machines::remove))
        .routes(routes!(machines::report, machines::await_orders))
        .routes(routes!(settings::show, settings::update))
        .routes(routes!(skills::list, skills::create))
        .routes(routes!(skills::remove))
        .routes(routes!(skills::text))
        .routes(routes!(skills::attach, skills::detach))
        .routes(routes!(rooms::list, rooms::create))
        .routes(routes!(rooms::show, rooms::update, rooms::remove))
        .routes(routes!(rooms::list_sub_rooms, rooms::create_sub_room))
        .routes(routes!(inbox::list))
        .routes(routes!(inbox::mark_read))
        .routes(routes!(inbox::mute, inbox::unmute))
        .routes(routes!(inbox::following, inbox::follow, inbox::unfollow))
        .routes(routes!(inbox::push_key, inbox::subscribe))
        .routes(routes!(members::set_representative))
        .routes(routes!(members::list, members::add))
        .routes(routes!(members::update, members::remove))
        .routes(routes!(messages::history, messages::post))
        .routes(routes!(messages::edit, messages::remove))
        .routes(routes!(messages::react, messages::unreact))
        .routes(routes!(messages::pins))
        .routes(routes!(messages::pin, messages::unpin))
        .routes(routes!(search::search))
        .routes(routes!(search::recall))
        .routes(routes!(search::context))
        .routes(routes!(briefing::show))
        .routes(routes!(briefing::record))
        .routes(routes!(files::list, files::upload))
        .routes(routes!(files::text))
        .routes(routes!(files::download))
        .routes(routes!(export::export))
        .routes(routes!(turns::list))
        .routes(routes!(turns::cursors))
        .routes(routes!(turns::memory))
        .routes(routes!(turns::answerers))
        .routes(routes!(turns::resume_chain))
        .routes(routes!(turns::stop))
        .routes(routes!(turns::retry))
        .routes(routes!(turns::approve))
        .routes(routes!(runs::list, runs::start))
        .routes(routes!(runs::show))
        .routes(routes!(runs::log))
        .routes(routes!(runs::act))
        .routes(routes!(decisions::list))
        .routes(routes!(decisions::show))
        .routes(routes!(decisions::export))
        .routes(routes!(decisions::carry_out))
        .routes(routes!(tasks::list, tasks::create))
        .routes(routes!(tasks::update, tasks::remove))
        .routes(routes!(schedules::list, schedules::create))
        .routes(routes!(schedules::update, schedules::remove))
        .routes(routes!(webhooks::list, webhooks::create))
        .routes(routes!(webhooks::remove))
        .routes(routes!(webhooks::post))
        .routes(routes!(subscriptions::list, subscriptions::create))
        .routes(routes!(subscriptions::retry))
        .routes(routes!(subscriptions::remove))
        .routes(routes!(notes::show, notes::replace))
        .routes(routes!(calls::start))
        .routes(routes!(calls::end))
        .routes(routes!(usage::report))
        .routes(routes!(usage::calls))
        .routes(routes!(prices::list, prices::set))
        .routes(routes!(prices::remove));
    let (api, document) = api.split_for_parts();
    let api = api.route("/openapi.json", get(Json(Arc::new(openapi::complete(document)))));
    // Only the path is traced: a query can hold what someone searched for.
    let span =
        |request: &Request| tracing::debug_span!("request", method = %request.method(), path = request.uri().path());
    Router::new()
        .nest("/api/v1", api)
        .route("/healthz", get(health))
        .route("/readyz", get(readiness))
        .route("/ws/rooms/{room}", get(socket::upgrade))
        .route("/ws/account", get(socket::account::upgrade))
        .merge(web::router())
        .fallback(async || ApiError::not_found("No such route; the API is under /api/v1"))
        .layer(DefaultBodyLimit::max(limits::FRAME_BYTES))
        .layer(middleware::from_fn(korean::choose))
        .layer(middleware::from_fn_with_state(app.clone(), run_to_completion))
        // Past that layer, so that a wait ends when its caller hangs up.
        .merge(mcp::router(&app))
        .merge(openai::router())
        .layer(RequestBodyTimeoutLayer::new(BODY_TIMEOUT))
        .layer(middleware::map_response_with_state(app.clone(), count))
        .layer(TraceLayer::new_for_http().make_span_with(span))
        .with_state(app)
}

/// Keeps a change going if its caller hangs up, so that it is never stored without reaching the live rooms.
async fn run_to_completion(State(app): State<App>, request: Request, next: Next) -> Response {
    if request.method().is_safe() {
        return next.run(request).await;
    }
    app.tasks.spawn(next.run(request)).await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

async fn health(State(app): State<App>) -> ApiResult<Json<Value>> {
    app.store.ping().await?;
    let version = env!("CARGO_PKG_VERSION");
    let rooms = app.rooms.running().len();
    Ok(Json(json!({"status": "ok", "components": {"database": "ok"}, "version": version, "active_rooms": rooms})))
}

/// Health says that the database can be read. This also says that a write could begin.
async fn readiness(State(app): State<App>) -> ApiResult<Json<Value>> {
    let is_ready = !app.shutdown.is_cancelled()
        && tokio::time::timeout(READY_WITHIN, app.store.ping_writer()).await.is_ok_and(|pinged| pinged.is_ok());
    let not_ready = || ApiError::new(ErrorCode::Unavailable, "The server is stopping, or cannot write to its database");
    is_ready.then(|| Json(json!({"status": "ready"}))).ok_or_else(not_ready)
}

async fn count(State(app): State<App>, response: Response) -> Response {
    app.rooms.metrics().responded(response.status().as_u16());
    response
}

fn created<T>(body: T) -> Created<T> {
    (StatusCode::CREATED, Json(body))
}

fn check_model(model: Option<&str>) -> ApiResult<()> {
    if model.is_some_and(|model| model.len() > limits::MODEL_BYTES || model.contains(is_control)) {
        return Err(ApiError::invalid("A model's name is one line of at most 256 bytes; shorten it"));
    }
    Ok(())
}

fn check_password(app: &App, password: &Secret) -> ApiResult<()> {
    // Open registration is Anygarden's behaviour, and Anygarden has no password rules.
    let shortest = if app.open_registration { 1 } else { MIN_PASSWORD_CHARS };
    if password.expose().chars().count() < shortest {
        return Err(ApiError::invalid(format!("A password has at least {shortest} characters; choose a longer one")));
    }
    Ok(())
}

fn check_description(description: Option<&String>) -> ApiResult<()> {
    if description.is_some_and(|text| text.len() > DESCRIPTION_BYTES) {
        return Err(ApiError::invalid(format!("A description has at most {DESCRIPTION_BYTES} bytes; shorten it")));
    }
    Ok(())
}
