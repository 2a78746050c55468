//! Projects, which group rooms.

use super::{Created, check_description, created, extract::Body};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult, OnConflict};
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use pergola_core::names;
use pergola_rooms::tabs::News;
use pergola_wire::ProjectId;
use pergola_wire::rest::{NewProject, Project};

/// The caller's projects.
#[utoipa::path(get, path = "/projects", responses((status = 200, body = Vec<Project>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Project>>> {
    Ok(Json(app.store.projects(&caller.account).await?))
}

/// Create a project.
#[utoipa::path(post, path = "/projects", request_body = NewProject, responses((status = 201, body = Project)))]
pub async fn create(
    State(app): State<App>,
    caller: Caller,
    Body(mut new): Body<NewProject>,
) -> ApiResult<Created<Project>> {
    caller.require_user()?;
    new.name = names::title(&new.name)?.to_owned();
    check_description(new.description.as_ref())?;
    let id = app.store.create_project(&new, &caller.account.id).await?;
    app.rooms.announce(News::Directory);
    Ok(created(find(&app, &caller, &id).await?))
}

/// Delete a project that has no rooms.
#[utoipa::path(delete, path = "/projects/{id}", responses((status = 204)))]
pub async fn remove(State(app): State<App>, caller: Caller, Path(id): Path<ProjectId>) -> ApiResult<StatusCode> {
    if !find(&app, &caller, &id).await?.can_delete {
        return Err(ApiError::forbidden("Only its creator or an admin can delete a project"));
    }
    app.store.delete_project(&id).await.on_conflict("The project still has rooms; delete them first")?;
    app.rooms.announce(News::Directory);
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn find(app: &App, caller: &Caller, id: &ProjectId) -> ApiResult<Project> {
    let visible = app.store.projects(&caller.account).await?;
    visible.into_iter().find(|project| project.id == *id).ok_or_else(|| ApiError::not_found("Project not found"))
}
