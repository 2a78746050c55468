//! Argon2id, off the runtime's threads and only a few at a time, since each hash takes 46 MiB.

use argon2::password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash};
use argon2::{Argon2, Params};
use pergola_wire::rest::Secret;
use tokio::sync::{Semaphore, SemaphorePermit};

const AT_ONCE: usize = 2;
/// One pass over this much. Above 32 MiB glibc always gives the memory back; with Argon2's default of 19 MiB it
/// kept a block for each thread that had hashed.
const MEMORY_KIB: u32 = 46 * 1024;

pub struct Passwords(Semaphore);

/// The right to work on one password.
pub struct Hasher<'a> {
    _permit: SemaphorePermit<'a>,
}

impl Default for Passwords {
    fn default() -> Self {
        Self(Semaphore::new(AT_ONCE))
    }
}

impl Passwords {
    pub async fn hasher(&self) -> Hasher<'_> {
        Hasher { _permit: self.0.acquire().await.expect("the semaphore is never closed") }
    }
}

impl Hasher<'_> {
    pub async fn hash(&self, password: Secret) -> String {
        blocking(move || hash(&password)).await
    }

    /// With no hash it takes as long and fails, so that timing does not tell which emails have accounts.
    pub async fn verify(&self, password: Secret, stored: Option<String>) -> bool {
        blocking(move || match stored.and_then(|stored| PasswordHash::new(&stored).ok()) {
            Some(stored) => Argon2::default().verify_password(password.expose().as_bytes(), &stored).is_ok(),
            None => {
                std::hint::black_box(hash(&password));
                false
            }
        })
        .await
    }
}

fn hash(password: &Secret) -> String {
    let params = Params::new(MEMORY_KIB, 1, 1, None).expect("these are in range");
    let hash = Argon2::from(params).hash_password(password.expose().as_bytes());
    hash.expect("Argon2 takes any password under 4 GiB").to_string()
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.expect("hashing does not panic")
}
