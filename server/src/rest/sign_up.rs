//! Getting an account: as the owner, by invitation, or as a guest.

use super::{Created, check_password, created, extract::Body, sign_in::welcome};
use crate::app::App;
use crate::auth::origin;
use crate::error::{ApiError, ApiResult, OnConflict};
use axum::{Json, extract::State, http::HeaderMap};
use pergola_core::names;
use pergola_store::Credentials;
use pergola_store::digest;
use pergola_wire::rest::{GuestEntry, Registration, SetupStatus, SignIn};
use pergola_wire::{AccountId, build};

const MAX_EMAIL_BYTES: usize = 254;
pub(super) const BAD_LINK: &str = "This link has expired or been used; ask for a new one";

/// Whether the server is set up, and who may register.
#[utoipa::path(get, path = "/auth/setup", responses((status = 200, body = SetupStatus)), security())]
pub async fn setup_status(State(app): State<App>) -> ApiResult<Json<SetupStatus>> {
    let needs_first_account = app.needs_setup().await?;
    Ok(Json(build!(SetupStatus {
        needs_first_account,
        open_registration: app.open_registration,
        public_url: app.public_url.clone(),
        stores_providers: app.providers.may_be_stored,
    })))
}

/// Create an account, with a set-up or invitation code.
#[utoipa::path(
    post, path = "/auth/register",
    request_body = Registration,
    responses((status = 201, body = SignIn)),
    security()
)]
pub async fn register(
    State(app): State<App>,
    headers: HeaderMap,
    Body(form): Body<Registration>,
) -> ApiResult<Created<SignIn>> {
    let code = form.code.as_ref().map(|code| digest(code.expose()));
    let is_setup_code = code == Some(digest(app.auth.setup_code.expose()));
    let invite = code.as_deref().filter(|_| !is_setup_code);
    let becomes_owner = invite.is_none() && app.needs_setup().await?;
    match invite {
        Some(invite) if app.store.invites(Some(invite)).await?.is_empty() => return Err(ApiError::forbidden(BAD_LINK)),
        None if is_setup_code && !becomes_owner => return Err(ApiError::forbidden(BAD_LINK)),
        None if !is_setup_code && !app.open_registration => {
            return Err(ApiError::forbidden("Registration is by invitation; ask an admin for a link"));
        }
        None if !is_setup_code && origin::is_foreign(&headers, &app.public_url) => {
            return Err(ApiError::forbidden("This page is not at the server's address; open it at its --public-url"));
        }
        _ => {}
    }

    let credentials = credentials(&app, form, becomes_owner.then_some(&app.auth.owner_id)).await?;
    let taken = "That email or name was just taken; choose another";
    let mut id = None;
    if becomes_owner {
        id = app.store.set_up_owner(&app.auth.owner_id, &credentials).await.on_conflict(taken)?;
    }
    if id.is_none() && !is_setup_code {
        id = app.store.create_user(&credentials, invite).await.on_conflict(taken)?;
    }
    welcome(&app, &id.ok_or_else(|| ApiError::forbidden(BAD_LINK))?, &headers).await.map(created)
}

/// Checks a form. `existing` is the account that it is for, which may keep its own name.
async fn credentials(app: &App, form: Registration, existing: Option<&AccountId>) -> ApiResult<Credentials> {
    let email = form.email.trim().to_lowercase();
    let is_plain = email.len() <= MAX_EMAIL_BYTES && !email.chars().any(|c| c.is_whitespace() || names::is_control(c));
    let parts = form.email.trim().rsplit_once('@').filter(|(local, domain)| !local.is_empty() && !domain.is_empty());
    let Some((local_part, _)) = parts.filter(|_| is_plain) else {
        return Err(ApiError::invalid("That is not an email address; write it as name@example.com"));
    };
    check_password(app, &form.password)?;
    if app.store.account_by_email(&email).await?.is_some() {
        return Err(ApiError::conflict("Email already registered"));
    }
    let name =
        match form.display_name.as_deref().filter(|name| !name.trim().is_empty()).map(names::member).transpose()? {
            Some(chosen) if is_free(app, chosen, existing).await? => chosen.to_owned(),
            Some(_) => return Err(ApiError::conflict("That name is in use; choose another")),
            None => free_name(app, names::member(local_part).unwrap_or("member"), existing).await?,
        };
    Ok(Credentials { name, email, password_hash: app.auth.passwords.hash(form.password).await })
}

async fn is_free(app: &App, name: &str, existing: Option<&AccountId>) -> ApiResult<bool> {
    Ok(app.store.account_by_name(name).await?.is_none_or(|holder| Some(&holder.id) == existing))
}

/// The wanted name, or else that with the first number that nobody has.
async fn free_name(app: &App, wanted: &str, existing: Option<&AccountId>) -> ApiResult<String> {
    let stem: String = wanted.chars().take(names::MAX_CHARS - 8).collect();
    let mut name = wanted.to_owned();
    let mut number = 1;
    while !is_free(app, &name, existing).await? {
        number += 1;
        name = format!("{stem}{number}");
    }
    Ok(name)
}

/// Join one room with a guest's code.
#[utoipa::path(
    post, path = "/auth/guest",
    request_body = GuestEntry,
    responses((status = 201, body = SignIn)),
    security()
)]
pub async fn enter_as_guest(
    State(app): State<App>,
    headers: HeaderMap,
    Body(entry): Body<GuestEntry>,
) -> ApiResult<Created<SignIn>> {
    let name = free_name(&app, names::member(&entry.display_name)?, None).await?;
    let id = app.store.create_guest(&name, &digest(entry.token.expose())).await?;
    welcome(&app, &id.ok_or_else(|| ApiError::forbidden(BAD_LINK))?, &headers).await.map(created)
}
