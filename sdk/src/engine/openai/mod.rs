//! The Chat Completions API, as OpenAI and the many servers that imitate it speak it.

mod chunks;
mod fault;
mod reasoning;
mod request;
mod sse;

use super::{Draft, Engine, EngineError, Prompt, Reply};
use crate::{Error, http};
use async_trait::async_trait;
use fault::Fault;
use pergola_wire::rest::Secret;
use reqwest::{Client, RequestBuilder, Response, Url};
use serde_json::Value;
use std::time::Duration;
use tokio::sync::OnceCell;

const DEFAULT_BASE_URL: &str = "https://api.openai.com/v1";
const DEFAULT_KEY_VARIABLE: &str = "OPENAI_API_KEY";
const RETRIES: usize = 3;
const FIRST_WAIT: Duration = Duration::from_millis(400);
/// A server that asks for a longer wait fails the turn at once, so that people see why and can retry.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const MODELS_TIMEOUT: Duration = Duration::from_secs(10);

/// An [`Engine`] for OpenAI, Ollama, llama.cpp, vLLM and any other server with the same API.
pub struct OpenAi {
    http: Client,
    base_url: Url,
    key: Option<Secret>,
    key_variable: String,
    model: OnceCell<String>,
    max_tokens: Option<u32>,
    temperature: Option<f64>,
}

#[derive(Debug, Default)]
#[must_use]
pub struct OpenAiBuilder {
    base_url: Option<Secret>,
    key: Option<Secret>,
    key_variable: Option<String>,
    model: Option<String>,
    max_tokens: Option<u32>,
    temperature: Option<f64>,
}

impl OpenAiBuilder {
    /// Defaults to `OPENAI_BASE_URL`, then to OpenAI's.
    pub fn base_url(self, url: impl Into<String>) -> Self {
        Self { base_url: Some(url.into().into()), ..self }
    }

    /// Defaults to the value of [`Self::api_key_variable`]. Only OpenAI's own address requires one.
    pub fn api_key(self, key: impl Into<Secret>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Defaults to `OPENAI_API_KEY`.
    pub fn api_key_variable(self, name: impl Into<String>) -> Self {
        Self { key_variable: Some(name.into()), ..self }
    }

    /// Defaults to the only model that the server offers, then to [`OpenAi::DEFAULT_MODEL`].
    pub fn model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    pub fn max_tokens(self, tokens: u32) -> Self {
        Self { max_tokens: Some(tokens), ..self }
    }

    pub fn temperature(self, temperature: f64) -> Self {
        Self { temperature: Some(temperature), ..self }
    }

    pub fn build(self) -> Result<OpenAi, Error> {
        let setup = |detail: String| Error::Setup(detail);
        let key_variable = self.key_variable.unwrap_or_else(|| DEFAULT_KEY_VARIABLE.to_owned());
        let key = crate::text::setting(self.key.as_ref().map(Secret::expose), &key_variable);
        let address = crate::text::setting(self.base_url.as_ref().map(Secret::expose), "OPENAI_BASE_URL");
        let address = address.as_deref().unwrap_or(DEFAULT_BASE_URL).trim_end_matches('/');
        let base_url = Url::parse(address.trim_end_matches("/chat/completions")).ok();
        let base_url = base_url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            setup("the model server's base URL is not valid; write it like http://127.0.0.1:11434/v1".into())
        })?;
        if key.is_none() && is_openai(&base_url) {
            return Err(setup(format!(
                "{key_variable} is not set; export it or add it to .env, or set OPENAI_BASE_URL to a local server, \
                 such as Ollama's http://127.0.0.1:11434/v1"
            )));
        }
        if key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(setup(format!("{key_variable} has spaces or characters that no key has; copy it again")));
        }
        let model = self.model.or_else(|| is_openai(&base_url).then(|| OpenAi::DEFAULT_MODEL.to_owned()));
        Ok(OpenAi {
            http: http::client(&base_url, true).map_err(setup)?,
            base_url,
            key: key.map(Secret::from),
            key_variable,
            model: OnceCell::new_with(model),
            max_tokens: self.max_tokens,
            temperature: self.temperature,
        })
    }
}

impl OpenAi {
    pub const DEFAULT_MODEL: &str = "gpt-5.4-mini";

    pub fn builder() -> OpenAiBuilder {
        OpenAiBuilder::default()
    }

    /// The server's address, without anything secret.
    pub fn address(&self) -> String {
        http::shown(&self.base_url)
    }

    /// The model in use. If none was named, the first call asks the server what it offers.
    pub async fn model(&self) -> Result<&str, EngineError> {
        self.chosen_model().await.map_err(|fault| fault.explain(self))
    }

    async fn chosen_model(&self) -> Result<&str, Fault> {
        Ok(self.model.get_or_try_init(|| self.discover_model()).await?)
    }

    /// The models that the server offers. Empty if it keeps no list.
    pub async fn models(&self) -> Result<Vec<String>, EngineError> {
        self.offered().await.map_err(|fault| fault.explain(self))
    }

    async fn offered(&self) -> Result<Vec<String>, Fault> {
        let listing: Value =
            match self.send(self.http.get(http::join(&self.base_url, ["models"])).timeout(MODELS_TIMEOUT)).await {
                Ok(response) => response.json().await.unwrap_or_default(),
                Err(fault) if fault.is_transient() && !fault.is_unimplemented() => return Err(fault),
                Err(_) => Value::Null,
            };
        Ok(listing["data"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|model| Some(model["id"].as_str()?.to_owned()))
            .collect())
    }

    async fn discover_model(&self) -> Result<String, Fault> {
        let offered = self.offered().await?;
        if let [only] = &offered[..] {
            return Ok(only.clone());
        }
        if !offered.is_empty() && offered.iter().all(|model| model != Self::DEFAULT_MODEL) {
            let names = crate::text::printable(&crate::text::cut(&offered.join(", "), 400));
            tracing::warn!("{} offers several models and not the default; name one of: {names}", self.address());
        }
        Ok(Self::DEFAULT_MODEL.to_owned())
    }

    async fn attempt(&self, prompt: &Prompt, draft: &Draft) -> Result<Reply, Fault> {
        match self.complete(prompt, draft, true).await {
            // No server says beforehand whether its model takes images.
            Err(fault) if !prompt.images.is_empty() && fault.may_be_about_images() => {
                self.complete(prompt, draft, false).await
            }
            outcome => outcome,
        }
    }

    async fn complete(&self, prompt: &Prompt, draft: &Draft, with_images: bool) -> Result<Reply, Fault> {
        let body = request::body(self, self.chosen_model().await?, prompt, with_images);
        let response =
            self.send(self.http.post(http::join(&self.base_url, ["chat", "completions"])).json(&body)).await?;
        chunks::read(response, draft).await
    }

    async fn send(&self, mut request: RequestBuilder) -> Result<Response, Fault> {
        if let Some(key) = &self.key {
            request = request.bearer_auth(key.expose());
        }
        let response = request.send().await.map_err(|error| Fault::Link(http::root_cause(&error.without_url())))?;
        if response.status().is_success() { Ok(response) } else { Err(Fault::from_response(response).await) }
    }
}

#[async_trait]
impl Engine for OpenAi {
    async fn respond(&self, prompt: &Prompt, draft: &Draft) -> Result<Reply, EngineError> {
        let mut waits = http::backoff(FIRST_WAIT, LONGEST_WAIT).take(RETRIES);
        loop {
            let fault = match self.attempt(prompt, draft).await {
                Ok(reply) => return Ok(reply),
                Err(fault) => fault,
            };
            draft.clear();
            let wait = waits.next().filter(|_| fault.is_transient()).map(|own| fault.retry_after().unwrap_or(own));
            match wait {
                Some(wait) if wait <= LONGEST_WAIT => tokio::time::sleep(wait).await,
                _ => return Err(fault.explain(self)),
            }
        }
    }
}

fn is_openai(url: &Url) -> bool {
    url.host_str() == Some("api.openai.com")
}
