//! Who is calling: tokens, passwords and the login throttle.

mod endings;
pub mod origin;
mod passwords;
mod secrets;
mod sessions;
mod throttle;

pub use passwords::{Busy, Passwords};
pub use secrets::{random_bytes, random_secret};

use crate::error::{ApiError, ApiResult};
use axum::http::{HeaderMap, header::AUTHORIZATION};
use pergola_core::room::wake;
use pergola_store::{AccountRecord, Installation, NewSignIn, Store, digest};
use pergola_wire::rest::Secret;
use pergola_wire::{AccountId, ErrorCode, Kind, Timestamp};
use pergola_wire::{Participant, Problem, TALKS_ONLY, build};

pub const AGENT_TOKEN_PREFIX: &str = "agt_";
pub const MACHINE_TOKEN_PREFIX: &str = "mch_";
pub const KEY_PREFIX: &str = "pgk_";
/// When a key expires.
pub const NEVER: Timestamp = Timestamp::from_unix_micros(i64::MAX);
pub const DEACTIVATED: &str = "This account has been deactivated; ask an admin";

pub struct Auth {
    pub owner_id: AccountId,
    /// Signs in as the owner from this computer. It changes at each start.
    pub owner_credential: Secret,
    /// Sets the owner's email and password, once. It changes at each start, unless nodes have to agree on it.
    pub setup_code: Secret,
    pub sessions: sessions::Sessions,
    pub endings: endings::Endings,
    pub passwords: passwords::Passwords,
    pub throttle: throttle::Throttle,
}

impl Auth {
    pub fn new(installation: &Installation, is_shared: bool) -> Self {
        Self {
            owner_id: installation.owner_id.clone(),
            owner_credential: random_secret("own_"),
            setup_code: if is_shared {
                digest(&format!("set-up {}", installation.jwt_secret)).into()
            } else {
                random_secret("")
            },
            sessions: sessions::Sessions::new(&installation.jwt_secret),
            endings: endings::Endings::default(),
            passwords: passwords::Passwords::default(),
            throttle: throttle::Throttle::default(),
        }
    }
}

/// The account behind a request's token.
pub struct Caller {
    pub account: AccountRecord,
    /// `None` for an agent's token and for the owner credential.
    pub sign_in: Option<SignedIn>,
    /// An agent has said that it changes nothing without approval.
    pub talks_only: bool,
}

pub struct SignedIn {
    /// The hash of its token.
    pub id: String,
    pub expires_at: Timestamp,
}

impl Caller {
    pub async fn authenticate(auth: &Auth, store: &Store, token: Option<&str>) -> ApiResult<Self> {
        let token = token.ok_or_else(|| ApiError::new(ErrorCode::Unauthenticated, "Missing authentication token"))?;
        let hash = digest(token);
        if token.starts_with(KEY_PREFIX) {
            let account = store.key_holder(&hash).await?.filter(|account| account.active).ok_or_else(invalid_token)?;
            return Ok(Self { account, sign_in: Some(SignedIn { id: hash, expires_at: NEVER }), talks_only: false });
        }
        let account = if token.starts_with(AGENT_TOKEN_PREFIX) {
            store.agent_by_token(&hash).await?
        } else if hash == digest(auth.owner_credential.expose()) {
            store.account(&auth.owner_id).await?
        } else {
            return Self::signed_in(auth, store, token, hash).await;
        };
        let account = account.filter(|account| account.active).ok_or_else(invalid_token)?;
        Ok(Self { account, sign_in: None, talks_only: false })
    }

    async fn signed_in(auth: &Auth, store: &Store, token: &str, id: String) -> ApiResult<Self> {
        let claims = auth.sessions.verify(token).ok_or_else(invalid_token)?;
        let (account, has_ended) = store.holder(&claims.sub, &id).await?.ok_or_else(invalid_token)?;
        if !account.active {
            return Err(ApiError::new(ErrorCode::Unauthenticated, DEACTIVATED));
        }
        if account.token_version != claims.version {
            return Err(invalid_token());
        }
        if has_ended == Some(true) {
            return Err(ApiError::new(ErrorCode::SignedOut, "This sign-in was ended; sign in again"));
        }
        let expires_at = claims.expires_at();
        // 0.1.0 kept no record of its tokens, and without one this could not be ended.
        if has_ended.is_none() && !account.is_agent() {
            let created_at = claims.issued_at();
            store
                .record_sign_in(NewSignIn {
                    id: &id,
                    account: &account,
                    user_agent: None,
                    key_name: None,
                    created_at,
                    expires_at,
                })
                .await?;
        }
        Ok(Self { account, sign_in: Some(SignedIn { id, expires_at }), talks_only: false })
    }

    pub fn sign_in_id(&self) -> Option<&str> {
        self.sign_in.as_ref().map(|sign_in| sign_in.id.as_str())
    }

    pub fn has_key(&self) -> bool {
        self.sign_in.as_ref().is_some_and(|sign_in| sign_in.expires_at == NEVER)
    }

    pub fn require_admin(&self) -> ApiResult<()> {
        if self.account.is_admin { Ok(()) } else { Err(ApiError::forbidden("Admin access required")) }
    }

    /// Someone with an account of their own, who may see who else is on the server and make rooms.
    pub fn require_user(&self) -> ApiResult<()> {
        self.require_person()?;
        if self.account.kind() == Kind::Guest {
            Err(ApiError::forbidden("Guests cannot do this; ask for a member's invitation"))
        } else {
            Ok(())
        }
    }

    pub fn require_agent(&self) -> ApiResult<()> {
        if self.account.is_agent() {
            Ok(())
        } else {
            Err(ApiError::forbidden("Only agents can do this; use the agent's token"))
        }
    }

    /// Whether the caller may change this agent.
    pub fn manages(&self, agent: &AccountRecord) -> bool {
        self.account.is_admin || agent.owner().as_ref() == Some(&self.account.id)
    }

    /// A server admin passes, since the list is theirs to change.
    pub fn require_leave_to_address(&self, agent: &AccountRecord) -> ApiResult<()> {
        let agent = build!(Participant { display_name: agent.name.clone(), callers: agent.callers() });
        if !self.account.is_admin {
            wake::check(Some(&self.account.id), &agent).map_err(Problem::from)?;
        }
        Ok(())
    }

    pub fn require_person(&self) -> ApiResult<()> {
        if self.account.is_agent() {
            Err(ApiError::forbidden("Agents cannot do this; sign in as a person"))
        } else {
            Ok(())
        }
    }
}

pub fn invalid_token() -> ApiError {
    ApiError::new(ErrorCode::Unauthenticated, "Invalid or expired token")
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

pub fn talks_only(headers: &HeaderMap) -> bool {
    headers.get(TALKS_ONLY).is_some_and(|value| value == "1")
}
