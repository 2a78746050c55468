//! A room's members and their roles.

use super::{Created, agents::require_owner_among, created, extract::Body};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult, OnConflict};
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use pergola_core::access::Permission;
use pergola_store::{AccountRecord, RoomRecord};
use pergola_wire::rest::{NewParticipant, NewRepresentative, ParticipantPatch, Representative};
use pergola_wire::{Kind, Participant, ParticipantId, Role, RoomId, build};

/// A room's members.
#[utoipa::path(get, path = "/rooms/{room}/participants", responses((status = 200, body = Vec<Participant>)))]
pub async fn list(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
) -> ApiResult<Json<Vec<Participant>>> {
    let room = app.require(&caller, &room, Permission::View).await?.room;
    Ok(Json(app.roster(&room.id).await?))
}

/// Add a person or an agent.
#[utoipa::path(
    post, path = "/rooms/{room}/participants",
    request_body = NewParticipant,
    responses((status = 201, body = Participant))
)]
pub async fn add(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Body(new): Body<NewParticipant>,
) -> ApiResult<Created<Participant>> {
    let role = new.role.unwrap_or_default();
    let named = named_account(&app, &new).await;
    // Whoever may post may bring their own agent.
    let is_own = named.as_ref().is_ok_and(|account| is_own_agent(&caller, account));
    let permission = if is_own && !caller.account.is_admin { Permission::Post } else { permission_over(role) };
    let RoomRecord { room, membership, .. } = app.require(&caller, &room, permission).await?;
    if room.is_dm && membership.is_none() {
        return Err(ApiError::forbidden("Only its own members can add to a direct room; ask one of them"));
    }
    let account = named?;
    if account.kind() == Kind::Guest {
        return Err(ApiError::invalid("A guest belongs to one room; send them an invitation"));
    }
    check_role(role, account.kind())?;
    if account.owner().is_some() {
        let members = app.store.members(&room.id).await?;
        let members = Vec::from_iter(members.iter().filter_map(|member| member.participant.account_id().cloned()));
        require_owner_among(&app, &account, &members).await?;
    }
    let already = format!("{} is already a member of this room", account.name);
    let id = app.store.add_member(&room.id, &account.id, role).await.on_conflict(already)?;
    app.rooms.refresh_member(&room.id, &account.id, account.is_agent()).await;
    if account.is_agent() {
        app.summon(&account.id, &room.id).await?;
    }
    Ok(created(find(&app, &room.id, &id).await?))
}

async fn named_account(app: &App, new: &NewParticipant) -> ApiResult<AccountRecord> {
    let account = match (&new.user_id, &new.agent_id, &new.name) {
        (Some(id), None, None) => app.store.account(id).await?.filter(|account| !account.is_agent()),
        (None, Some(id), None) => app.store.account(id).await?.filter(AccountRecord::is_agent),
        (None, None, Some(email)) if email.contains('@') => {
            app.store.account_by_email(&email.trim().to_lowercase()).await?
        }
        (None, None, Some(name)) => app.store.account_by_name(name).await?,
        _ => return Err(ApiError::invalid("Give exactly one of user_id, agent_id and name")),
    };
    account.ok_or_else(|| ApiError::not_found("No such person or agent; invite the person or create the agent first"))
}

/// Change a member's role.
#[utoipa::path(
    patch, path = "/rooms/{room}/participants/{id}",
    request_body = ParticipantPatch,
    responses((status = 200, body = Participant))
)]
pub async fn update(
    State(app): State<App>,
    caller: Caller,
    Path((room, id)): Path<(String, ParticipantId)>,
    Body(patch): Body<ParticipantPatch>,
) -> ApiResult<Json<Participant>> {
    let room = app.require(&caller, &room, permission_over(patch.role)).await?.room;
    let member = find(&app, &room.id, &id).await?;
    app.require(&caller, room.id.as_str(), permission_over(member.role)).await?;
    check_role(patch.role, member.kind)?;
    change(&app, &member, Some(patch.role)).await?;
    Ok(Json(find(&app, &room.id, &id).await?))
}

/// Removes a member. Anyone may leave, and take their own agents out.
#[utoipa::path(delete, path = "/rooms/{room}/participants/{id}", responses((status = 204)))]
pub async fn remove(
    State(app): State<App>,
    caller: Caller,
    Path((room, id)): Path<(String, ParticipantId)>,
) -> ApiResult<StatusCode> {
    let room = app.require(&caller, &room, Permission::View).await?.room;
    let member = find(&app, &room.id, &id).await?;
    let account = app.store.account(&member.account_id().cloned().unwrap_or_default()).await?;
    if !account.is_some_and(|account| account.id == caller.account.id || is_own_agent(&caller, &account)) {
        app.require(&caller, room.id.as_str(), permission_over(member.role)).await?;
    }
    change(&app, &member, None).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Choose the room's default agent.
#[utoipa::path(
    put, path = "/rooms/{room}/representative",
    request_body = NewRepresentative,
    responses((status = 200, body = Representative))
)]
pub async fn set_representative(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Body(new): Body<NewRepresentative>,
) -> ApiResult<Json<Representative>> {
    let room = app.require(&caller, &room, Permission::Manage).await?.room;
    if new.agent_id.is_some() && app.roster(&room.id).await?.iter().all(|member| member.agent_id != new.agent_id) {
        return Err(ApiError::invalid("That agent is not a member of this room; add it first"));
    }
    app.store.set_representative(&room.id, new.agent_id.as_ref()).await?;
    app.rooms.refresh(&room.id).await;
    Ok(Json(build!(Representative { room_id: room.id, representative_agent_id: new.agent_id })))
}

async fn change(app: &App, member: &Participant, role: Option<Role>) -> ApiResult<()> {
    let Some(agents) = app.store.change_member(member, role).await? else {
        return Err(ApiError::conflict("That is the room's last owner; make someone else an owner first"));
    };
    for agent in agents {
        app.rooms.refresh_member(&member.room_id, &agent, true).await;
    }
    let account = member.account_id().cloned().unwrap_or_default();
    app.rooms.refresh_member(&member.room_id, &account, member.is_agent()).await;
    Ok(())
}

pub(super) async fn find(app: &App, room: &RoomId, id: &ParticipantId) -> ApiResult<Participant> {
    let member = app.store.member(room, id).await?.ok_or_else(|| ApiError::not_found("Participant not found"))?;
    let mut member = member.participant;
    member.online = app.rooms.is_present(&member) || !app.online(vec![id]).await?.is_empty();
    Ok(member)
}

fn is_own_agent(caller: &Caller, account: &AccountRecord) -> bool {
    account.owner().as_ref() == Some(&caller.account.id)
}

/// What it takes to give a role, or to change someone who has it.
fn permission_over(role: Role) -> Permission {
    if role == Role::Owner { Permission::Own } else { Permission::Manage }
}

fn check_role(role: Role, kind: Kind) -> ApiResult<()> {
    match role {
        Role::Observer | Role::Member => Ok(()),
        Role::Admin | Role::Owner if kind == Kind::User => Ok(()),
        // An agent that could change settings could lift the limits that it is under.
        Role::Admin | Role::Owner => {
            Err(ApiError::invalid("An agent or a guest can be an observer or a member; choose one"))
        }
        _ => Err(ApiError::invalid("No such role; use observer, member, admin or owner")),
    }
}
