//! People's tokens: JWTs signed with the installation's secret.

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use pergola_store::{AccountRecord, new_id};
use pergola_wire::rest::Secret;
use pergola_wire::{AccountId, Timestamp};
use serde::{Deserialize, Serialize};

/// Long enough not to sign in daily. That is safe because every use checks that it has not been ended.
const LIFETIME_SECONDS: i64 = 30 * 24 * 3600;

#[derive(Serialize, Deserialize)]
pub struct Claims {
    pub sub: AccountId,
    email: Option<String>,
    /// For clients to read. The server asks the store.
    is_admin: bool,
    iat: i64,
    exp: i64,
    pub version: i64,
    /// Tells apart two sign-ins of one second.
    #[serde(default)]
    jti: String,
}

impl Claims {
    pub fn issued_at(&self) -> Timestamp {
        Timestamp::from_unix_micros(self.iat.saturating_mul(1_000_000))
    }

    pub fn expires_at(&self) -> Timestamp {
        Timestamp::from_unix_micros(self.exp.saturating_mul(1_000_000))
    }
}

pub struct Sessions {
    encoding: EncodingKey,
    decoding: DecodingKey,
    validation: Validation,
}

impl Sessions {
    pub fn new(secret: &str) -> Self {
        const VALID: &str = "the installation's secret is 64 bytes";
        let mut validation = Validation::new(Algorithm::HS256);
        validation.leeway = 0;
        let encoding = EncodingKey::from_secret(secret.as_bytes()).expect(VALID);
        Self { encoding, decoding: DecodingKey::from_secret(secret.as_bytes()).expect(VALID), validation }
    }

    pub fn issue(&self, account: &AccountRecord) -> (Secret, Claims) {
        let iat = Timestamp::now().unix_seconds();
        let claims = Claims {
            sub: account.id.clone(),
            email: account.email.clone(),
            is_admin: account.is_admin,
            iat,
            exp: iat + LIFETIME_SECONDS,
            version: account.token_version,
            jti: new_id(),
        };
        let token = jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &self.encoding);
        (token.expect("HS256 signs any claims").into(), claims)
    }

    pub fn verify(&self, token: &str) -> Option<Claims> {
        jsonwebtoken::decode(token, &self.decoding, &self.validation).ok().map(|data| data.claims)
    }
}
