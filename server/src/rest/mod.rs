//! The HTTP routes. A handler extracts, authorises, calls the store or a room, and answers.

mod accounts;
mod agents;
mod extract;
mod invites;
mod members;
mod messages;
mod projects;
mod rooms;
mod turns;

use crate::app::App;
use crate::error::{ApiError, ApiResult};
use crate::{page, socket};
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, patch, post, put};
use axum::{Json, Router};
use pergola_wire::limits;
use serde_json::{Value, json};
use std::time::Duration;
use tower_http::timeout::RequestBodyTimeoutLayer;
use tower_http::trace::TraceLayer;

const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const DESCRIPTION_BYTES: usize = 2048;

type Created<T> = (StatusCode, Json<T>);

pub fn router(app: App) -> Router {
    let api = Router::new()
        .route("/auth/setup", get(accounts::setup_status))
        .route("/auth/register", post(accounts::register))
        .route("/auth/login", post(accounts::login))
        .route("/auth/me", get(accounts::me))
        .route("/auth/proof", get(accounts::proof))
        .route("/users", get(accounts::list))
        .route("/invites", get(invites::list).post(invites::create))
        .route("/invites/{invite}", delete(invites::revoke))
        .route("/projects", get(projects::list).post(projects::create))
        .route("/projects/{project}", delete(projects::remove))
        .route("/agents", get(agents::list).post(agents::create))
        .route("/agents/{agent}", get(agents::show).put(agents::update).patch(agents::update).delete(agents::remove))
        .route("/agents/{agent}/token", post(agents::issue_token).delete(agents::revoke_tokens))
        .route("/rooms", get(rooms::list).post(rooms::create))
        .route("/rooms/{room}", get(rooms::show).patch(rooms::update).delete(rooms::remove))
        .route("/rooms/{room}/sub-rooms", get(rooms::list_sub_rooms).post(rooms::create_sub_room))
        .route("/rooms/{room}/representative", put(members::set_representative))
        .route("/rooms/{room}/participants", get(members::list).post(members::add))
        .route("/rooms/{room}/participants/{participant}", patch(members::update).delete(members::remove))
        .route("/rooms/{room}/messages", get(messages::history).post(messages::post))
        .route("/rooms/{room}/turns", get(turns::list))
        .route("/rooms/{room}/memory", get(turns::memory))
        .route("/rooms/{room}/continue", post(turns::resume_chain))
        .route("/rooms/{room}/stop", post(turns::stop))
        .route("/rooms/{room}/retry", post(turns::retry))
        .route("/search", get(messages::search));
    // Only the path is traced: a query can hold what someone searched for.
    let span =
        |request: &Request| tracing::debug_span!("request", method = %request.method(), path = request.uri().path());
    Router::new()
        .nest("/api/v1", api)
        .route("/healthz", get(health))
        .route("/ws/rooms/{room}", get(socket::upgrade))
        .merge(page::router())
        .fallback(async || ApiError::not_found("No such route; the API is under /api/v1"))
        .layer(DefaultBodyLimit::max(limits::FRAME_BYTES))
        .layer(middleware::from_fn_with_state(app.clone(), run_to_completion))
        .layer(RequestBodyTimeoutLayer::new(BODY_TIMEOUT))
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
    let (version, rooms) = (env!("CARGO_PKG_VERSION"), app.rooms.running());
    Ok(Json(json!({"status": "ok", "components": {"database": "ok"}, "version": version, "active_rooms": rooms})))
}

fn created<T>(body: T) -> Created<T> {
    (StatusCode::CREATED, Json(body))
}

fn check_description(description: Option<&String>) -> ApiResult<()> {
    if description.is_some_and(|text| text.len() > DESCRIPTION_BYTES) {
        return Err(ApiError::invalid(format!("A description has at most {DESCRIPTION_BYTES} bytes; shorten it")));
    }
    Ok(())
}
