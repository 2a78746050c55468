//! Five failed logins for one email in 15 minutes, and then it has to wait.

use super::digest;
use crate::room::lock;
use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

const FAILURES: usize = 5;
const WINDOW: Duration = Duration::from_secs(15 * 60);

/// The attempts of the last window, oldest first. Each costs a password hash, which bounds how many there can be.
#[derive(Default)]
pub struct Throttle(Mutex<VecDeque<(Instant, String)>>);

impl Throttle {
    /// Counts an attempt as failed until [`Self::forgive`] says otherwise, so that parallel guesses count too.
    /// The error is how long to wait.
    pub fn attempt(&self, account: &str, now: Instant) -> Result<(), Duration> {
        let (mut attempts, key) = (lock(&self.0), digest(account));
        while attempts.pop_front_if(|(time, _)| now.duration_since(*time) >= WINDOW).is_some() {}
        let mut own = attempts.iter().rev().filter(|(_, other)| *other == key);
        if let Some((oldest, _)) = own.nth(FAILURES - 1) {
            return Err(WINDOW.saturating_sub(now.duration_since(*oldest)));
        }
        attempts.push_back((now, key));
        Ok(())
    }

    pub fn forgive(&self, account: &str) {
        let key = digest(account);
        lock(&self.0).retain(|(_, other)| *other != key);
    }
}

#[test]
fn the_wait_ends_when_the_oldest_failure_leaves_the_window() {
    let (throttle, start) = (Throttle::default(), Instant::now());
    let minute = |n: u64| start + Duration::from_secs(60 * n);
    for n in 0..5 {
        assert_eq!(throttle.attempt("ana@example.com", minute(n)), Ok(()));
    }
    assert_eq!(throttle.attempt("ana@example.com", minute(5)), Err(Duration::from_secs(600)));
    assert_eq!(throttle.attempt("ben@example.com", minute(5)), Ok(()));
    assert_eq!(throttle.attempt("ana@example.com", minute(15)), Ok(()));
    assert_eq!(throttle.attempt("ana@example.com", minute(15)), Err(Duration::from_secs(60)));
}
