//! Argon2id, off the runtime's threads and only a few at a time, since each hash takes 46 MiB.

use argon2::password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash};
use argon2::{Argon2, Params};
use parking_lot::Mutex;
use pergola_wire::rest::Secret;
use std::time::{Duration, Instant};
use tokio::sync::Semaphore;

const AT_ONCE: usize = 2;
/// The checks that are running or waiting. This many take about a second.
const CHECKS: usize = 64;
/// Stands for the time of a hash until one has been measured.
const USUAL_TIME: Duration = Duration::from_millis(50);
const OPEN: &str = "the semaphore is never closed";
/// One pass over this much. Above 32 MiB glibc always gives the memory back; with Argon2's default of 19 MiB it
/// kept a block for each thread that had hashed.
const MEMORY_KIB: u32 = 46 * 1024;

pub struct Passwords {
    hashers: Semaphore,
    checks: Semaphore,
    /// New passwords wait here first, so that only a few are ever ahead of a login.
    new_passwords: Semaphore,
    /// The one hasher that checks with no account may take.
    decoy: Semaphore,
    last_time: Mutex<Duration>,
}

/// Too many checks are waiting.
#[derive(Debug, PartialEq)]
pub struct Busy;

impl Default for Passwords {
    fn default() -> Self {
        Self {
            hashers: Semaphore::new(AT_ONCE),
            checks: Semaphore::new(CHECKS),
            new_passwords: Semaphore::new(AT_ONCE),
            decoy: Semaphore::new(1),
            last_time: Mutex::new(USUAL_TIME),
        }
    }
}

impl Passwords {
    pub async fn hash(&self, password: Secret) -> String {
        let _turn = self.new_passwords.acquire().await.expect(OPEN);
        self.work(move || hash(&password)).await
    }

    /// With no hash it takes as long and fails, so that timing does not tell which emails have accounts.
    pub async fn verify(&self, password: Secret, stored: Option<&str>) -> Result<bool, Busy> {
        let place = self.checks.try_acquire().map_err(|_| Busy)?;
        let Some(stored) = stored.and_then(|stored| PasswordHash::new(stored).ok()) else {
            drop(place);
            self.pretend(password).await;
            return Ok(false);
        };
        Ok(self.work(move || Argon2::default().verify_password(password.expose().as_bytes(), &stored).is_ok()).await)
    }

    /// Anyone can make up emails without end. So one of them at a time is hashed, and the others only take as long.
    async fn pretend(&self, password: Secret) {
        if let Ok(_only) = self.decoy.try_acquire() {
            self.work(move || std::hint::black_box(hash(&password))).await;
        } else {
            drop(self.hashers.acquire().await);
            let time = *self.last_time.lock();
            tokio::time::sleep(time).await;
        }
    }

    async fn work<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> T {
        let _hasher = self.hashers.acquire().await.expect(OPEN);
        let start = Instant::now();
        let outcome = tokio::task::spawn_blocking(work).await.expect("hashing does not panic");
        *self.last_time.lock() = start.elapsed();
        outcome
    }
}

fn hash(password: &Secret) -> String {
    let params = Params::new(MEMORY_KIB, 1, 1, None).expect("these are in range");
    let hash = Argon2::from(params).hash_password(password.expose().as_bytes());
    hash.expect("Argon2 takes any password under 4 GiB").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures_util::FutureExt;

    /// Checks of a wrong password that have begun to wait.
    fn waiting<'a>(passwords: &'a Passwords, stored: Option<&'a str>, count: usize) -> Vec<impl Future + 'a> {
        let begin = |_| {
            let mut check = Box::pin(tokio::task::unconstrained(passwords.verify("wrong".into(), stored)));
            assert!(check.as_mut().now_or_never().is_none());
            check
        };
        (0..count).map(begin).collect()
    }

    #[tokio::test]
    async fn made_up_emails_leave_a_hasher_free() {
        let passwords = Passwords::default();
        let stored = passwords.hash("right".into()).await;
        // These are never polled again, so whatever they have taken stays taken.
        let _flood = waiting(&passwords, None, 10 * CHECKS);
        assert_eq!(passwords.hashers.available_permits(), 1);
        assert_eq!(passwords.verify("right".into(), Some(&stored)).await, Ok(true));
    }

    #[tokio::test]
    async fn a_full_queue_refuses_alike_with_and_without_an_account() {
        let passwords = Passwords::default();
        let stored = passwords.hash("right".into()).await;
        let _hashers = passwords.hashers.acquire_many(AT_ONCE as u32).await;
        let _queue = waiting(&passwords, Some(&stored), CHECKS);
        assert_eq!(passwords.verify("right".into(), Some(&stored)).await, Err(Busy));
        assert_eq!(passwords.verify("right".into(), None).await, Err(Busy));
    }
}
