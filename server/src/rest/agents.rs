//! Agents and their tokens. A path names an agent by id or by name.

use super::{Created, check_description, created, extract::Body};
use crate::app::App;
use crate::auth::{AGENT_TOKEN_PREFIX, Caller, digest, random_secret};
use crate::error::{ApiError, ApiResult, OnConflict};
use crate::store::AccountRecord;
use axum::extract::{Path, State};
use axum::{Json, http::StatusCode};
use pergola_core::names;
use pergola_wire::rest::{Agent, AgentPatch, NewAgent, NewToken, Secret};
use pergola_wire::{Kind, build};

const NAME_TAKEN: &str = "A person or agent has that name already; choose another";

pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Agent>>> {
    caller.require_person()?;
    let mut agents = Vec::new();
    for account in app.store.accounts(Kind::Agent).await? {
        agents.push(describe(&app, &caller, account, None).await?);
    }
    Ok(Json(agents))
}

pub async fn show(State(app): State<App>, caller: Caller, Path(agent): Path<String>) -> ApiResult<Json<Agent>> {
    caller.require_person()?;
    Ok(Json(describe(&app, &caller, find(&app, &agent).await?, None).await?))
}

pub async fn create(
    State(app): State<App>,
    caller: Caller,
    Body(mut new): Body<NewAgent>,
) -> ApiResult<Created<Agent>> {
    caller.require_admin()?;
    new.name = names::member(&new.name)?.to_owned();
    new.engine.as_deref().map(names::title).transpose()?;
    check_description(new.description.as_ref())?;
    let (rooms, token) = (app.require_managed(&caller, &new.rooms).await?, random_secret(AGENT_TOKEN_PREFIX));
    let id = app.store.create_agent(&new, &digest(token.expose()), &rooms).await.on_conflict(NAME_TAKEN)?;
    app.refresh_account(&id).await?;
    Ok(created(describe(&app, &caller, find(&app, id.as_str()).await?, Some(token)).await?))
}

pub async fn update(
    State(app): State<App>,
    caller: Caller,
    Path(agent): Path<String>,
    Body(mut patch): Body<AgentPatch>,
) -> ApiResult<Json<Agent>> {
    caller.require_admin()?;
    let id = find(&app, &agent).await?.id;
    patch.name = patch.name.as_deref().map(names::member).transpose()?.map(str::to_owned);
    patch.engine.as_deref().map(names::title).transpose()?;
    check_description(patch.description.as_ref())?;
    if patch.context_window_opt_out_set == Some(false) {
        patch.context_window_opt_out = None;
    }
    app.store.update_agent(&id, &patch).await.on_conflict(NAME_TAKEN)?;
    app.refresh_account(&id).await?;
    Ok(Json(describe(&app, &caller, find(&app, id.as_str()).await?, None).await?))
}

pub async fn remove(State(app): State<App>, caller: Caller, Path(agent): Path<String>) -> ApiResult<StatusCode> {
    caller.require_admin()?;
    let id = find(&app, &agent).await?.id;
    let memberships = app.store.memberships(&id).await?;
    app.store.delete_agent(&id).await?;
    for (room, _) in memberships {
        app.rooms.refresh(&room).await;
    }
    Ok(StatusCode::NO_CONTENT)
}

pub async fn issue_token(
    State(app): State<App>,
    caller: Caller,
    Path(agent): Path<String>,
    Body(new): Body<NewToken>,
) -> ApiResult<Json<Agent>> {
    caller.require_admin()?;
    let (account, token) = (find(&app, &agent).await?, random_secret(AGENT_TOKEN_PREFIX));
    app.store.change_tokens(&account.id, !new.keep_existing, Some(&digest(token.expose()))).await?;
    app.refresh_account(&account.id).await?;
    Ok(Json(describe(&app, &caller, account, Some(token)).await?))
}

pub async fn revoke_tokens(State(app): State<App>, caller: Caller, Path(agent): Path<String>) -> ApiResult<StatusCode> {
    caller.require_admin()?;
    let id = find(&app, &agent).await?.id;
    app.store.change_tokens(&id, true, None).await?;
    app.refresh_account(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn find(app: &App, id_or_name: &str) -> ApiResult<AccountRecord> {
    let account = match app.store.account(&id_or_name.into()).await? {
        Some(account) => Some(account),
        None => app.store.account_by_name(id_or_name).await?,
    };
    account.filter(AccountRecord::is_agent).ok_or_else(|| ApiError::not_found("Agent not found"))
}

/// Only an admin is told which rooms an agent is in.
async fn describe(app: &App, caller: &Caller, account: AccountRecord, token: Option<Secret>) -> ApiResult<Agent> {
    let memberships = app.store.memberships(&account.id).await?;
    Ok(build!(Agent {
        id: account.id,
        name: account.name,
        engine: account.engine,
        description: account.description,
        context_window_opt_out: account.context_window_opt_out,
        online: memberships.iter().any(|(_, participant)| app.rooms.is_online(participant)),
        rooms: memberships.into_iter().map(|(room, _)| room).filter(|_| caller.account.is_admin).collect(),
        token,
    }))
}
