//! People's machines, and the two routes by which a machine gets its orders.

use super::agents::require_leave_to_add;
use super::extract::{Body, Query};
use super::{Created, created};
use crate::app::App;
use crate::auth::{Caller, MACHINE_TOKEN_PREFIX, bearer, invalid_token, random_secret};
use crate::error::{ApiError, ApiResult};
use crate::hosting::orders::Holder;
use axum::Json;
use axum::extract::{FromRequestParts, Path, State};
use axum::http::{StatusCode, request::Parts};
use pergola_core::names;
use pergola_rooms::tabs::News;
use pergola_store::MachineRecord;
use pergola_store::digest;
use pergola_wire::machines::{Machine, MachineReport, NewMachine, Orders, OrdersQuery, SERVER};
use pergola_wire::{Timestamp, build};
use std::time::Duration;

const MACHINES_EACH: usize = 20;
const PROFILES: usize = 100;
const NAME_BYTES: usize = 255;
const PROBLEM_BYTES: usize = 2048;
/// Shorter than proxies and our own client wait for an answer.
const LONGEST_WAIT: Duration = Duration::from_secs(25);

/// The machine behind a request's token.
pub struct CallingMachine {
    record: MachineRecord,
    token_hash: String,
}

impl FromRequestParts<App> for CallingMachine {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> ApiResult<Self> {
        let token_hash = digest(bearer(&parts.headers).ok_or_else(invalid_token)?);
        let record = app.store.machine_by_token(&token_hash).await?.ok_or_else(invalid_token)?;
        app.limits.admit_request(&record.owner_id)?;
        Ok(Self { record, token_hash })
    }
}

/// The caller's machines. A server admin sees all, and the server first.
#[utoipa::path(get, path = "/machines", responses((status = 200, body = Vec<Machine>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Machine>>> {
    caller.require_user()?;
    let server = build!(Machine { id: SERVER.into(), name: SERVER.to_owned(), online: true });
    let records = visible(&app, &caller).await?;
    Ok(Json(
        caller
            .account
            .is_admin
            .then_some(server)
            .into_iter()
            .chain(records.iter().map(MachineRecord::describe))
            .collect(),
    ))
}

/// Sign a machine in as the caller's. Its token is returned this once.
#[utoipa::path(post, path = "/machines", request_body = NewMachine, responses((status = 201, body = Machine)))]
pub async fn create(
    State(app): State<App>,
    caller: Caller,
    Body(new): Body<NewMachine>,
) -> ApiResult<Created<Machine>> {
    caller.require_user()?;
    let name = names::title(&new.name)?;
    if name == SERVER {
        return Err(ApiError::invalid("The name server is the server's own; give the machine another with --name"));
    }
    let owner = &caller.account.id;
    let existing = app.store.machines(Some(owner)).await?;
    if existing.iter().all(|machine| machine.name != name) {
        require_leave_to_add(&app, &caller).await?;
        if existing.len() >= MACHINES_EACH {
            return Err(ApiError::invalid(format!("A person has at most {MACHINES_EACH} machines; remove one")));
        }
    }
    let token = random_secret(MACHINE_TOKEN_PREFIX);
    let mut machine = app.store.sign_in_machine(owner, name, &digest(token.expose())).await?.describe();
    app.rooms.announce(News::Account(owner.clone()));
    machine.token = Some(token);
    Ok(created(machine))
}

/// Remove a machine. Its agents stop, and keep their settings.
#[utoipa::path(delete, path = "/machines/{machine}", responses((status = 204)))]
pub async fn remove(State(app): State<App>, caller: Caller, Path(machine): Path<String>) -> ApiResult<StatusCode> {
    caller.require_user()?;
    let machine = find(&app, &caller, &machine).await?;
    for agent in app.store.delete_machine(&machine.id).await? {
        app.refresh_account(&agent).await?;
    }
    app.rooms.announce(News::Account(machine.owner_id));
    Ok(StatusCode::NO_CONTENT)
}

/// For a machine's token: say what it offers and runs, and get its orders.
#[utoipa::path(put, path = "/machine", request_body = MachineReport, responses((status = 200, body = Orders)))]
pub async fn report(
    State(app): State<App>,
    CallingMachine { record, .. }: CallingMachine,
    Body(report): Body<MachineReport>,
) -> ApiResult<Json<Orders>> {
    check_report(&report)?;
    let holder = Holder::on(&record, &report.process, app.machine_lease);
    if report.is_leaving {
        app.store.record_report(&record.id, &report, 0).await?;
        for placed in holder.placed(&app).await? {
            holder.release(&app, &placed).await?;
        }
        return Ok(Json(Orders::default()));
    }
    let online_until = Timestamp::now().unix_micros() + (app.machine_lease / 2).as_micros() as i64;
    if !app.store.record_report(&record.id, &report, online_until).await? {
        return Err(ApiError::conflict("Another process has taken this machine over; give each its own --name"));
    }
    if report.is_starting {
        app.rooms.announce(News::Account(record.owner_id.clone()));
    }
    let placed = holder.placed(&app).await?;
    Ok(Json(holder.orders(&app, &placed, &report.agents).await?))
}

/// For a machine's token: wait until it should report again.
#[utoipa::path(get, path = "/machine", params(OrdersQuery), responses((status = 204)))]
pub async fn await_orders(
    State(app): State<App>,
    machine: CallingMachine,
    Query(query): Query<OrdersQuery>,
) -> ApiResult<StatusCode> {
    let holder = Holder::on(&machine.record, &query.process, app.machine_lease);
    let mut directory = app.rooms.directory();
    let outdated = async {
        loop {
            let process = app.store.machine_by_token(&machine.token_hash).await?.and_then(|record| record.process);
            if process.as_ref() != Some(&query.process) || holder.version(&app).await? != query.version {
                return ApiResult::Ok(());
            }
            directory.changed().await.ok();
        }
    };
    tokio::select! {
        outcome = outdated => outcome?,
        () = tokio::time::sleep(LONGEST_WAIT.min(app.machine_lease / 4)) => {}
        () = app.shutdown.cancelled() => {}
    }
    Ok(StatusCode::NO_CONTENT)
}

async fn visible(app: &App, caller: &Caller) -> ApiResult<Vec<MachineRecord>> {
    Ok(app.store.machines(Some(&caller.account.id).filter(|_| !caller.account.is_admin)).await?)
}

/// A name means one of the caller's own first.
pub(super) async fn find(app: &App, caller: &Caller, id_or_name: &str) -> ApiResult<MachineRecord> {
    let mut found = visible(app, caller).await?;
    found.retain(|machine| machine.id.as_str() == id_or_name || machine.name == id_or_name);
    if found.iter().any(|machine| machine.owner_id == caller.account.id) {
        found.retain(|machine| machine.owner_id == caller.account.id);
    }
    if found.len() > 1 {
        return Err(ApiError::conflict("Several people have a machine of that name; use its id"));
    }
    found.pop().ok_or_else(|| ApiError::not_found("Machine not found; run `agent-cli host` on it first"))
}

fn check_report(report: &MachineReport) -> ApiResult<()> {
    let offered = report.profiles.iter().flat_map(|offer| offer.engine.iter().chain([&offer.name]));
    let is_name = |name: &String| name.len() <= NAME_BYTES && !name.contains(names::is_control);
    let mut problems = report.agents.iter().filter_map(|agent| agent.problem.as_ref());
    if report.profiles.len() > PROFILES
        || !offered.chain([&report.process]).all(is_name)
        || problems.any(|problem| problem.len() > PROBLEM_BYTES)
    {
        return Err(ApiError::invalid(
            "A machine offers at most 100 profiles, with names of one line and 255 bytes, and words a problem in 2 KiB",
        ));
    }
    Ok(())
}
