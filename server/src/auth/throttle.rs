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
/// Up to twice this many are kept.
const EMAILS: usize = 20_000;

type Record = Arc<tokio::sync::Mutex<Failures>>;

pub struct Throttle {
    /// Decides who is told to wait. It treats emails with and without an account alike, or it would tell them apart.
    emails: Mutex<Records>,
    /// Never shown. No number of made-up emails can push an account's failures out of it.
    accounts: Mutex<Records>,
}

/// One attempt's hold on its email's failures.
pub struct Turn {
    of_email: OwnedMutexGuard<Failures>,
    of_account: Option<OwnedMutexGuard<Failures>>,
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
struct Failures(VecDeque<Instant>);

impl Default for Throttle {
    fn default() -> Self {
        Self { emails: Records::new(EMAILS).into(), accounts: Records::new(usize::MAX).into() }
    }
}

impl Throttle {
    /// Attempts for one email take turns, so that parallel guesses count too, and have one place in the hashers' queue.
    pub async fn take_turn(&self, email: &str, hash: Option<&str>) -> Result<Turn, Busy> {
        // With the hash in the key, a reset lets in someone who has locked themselves out.
        let key = digest(&format!("{email} {hash:?}"));
        let record = self.emails.lock().get(key.clone(), Instant::now());
        // One of the references is the map's.
        if Arc::strong_count(&record) > ATTEMPTS + 1 {
            return Err(Busy);
        }
        let mut turn = Turn { of_email: record.lock_owned().await, of_account: None };
        if hash.is_some() {
            let record = self.accounts.lock().get(key, Instant::now());
            turn.of_account = Some(record.lock_owned().await);
        }
        Ok(turn)
    }
}

impl Turn {
    /// How long the caller is told to wait.
    pub fn wait(&self, now: Instant) -> Option<Duration> {
        self.of_email.wait(now)
    }

    /// If not, the attempt is to fail as one for an email with no account does.
    pub fn may_check(&self, now: Instant) -> bool {
        self.of_account.as_ref().is_some_and(|failures| failures.wait(now).is_none())
    }

    pub fn fail(mut self, now: Instant) {
        self.of_email.add(now);
        if let Some(mut failures) = self.of_account.filter(|failures| failures.wait(now).is_none()) {
            failures.add(now);
        }
    }

    pub fn succeed(self) {
        for mut failures in self.of_account.into_iter().chain([self.of_email]) {
            failures.0.clear();
        }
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
    fn wait(&self, now: Instant) -> Option<Duration> {
        let oldest = self.0.front().filter(|_| self.0.len() == FAILURES)?;
        Some(WINDOW.saturating_sub(now.duration_since(*oldest))).filter(|wait| !wait.is_zero())
    }

    fn add(&mut self, now: Instant) {
        if self.0.len() == FAILURES {
            self.0.pop_front();
        }
        self.0.push_back(now);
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
async fn a_flood_of_made_up_emails_neither_unlocks_an_account_nor_shows_that_it_is_one() {
    let throttle = Throttle { emails: Records::new(10).into(), ..Throttle::default() };
    let now = Instant::now();
    // Gives the attempts that are answered before one is told to wait, and how many of them check a password.
    let guess = async |email: &str, hash: Option<&str>| {
        let mut answered = 0;
        let mut checked = 0;
        loop {
            let turn = throttle.take_turn(email, hash).await.unwrap();
            if turn.wait(now).is_some() {
                return (answered, checked);
            }
            answered += 1;
            checked += usize::from(turn.may_check(now));
            turn.fail(now);
        }
    };
    assert_eq!([guess("ana", Some("hash")).await, guess("nobody", None).await], [(5, 5), (5, 0)]);
    for stranger in 0..100 {
        guess(&stranger.to_string(), None).await;
    }
    assert_eq!([guess("ana", Some("hash")).await, guess("nobody", None).await], [(5, 0), (5, 0)]);
    assert!(throttle.take_turn("ana", Some("hash")).await.unwrap().may_check(now + WINDOW));
    let emails = throttle.emails.lock();
    assert!(emails.current.len() + emails.previous.len() <= 20);
}
