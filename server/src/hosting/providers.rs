//! All the providers that there are: the operator's, and those that admins store.

use super::{Provider, sealing::Sealer};
use crate::Config;
use crate::error::{ApiError, ApiResult, OnConflict};
use crate::outbound::Outbound;
use pergola_sdk::engine::{EngineKind, Managed};
use pergola_sdk::local::Home;
use pergola_store::{ProviderRecord, Store};
use pergola_wire::rest::{NewProvider, ProviderPatch, Secret};
use pergola_wire::{AccountId, ErrorCode};
use reqwest::Url;

const MAX_STORED: usize = 100;
const ID_BYTES: usize = 64;
const ADDRESS_BYTES: usize = 2048;
const KEY_BYTES: usize = 8192;
const ID_TAKEN: &str = "A provider has that name already; choose another";

pub struct Providers {
    operators: Vec<Provider>,
    /// Otherwise the stored ones are neither used nor changed.
    pub may_be_stored: bool,
    /// For hosted agents' sessions, tokens and default folders.
    pub home: Home,
    store: Store,
    sealer: Sealer,
    /// Only a server admin gives these addresses, so they may be private.
    outbound: Outbound,
}

impl Providers {
    pub fn new(config: &Config, store: Store) -> Self {
        Self {
            operators: config.providers.iter().cloned().chain(config.demo.then(Provider::scripted)).collect(),
            may_be_stored: config.stores_providers,
            home: Home::at(config.home.as_ref().unwrap_or(&config.data)),
            store,
            sealer: Sealer::new(config.sealing_key.clone(), &config.data),
            outbound: Outbound::new(true),
        }
    }

    pub async fn records(&self) -> pergola_store::Result<Vec<ProviderRecord>> {
        if self.may_be_stored { self.store.providers().await } else { Ok(Vec::new()) }
    }

    /// A stored one hides the operator's of the same name, so that its agents never move unasked.
    pub async fn all(&self) -> ApiResult<Vec<Provider>> {
        let records = self.records().await?;
        let is_hidden = |provider: &Provider| records.iter().any(|record| record.id == provider.id());
        let operators = self.operators.iter().filter(|provider| !is_hidden(provider)).cloned();
        Ok(records.iter().map(|record| self.open(record)).chain(operators).collect())
    }

    pub async fn find(&self, id: &str) -> ApiResult<Provider> {
        let stored = self.records().await?.into_iter().find(|record| record.id == id);
        let found = stored.map(|record| self.open(&record)).or_else(|| self.operators_own(id).cloned());
        found.ok_or_else(missing)
    }

    pub async fn add(&self, new: NewProvider) -> ApiResult<Provider> {
        self.require_leave()?;
        let id = checked_id(&new.id)?;
        if self.operators_own(id).is_some_and(|provider| !provider.is_guess()) {
            return Err(ApiError::conflict(ID_TAKEN));
        }
        if self.records().await?.len() >= MAX_STORED {
            return Err(ApiError::invalid(format!("A server has at most {MAX_STORED} providers; remove one")));
        }
        let kind = api_kind(&new.engine)?;
        let base_url = checked_address(&self.outbound, kind, &new.base_url.unwrap_or_default())?;
        let sealed_key = self.seal(&new.api_key.unwrap_or_default(), &base_url).await?;
        let record = ProviderRecord { id: id.to_owned(), engine: kind.name().to_owned(), base_url, sealed_key };
        self.store.add_provider(&record).await.on_conflict(ID_TAKEN)?;
        Ok(self.open(&record))
    }

    /// Returns the agents whose engine has changed with it.
    pub async fn update(&self, id: &str, patch: ProviderPatch) -> ApiResult<Vec<AccountId>> {
        let before = self.changeable(id).await?;
        let mut after = before.clone();
        let kind = api_kind(patch.engine.as_ref().unwrap_or(&before.engine))?;
        kind.name().clone_into(&mut after.engine);
        if let Some(address) = &patch.base_url {
            after.base_url = checked_address(&self.outbound, kind, address)?;
        }
        if let Some(key) = &patch.api_key {
            after.sealed_key = self.seal(key, &after.base_url).await?;
        } else if after.base_url != before.base_url {
            after.sealed_key = None;
        }
        Ok(self.store.replace_provider(&before, &after).await?)
    }

    pub async fn remove(&self, id: &str) -> ApiResult<()> {
        Ok(self.store.delete_provider(&self.changeable(id).await?.id).await?)
    }

    fn operators_own(&self, id: &str) -> Option<&Provider> {
        self.operators.iter().find(|provider| provider.id() == id)
    }

    fn require_leave(&self) -> ApiResult<()> {
        if self.may_be_stored {
            return Ok(());
        }
        Err(ApiError::forbidden("This server takes providers only from its environment; ask whoever runs it"))
    }

    async fn changeable(&self, id: &str) -> ApiResult<ProviderRecord> {
        self.require_leave()?;
        match self.records().await?.into_iter().find(|record| record.id == id) {
            Some(record) => Ok(record),
            None if self.operators_own(id).is_some() => {
                Err(ApiError::conflict("That provider is set where the server is started; change it there"))
            }
            None => Err(missing()),
        }
    }

    /// An empty key is none.
    async fn seal(&self, key: &Secret, address: &str) -> ApiResult<Option<String>> {
        let key = key.expose().trim();
        if key.is_empty() {
            return Ok(None);
        }
        if key.len() > KEY_BYTES || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(ApiError::invalid(
                "That key is too long, or has spaces or other characters that no key has; copy it again",
            ));
        }
        if !self.sealer.is_given() && self.store.has_other_nodes().await? {
            return Err(ApiError::conflict(
                "The other nodes could not read this key; have the operator give every node the same PERGOLA_SEALING_KEY",
            ));
        }
        let unwritable = |cause| {
            ApiError::new(
                ErrorCode::Unavailable,
                format!("The server cannot keep sealing.key ({cause}); have the operator check its data folder"),
            )
        };
        self.sealer.seal(&key.into(), address).map(Some).map_err(unwritable)
    }

    fn open(&self, record: &ProviderRecord) -> Provider {
        Provider::stored(record, self.access(record))
    }

    /// Its key, empty if it has none, and the way to its address. Otherwise, why it cannot be used.
    fn access(&self, record: &ProviderRecord) -> Result<(Secret, Managed), String> {
        let ProviderRecord { id, engine, base_url, sealed_key } = record;
        let key_advice = format!("have a server admin enter the key of {id} under Providers");
        let url = self.outbound.check(base_url).map_err(|refusal| refusal.to_string())?;
        let vendor = engine.parse().ok().and_then(EngineKind::default_address).and_then(|own| Url::parse(own).ok());
        let key = match sealed_key {
            Some(sealed) => self.sealer.open(sealed, base_url).ok_or_else(|| {
                format!("its key was sealed with another sealing key; restore that one, or {key_advice}")
            })?,
            None if vendor.is_some_and(|vendor| vendor.host() == url.host()) => {
                return Err(format!("{base_url} needs a key; {key_advice}"));
            }
            None => Secret::default(),
        };
        let http = self.outbound.client().map_err(|refusal| refusal.to_string())?.clone();
        Ok((key, Managed { http, key_advice }))
    }
}

fn missing() -> ApiError {
    ApiError::not_found("This server has no such provider; add it under Providers, or choose another")
}

fn checked_id(id: &str) -> ApiResult<&str> {
    let id = id.trim();
    let is_plain = id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-'));
    if is_plain && id.len() <= ID_BYTES && id.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return Ok(id);
    }
    Err(ApiError::invalid(
        "A provider's name has up to 64 of a-z, A-Z, 0-9, dots and dashes, and starts with a letter or a digit; choose another",
    ))
}

/// Never one that starts a program or signs in.
fn api_kind(name: &str) -> ApiResult<EngineKind> {
    let kind = name.parse().ok().filter(|kind: &EngineKind| kind.key_variable().is_some());
    kind.ok_or_else(|| ApiError::invalid("A provider's engine is openai, anthropic or nous; choose one"))
}

/// An empty one is the vendor's own. It is stored and shown, so it may have no part that could hold a secret.
fn checked_address(outbound: &Outbound, kind: EngineKind, address: &str) -> ApiResult<String> {
    let address = Some(address.trim()).filter(|address| !address.is_empty()).or(kind.default_address());
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.as_str().len() <= ADDRESS_BYTES
            && url.as_str() == format!("{}{}", url.origin().ascii_serialization(), url.path())
    };
    let url = address.and_then(|address| Url::parse(address).ok()).filter(is_plain).ok_or_else(|| {
        ApiError::invalid(
            "A provider's address starts with https:// or http://, and has no password, ? or #; correct it",
        )
    })?;
    outbound.check(url.as_str()).map_err(|refusal| ApiError::invalid(refusal.to_string()))?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

#[test]
fn an_address_may_be_private_but_not_link_local_and_holds_no_secret() {
    let checked = |address| checked_address(&Outbound::new(true), EngineKind::OpenAi, address);
    for (typed, stored) in [
        ("", "https://api.openai.com/v1"),
        (" HTTPS://Models.Example:443/v1/ ", "https://models.example/v1"),
        ("http://127.0.0.1:11434/v1", "http://127.0.0.1:11434/v1"),
        ("http://10.0.0.7", "http://10.0.0.7"),
    ] {
        assert_eq!(checked(typed).unwrap(), stored);
    }
    for wrong in ["localhost:11434", "file:///v1", "https://ana:pw@a.example", "https://a.example/v1?key=k"] {
        assert!(checked(wrong).unwrap_err().to_string().contains("starts with https://"), "{wrong}");
    }
    for reserved in ["http://169.254.1.1/v1", "http://[fe80::1]/v1", "http://0.0.0.0/v1"] {
        assert!(checked(reserved).unwrap_err().to_string().contains("link-local"), "{reserved}");
    }
}
