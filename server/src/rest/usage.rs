//! Reading the ledger. A server admin sees all of it, and other people that of their rooms.

use super::{agents, extract::Query};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use axum::{Json, extract::State};
use pergola_core::{access::Permission, spending::day_start};
use pergola_store::{AccountRecord, Scope};
use pergola_wire::spending::{BudgetUse, Call, UsageQuery, UsageReport};
use pergola_wire::{Room, Timestamp, build};

const DEFAULT_DAYS: u32 = 30;
const MAX_DAYS: u32 = 366;

/// Tokens and cost by day, room, agent and model, with the budgets and the agents that report nothing.
#[utoipa::path(get, path = "/usage", params(UsageQuery), responses((status = 200, body = UsageReport)))]
pub async fn report(
    State(app): State<App>,
    caller: Caller,
    Query(query): Query<UsageQuery>,
) -> ApiResult<Json<UsageReport>> {
    let scope = scope(&app, &caller, &query).await?;
    let mut budgets = Vec::new();
    for room in app.store.rooms(&caller.account.id, caller.account.is_admin).await?.into_iter().map(|found| found.room)
    {
        if let Some(budget) = room_budget(&room).filter(|_| scope.room.as_ref().is_none_or(|id| *id == room.id)) {
            budgets.push(app.store.spent(room.id.as_str(), budget).await?);
        }
    }
    for agent in app.store.accounts(true).await? {
        let Some(budget) = agent_budget(&agent).filter(|_| scope.agent.as_ref().is_none_or(|id| *id == agent.id))
        else {
            continue;
        };
        let memberships = app.store.memberships(&agent.id).await?;
        if scope.room.as_ref().is_none_or(|id| memberships.iter().any(|(room, _)| room == id)) {
            budgets.push(app.store.spent(agent.id.as_str(), budget).await?);
        }
    }
    let rows = app.store.usage(&scope).await?;
    let unmetered = app.store.unmetered(&scope).await?;
    let unpriced = app.store.unpriced(&scope).await?;
    Ok(Json(build!(UsageReport { since: scope.since, rows, unmetered, unpriced, budgets })))
}

/// The ledger's rows, newest first.
#[utoipa::path(get, path = "/calls", params(UsageQuery), responses((status = 200, body = Vec<Call>)))]
pub async fn calls(
    State(app): State<App>,
    caller: Caller,
    Query(query): Query<UsageQuery>,
) -> ApiResult<Json<Vec<Call>>> {
    Ok(Json(app.store.calls(&scope(&app, &caller, &query).await?, query.before.as_ref()).await?))
}

async fn scope(app: &App, caller: &Caller, query: &UsageQuery) -> ApiResult<Scope> {
    caller.require_user()?;
    let days = query.days.unwrap_or(DEFAULT_DAYS);
    if !(1..=MAX_DAYS).contains(&days) {
        return Err(ApiError::malformed(["query", "days"], format!("days must be from 1 to {MAX_DAYS}")));
    }
    let viewer = (!caller.account.is_admin).then(|| caller.account.id.clone());
    let mut scope = Scope { viewer, room: None, agent: None, since: day_start(Timestamp::now(), days - 1) };
    if let Some(room) = &query.room {
        scope.room = Some(app.require(caller, room, Permission::View).await?.room.id);
    }
    if let Some(agent) = &query.agent {
        scope.agent = Some(agents::find(app, agent).await?.id);
    }
    Ok(scope)
}

pub(super) fn room_budget(room: &Room) -> Option<BudgetUse> {
    room.budget.map(|budget| build!(BudgetUse { name: room.name.clone(), is_room: true, budget }))
}

pub(super) fn agent_budget(agent: &AccountRecord) -> Option<BudgetUse> {
    agent.budget().map(|budget| build!(BudgetUse { name: agent.name.clone(), budget }))
}
