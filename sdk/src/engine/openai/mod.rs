//! The Chat Completions API, as OpenAI and the many servers that imitate it speak it.

mod chunks;
mod reasoning;
mod request;

use super::endpoint::{ApiBuilder, Endpoint, Fault, Vendor};
use super::{Draft, Engine, EngineError, Prompt, Reply};
use async_trait::async_trait;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

pub static OPENAI: Vendor = Vendor {
    address_variable: "OPENAI_BASE_URL",
    default_address: "https://api.openai.com/v1",
    key_variable: "OPENAI_API_KEY",
    default_model: "gpt-5.4-mini",
    reply_path: "chat/completions",
    models_path: "models",
    authorize: |request, key| key.into_iter().fold(request, |request, key| request.bearer_auth(key)),
};

pub static NOUS: Vendor = Vendor {
    address_variable: "NOUS_BASE_URL",
    default_address: "https://inference-api.nousresearch.com/v1",
    key_variable: "NOUS_API_KEY",
    default_model: "z-ai/glm-5.2",
    ..OPENAI
};

/// An [`Engine`] for OpenAI, Nous Portal, Ollama, llama.cpp, vLLM and any other server with the same API.
pub struct OpenAi {
    pub(super) endpoint: Endpoint,
    /// Each is sent until the server refuses it.
    asks_for_usage: AtomicBool,
    offers_tools: AtomicBool,
}

impl OpenAi {
    /// Reads `OPENAI_API_KEY` and `OPENAI_BASE_URL`.
    pub fn builder() -> ApiBuilder<Self> {
        ApiBuilder::new(&OPENAI, Self::new)
    }

    /// For Nous Portal; reads `NOUS_API_KEY` and `NOUS_BASE_URL`.
    pub fn nous() -> ApiBuilder<Self> {
        ApiBuilder::new(&NOUS, Self::new)
    }

    fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, asks_for_usage: true.into(), offers_tools: true.into() }
    }

    pub(super) async fn complete(&self, prompt: &Prompt, draft: &Draft) -> Result<Reply, Fault> {
        let body = request::body(self, self.endpoint.model(draft).await?, prompt);
        chunks::read(self.endpoint.ask(&body).await?, draft).await
    }

    pub(super) fn explain(&self, fault: Fault, prompt: &Prompt) -> EngineError {
        // In the words of Ollama, llama.cpp, vLLM and OpenRouter.
        const NO_TOOLS: [&str; 4] =
            ["does not support tools", "tools param requires", "tool choice requires", "support tool use"];
        let (refused, what) = match () {
            () if fault.is_about("stream_options") => (&self.asks_for_usage, "counts no tokens, so they are estimated"),
            () if NO_TOOLS.iter().any(|words| fault.is_about(words)) => {
                (&self.offers_tools, "takes no tools for this model")
            }
            () => return fault.explain_for(prompt, &self.endpoint),
        };
        if refused.swap(false, Relaxed) {
            tracing::warn!("{} {what}", self.endpoint.address());
        }
        EngineError::Transient { detail: fault.explain(&self.endpoint).to_string(), wait: Some(Duration::ZERO) }
    }
}

#[async_trait]
impl Engine for OpenAi {
    async fn respond(&self, prompt: &Prompt, draft: &Draft) -> Result<Reply, EngineError> {
        self.complete(prompt, draft).await.map_err(|fault| self.explain(fault, prompt))
    }

    fn model(&self) -> Option<&str> {
        self.endpoint.known_model()
    }

    async fn models(&self) -> Result<Vec<String>, EngineError> {
        self.endpoint.models().await
    }

    async fn check(&self) -> Result<String, EngineError> {
        self.endpoint.check().await
    }
}
