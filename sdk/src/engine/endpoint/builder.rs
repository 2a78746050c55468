use super::{Endpoint, Vendor};
use crate::{Error, http, text};
use pergola_wire::rest::Secret;
use reqwest::Url;
use tokio::sync::{OnceCell, watch};

/// Settings for an engine that calls a model's API.
#[must_use]
pub struct ApiBuilder<E> {
    vendor: &'static Vendor,
    make: fn(Endpoint) -> E,
    base_url: Option<Secret>,
    key: Option<Secret>,
    key_variable: Option<String>,
    model: Option<String>,
    max_tokens: Option<u32>,
    temperature: Option<f64>,
}

impl<E> ApiBuilder<E> {
    pub(in crate::engine) fn new(vendor: &'static Vendor, make: fn(Endpoint) -> E) -> Self {
        Self {
            vendor,
            make,
            base_url: None,
            key: None,
            key_variable: None,
            model: None,
            max_tokens: None,
            temperature: None,
        }
    }

    /// Defaults to the vendor's variable, such as `OPENAI_BASE_URL`, then to the vendor's own service.
    pub fn base_url(self, url: impl Into<String>) -> Self {
        Self { base_url: Some(url.into().into()), ..self }
    }

    /// Defaults to the value of [`Self::api_key_variable`]. Only the vendor's own service requires one.
    pub fn api_key(self, key: impl Into<Secret>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Defaults to the vendor's, such as `OPENAI_API_KEY`.
    pub fn api_key_variable(self, name: impl Into<String>) -> Self {
        Self { key_variable: Some(name.into()), ..self }
    }

    /// Defaults to the only model that the server offers, then to [`crate::engine::EngineKind::default_model`].
    pub fn model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    pub fn max_tokens(self, tokens: u32) -> Self {
        Self { max_tokens: Some(tokens), ..self }
    }

    pub fn temperature(self, temperature: f64) -> Self {
        Self { temperature: Some(temperature), ..self }
    }

    pub fn build(self) -> Result<E, Error> {
        let Vendor { address_variable, default_address, .. } = self.vendor;
        let invalid = |detail: String| Err(Error::Setup(detail));
        let is_named = self.key_variable.is_some();
        let key_variable = self.key_variable.unwrap_or_else(|| self.vendor.key_variable.to_owned());
        if !text::is_variable_name(&key_variable) {
            return invalid("api_key_env takes the name of a variable, such as OPENAI_API_KEY, and not the key".into());
        }
        let key = text::setting(self.key.as_ref().map(Secret::expose), &key_variable);
        let address = text::setting(self.base_url.as_ref().map(Secret::expose), address_variable);
        let Some(base_url) = base_of(address.as_deref().unwrap_or(default_address), self.vendor.reply_path) else {
            return invalid(format!("the model server's base URL is not valid; write it like {default_address}"));
        };
        let is_vendors = self.vendor.runs(&base_url);
        if self.max_tokens == Some(0) {
            return invalid("max_tokens is 0, which allows no answer; raise it, or leave it out".into());
        }
        if key.is_none() && (is_vendors || (is_named && !http::is_loopback(&base_url))) {
            return invalid(format!(
                "{key_variable} is not set; export it or add it to .env, or set {address_variable} to a local server"
            ));
        }
        if key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return invalid(format!("{key_variable} has spaces or characters that no key has; copy it again"));
        }
        if self.temperature.is_some_and(|temperature| !(0.0..f64::INFINITY).contains(&temperature)) {
            return invalid("the temperature must be a number from 0 up, such as 0.7".into());
        }
        Ok((self.make)(Endpoint {
            vendor: self.vendor,
            http: http::client(&base_url, true).map_err(Error::Setup)?,
            base_url,
            key: watch::Sender::new(key.map(Secret::from)),
            key_variable,
            model: OnceCell::new_with(self.model.or_else(|| is_vendors.then(|| self.vendor.default_model.to_owned()))),
            max_tokens: self.max_tokens,
            temperature: self.temperature,
        }))
    }
}

/// People also give the route's whole address, or a part of it.
fn base_of(address: &str, reply_path: &str) -> Option<Url> {
    let strip = |address, segment| str::strip_suffix(address, &format!("/{segment}")).unwrap_or(address);
    let base = reply_path.rsplit('/').fold(address.trim_end_matches('/'), strip);
    Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}
