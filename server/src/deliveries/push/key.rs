//! The key by which push services know this server (VAPID, RFC 8292).

use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as P256, EcdsaKeyPair, KeyPair};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use pergola_store::{Result, Store, StoreError};
use pergola_wire::Timestamp;
use reqwest::Url;

/// Services refuse more than a day.
const TOKEN_SECONDS: i64 = 12 * 3600;

pub struct Key {
    /// In base64url.
    pub public: String,
    signing: EncodingKey,
}

impl Key {
    /// It is made on first use. Browsers' subscriptions are bound to it, so it never changes.
    pub async fn load(store: &Store) -> Result<Self> {
        let make = || {
            let document = EcdsaKeyPair::generate(&P256).and_then(|pair| pair.to_pkcs8v1());
            BASE64.encode(document.expect("the system has a source of randomness"))
        };
        let stored = store.push_key(make).await?;
        Self::read(&stored).ok_or_else(|| StoreError::Database("the key for pushes cannot be read".into()))
    }

    fn read(stored: &str) -> Option<Self> {
        let document = BASE64.decode(stored).ok()?;
        let pair = EcdsaKeyPair::from_pkcs8(&P256, &document).ok()?;
        Some(Self { public: BASE64.encode(pair.public_key()), signing: EncodingKey::from_ec_der(&document) })
    }

    /// The `Authorization` header for this endpoint. `contact` says whom the service can turn to.
    pub fn authorization(&self, endpoint: &Url, contact: &str) -> String {
        let claims = serde_json::json!({
            "aud": endpoint.origin().ascii_serialization(),
            "exp": Timestamp::now().unix_seconds() + TOKEN_SECONDS,
            "sub": contact,
        });
        let token = jsonwebtoken::encode(&Header::new(Algorithm::ES256), &claims, &self.signing);
        format!("vapid t={}, k={}", token.expect("a key that was read signs"), self.public)
    }
}
