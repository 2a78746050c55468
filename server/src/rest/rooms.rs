//! Rooms and their settings.

use super::extract::{Body, Query};
use super::{Created, agents, check_description, created, projects};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult, OnConflict};
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use pergola_core::{access::Permission, names, spending::check_budget};
use pergola_rooms::tabs::News;
use pergola_wire::rest::{NewRoom, RoomDetail, RoomFilter, RoomPatch};
use pergola_wire::{Kind, Participant, Room, Strategy, build};

const NAME_TAKEN: &str = "A room with that name exists here already; choose another name, or ask to be added to it";

/// The caller's rooms. A server admin sees all.
#[utoipa::path(get, path = "/rooms", params(RoomFilter), responses((status = 200, body = Vec<Room>)))]
pub async fn list(
    State(app): State<App>,
    caller: Caller,
    Query(filter): Query<RoomFilter>,
) -> ApiResult<Json<Vec<Room>>> {
    Ok(Json(visible(&app, &caller, &filter).await?))
}

/// The caller's rooms under this one.
#[utoipa::path(get, path = "/rooms/{room}/sub-rooms", params(RoomFilter), responses((status = 200, body = Vec<Room>)))]
pub async fn list_sub_rooms(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Query(filter): Query<RoomFilter>,
) -> ApiResult<Json<Vec<Room>>> {
    let parent = app.require(&caller, &room, Permission::View).await?.room;
    let mut rooms = visible(&app, &caller, &filter).await?;
    rooms.retain(|room| room.parent_room_id.as_ref() == Some(&parent.id));
    Ok(Json(rooms))
}

async fn visible(app: &App, caller: &Caller, filter: &RoomFilter) -> ApiResult<Vec<Room>> {
    let records = app.store.rooms(&caller.account.id, caller.account.is_admin).await?;
    let matches = |room: &Room| {
        (filter.project_id.is_none() || room.project_id == filter.project_id)
            && filter.name.as_ref().is_none_or(|name| room.name == *name)
    };
    Ok(records.into_iter().map(|record| record.room).filter(matches).collect())
}

/// Create a room, with the caller as its owner.
#[utoipa::path(post, path = "/rooms", request_body = NewRoom, responses((status = 201, body = Room)))]
pub async fn create(State(app): State<App>, caller: Caller, Body(new): Body<NewRoom>) -> ApiResult<Created<Room>> {
    let parent = new.parent_room_id.clone();
    create_under(&app, &caller, parent.as_ref().map(|id| id.as_str()), new).await
}

/// Create a room under this one.
#[utoipa::path(post, path = "/rooms/{room}/sub-rooms", request_body = NewRoom, responses((status = 201, body = Room)))]
pub async fn create_sub_room(
    State(app): State<App>,
    caller: Caller,
    Path(parent): Path<String>,
    Body(new): Body<NewRoom>,
) -> ApiResult<Created<Room>> {
    create_under(&app, &caller, Some(&parent), new).await
}

async fn create_under(app: &App, caller: &Caller, parent: Option<&str>, mut new: NewRoom) -> ApiResult<Created<Room>> {
    caller.require_user()?;
    new.name = names::title(&new.name)?.to_owned();
    check_description(new.description.as_ref())?;
    let mut others: Vec<Participant> = Vec::new();
    if let Some(parent) = parent {
        let parent = app.require(caller, parent, Permission::Post).await?.room;
        others = app.roster(&parent.id).await?;
        others.retain(|member| member.kind != Kind::Guest);
        (new.parent_room_id, new.project_id) = (Some(parent.id), parent.project_id);
    } else if let Some(project) = &new.project_id {
        projects::find(app, caller, project).await?;
    }
    if new.participants.iter().any(|id| others.iter().all(|member| member.id != *id)) {
        return Err(ApiError::invalid("participants takes participant ids of the parent room; check them"));
    }
    others.retain(|member| new.participants.contains(&member.id) && member.account_id() != Some(&caller.account.id));
    let accounts: Vec<_> = others.iter().filter_map(Participant::account_id).cloned().collect();
    let members = [&accounts[..], std::slice::from_ref(&caller.account.id)].concat();
    for agent in others.iter().filter_map(|member| member.agent_id.as_ref()) {
        agents::require_owner_among(app, &agents::find(app, agent.as_str()).await?, &members).await?;
    }
    let id = app.store.create_room(&new, &caller.account.id, &accounts).await.on_conflict(NAME_TAKEN)?;
    for member in members {
        app.rooms.announce(News::Account(member));
    }
    for agent in others.iter().filter_map(|member| member.agent_id.as_ref()) {
        app.summon(agent, &id).await?;
    }
    Ok(created(app.require(caller, id.as_str(), Permission::View).await?.room))
}

/// A room with its members.
#[utoipa::path(get, path = "/rooms/{room}", responses((status = 200, body = RoomDetail)))]
pub async fn show(State(app): State<App>, caller: Caller, Path(room): Path<String>) -> ApiResult<Json<RoomDetail>> {
    let record = app.require(&caller, &room, Permission::View).await?;
    Ok(Json(build!(RoomDetail {
        participants: app.roster(&record.room.id).await?,
        last_seq: app.store.last_seq(&record.room.id).await?,
        held_from: record.flow.chain.held_from(),
        room: record.room,
    })))
}

/// Change or archive a room.
#[utoipa::path(patch, path = "/rooms/{room}", request_body = RoomPatch, responses((status = 200, body = Room)))]
pub async fn update(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Body(mut patch): Body<RoomPatch>,
) -> ApiResult<Json<Room>> {
    let id = app.require(&caller, &room, Permission::Manage).await?.room.id;
    patch.name = patch.name.as_deref().map(names::title).transpose()?.map(str::to_owned);
    check_description(patch.description.as_ref())?;
    patch.budget.as_ref().map(check_budget).transpose()?;
    if patch.speaker_strategy == Some(Strategy::Unknown) {
        let known = "auto, mentioned_only, first_responder, listen_only, round_robin, orchestrator";
        return Err(ApiError::invalid(format!("This server has no such speaker_strategy; use one of {known}")));
    }
    if patch.answer_seconds.is_some_and(|seconds| !(1..=24 * 3600).contains(&seconds)) {
        return Err(ApiError::invalid("answer_seconds is from 1 to 86400; choose another"));
    }
    if let Some(agent) = patch.orchestrator_agent_id.as_ref().filter(|agent| !agent.as_str().is_empty())
        && app.roster(&id).await?.iter().all(|member| member.agent_id.as_ref() != Some(agent))
    {
        return Err(ApiError::invalid("The orchestrator is not an agent of this room; add it first"));
    }
    app.store.update_room(&id, &patch).await.on_conflict(NAME_TAKEN)?;
    crate::retention::apply(&app, &id, patch.retention_days.unwrap_or(0)).await?;
    app.rooms.refresh(&id).await;
    Ok(Json(app.require(&caller, id.as_str(), Permission::View).await?.room))
}

/// Delete a room with its messages and files.
#[utoipa::path(delete, path = "/rooms/{room}", responses((status = 204)))]
pub async fn remove(State(app): State<App>, caller: Caller, Path(room): Path<String>) -> ApiResult<StatusCode> {
    let id = app.require(&caller, &room, Permission::Own).await?.room.id;
    app.store.delete_room(&id).await.on_conflict("The room still has sub-rooms; delete them first")?;
    app.rooms.refresh(&id).await;
    Ok(StatusCode::NO_CONTENT)
}
