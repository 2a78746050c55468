//! Slows a member who sends too fast. Nothing is dropped: the sender waits.

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use pergola_wire::ParticipantId;
use std::num::NonZeroU32;

/// Holds a few bytes for each membership that has sent since the server started.
pub struct SendRate(Option<DefaultKeyedRateLimiter<ParticipantId>>);

impl SendRate {
    /// A second's worth may be sent at once. 0 is no limit.
    pub fn per_second(messages: u32) -> Self {
        Self(NonZeroU32::new(messages).map(|rate| RateLimiter::keyed(Quota::per_second(rate))))
    }

    pub async fn wait(&self, sender: &ParticipantId) {
        if let Some(limiter) = &self.0 {
            limiter.until_key_ready(sender).await;
        }
    }
}
