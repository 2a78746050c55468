//! The server's people.

use super::extract::Body;
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use axum::Json;
use axum::extract::{Path, State};
use pergola_store::AccountRecord;
use pergola_wire::rest::{Account, UserPatch};
use pergola_wire::{AccountId, Kind};

/// The server's people. Only an admin sees their emails.
#[utoipa::path(get, path = "/users", responses((status = 200, body = Vec<Account>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Account>>> {
    caller.require_user()?;
    let mut people: Vec<_> = app.store.accounts(false).await?.iter().map(AccountRecord::describe).collect();
    if !caller.account.is_admin {
        for person in &mut people {
            person.email = None;
        }
    }
    Ok(Json(people))
}

/// Deactivate a person, or make them an admin.
#[utoipa::path(patch, path = "/users/{user}", request_body = UserPatch, responses((status = 200, body = Account)))]
pub async fn update(
    State(app): State<App>,
    caller: Caller,
    Path(user): Path<AccountId>,
    Body(patch): Body<UserPatch>,
) -> ApiResult<Json<Account>> {
    caller.require_admin()?;
    if user == app.auth.owner_id || user == caller.account.id {
        return Err(ApiError::forbidden(
            "The server's owner cannot be changed, nor can your own account; choose another",
        ));
    }
    if find(&app, &user).await?.kind() == Kind::Guest && patch.is_admin == Some(true) {
        return Err(ApiError::invalid("A guest cannot be an admin; send them a member's invitation"));
    }
    let agents = app.store.update_user(&user, &patch).await?;
    app.auth.endings.look(&app.store).await;
    for account in agents.iter().chain([&user]) {
        app.refresh_account(account).await?;
    }
    if patch.active == Some(false) {
        super::schedules::pause_all(&app, &user).await?;
    }
    Ok(Json(find(&app, &user).await?.describe()))
}

pub(super) async fn find(app: &App, id: &AccountId) -> ApiResult<AccountRecord> {
    app.store
        .account(id)
        .await?
        .filter(|account| !account.is_agent())
        .ok_or_else(|| ApiError::not_found("Person not found"))
}
