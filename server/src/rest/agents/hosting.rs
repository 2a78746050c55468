//! Who may have an agent run where. The server spends the team's keys, so that is an admin's to grant. A machine spends
//! its owner's, and reaches their files, so that is theirs alone.

use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use crate::rest::{check_model, machines};
use pergola_store::AccountRecord;
use pergola_wire::machines::SERVER;
use pergola_wire::rest::{Hosting, HostingPatch, ModelChoice};
use pergola_wire::{AccountId, MachineId};

const PERSONA_BYTES: usize = 16 * 1024;

/// What a hosted agent runs on.
pub struct Source {
    pub engine: Option<String>,
    /// It reaches a computer's files or someone's own keys, so by default not everyone may address it.
    pub is_guarded: bool,
}

pub async fn check_new(app: &App, caller: &Caller, owner: &AccountId, hosting: &mut Hosting) -> ApiResult<Source> {
    hosting.machine = by_id(app, caller, hosting.machine.take()).await?.filter(|id| id.as_str() != SERVER);
    require_leave_to_spend(caller, Some(hosting))?;
    check_values(hosting)?;
    check_fallback(app, hosting).await?;
    source(app, caller, Some(owner), hosting).await
}

/// Returns the source, if the change moves the agent or starts it on the server. One whose source has gone can still be changed.
pub async fn check_change(
    app: &App,
    caller: &Caller,
    agent: &AccountRecord,
    change: &mut HostingPatch,
) -> ApiResult<Option<Source>> {
    let before = agent.hosting();
    if before.is_none() && change.provider.is_none() {
        return Err(ApiError::invalid("This agent runs elsewhere; set that where it is started, or name a provider"));
    }
    change.machine = by_id(app, caller, change.machine.take()).await?;
    let Some(after) = change.apply(before.clone()) else { return Ok(None) };
    let before = before.unwrap_or_default();
    let is_moved = before.provider != after.provider || before.machine != after.machine;
    if is_moved
        || before.model != after.model
        || before.fallback != after.fallback
        || before.max_tokens != after.max_tokens
    {
        require_leave_to_spend(caller, Some(&after))?;
    }
    check_values(&after)?;
    if before.fallback != after.fallback {
        check_fallback(app, &after).await?;
    }
    if is_moved || (change.running == Some(true) && after.machine.is_none()) {
        return source(app, caller, agent.owner().as_ref(), &after).await.map(Some);
    }
    Ok(None)
}

pub fn require_leave_to_spend(caller: &Caller, hosting: Option<&Hosting>) -> ApiResult<()> {
    if hosting.is_some_and(|hosting| hosting.machine.is_none()) && !caller.account.is_admin {
        return Err(ApiError::forbidden(
            "What an agent spends of the team's keys is a server admin's to set; ask one, or run it on your own computer",
        ));
    }
    Ok(())
}

/// Whether the agent is on a guarded source already.
pub async fn is_guarded(app: &App, agent: &AccountRecord) -> bool {
    let Some(hosting) = agent.hosting() else { return false };
    hosting.machine.is_some()
        || app.providers.find(&hosting.provider).await.is_ok_and(|provider| provider.runs_program())
}

async fn by_id(app: &App, caller: &Caller, machine: Option<MachineId>) -> ApiResult<Option<MachineId>> {
    match machine {
        Some(named) if named.as_str() != SERVER => Ok(Some(machines::find(app, caller, named.as_str()).await?.id)),
        server => Ok(server),
    }
}

async fn source(app: &App, caller: &Caller, owner: Option<&AccountId>, hosting: &Hosting) -> ApiResult<Source> {
    let Some(id) = &hosting.machine else {
        let provider = app.providers.find(&hosting.provider).await?;
        return Ok(Source { engine: Some(provider.engine_name().to_owned()), is_guarded: provider.runs_program() });
    };
    let machine = machines::find(app, caller, id.as_str()).await?;
    if machine.owner_id != caller.account.id || owner != Some(&machine.owner_id) {
        return Err(ApiError::forbidden("Only a machine's owner can put agents on it, and only their own"));
    }
    let offer = machine.profiles().into_iter().find(|offer| offer.name == hosting.provider);
    let offer =
        offer.ok_or_else(|| ApiError::not_found("The machine offers no such profile; choose one that it lists"))?;
    Ok(Source { engine: offer.engine, is_guarded: true })
}

async fn check_fallback(app: &App, hosting: &Hosting) -> ApiResult<()> {
    let Some(ModelChoice { provider, model, .. }) = &hosting.fallback else { return Ok(()) };
    if hosting.machine.is_some() {
        return Err(ApiError::invalid("On a machine, a fallback is part of the profile; name it there"));
    }
    if !app.providers.find(provider).await?.is_api() || model.trim().is_empty() {
        return Err(ApiError::invalid("A fallback is a named model of a provider that is a model's API; choose one"));
    }
    check_model(Some(model))
}

fn check_values(hosting: &Hosting) -> ApiResult<()> {
    if hosting.persona.len() > PERSONA_BYTES {
        return Err(ApiError::invalid("A persona has at most 16 KiB; shorten it"));
    }
    if hosting.max_tokens == Some(0) {
        return Err(ApiError::invalid("A limit of 0 tokens would allow no answer; give more, or leave it out"));
    }
    check_model(hosting.model.as_deref())
}
