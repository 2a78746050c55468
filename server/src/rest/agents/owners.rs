//! Whose an agent is. Its owner holds its token and so reads what it reads, which is why a member's agent is only in
//! rooms that they are in too. A direct room is the exception: whoever opens one chooses to talk to that agent.

use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use pergola_core::access::Permission;
use pergola_store::AccountRecord;
use pergola_wire::{AccountId, Kind, RoomId};

/// Each has rate limits of its own, and takes a name that nobody else can have.
const AGENTS_EACH: usize = 20;

/// For an agent or a machine.
pub async fn require_leave_to_add(app: &App, caller: &Caller) -> ApiResult<()> {
    caller.require_user()?;
    if !caller.account.is_admin && !app.store.members_add_agents().await? {
        return Err(ApiError::forbidden("On this server only admins add agents and machines; ask one"));
    }
    Ok(())
}

pub async fn of_new_agent(app: &App, caller: &Caller, named: Option<&str>) -> ApiResult<AccountRecord> {
    require_leave_to_add(app, caller).await?;
    let owner = person(app, named.unwrap_or(caller.account.id.as_str())).await?;
    if owner.id != caller.account.id {
        caller.require_admin()?;
    }
    if !caller.account.is_admin && app.store.agents_of(&owner.id).await?.len() >= AGENTS_EACH {
        return Err(ApiError::invalid(format!("A member has at most {AGENTS_EACH} agents; delete one")));
    }
    Ok(owner)
}

/// The id of the `named` owner, or empty for the admins. `None` if that is no change.
pub async fn after_change(
    app: &App,
    caller: &Caller,
    agent: &AccountRecord,
    named: Option<&str>,
) -> ApiResult<Option<String>> {
    let owner = match named {
        None => return Ok(None),
        Some("") => None,
        Some(named) => Some(person(app, named).await?),
    };
    if owner.as_ref().map(|owner| &owner.id) == agent.owner().as_ref() {
        return Ok(None);
    }
    caller.require_admin()?;
    let Some(owner) = owner else { return Ok(Some(String::new())) };
    let rooms: Vec<_> = app.store.memberships(&agent.id).await?.into_iter().map(|(room, _)| room).collect();
    require_in_all(app, &owner, &rooms).await?;
    Ok(Some(owner.id.to_string()))
}

/// The ids of the rooms that a new agent is to join, without repeats.
pub async fn rooms_to_join(
    app: &App,
    caller: &Caller,
    owner: &AccountRecord,
    rooms: &[String],
) -> ApiResult<Vec<RoomId>> {
    let permission = if caller.account.is_admin { Permission::Manage } else { Permission::Post };
    let mut ids = Vec::new();
    for room in rooms {
        let id = app.require(caller, room, permission).await?.room.id;
        if !ids.contains(&id) {
            ids.push(id);
        }
    }
    require_in_all(app, owner, &ids).await?;
    Ok(ids)
}

/// Refuses a member's agent for a room with these `members`, unless that member is one of them.
pub async fn require_owner_among(app: &App, agent: &AccountRecord, members: &[AccountId]) -> ApiResult<()> {
    let Some(owner) = agent.owner().filter(|owner| !members.contains(owner)) else { return Ok(()) };
    match app.store.account(&owner).await? {
        Some(owner) if !owner.is_admin => Err(ApiError::conflict(format!(
            "{} could read this room through their agent {}; add them too",
            owner.name, agent.name
        ))),
        Some(_) | None => Ok(()),
    }
}

async fn require_in_all(app: &App, owner: &AccountRecord, rooms: &[RoomId]) -> ApiResult<()> {
    let own = app.store.memberships(&owner.id).await?;
    if owner.is_admin || rooms.iter().all(|room| own.iter().any(|(joined, _)| joined == room)) {
        return Ok(());
    }
    Err(ApiError::conflict(format!(
        "{} is not in all of this agent's rooms, direct ones included, and could read them through it; add them, or take it out",
        owner.name
    )))
}

async fn person(app: &App, id_or_name: &str) -> ApiResult<AccountRecord> {
    let found = super::account(app, id_or_name).await?.filter(|person| person.kind() == Kind::User && person.active);
    found.ok_or_else(|| ApiError::not_found("An agent's owner is an active person with an account; check the name"))
}
