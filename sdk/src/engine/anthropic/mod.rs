//! Anthropic's Messages API, which llama.cpp and Ollama also speak.

mod events;
mod request;

use super::endpoint::{ApiBuilder, Endpoint, Fault, Vendor};
use super::{Draft, Engine, EngineError, Prompt, Reply};
use async_trait::async_trait;
pub(super) use events::usage;
use reqwest::{RequestBuilder, header::HeaderValue};

pub static ANTHROPIC: Vendor = Vendor {
    address_variable: "ANTHROPIC_BASE_URL",
    default_address: "https://api.anthropic.com",
    key_variable: "ANTHROPIC_API_KEY",
    default_model: "claude-sonnet-5-6",
    reply_path: "v1/messages",
    models_path: "v1/models",
    authorize,
};

/// An [`Engine`] for Claude.
pub struct Anthropic(Endpoint);

impl Anthropic {
    /// Reads `ANTHROPIC_API_KEY` and `ANTHROPIC_BASE_URL`.
    pub fn builder() -> ApiBuilder<Self> {
        ApiBuilder::new(&ANTHROPIC, Self)
    }

    async fn complete(&self, prompt: &Prompt, draft: &Draft) -> Result<Reply, Fault> {
        let (body, fingerprint) = request::body(&self.0, self.0.model(draft).await?, prompt);
        let mut reply = events::read(self.0.ask(&body).await?, draft).await?;
        reply.opaque.insert(0, fingerprint);
        Ok(reply)
    }
}

#[async_trait]
impl Engine for Anthropic {
    async fn respond(&self, prompt: &Prompt, draft: &Draft) -> Result<Reply, EngineError> {
        self.complete(prompt, draft).await.map_err(|fault| fault.explain_for(prompt, &self.0))
    }

    fn model(&self) -> Option<&str> {
        self.0.known_model()
    }

    async fn models(&self) -> Result<Vec<String>, EngineError> {
        self.0.models().await
    }

    async fn check(&self) -> Result<String, EngineError> {
        self.0.check().await
    }
}

fn authorize(request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
    let request = request.header("anthropic-version", "2023-06-01");
    let Some(mut key) = key.and_then(|key| HeaderValue::from_str(key).ok()) else { return request };
    key.set_sensitive(true);
    request.header("x-api-key", key)
}
