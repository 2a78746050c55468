//! Signing up and in.

use super::extract::{Body, Query};
use super::{Created, created};
use crate::app::App;
use crate::auth::{Caller, digest};
use crate::error::{ApiError, ApiResult, OnConflict};
use crate::store::{AccountRecord, Credentials};
use axum::{Json, extract::State};
use pergola_core::names;
use pergola_wire::rest::{Account, Challenge, Login, Proof, Registration, SetupStatus, SignIn};
use pergola_wire::{AccountId, ErrorCode, Kind, build};
use std::time::Instant;

const MIN_PASSWORD_CHARS: usize = 8;
const MAX_EMAIL_BYTES: usize = 254;
const BAD_LINK: &str = "This link has expired or been used; ask for a new one";

pub async fn setup_status(State(app): State<App>) -> ApiResult<Json<SetupStatus>> {
    let needs_first_account = app.needs_setup().await?;
    Ok(Json(build!(SetupStatus { needs_first_account, open_registration: app.open_registration })))
}

pub async fn register(State(app): State<App>, Body(form): Body<Registration>) -> ApiResult<Created<SignIn>> {
    let code = form.code.as_ref().map(|code| digest(code.expose()));
    let is_setup_code = code == Some(digest(app.auth.setup_code.expose()));
    let invite = code.as_deref().filter(|_| !is_setup_code);
    let becomes_owner = invite.is_none() && app.needs_setup().await?;
    match invite {
        Some(invite) if !app.store.is_invited(invite).await? => return Err(ApiError::forbidden(BAD_LINK)),
        None if is_setup_code && !becomes_owner => return Err(ApiError::forbidden(BAD_LINK)),
        None if !is_setup_code && !app.open_registration => {
            return Err(ApiError::forbidden("Registration is by invitation; ask an admin for a link"));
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
    let id = id.ok_or_else(|| ApiError::forbidden(BAD_LINK))?;
    app.refresh_account(&id).await?;
    let account = app.store.account(&id).await?.ok_or_else(|| ApiError::not_found("The account is gone"))?;
    Ok(created(sign_in(&app, &account)))
}

/// Checks a form. `existing` is the account that it is for, which may keep its own name.
async fn credentials(app: &App, form: Registration, existing: Option<&AccountId>) -> ApiResult<Credentials> {
    let email = form.email.trim().to_lowercase();
    let is_plain = email.len() <= MAX_EMAIL_BYTES && !email.chars().any(|c| c.is_whitespace() || names::is_control(c));
    let parts = form.email.trim().rsplit_once('@').filter(|(local, domain)| !local.is_empty() && !domain.is_empty());
    let Some((local_part, _)) = parts.filter(|_| is_plain) else {
        return Err(ApiError::invalid("That is not an email address; write it as name@example.com"));
    };
    // Open registration is Anygarden's behaviour, and Anygarden has no password rules.
    let shortest = if app.open_registration { 1 } else { MIN_PASSWORD_CHARS };
    if form.password.expose().chars().count() < shortest {
        return Err(ApiError::invalid(format!("A password has at least {shortest} characters; choose a longer one")));
    }
    if app.store.account_by_email(&email).await?.is_some() {
        return Err(ApiError::conflict("Email already registered"));
    }
    let is_free = async |name: &str| -> ApiResult<bool> {
        Ok(app.store.account_by_name(name).await?.is_none_or(|holder| Some(&holder.id) == existing))
    };
    let name = match form.display_name.as_deref().filter(|name| !name.trim().is_empty()) {
        Some(chosen) if is_free(names::member(chosen)?).await? => chosen.trim().to_owned(),
        Some(_) => return Err(ApiError::conflict("That name is in use; choose another")),
        None => {
            let stem: String =
                names::member(local_part).unwrap_or("member").chars().take(names::MAX_CHARS - 8).collect();
            let (mut name, mut number) = (stem.clone(), 1);
            while !is_free(&name).await? {
                number += 1;
                name = format!("{stem}{number}");
            }
            name
        }
    };
    Ok(Credentials { name, email, password_hash: app.auth.passwords.hasher().await.hash(form.password).await })
}

pub async fn login(State(app): State<App>, Body(login): Body<Login>) -> ApiResult<Json<SignIn>> {
    let email = login.email.trim().to_lowercase();
    let hasher = app.auth.passwords.hasher().await;
    app.auth.throttle.attempt(&email, Instant::now()).map_err(|wait| {
        ApiError::throttled(format!("Too many failed logins; try again in {} min", wait.as_secs() / 60 + 1), wait)
    })?;
    let account = app.store.account_by_email(&email).await?;
    let matches = hasher.verify(login.password, account.as_ref().and_then(|a| a.password_hash.clone())).await;
    let account = account.filter(|_| matches);
    let account = account.ok_or_else(|| ApiError::new(ErrorCode::Unauthenticated, "Invalid email or password"))?;
    app.auth.throttle.forgive(&email);
    Ok(Json(sign_in(&app, &account)))
}

pub async fn me(caller: Caller) -> Json<Account> {
    Json(describe(&caller.account))
}

/// The server's people. Only an admin sees their emails.
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Account>>> {
    caller.require_person()?;
    let mut people: Vec<_> = app.store.accounts(Kind::User).await?.iter().map(describe).collect();
    if !caller.account.is_admin {
        people.iter_mut().for_each(|person| person.email = None);
    }
    Ok(Json(people))
}

pub async fn proof(State(app): State<App>, Query(query): Query<Challenge>) -> Json<Proof> {
    Json(build!(Proof { proof: crate::local::prove(&app.auth.owner_credential, &query.challenge) }))
}

fn sign_in(app: &App, account: &AccountRecord) -> SignIn {
    build!(SignIn { token: app.auth.sessions.issue(account), user_id: account.id.clone(), user: describe(account) })
}

fn describe(account: &AccountRecord) -> Account {
    build!(Account {
        id: account.id.clone(),
        kind: account.kind(),
        display_name: account.name.clone(),
        email: account.email.clone(),
        is_admin: account.is_admin,
    })
}
