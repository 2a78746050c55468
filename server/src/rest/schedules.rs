//! A room's schedules.

use super::{Created, created, extract::Body};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use pergola_core::{access::Permission, room::schedules::check_change};
use pergola_rooms::cron;
use pergola_store::{StoreError, new_id};
use pergola_wire::teams::{Schedule, SchedulePatch};
use pergola_wire::{AccountId, ErrorCode, ParticipantId, RoomId, ScheduleId, Timestamp, build, limits};

/// A room's schedules.
#[utoipa::path(get, path = "/rooms/{room}/schedules", responses((status = 200, body = Vec<Schedule>)))]
pub async fn list(State(app): State<App>, caller: Caller, Path(room): Path<String>) -> ApiResult<Json<Vec<Schedule>>> {
    caller.require_person()?;
    let room = app.require(&caller, &room, Permission::Read).await?.room;
    Ok(Json(app.store.schedules(&room.id).await?))
}

/// Have a prompt posted in the caller's name at set times.
#[utoipa::path(post, path = "/rooms/{room}/schedules", request_body = SchedulePatch, responses((status = 201, body = Schedule)))]
pub async fn create(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Body(mut new): Body<SchedulePatch>,
) -> ApiResult<Created<Schedule>> {
    caller.require_user()?;
    let (record, author) = app.require_member(&caller, &room, Permission::Post).await?;
    new.paused.get_or_insert(false);
    let schedule = patched(build!(Schedule { id: new_id(), author, time_zone: "UTC".to_owned() }), new)?;
    if !app.store.create_schedule(&record.room.id, &schedule).await? {
        return Err(ApiError::new(ErrorCode::TooLarge, "A room has at most 20 schedules; delete one"));
    }
    take_effect(&app, &record.room.id).await;
    Ok(created(schedule))
}

/// Change or pause a schedule. It speaks in its author's name, so a room admin can only pause it and undo that.
#[utoipa::path(patch, path = "/rooms/{room}/schedules/{id}", request_body = SchedulePatch, responses((status = 200, body = Schedule)))]
pub async fn update(
    State(app): State<App>,
    caller: Caller,
    Path((room, id)): Path<(String, ScheduleId)>,
    Body(patch): Body<SchedulePatch>,
) -> ApiResult<Json<Schedule>> {
    let (room, old, member) = find(&app, &caller, &room, &id).await?;
    change(&app, &room, old, &patch, &member).await.map(Json)
}

/// Pauses all that would be posted in the name of a person who can no longer sign in.
pub(super) async fn pause_all(app: &App, author: &AccountId) -> ApiResult<()> {
    for (room, member) in app.store.memberships(author).await? {
        for schedule in app.store.schedules(&room).await?.into_iter().filter(|schedule| schedule.author == member) {
            change(app, &room, schedule, &build!(SchedulePatch { paused: Some(true) }), &member).await?;
        }
    }
    Ok(())
}

/// A due time that passes meanwhile moves the schedule on, and the patch is then applied to that.
async fn change(
    app: &App,
    room: &RoomId,
    mut old: Schedule,
    patch: &SchedulePatch,
    by: &ParticipantId,
) -> ApiResult<Schedule> {
    loop {
        let was_due = old.next_at;
        old.paused_by = check_change(&old, patch, by)?;
        let new = patched(old, patch.clone())?;
        match app.store.update_schedule(&new, was_due).await {
            Err(StoreError::Conflict) => old = fetch(app, room, &new.id).await?,
            stored => {
                take_effect(app, room).await;
                return Ok(stored.map(|()| new)?);
            }
        }
    }
}

async fn fetch(app: &App, room: &RoomId, id: &ScheduleId) -> ApiResult<Schedule> {
    let found = app.store.schedules(room).await?.into_iter().find(|schedule| schedule.id == *id);
    found.ok_or_else(|| ApiError::not_found("Schedule not found; list the room's schedules"))
}

/// Delete a schedule.
#[utoipa::path(delete, path = "/rooms/{room}/schedules/{id}", responses((status = 204)))]
pub async fn remove(
    State(app): State<App>,
    caller: Caller,
    Path((room, id)): Path<(String, ScheduleId)>,
) -> ApiResult<StatusCode> {
    let (room, ..) = find(&app, &caller, &room, &id).await?;
    app.store.delete_schedule(&id).await?;
    take_effect(&app, &room).await;
    Ok(StatusCode::NO_CONTENT)
}

/// A schedule that is the caller's own, or in a room that the caller manages; and the caller as a member.
async fn find(app: &App, caller: &Caller, room: &str, id: &ScheduleId) -> ApiResult<(RoomId, Schedule, ParticipantId)> {
    caller.require_user()?;
    let (record, member) = app.require_member(caller, room, Permission::Read).await?;
    let schedule = fetch(app, &record.room.id, id).await?;
    if schedule.author != member {
        app.require(caller, room, Permission::Manage).await?;
    }
    Ok((record.room.id, schedule, member))
}

fn patched(mut schedule: Schedule, patch: SchedulePatch) -> ApiResult<Schedule> {
    let keeps_time = patch.cron.is_none() && patch.time_zone.is_none();
    if patch.prompt.as_ref().is_some_and(|prompt| prompt.trim() != schedule.prompt) {
        schedule.problem = None;
    }
    let fields = [
        (&mut schedule.cron, patch.cron),
        (&mut schedule.time_zone, patch.time_zone),
        (&mut schedule.prompt, patch.prompt),
    ];
    for (field, given) in fields {
        if let Some(text) = given {
            text.trim().clone_into(field);
        }
    }
    if schedule.prompt.is_empty() || schedule.prompt.len() > limits::PROMPT_BYTES {
        return Err(ApiError::invalid("A schedule's prompt has 1 byte to 16 KiB; reword it"));
    }
    let next = cron::next_after(&schedule, Timestamp::now())?;
    let is_paused = patch.paused.unwrap_or(schedule.next_at.is_none());
    schedule.next_at = (!is_paused).then_some(schedule.next_at.filter(|_| keeps_time).unwrap_or(next));
    Ok(schedule)
}

/// The room may not be running, and the schedule may be due before the scheduler's next round.
async fn take_effect(app: &App, room: &RoomId) {
    let _running = app.rooms.inbox(room);
    app.rooms.refresh(room).await;
}
