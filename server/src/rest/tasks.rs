//! A room's tasks.

use super::{Created, created, extract::Body};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use pergola_core::access::Permission;
use pergola_core::room::{Action, Outcome};
use pergola_wire::teams::{Task, TaskPatch};

/// A room's tasks, oldest first.
#[utoipa::path(get, path = "/rooms/{room}/tasks", responses((status = 200, body = Vec<Task>)))]
pub async fn list(State(app): State<App>, caller: Caller, Path(room): Path<String>) -> ApiResult<Json<Vec<Task>>> {
    let record = app.require(&caller, &room, Permission::Read).await?;
    let viewer = app.viewer(&caller, &record).await?;
    let mut tasks = app.store.board(&record.room.id).await?.tasks().to_vec();
    for task in &mut tasks {
        viewer.show_task(task);
    }
    Ok(Json(tasks))
}

/// Add a task. An agent that it is assigned to is woken.
#[utoipa::path(post, path = "/rooms/{room}/tasks", request_body = TaskPatch, responses((status = 201, body = Task)))]
pub async fn create(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Body(new): Body<TaskPatch>,
) -> ApiResult<Created<Task>> {
    act(&app, &caller, &room, Action::Task(None, new)).await.map(created)
}

/// Change a task.
#[utoipa::path(patch, path = "/rooms/{room}/tasks/{number}", request_body = TaskPatch, responses((status = 200, body = Task)))]
pub async fn update(
    State(app): State<App>,
    caller: Caller,
    Path((room, number)): Path<(String, String)>,
    Body(patch): Body<TaskPatch>,
) -> ApiResult<Json<Task>> {
    act(&app, &caller, &room, Action::Task(Some(parse(&number)?), patch)).await.map(Json)
}

/// Delete a task.
#[utoipa::path(delete, path = "/rooms/{room}/tasks/{number}", responses((status = 204)))]
pub async fn remove(
    State(app): State<App>,
    caller: Caller,
    Path((room, number)): Path<(String, String)>,
) -> ApiResult<StatusCode> {
    act(&app, &caller, &room, Action::DeleteTask(parse(&number)?)).await.map(|_| StatusCode::NO_CONTENT)
}

fn parse(number: &str) -> ApiResult<u32> {
    number.parse().map_err(|_| ApiError::not_found("A task is named by its number; list the tasks"))
}

async fn act(app: &App, caller: &Caller, room: &str, action: Action) -> ApiResult<Task> {
    let (record, member) = app.require_member(caller, room, Permission::Post).await?;
    app.limits.send_rate.wait(&member).await;
    let outcome = app.rooms.submit(&record.room.id, member, caller.account.token_version, action).await?;
    let Outcome::Task(mut task) = outcome else { unreachable!("this action gives a task") };
    app.viewer(caller, &record).await?.show_task(&mut task);
    Ok(task)
}
