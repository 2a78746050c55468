//! Who holds a token, and which room has a name, on a server that may be Anygarden.

use crate::{Api, Error, Result};
use pergola_core::names::fold;
use pergola_wire::{ErrorCode, Kind, Problem, build, rest::Account};

/// What Anygarden's `/auth/me` says to a valid agent token.
const NOT_A_USER: &str = "User claims not available";

/// Finds out whose token `api` has, and returns an API that knows which kind of server it is calling.
pub async fn identify(api: Api) -> Result<(Api, Account)> {
    match api.me().await {
        Ok(mut person) if person.display_name.is_empty() => {
            person.display_name = person.email.iter().flat_map(|email| email.split('@')).take(1).collect();
            Ok((api.on_anygarden(), person))
        }
        Err(Error::Refused(problem)) if problem.detail == NOT_A_USER => {
            let agent = agent(&api).await?;
            Ok((api.on_anygarden(), agent))
        }
        me => Ok((api, me?)),
    }
}

/// Every agent is made with a DM room, in which it is the only agent. A socket's `welcome` would tell too, but opening
/// one takes delivery of the agent's turns.
async fn agent(api: &Api) -> Result<Account> {
    let mut account = build!(Account { kind: Kind::Agent, display_name: "agent".to_owned(), active: true });
    if let Some(dm) = api.rooms().await?.into_iter().find(|room| room.is_dm) {
        let members = api.room(dm.id.as_str()).await?.participants;
        if let Some(me) = members.into_iter().find(|member| member.is_agent()) {
            (account.id, account.display_name) = (me.agent_id.unwrap_or_default(), me.display_name);
        }
    }
    Ok(account)
}

/// Anygarden's routes take only ids, and its rooms may share a name.
pub async fn room_id(api: &Api, wanted: &str) -> Result<String> {
    let mut rooms = api.rooms().await?;
    rooms.retain(|room| room.id.as_str() == wanted || fold(&room.name) == fold(wanted.trim()));
    let refused = |code, detail: String| Err(Problem::new(code, detail).into());
    match &rooms[..] {
        [room] => Ok(room.id.to_string()),
        [] => refused(ErrorCode::NotFound, format!("this account is in no room {wanted}; have a room admin add it")),
        _ => refused(ErrorCode::Invalid, format!("several rooms are named {wanted}; give the id of one")),
    }
}
