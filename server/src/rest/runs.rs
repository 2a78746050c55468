//! Runs: gates, phases and team sessions.

use super::extract::{Body, Query};
use super::{Created, created};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use axum::Json;
use axum::extract::{Path, State};
use pergola_core::access::Permission;
use pergola_core::room::{Action, Outcome, RunAction};
use pergola_wire::runs::{Act, NewRun, Run, RunLog, RunLogQuery};
use pergola_wire::{Message, RunId, limits};

/// Start a run. A room has at most 8 in progress.
#[utoipa::path(post, path = "/rooms/{room}/runs", request_body = NewRun, responses((status = 201, body = Run)))]
pub async fn start(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Body(new): Body<NewRun>,
) -> ApiResult<Created<Run>> {
    let (record, starter) = app.require_member(&caller, &room, Permission::Post).await?;
    app.limits.send_rate.wait(&starter).await;
    let starting = Action::Run(RunAction::Start(Box::new(new)));
    let task = app.rooms.submit(&record.room.id, starter, caller.account.token_version, starting).await?.into_message();
    let mark = task
        .metadata
        .run()
        .ok_or_else(|| ApiError::conflict("An earlier message has that client_id; use a new one"))?;
    app.store.run(&record.room.id, &mark.id).await?.map(created).ok_or_else(missing)
}

/// The room's latest 20 runs and all that are in progress, newest first.
#[utoipa::path(get, path = "/rooms/{room}/runs", responses((status = 200, body = Vec<Run>)))]
pub async fn list(State(app): State<App>, caller: Caller, Path(room): Path<String>) -> ApiResult<Json<Vec<Run>>> {
    let record = app.require(&caller, &room, Permission::Read).await?;
    let viewer = app.viewer(&caller, &record).await?;
    let mut runs = app.store.runs(&record.room.id).await?;
    for run in &mut runs {
        viewer.show_run(run);
    }
    Ok(Json(runs))
}

/// One run.
#[utoipa::path(get, path = "/rooms/{room}/runs/{run}", responses((status = 200, body = Run)))]
pub async fn show(
    State(app): State<App>,
    caller: Caller,
    Path((room, run)): Path<(String, RunId)>,
) -> ApiResult<Json<Run>> {
    let record = app.require(&caller, &room, Permission::Read).await?;
    let mut run = app.store.run(&record.room.id, &run).await?.ok_or_else(missing)?;
    app.viewer(&caller, &record).await?.show_run(&mut run);
    Ok(Json(run))
}

/// A run and a page of its entries, as of one moment.
#[utoipa::path(get, path = "/rooms/{room}/runs/{run}/log", params(RunLogQuery), responses((status = 200, body = RunLog)))]
pub async fn log(
    State(app): State<App>,
    caller: Caller,
    Path((room, run)): Path<(String, RunId)>,
    Query(query): Query<RunLogQuery>,
) -> ApiResult<Json<RunLog>> {
    let record = app.require(&caller, &room, Permission::Read).await?;
    let viewer = app.viewer(&caller, &record).await?;
    let mut log = app.store.run_log(&record.room.id, &run, query.since_seq).await?.ok_or_else(missing)?;
    log.messages.retain(|message| viewer.sees_in(&log.run, message));
    viewer.show_run(&mut log.run);
    Ok(Json(log))
}

/// Write, propose, vote, add a note or stop. The answer is the entry that it made, or null if it changed nothing.
#[utoipa::path(post, path = "/rooms/{room}/runs/{run}/acts", request_body = Act, responses((status = 200, body = Option<Message>)))]
pub async fn act(
    State(app): State<App>,
    caller: Caller,
    Path((room, run)): Path<(String, RunId)>,
    Body(act): Body<Act>,
) -> ApiResult<Json<Option<Message>>> {
    let (record, member) = app.require_member(&caller, &room, Permission::Post).await?;
    if act.client_id.as_ref().is_some_and(|id| id.len() > limits::CLIENT_ID_BYTES) {
        return Err(ApiError::invalid("client_id has at most 128 bytes; use a UUID"));
    }
    app.limits.send_rate.wait(&member).await;
    let acting = Action::Run(RunAction::Act(run, act));
    Ok(Json(match app.rooms.submit(&record.room.id, member, caller.account.token_version, acting).await? {
        Outcome::Unchanged => None,
        outcome => Some(outcome.into_message()),
    }))
}

fn missing() -> ApiError {
    ApiError::not_found("Run not found")
}
