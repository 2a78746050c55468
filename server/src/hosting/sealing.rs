//! Seals providers' keys, so that neither the database nor a backup of it gives them away.

use crate::auth::random_secret;
use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::digest::{SHA256, digest};
use base64::{Engine, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use pergola_sdk::local::Home;
use pergola_wire::rest::Secret;
use std::path::{Path, PathBuf};
use std::{fs, io};

const FILE: &str = "sealing.key";

/// Its key is the operator's, or else one that it makes in the data folder when it first seals.
pub struct Sealer {
    given: Option<Secret>,
    folder: PathBuf,
    making: Mutex<()>,
}

impl Sealer {
    pub fn new(given: Option<Secret>, folder: &Path) -> Self {
        Self { given, folder: folder.to_owned(), making: Mutex::default() }
    }

    /// Other nodes can have the same key only if the operator gave it.
    pub fn is_given(&self) -> bool {
        self.given.is_some()
    }

    /// The result opens only for the same `address`, so a changed row cannot send the secret elsewhere.
    pub fn seal(&self, secret: &Secret, address: &str) -> io::Result<String> {
        let key = self.key_or_new()?;
        let mut nonce = [0; NONCE_LEN];
        getrandom::fill(&mut nonce).map_err(|error| io::Error::other(error.to_string()))?;
        let mut sealed = secret.expose().as_bytes().to_vec();
        key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::from(address), &mut sealed)
            .map_err(io::Error::other)?;
        Ok(BASE64_STANDARD.encode([&nonce[..], &sealed].concat()))
    }

    /// `None` if it was sealed with another key, or for another address.
    pub fn open(&self, sealed: &str, address: &str) -> Option<Secret> {
        let mut bytes = BASE64_STANDARD.decode(sealed).ok()?;
        let (nonce, sealed) = bytes.split_first_chunk_mut()?;
        let key = self.key().ok()?;
        let secret = key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(address), sealed).ok()?;
        Some(str::from_utf8(secret).ok()?.into())
    }

    fn key(&self) -> io::Result<LessSafeKey> {
        let text = match &self.given {
            Some(given) => given.expose().to_owned(),
            None => fs::read_to_string(self.folder.join(FILE))?,
        };
        if text.trim().is_empty() {
            return Err(io::ErrorKind::NotFound.into());
        }
        let key = UnboundKey::new(&AES_256_GCM, digest(&SHA256, text.trim().as_bytes()).as_ref());
        key.map(LessSafeKey::new).map_err(io::Error::other)
    }

    fn key_or_new(&self) -> io::Result<LessSafeKey> {
        let _sole = self.making.lock();
        if self.key().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
            Home::at(&self.folder).write_private(FILE, random_secret("").expose().as_bytes())?;
        }
        self.key()
    }
}

#[test]
fn a_key_opens_only_with_its_sealing_key_and_for_its_address() {
    let folder = tempfile::tempdir().unwrap();
    let sealed = Sealer::new(None, folder.path()).seal(&"sk-1".into(), "https://a.example").unwrap();
    let made = fs::read_to_string(folder.path().join(FILE)).unwrap();
    let open = |given: Option<&str>, address| Sealer::new(given.map(Into::into), folder.path()).open(&sealed, address);
    assert_eq!(open(None, "https://a.example"), Some("sk-1".into()));
    assert_eq!(open(Some(&made), "https://a.example"), Some("sk-1".into()));
    assert_eq!(open(Some("another"), "https://a.example"), None);
    assert_eq!(open(None, "https://b.example"), None);
}
