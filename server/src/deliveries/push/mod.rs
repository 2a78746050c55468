//! Web Push: inbox items, sent to the browsers of people who are away.

mod key;

pub use key::Key;

use crate::app::App;
use crate::error::{ApiError, ApiResult};
use crate::inbox::Describer;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use pergola_store::{Delivery, Result};
use pergola_wire::Timestamp;
use pergola_wire::inbox::{PushKeys, PushSubscription};
use reqwest::{StatusCode, header};
use std::time::Duration;
use web_push_native::{Auth, p256::PublicKey};

/// The waits after each attempt but the last. The first is longer than a call can take.
const RETRY_SECONDS: [u64; 5] = [12, 60, 300, 1800, 7200];
/// How long a service keeps a push for a device that is off.
const KEEP_SECONDS: u32 = 24 * 3600;
const ENDPOINT_BYTES: usize = 2048;

enum Outcome {
    Done,
    TryAgain(String),
    Refused(String),
    /// The browser has unsubscribed.
    Gone,
}

pub fn check(app: &App, subscription: &PushSubscription) -> ApiResult<()> {
    let endpoint = subscription.endpoint.expose();
    if endpoint.len() > ENDPOINT_BYTES || read_keys(&subscription.keys).is_none() {
        return Err(ApiError::invalid("That is not a push subscription; send it as the browser gives it"));
    }
    app.outbound.check(endpoint).map_err(|refusal| ApiError::invalid(refusal.to_string()))?;
    Ok(())
}

pub(super) async fn claim(app: &App, delivery: Delivery) -> Result<Option<Delivery>> {
    let wait = RETRY_SECONDS.get(delivery.attempts as usize).unwrap_or(&RETRY_SECONDS[0]);
    let is_ours = app.store.claim_delivery(&delivery, Timestamp::now() + Duration::from_secs(*wait)).await?;
    Ok(is_ours.then_some(delivery))
}

pub(super) async fn deliver(app: App, delivery: Delivery) -> Result<()> {
    let key = Key::load(&app.store).await?;
    let has_retry = (delivery.attempts as usize) < RETRY_SECONDS.len();
    let mut item = Describer::new(&app.store).describe(&delivery.item).await?;
    // A push holds 4 KiB, and these are for acting on the item.
    item.run = None;
    item.turn = None;
    item.task = None;
    match send(&app, &key, &delivery.subscription, serde_json::json!(item).to_string()).await {
        Outcome::Done => {}
        Outcome::Gone => return app.store.drop_push_subscription(&delivery).await,
        Outcome::TryAgain(cause) if has_retry => {
            tracing::info!(cause, "a push failed, and will be tried again");
            return Ok(());
        }
        Outcome::TryAgain(cause) | Outcome::Refused(cause) => tracing::warn!(cause, "a push was given up"),
    }
    app.store.finish_delivery(&delivery).await
}

/// An endpoint lets anyone reach its browser, so no cause quotes it.
async fn send(app: &App, key: &Key, subscription: &PushSubscription, payload: String) -> Outcome {
    let endpoint = subscription.endpoint.expose();
    let (url, request) = match app.outbound.check(endpoint).and_then(|url| Ok((url, app.outbound.post(endpoint)?))) {
        Ok(allowed) => allowed,
        Err(refusal) => return Outcome::Refused(refusal.to_string()),
    };
    let encrypt = |(public, auth)| web_push_native::encrypt(payload.into_bytes(), &public, &auth).ok();
    let Some(body) = read_keys(&subscription.keys).and_then(encrypt) else {
        return Outcome::Refused("it cannot be encrypted".into());
    };
    let request = request
        .header(header::AUTHORIZATION, key.authorization(&url, &app.public_url))
        .header(header::CONTENT_ENCODING, "aes128gcm")
        .header(header::CONTENT_TYPE, "application/octet-stream")
        .header("ttl", KEEP_SECONDS);
    match request.body(body).send().await.map(|response| response.status()) {
        Ok(status) if status.is_success() => Outcome::Done,
        Ok(StatusCode::NOT_FOUND | StatusCode::GONE) => Outcome::Gone,
        Ok(status) if status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error() => {
            Outcome::TryAgain(status.to_string())
        }
        Ok(status) => Outcome::Refused(status.to_string()),
        Err(error) => Outcome::TryAgain(format!("{:#}", anyhow::Error::from(error.without_url()))),
    }
}

fn read_keys(keys: &PushKeys) -> Option<(PublicKey, Auth)> {
    let decode = |text: &str| BASE64.decode(text.trim_end_matches('=')).ok();
    let auth: [u8; 16] = decode(keys.auth.expose())?.try_into().ok()?;
    Some((PublicKey::from_sec1_bytes(&decode(&keys.p256dh)?).ok()?, auth.into()))
}
