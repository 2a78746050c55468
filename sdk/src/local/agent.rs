//! What the owner credential sets up for a client on the server's computer: its agent, its room, its membership.

use super::{Home, create_parent};
use crate::{Api, Error, Result};
use pergola_wire::rest::{Account, NewAgent, NewParticipant, NewRoom, NewToken, Secret};
use pergola_wire::{ErrorCode, build};
use std::fs::{self, File, TryLockError};
use std::path::Path;

/// The right to run an agent on this computer, until it is dropped or the process ends.
pub struct AgentClaim {
    pub token: Secret,
    _lock: File,
}

/// Creates the agent or reuses it, with the token that was saved for it if that is still good.
pub async fn claim_agent(owner: &Api, home: &Home, name: &str, engine: Option<&str>) -> Result<AgentClaim> {
    let name = pergola_core::names::member(name)?;
    let new = build!(NewAgent { name: name.to_owned(), engine: engine.map(str::to_owned) });
    let agent = match owner.create_agent(&new).await {
        Err(error) if error.code() == Some(ErrorCode::Conflict) => owner.agent(name).await.map_err(|lookup| {
            // Not found: the name is a person's.
            if lookup.code() == Some(ErrorCode::NotFound) { error } else { lookup }
        })?,
        created => created?,
    };

    let file = Path::new("tokens").join(pergola_core::names::tool(agent.id.as_str()));
    let path = home.path().join(&file);
    let unwritable = |cause| Error::Setup(format!("cannot write {}: {cause}; check PERGOLA_HOME", path.display()));
    let lock = create_parent(&path).and_then(|_| File::create(path.with_extension("lock"))).map_err(unwritable)?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => Error::NameInUse(agent.name.clone()),
        TryLockError::Error(cause) => unwritable(cause),
    })?;

    if let Ok(saved) = fs::read_to_string(&path).map(Secret::from) {
        match owner.with_token(saved.clone()).me().await {
            Ok(_) => return Ok(AgentClaim { token: saved, _lock: lock }),
            Err(error) if error.is_transient() => return Err(error),
            Err(_) => {}
        }
    }
    if agent.online {
        return Err(Error::NameInUse(agent.name));
    }
    let token = match agent.token {
        Some(token) => token,
        // The agent may also be set up on another computer, whose token has to keep working.
        None => owner.issue_token(agent.id.as_str(), &build!(NewToken { keep_existing: true })).await?,
    };
    home.write_private(&file, token.expose().as_bytes()).map_err(unwritable)?;
    Ok(AgentClaim { token, _lock: lock })
}

/// Creates the room if there is none of that name, and makes `account` a member. Returns the room's id.
pub async fn ensure_member(owner: &Api, room: &str, account: &Account) -> Result<String> {
    // A conflict means that another program has just done the same.
    let unless_done = |error: Error| if error.code() == Some(ErrorCode::Conflict) { Ok(()) } else { Err(error) };
    let detail = match owner.room(room).await {
        Err(error) if error.code() == Some(ErrorCode::NotFound) && room.parse::<uuid::Uuid>().is_err() => {
            owner.create_room(&build!(NewRoom { name: room.to_owned() })).await.map(drop).or_else(unless_done)?;
            owner.room(room).await?
        }
        found => found?,
    };
    let id = detail.room.id.to_string();
    if detail.participants.iter().all(|member| member.account_id() != Some(&account.id)) {
        let new = build!(NewParticipant { name: Some(account.display_name.clone()) });
        owner.add_member(&id, &new).await.map(drop).or_else(unless_done)?;
    }
    Ok(id)
}
