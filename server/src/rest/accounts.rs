//! Signing up and in.

use super::extract::{Body, Query};
use super::{Created, created};
use crate::app::App;
use crate::auth::{Caller, digest};
use crate::error::{ApiError, ApiResult, OnConflict};
use crate::store::{AccountRecord, Credentials};
use axum::{
    Json,
    extract::{Path, State},
};
use pergola_core::names;
use pergola_wire::rest::{Account, Challenge, Login, Proof, Registration, SetupStatus, SignIn};
use pergola_wire::rest::{GuestEntry, PasswordChange, Secret, UserPatch};
use pergola_wire::{AccountId, ErrorCode, Kind, build};
use std::time::Instant;

const MIN_PASSWORD_CHARS: usize = 8;
const MAX_EMAIL_BYTES: usize = 254;
const BAD_LINK: &str = "This link has expired or been used; ask for a new one";

/// Whether the server is set up, and who may register.
#[utoipa::path(get, path = "/auth/setup", responses((status = 200, body = SetupStatus)), security())]
pub async fn setup_status(State(app): State<App>) -> ApiResult<Json<SetupStatus>> {
    let needs_first_account = app.needs_setup().await?;
    Ok(Json(build!(SetupStatus {
        needs_first_account,
        open_registration: app.open_registration,
        public_url: app.public_url.clone()
    })))
}

/// Create an account, with a set-up or invitation code.
#[utoipa::path(
    post, path = "/auth/register",
    request_body = Registration,
    responses((status = 201, body = SignIn)),
    security()
)]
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
    welcome(&app, &id.ok_or_else(|| ApiError::forbidden(BAD_LINK))?).await.map(created)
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
    Ok(Credentials { name, email, password_hash: app.auth.passwords.hasher().await.hash(form.password).await })
}

fn check_password(app: &App, password: &Secret) -> ApiResult<()> {
    // Open registration is Anygarden's behaviour, and Anygarden has no password rules.
    let shortest = if app.open_registration { 1 } else { MIN_PASSWORD_CHARS };
    if password.expose().chars().count() < shortest {
        return Err(ApiError::invalid(format!("A password has at least {shortest} characters; choose a longer one")));
    }
    Ok(())
}

async fn is_free(app: &App, name: &str, existing: Option<&AccountId>) -> ApiResult<bool> {
    Ok(app.store.account_by_name(name).await?.is_none_or(|holder| Some(&holder.id) == existing))
}

/// The wanted name, or else that with the first number that nobody has.
async fn free_name(app: &App, wanted: &str, existing: Option<&AccountId>) -> ApiResult<String> {
    let stem: String = wanted.chars().take(names::MAX_CHARS - 8).collect();
    let (mut name, mut number) = (wanted.to_owned(), 1);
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
pub async fn enter_as_guest(State(app): State<App>, Body(entry): Body<GuestEntry>) -> ApiResult<Created<SignIn>> {
    let name = free_name(&app, names::member(&entry.display_name)?, None).await?;
    let id = app.store.create_guest(&name, &digest(entry.token.expose())).await?;
    welcome(&app, &id.ok_or_else(|| ApiError::forbidden(BAD_LINK))?).await.map(created)
}

/// Sign in.
#[utoipa::path(post, path = "/auth/login", request_body = Login, responses((status = 200, body = SignIn)), security())]
pub async fn login(State(app): State<App>, Body(login): Body<Login>) -> ApiResult<Json<SignIn>> {
    let email = login.email.trim().to_lowercase();
    let account = app.store.account_by_email(&email).await?;
    let matches = is_password(&app, &email, account.as_ref(), login.password).await?;
    match account.filter(|_| matches) {
        Some(account) if account.active => Ok(Json(sign_in(&app, &account))),
        Some(_) => Err(ApiError::forbidden("This account has been deactivated; ask an admin")),
        None => Err(ApiError::new(ErrorCode::Unauthenticated, "Invalid email or password")),
    }
}

/// Change one's password, which signs out every other device.
#[utoipa::path(post, path = "/auth/password", request_body = PasswordChange, responses((status = 200, body = SignIn)))]
pub async fn change_password(
    State(app): State<App>,
    caller: Caller,
    Body(change): Body<PasswordChange>,
) -> ApiResult<Json<SignIn>> {
    caller.require_user()?;
    check_password(&app, &change.new)?;
    let account = &caller.account;
    if !is_password(&app, account.email.as_deref().unwrap_or_default(), Some(account), change.current).await? {
        return Err(ApiError::forbidden("The current password is wrong; try again"));
    }
    app.store.set_password(&account.id, &app.auth.passwords.hasher().await.hash(change.new).await).await?;
    welcome(&app, &account.id).await.map(Json)
}

/// Checks a password, within the throttle.
async fn is_password(app: &App, email: &str, account: Option<&AccountRecord>, password: Secret) -> ApiResult<bool> {
    let hash = account.and_then(|account| account.password_hash.clone());
    // With the hash in the key, a reset lets in someone who has locked themselves out.
    let (key, hasher) = (format!("{email} {hash:?}"), app.auth.passwords.hasher().await);
    app.auth.throttle.attempt(&key, Instant::now()).map_err(|wait| {
        ApiError::throttled(format!("Too many failed logins; try again in {} min", wait.as_secs() / 60 + 1), wait)
    })?;
    let matches = hasher.verify(password, hash).await;
    if matches {
        app.auth.throttle.forgive(&key);
    }
    Ok(matches)
}

/// Tells the account's rooms that it is new or changed, and signs it in.
async fn welcome(app: &App, id: &AccountId) -> ApiResult<SignIn> {
    app.refresh_account(id).await?;
    Ok(sign_in(app, &find(app, id).await?))
}

async fn find(app: &App, id: &AccountId) -> ApiResult<AccountRecord> {
    app.store
        .account(id)
        .await?
        .filter(|account| !account.is_agent())
        .ok_or_else(|| ApiError::not_found("Person not found"))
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
    app.store.update_user(&user, &patch).await?;
    app.refresh_account(&user).await?;
    Ok(Json(describe(&find(&app, &user).await?)))
}

/// Who holds the token.
#[utoipa::path(get, path = "/auth/me", responses((status = 200, body = Account)))]
pub async fn me(caller: Caller) -> Json<Account> {
    Json(describe(&caller.account))
}

/// The server's people. Only an admin sees their emails.
#[utoipa::path(get, path = "/users", responses((status = 200, body = Vec<Account>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<Account>>> {
    caller.require_user()?;
    let mut people: Vec<_> = app.store.accounts(false).await?.iter().map(describe).collect();
    if !caller.account.is_admin {
        people.iter_mut().for_each(|person| person.email = None);
    }
    Ok(Json(people))
}

/// Sign a challenge with the owner credential.
#[utoipa::path(get, path = "/auth/proof", params(Challenge), responses((status = 200, body = Proof)), security())]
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
        active: account.active,
    })
}
