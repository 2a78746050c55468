//! Random tokens and codes.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use pergola_wire::rest::Secret;

/// The prefix and 64 characters that are legal in a URL and in a subprotocol name.
pub fn random_secret(prefix: &str) -> Secret {
    format!("{prefix}{}", BASE64_URL_SAFE_NO_PAD.encode(random_bytes())).into()
}

pub fn random_bytes() -> [u8; 48] {
    let mut bytes = [0; 48];
    // Not from AWS-LC, whose generator takes tens of milliseconds to seed itself.
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}
