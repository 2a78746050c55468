//! Five failed logins for one email in 15 minutes, and then it has to wait.

use super::passwords::Busy;
use parking_lot::Mutex;
use pergola_store::digest;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::OwnedMutexGuard;

const FAILURES: usize = 5;
const WINDOW: Duration = Duration::from_secs(15 * 60);
/// The attempts for one email that are running or waiting.
const ATTEMPTS: usize = 64;
/// Emails with no account are throttled too, or the throttle would tell which have one. Up to twice this many are kept.
const STRANGERS: usize = 20_000;

type Record = Arc<tokio::sync::Mutex<Failures>>;

pub struct Throttle {
    /// Apart, so that no number of made-up emails can push an account's failures out.
    accounts: Mutex<Records>,
    strangers: Mutex<Records>,
}

/// When the window has passed or `current` is full, it takes the place of `previous`.
struct Records {
    current: HashMap<String, Record>,
    previous: HashMap<String, Record>,
    began_at: Instant,
    capacity: usize,
}

/// The latest for one email, oldest first.
#[derive(Default)]
pub struct Failures(VecDeque<Instant>);

impl Default for Throttle {
    fn default() -> Self {
        Self { accounts: Records::new(usize::MAX).into(), strangers: Records::new(STRANGERS).into() }
    }
}

impl Throttle {
    /// Attempts for one email take turns, so that parallel guesses count too, and have one place in the hashers' queue.
    pub async fn take_turn(&self, email: &str, hash: Option<&str>) -> Result<OwnedMutexGuard<Failures>, Busy> {
        let records = if hash.is_some() { &self.accounts } else { &self.strangers };
        // With the hash in the key, a reset lets in someone who has locked themselves out.
        let key = digest(&format!("{email} {hash:?}"));
        let record = records.lock().get(key, Instant::now());
        // One of the references is the map's.
        if Arc::strong_count(&record) > ATTEMPTS + 1 {
            return Err(Busy);
        }
        Ok(record.lock_owned().await)
    }
}

impl Records {
    fn new(capacity: usize) -> Self {
        Self { current: HashMap::new(), previous: HashMap::new(), began_at: Instant::now(), capacity }
    }

    fn get(&mut self, key: String, now: Instant) -> Record {
        if now.duration_since(self.began_at) >= WINDOW || self.current.len() >= self.capacity {
            self.previous = std::mem::take(&mut self.current);
            self.began_at = now;
        }
        self.current.entry(key).or_insert_with_key(|key| self.previous.remove(key).unwrap_or_default()).clone()
    }
}

impl Failures {
    /// How long until the next attempt, if there may be none now.
    pub fn wait(&self, now: Instant) -> Option<Duration> {
        let oldest = self.0.front().filter(|_| self.0.len() == FAILURES)?;
        Some(WINDOW.saturating_sub(now.duration_since(*oldest))).filter(|wait| !wait.is_zero())
    }

    pub fn add(&mut self, now: Instant) {
        if self.0.len() == FAILURES {
            self.0.pop_front();
        }
        self.0.push_back(now);
    }

    pub fn forgive(&mut self) {
        self.0.clear();
    }
}

#[test]
fn the_wait_ends_when_the_oldest_failure_leaves_the_window() {
    let mut failures = Failures::default();
    let start = Instant::now();
    let minute = |n: u64| start + Duration::from_secs(60 * n);
    for n in 0..5 {
        assert_eq!(failures.wait(minute(n)), None);
        failures.add(minute(n));
    }
    assert_eq!(failures.wait(minute(5)), Some(Duration::from_secs(600)));
    assert_eq!(failures.wait(minute(15)), None);
    failures.add(minute(15));
    assert_eq!(failures.wait(minute(15)), Some(Duration::from_secs(60)));
}

#[tokio::test]
async fn made_up_emails_are_forgotten_and_an_accounts_failures_are_not() {
    let throttle = Throttle { strangers: Records::new(10).into(), ..Throttle::default() };
    for _ in 0..FAILURES {
        throttle.take_turn("ana", Some("hash")).await.unwrap().add(Instant::now());
    }
    for stranger in 0..100 {
        throttle.take_turn(&stranger.to_string(), None).await.unwrap().add(Instant::now());
    }
    assert!(throttle.take_turn("ana", Some("hash")).await.unwrap().wait(Instant::now()).is_some());
    let strangers = throttle.strangers.lock();
    assert_eq!(strangers.current.len() + strangers.previous.len(), 20);
}
