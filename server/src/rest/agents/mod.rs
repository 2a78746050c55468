//! Agents and their tokens. A path names an agent by id or by name.

mod hosting;
mod owners;

pub(super) use owners::{require_leave_to_add, require_owner_among};

use super::{Created, check_description, created, extract::Body};
use crate::app::App;
use crate::auth::{AGENT_TOKEN_PREFIX, Caller, random_secret};
use crate::error::{ApiError, ApiResult, OnConflict};
use crate::hosting::orders;
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use pergola_core::{names, spending::check_budget};
use pergola_rooms::tabs::News;
use pergola_sdk::engine::EngineKind;
use pergola_store::AccountRecord;
use pergola_store::digest;
use pergola_wire::rest::{Agent, AgentPatch, AgentStatus, Callers, NewAgent, NewRoom, NewToken, Secret};
use pergola_wire::{AccountId, Room, build};

const NAME_TAKEN: &str = "A person or agent has that name already; choose another";
/// Every roster carries the list.
const MAX_CALLERS: usize = 100;

/// The server's agents.
#[utoipa::path(get, path = "/agents", responses((status = 200, body = Vec<Agent>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Agent>>> {
    caller.require_user()?;
    let mut agents = Vec::new();
    for account in app.store.accounts(true).await? {
        agents.push(describe(&app, &caller, account, None).await?);
    }
    Ok(Json(agents))
}

/// One agent.
#[utoipa::path(get, path = "/agents/{agent}", responses((status = 200, body = Agent)))]
pub async fn show(State(app): State<App>, caller: Caller, Path(agent): Path<String>) -> ApiResult<Json<Agent>> {
    caller.require_user()?;
    Ok(Json(describe(&app, &caller, find(&app, &agent).await?, None).await?))
}

/// Create an agent. Its token is returned this once.
#[utoipa::path(post, path = "/agents", request_body = NewAgent, responses((status = 201, body = Agent)))]
pub async fn create(
    State(app): State<App>,
    caller: Caller,
    Body(mut new): Body<NewAgent>,
) -> ApiResult<Created<Agent>> {
    let owner = owners::of_new_agent(&app, &caller, new.owner.as_deref()).await?;
    new.owner = Some(owner.id.to_string());
    new.name = names::member(&new.name)?.to_owned();
    new.engine.as_deref().map(names::title).transpose()?;
    check_description(new.description.as_ref())?;
    let mut is_guarded = !owner.is_admin;
    if let Some(hosting) = &mut new.hosting {
        let source = hosting::check_new(&app, &caller, &owner.id, hosting).await?;
        new.engine = source.engine;
        is_guarded |= source.is_guarded;
    }
    // What joins through MCP is usually a coding agent too.
    is_guarded |=
        new.engine.as_deref().is_some_and(|name| name == "mcp" || name.parse().is_ok_and(EngineKind::is_coding_agent));
    new.callers = callers(&app, new.callers, is_guarded.then_some(&owner.id)).await?;
    let rooms = owners::rooms_to_join(&app, &caller, &owner, &new.rooms).await?;
    let token = random_secret(AGENT_TOKEN_PREFIX);
    let id = app.store.create_agent(&new, &digest(token.expose()), &rooms).await.on_conflict(NAME_TAKEN)?;
    app.refresh_account(&id).await?;
    Ok(created(describe(&app, &caller, find(&app, id.as_str()).await?, Some(token)).await?))
}

/// Change an agent.
#[utoipa::path(
    method(put, patch), path = "/agents/{agent}",
    request_body = AgentPatch,
    responses((status = 200, body = Agent))
)]
pub async fn update(
    State(app): State<App>,
    caller: Caller,
    Path(agent): Path<String>,
    Body(mut patch): Body<AgentPatch>,
) -> ApiResult<Json<Agent>> {
    let agent = find_managed(&app, &caller, &agent).await?;
    patch.name = patch.name.as_deref().map(names::member).transpose()?.map(str::to_owned);
    patch.engine.as_deref().map(names::title).transpose()?;
    check_description(patch.description.as_ref())?;
    patch.owner = owners::after_change(&app, &caller, &agent, patch.owner.as_deref()).await?;
    if let Some(budget) = &patch.budget {
        check_budget(budget)?;
        hosting::require_leave_to_spend(&caller, agent.hosting().as_ref())?;
    }
    let mut sole_caller = None;
    if let Some(change) = &mut patch.hosting
        && let Some(source) = hosting::check_change(&app, &caller, &agent, change).await?
    {
        patch.engine = source.engine.or(patch.engine);
        if source.is_guarded && agent.callers().is_none() && !hosting::is_guarded(&app, &agent).await {
            sole_caller = Some(&caller.account.id);
        }
    }
    patch.callers = callers(&app, patch.callers, sole_caller).await?;
    if patch.context_window_opt_out_set == Some(false) {
        patch.context_window_opt_out = None;
    }
    app.store.update_agent(&agent.id, &patch).await.on_conflict(NAME_TAKEN)?;
    app.refresh_account(&agent.id).await?;
    Ok(Json(describe(&app, &caller, find(&app, agent.id.as_str()).await?, None).await?))
}

/// Delete an agent. Its messages stay.
#[utoipa::path(delete, path = "/agents/{agent}", responses((status = 204)))]
pub async fn remove(State(app): State<App>, caller: Caller, Path(agent): Path<String>) -> ApiResult<StatusCode> {
    let id = find_managed(&app, &caller, &agent).await?.id;
    let memberships = app.store.memberships(&id).await?;
    app.store.delete_agent(&id).await?;
    for (room, _) in memberships {
        app.rooms.refresh(&room).await;
    }
    app.rooms.announce(News::Account(id));
    Ok(StatusCode::NO_CONTENT)
}

/// Rotate an agent's token, or add one.
#[utoipa::path(post, path = "/agents/{agent}/token", request_body = NewToken, responses((status = 200, body = Agent)))]
pub async fn issue_token(
    State(app): State<App>,
    caller: Caller,
    Path(agent): Path<String>,
    Body(new): Body<NewToken>,
) -> ApiResult<Json<Agent>> {
    let account = find_managed(&app, &caller, &agent).await?;
    let token = random_secret(AGENT_TOKEN_PREFIX);
    app.store.change_tokens(&account.id, !new.keep_existing, Some(&digest(token.expose()))).await?;
    app.refresh_account(&account.id).await?;
    Ok(Json(describe(&app, &caller, account, Some(token)).await?))
}

/// Revoke an agent's tokens.
#[utoipa::path(delete, path = "/agents/{agent}/token", responses((status = 204)))]
pub async fn revoke_tokens(State(app): State<App>, caller: Caller, Path(agent): Path<String>) -> ApiResult<StatusCode> {
    let id = find_managed(&app, &caller, &agent).await?.id;
    app.store.change_tokens(&id, true, None).await?;
    app.refresh_account(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Start a hosted agent afresh, also one that was stopped or has failed.
#[utoipa::path(post, path = "/agents/{agent}/restart", responses((status = 200, body = Agent)))]
pub async fn restart(State(app): State<App>, caller: Caller, Path(agent): Path<String>) -> ApiResult<Json<Agent>> {
    let agent = find_managed(&app, &caller, &agent).await?;
    if agent.hosting().is_none() {
        return Err(ApiError::conflict("This agent is not hosted; start it where it runs"));
    }
    app.store.restart_agent(&agent.id).await?;
    app.refresh_account(&agent.id).await?;
    Ok(Json(describe(&app, &caller, find(&app, agent.id.as_str()).await?, None).await?))
}

/// The caller's direct room with an agent, created if need be.
#[utoipa::path(post, path = "/agents/{agent}/direct", responses((status = 200, body = Room)))]
pub async fn direct_room(State(app): State<App>, caller: Caller, Path(agent): Path<String>) -> ApiResult<Json<Room>> {
    caller.require_user()?;
    open_direct_room(&app, &caller, &find(&app, &agent).await?).await.map(Json)
}

pub(super) async fn open_direct_room(app: &App, caller: &Caller, agent: &AccountRecord) -> ApiResult<Room> {
    let person = &caller.account.id;
    if app.store.direct_room(person, &agent.id).await?.is_none() {
        caller.require_leave_to_address(agent)?;
        let new = build!(NewRoom { name: agent.name.clone(), is_dm: true });
        let room = app.store.create_room(&new, person, std::slice::from_ref(&agent.id)).await?;
        app.rooms.announce(News::Account(person.clone()));
        app.summon(&agent.id, &room).await?;
    }
    app.store.direct_room(person, &agent.id).await?.ok_or_else(|| ApiError::not_found("Agent not found"))
}

/// The list that was given, by id. Without one, it is `alone` if there is such a person.
async fn callers(app: &App, given: Option<Callers>, alone: Option<&AccountId>) -> ApiResult<Option<Callers>> {
    let Some(mut callers) = given else {
        return Ok(alone.map(|person| build!(Callers { only: vec![person.to_string()] })));
    };
    if callers.only.len() > MAX_CALLERS || (callers.anyone && !callers.only.is_empty()) {
        return Err(ApiError::invalid(format!("Give either anyone, or a list of at most {MAX_CALLERS}")));
    }
    for name in &mut callers.only {
        let missing = || {
            ApiError::not_found(format!(
                "There is no person or agent {}; check the name",
                &name[..name.floor_char_boundary(64)]
            ))
        };
        *name = account(app, name).await?.ok_or_else(missing)?.id.to_string();
    }
    Ok(Some(callers))
}

async fn account(app: &App, id_or_name: &str) -> ApiResult<Option<AccountRecord>> {
    Ok(match app.store.account(&id_or_name.into()).await? {
        Some(account) => Some(account),
        None => app.store.account_by_name(id_or_name).await?,
    })
}

pub(super) async fn find(app: &App, id_or_name: &str) -> ApiResult<AccountRecord> {
    account(app, id_or_name)
        .await?
        .filter(AccountRecord::is_agent)
        .ok_or_else(|| ApiError::not_found("Agent not found"))
}

async fn find_managed(app: &App, caller: &Caller, id_or_name: &str) -> ApiResult<AccountRecord> {
    caller.require_user()?;
    let agent = find(app, id_or_name).await?;
    if !caller.manages(&agent) {
        return Err(ApiError::forbidden("Only an agent's owner or a server admin can do this; ask one of them"));
    }
    Ok(agent)
}

/// Only its owner and the admins are told which rooms an agent is in, and how it is hosted.
async fn describe(app: &App, caller: &Caller, account: AccountRecord, token: Option<Secret>) -> ApiResult<Agent> {
    let memberships = app.store.memberships(&account.id).await?;
    let online = !app.online(memberships.iter().map(|(_, participant)| participant).collect()).await?.is_empty();
    let (problem, has_given_up) = orders::trouble(app, &account).await?;
    let status = if !account.active || account.hosting().is_some_and(|hosting| !hosting.running) {
        AgentStatus::Stopped
    } else if has_given_up {
        AgentStatus::Failed
    } else if memberships.is_empty() {
        AgentStatus::NoRoom
    } else if online {
        AgentStatus::Online
    } else {
        AgentStatus::Offline
    };
    let is_managed = caller.manages(&account);
    Ok(build!(Agent {
        problem: problem.filter(|_| is_managed),
        hosting: account.hosting().filter(|_| is_managed),
        owner_id: account.owner(),
        callers: account.callers(),
        budget: account.budget(),
        id: account.id,
        name: account.name,
        engine: account.engine,
        description: account.description.map(Into::into),
        context_window_opt_out: account.context_window_opt_out,
        online,
        status,
        rooms: memberships.into_iter().map(|(room, _)| room).filter(|_| is_managed).collect(),
        token,
    }))
}
