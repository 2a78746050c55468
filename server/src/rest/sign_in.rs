//! Signing in and out, and changing a password.

use super::extract::{Body, Query};
use super::{check_password, users::find};
use crate::app::App;
use crate::auth::{Busy, Caller, DEACTIVATED};
use crate::error::{ApiError, ApiResult};
use axum::Json;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header::USER_AGENT};
use pergola_rooms::cron;
use pergola_store::digest;
use pergola_store::{AccountRecord, NewSignIn};
use pergola_wire::rest::{
    Account, Challenge, Login, PasswordChange, Proof, Secret, SignIn, SignInRecord, TimeZoneChoice,
};
use pergola_wire::{AccountId, ErrorCode, Timestamp, build};
use std::time::{Duration, Instant};

const USER_AGENT_BYTES: usize = 300;

/// Sign in.
#[utoipa::path(post, path = "/auth/login", request_body = Login, responses((status = 200, body = SignIn)), security())]
pub async fn login(State(app): State<App>, headers: HeaderMap, Body(login): Body<Login>) -> ApiResult<Json<SignIn>> {
    let email = login.email.trim().to_lowercase();
    let account = app.store.account_by_email(&email).await?;
    let matches = is_password(&app, &email, account.as_ref(), login.password).await?;
    match account.filter(|_| matches) {
        Some(account) if account.active => sign_in(&app, &account, &headers).await.map(Json),
        Some(_) => Err(ApiError::forbidden(DEACTIVATED)),
        None => Err(ApiError::new(ErrorCode::Unauthenticated, "Invalid email or password")),
    }
}

/// End the sign-in that this request is made with.
#[utoipa::path(post, path = "/auth/logout", responses((status = 204)))]
pub async fn logout(State(app): State<App>, caller: Caller) -> ApiResult<StatusCode> {
    caller.require_person()?;
    let no_sign_in = || ApiError::conflict("The owner credential is no sign-in; restart the server to replace it");
    end(&app, &caller, caller.sign_in_id().ok_or_else(no_sign_in)?).await
}

/// The caller's sign-ins, newest first.
#[utoipa::path(get, path = "/auth/sign-ins", responses((status = 200, body = Vec<SignInRecord>)))]
pub async fn list(State(app): State<App>, caller: Caller) -> ApiResult<Json<Vec<SignInRecord>>> {
    caller.require_person()?;
    let mut records = app.store.sign_ins(&caller.account.id).await?;
    for record in &mut records {
        record.is_current = caller.sign_in_id() == Some(&record.id);
    }
    Ok(Json(records))
}

/// End one of the caller's sign-ins.
#[utoipa::path(delete, path = "/auth/sign-ins/{id}", responses((status = 204)))]
pub async fn remove(State(app): State<App>, caller: Caller, Path(id): Path<String>) -> ApiResult<StatusCode> {
    caller.require_person()?;
    end(&app, &caller, &id).await
}

pub(super) async fn end(app: &App, caller: &Caller, id: &str) -> ApiResult<StatusCode> {
    if !app.store.end_sign_in(&caller.account.id, id).await? {
        return Err(ApiError::not_found("Sign-in not found; it may have ended already"));
    }
    app.auth.endings.look(&app.store).await;
    Ok(StatusCode::NO_CONTENT)
}

/// Change one's password, which signs out every other device and revokes one's keys.
#[utoipa::path(post, path = "/auth/password", request_body = PasswordChange, responses((status = 200, body = SignIn)))]
pub async fn change_password(
    State(app): State<App>,
    caller: Caller,
    headers: HeaderMap,
    Body(change): Body<PasswordChange>,
) -> ApiResult<Json<SignIn>> {
    caller.require_user()?;
    check_password(&app, &change.new)?;
    let account = &caller.account;
    if !is_password(&app, account.email.as_deref().unwrap_or_default(), Some(account), change.current).await? {
        return Err(ApiError::forbidden("The current password is wrong; try again"));
    }
    app.store.set_password(&account.id, &app.auth.passwords.hash(change.new).await).await?;
    app.auth.endings.look(&app.store).await;
    welcome(&app, &account.id, &headers).await.map(Json)
}

/// Checks a password, within the throttle.
async fn is_password(app: &App, email: &str, account: Option<&AccountRecord>, password: Secret) -> ApiResult<bool> {
    let busy = |Busy| ApiError::throttled("Too many logins are waiting; try again in a moment", Duration::from_secs(1));
    let hash = account.and_then(|account| account.password_hash.as_deref());
    let turn = app.auth.throttle.take_turn(email, hash).await.map_err(busy)?;
    if let Some(wait) = turn.wait(Instant::now()) {
        let minutes = wait.as_secs() / 60 + 1;
        return Err(ApiError::throttled(format!("Too many failed logins; try again in {minutes} min"), wait));
    }
    let hash = hash.filter(|_| turn.may_check(Instant::now()));
    let matches = app.auth.passwords.verify(password, hash).await.map_err(busy)?;
    if matches {
        turn.succeed();
    } else {
        turn.fail(Instant::now());
    }
    Ok(matches)
}

/// Who holds the token.
#[utoipa::path(get, path = "/auth/me", responses((status = 200, body = Account)))]
pub async fn me(caller: Caller) -> Json<Account> {
    Json(caller.account.describe())
}

/// Set the zone in which agents are told the time when the caller asks.
#[utoipa::path(put, path = "/auth/time-zone", request_body = TimeZoneChoice, responses((status = 204)))]
pub async fn set_time_zone(
    State(app): State<App>,
    caller: Caller,
    Body(choice): Body<TimeZoneChoice>,
) -> ApiResult<StatusCode> {
    caller.require_person()?;
    cron::time_zone(&choice.time_zone)?;
    app.store.set_time_zone(&caller.account.id, &choice.time_zone).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Sign a challenge with the owner credential.
#[utoipa::path(get, path = "/auth/proof", params(Challenge), responses((status = 200, body = Proof)), security())]
pub async fn proof(State(app): State<App>, Query(query): Query<Challenge>) -> Json<Proof> {
    Json(build!(Proof { proof: pergola_sdk::local::prove(&app.auth.owner_credential, &query.challenge) }))
}

/// Tells the account's rooms that it is new or changed, and signs it in.
pub(super) async fn welcome(app: &App, id: &AccountId, headers: &HeaderMap) -> ApiResult<SignIn> {
    app.refresh_account(id).await?;
    sign_in(app, &find(app, id).await?, headers).await
}

async fn sign_in(app: &App, account: &AccountRecord, headers: &HeaderMap) -> ApiResult<SignIn> {
    let (token, claims) = app.auth.sessions.issue(account);
    let user_agent = headers.get(USER_AGENT).and_then(|value| value.to_str().ok());
    let new = NewSignIn {
        id: &digest(token.expose()),
        account,
        user_agent: user_agent.map(|text| &text[..text.floor_char_boundary(USER_AGENT_BYTES)]),
        key_name: None,
        created_at: Timestamp::now(),
        expires_at: claims.expires_at(),
    };
    app.store.record_sign_in(new).await?;
    Ok(build!(SignIn { token, user_id: account.id.clone(), user: account.describe() }))
}
