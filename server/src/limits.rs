//! How much one server takes on: sends and requests in a second, and sockets, searches and uploads at once.

use crate::Config;
use crate::error::{ApiError, ApiResult};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter, clock::Clock};
use parking_lot::Mutex;
use pergola_rooms::socket::SendRate;
use pergola_wire::{AccountId, ErrorCode};
use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Arc;
use tokio::sync::Semaphore;

const SOCKETS_PER_MEMBER: usize = 128;
/// Each of these may hold some tens of MiB. Searches leave half the readers to other requests.
const SEARCHES: usize = 2;
const BRIEFINGS: usize = 3;
/// Each holds under 1 MiB.
const FAST_UPLOADS: usize = 16;
/// A page that loads, or a script that sets up, makes many requests at once.
const REQUEST_BURST_SECONDS: NonZeroU32 = NonZeroU32::new(10).unwrap();

/// It holds a few bytes for each account that has been active since the start.
pub struct Limits {
    pub searches: Semaphore,
    pub briefings: Semaphore,
    pub fast_uploads: Semaphore,
    pub send_rate: SendRate,
    requests: Option<DefaultKeyedRateLimiter<AccountId>>,
    max_sockets: usize,
    seats: Arc<Mutex<Seats>>,
}

#[derive(Default)]
struct Seats {
    taken: usize,
    by_holder: HashMap<Arc<str>, usize>,
}

/// One open socket.
pub struct Seat(Arc<str>, Arc<Mutex<Seats>>);

impl Limits {
    pub fn new(config: &Config) -> Self {
        let requests =
            |rate: NonZeroU32| Quota::per_second(rate).allow_burst(rate.saturating_mul(REQUEST_BURST_SECONDS));
        Self {
            searches: Semaphore::new(SEARCHES),
            briefings: Semaphore::new(BRIEFINGS),
            fast_uploads: Semaphore::new(FAST_UPLOADS),
            send_rate: SendRate::per_second(config.send_rate),
            requests: NonZeroU32::new(config.request_rate).map(requests).map(RateLimiter::keyed),
            max_sockets: config.max_sockets,
            seats: Arc::default(),
        }
    }

    pub fn admit_request(&self, account: &AccountId) -> ApiResult<()> {
        let Some(limiter) = &self.requests else { return Ok(()) };
        limiter.check_key(account).map_err(|refusal| {
            let detail =
                "This account is making requests too fast; slow down, or have the operator raise --request-rate";
            ApiError::throttled(detail, refusal.wait_time_from(limiter.clock().now()))
        })
    }

    /// `holder` is the id of a member or, for an account socket, of the account.
    pub fn seat(&self, holder: &str) -> ApiResult<Seat> {
        let mut seats = self.seats.lock();
        let refuse = |detail| Err(ApiError::new(ErrorCode::Unavailable, detail));
        if seats.taken >= self.max_sockets {
            return refuse("The server has as many sockets as --max-sockets allows; try again later");
        }
        if seats.by_holder.get(holder) == Some(&SOCKETS_PER_MEMBER) {
            return refuse("You have 128 sockets open here, the most that one member can; close some");
        }
        let seat = Seat(holder.into(), self.seats.clone());
        seats.taken += 1;
        *seats.by_holder.entry(seat.0.clone()).or_default() += 1;
        Ok(seat)
    }

    pub fn sockets(&self) -> usize {
        self.seats.lock().taken
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut seats = self.1.lock();
        seats.taken -= 1;
        if let Some((holder, count @ 2..)) = seats.by_holder.remove_entry(&self.0) {
            seats.by_holder.insert(holder, count - 1);
        }
    }
}
