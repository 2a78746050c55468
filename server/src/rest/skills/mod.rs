//! Skills, which a server admin uploads and attaches to agents.

mod upload;

use super::{Created, agents, created, extract::Query};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult, OnConflict};
use axum::body::{Body, to_bytes};
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use pergola_store::StoreError;
use pergola_wire::skills::{MAIN_FILE, Skill, SkillFolder, SkillText, SkillTextQuery, SkillUpload};

/// Every prompt of the agent has their descriptions.
const SKILLS_OF_AGENT: usize = 50;

/// The server's skills.
#[utoipa::path(get, path = "/skills", responses((status = 200, body = Vec<Skill>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Skill>>> {
    caller.require_admin()?;
    Ok(Json(app.store.skills().await?))
}

/// Upload a skill in the Agent Skills format, as a zip or as a folder.
#[utoipa::path(
    post, path = "/skills",
    params(SkillUpload),
    request_body(content((SkillFolder = "application/json"), ("application/zip"))),
    responses((status = 201, body = Skill))
)]
pub async fn create(
    State(app): State<App>,
    caller: Caller,
    Query(options): Query<SkillUpload>,
    body: Body,
) -> ApiResult<Created<Skill>> {
    caller.require_admin()?;
    let body = to_bytes(body, upload::BODY_BYTES).await.map_err(|_| upload::too_large())?;
    let reading = tokio::task::spawn_blocking(move || {
        let skill = pergola_sdk::Skill::from_files(upload::files(&body)?);
        skill.map_err(|cause| ApiError::invalid(format!("That is not a valid skill: {cause}")))
    });
    let new = reading.await.unwrap_or_else(|panic| std::panic::resume_unwind(panic.into_panic()))?;
    let saved = app.store.save_skill(&new.name, &new.description, &new.files, options.replace).await;
    saved.on_conflict(format!("There is a skill named {} already; replace it, or rename this one", new.name))?;
    let mut skill = app.store.skills().await?.into_iter().find(|skill| skill.name == new.name).ok_or_else(missing)?;
    skill.left_out = new.left_out;
    Ok(created(skill))
}

/// Delete a skill. Its agents lose it.
#[utoipa::path(delete, path = "/skills/{skill}", responses((status = 204)))]
pub async fn remove(State(app): State<App>, caller: Caller, Path(skill): Path<String>) -> ApiResult<StatusCode> {
    caller.require_admin()?;
    app.store.delete_skill(&skill).await?.then_some(StatusCode::NO_CONTENT).ok_or_else(missing)
}

/// One file of a skill, for a server admin or an agent that has it.
#[utoipa::path(get, path = "/skills/{skill}/text", params(SkillTextQuery), responses((status = 200, body = SkillText)))]
pub async fn text(
    State(app): State<App>,
    caller: Caller,
    Path(skill): Path<String>,
    Query(query): Query<SkillTextQuery>,
) -> ApiResult<Json<SkillText>> {
    if !caller.account.is_agent() {
        caller.require_admin()?;
    } else if app.store.skills_of(&caller.account.id).await?.iter().all(|offer| offer.name != skill) {
        return Err(ApiError::forbidden("This agent has no skill of that name; use one that its prompt lists"));
    }
    let text = app.store.skill_text(&skill, query.path.as_deref().unwrap_or(MAIN_FILE)).await?;
    text.map(Json).ok_or_else(|| ApiError::not_found("There is no such skill, or it has no such file; check the name"))
}

/// Give an agent a skill, from its next prompt on.
#[utoipa::path(put, path = "/agents/{agent}/skills/{skill}", responses((status = 204)))]
pub async fn attach(
    State(app): State<App>,
    caller: Caller,
    Path((agent, skill)): Path<(String, String)>,
) -> ApiResult<StatusCode> {
    caller.require_admin()?;
    let agent = agents::find(&app, &agent).await?.id;
    if app.store.skills_of(&agent).await?.iter().filter(|other| other.name != skill).count() >= SKILLS_OF_AGENT {
        return Err(ApiError::invalid(format!("An agent has at most {SKILLS_OF_AGENT} skills; detach one")));
    }
    match app.store.attach_skill(&agent, &skill).await {
        Err(StoreError::Conflict) => Err(missing()),
        attached => Ok(attached.map(|()| StatusCode::NO_CONTENT)?),
    }
}

/// Take a skill from an agent.
#[utoipa::path(delete, path = "/agents/{agent}/skills/{skill}", responses((status = 204)))]
pub async fn detach(
    State(app): State<App>,
    caller: Caller,
    Path((agent, skill)): Path<(String, String)>,
) -> ApiResult<StatusCode> {
    caller.require_admin()?;
    let agent = agents::find(&app, &agent).await?.id;
    app.store.detach_skill(&agent, &skill).await?.then_some(StatusCode::NO_CONTENT).ok_or_else(missing)
}

fn missing() -> ApiError {
    ApiError::not_found("Skill not found")
}
