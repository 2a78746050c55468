//! What went wrong with a call: whether to try again, and what to tell the room.

use super::Endpoint;
use crate::engine::{EngineError, Prompt};
use crate::text;
use reqwest::{Response, header::RETRY_AFTER};
use serde_json::Value;
use std::time::{Duration, SystemTime};

const ERROR_BODY_BYTES: usize = 64 * 1024;
const SHOWN_BYTES: usize = 300;
/// How OpenAI, Anthropic, llama.cpp, vLLM and gateways to other vendors say that the prompt is too long.
const TOO_LONG: [&str; 6] = [
    "context_length_exceeded",
    "exceed_context_size",
    "maximum context length",
    "context window",
    "context size",
    "prompt is too long",
];

pub enum Fault {
    /// The connection failed or broke.
    Link(String),
    /// The server reported an error, as a status or in mid-stream.
    Refused { status: Option<u16>, kind: String, message: String, retry_after: Option<Duration> },
    /// The server answered, but not with a reply.
    Unusable(&'static str),
}

impl Fault {
    pub async fn from_response(mut response: Response) -> Self {
        let header = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        let (status, retry_after, mut body) = (response.status().as_u16(), header.and_then(parse_wait), Vec::new());
        while let Ok(Some(chunk)) = response.chunk().await
            && body.len() < ERROR_BODY_BYTES
        {
            body.extend_from_slice(&chunk);
        }
        // A proxy's HTML page says nothing that its status does not.
        let plain =
            || if body.trim_ascii_start().starts_with(b"<") { "".into() } else { String::from_utf8_lossy(&body) };
        Self::from_body(Some(status), &serde_json::from_slice(&body).unwrap_or_else(|_| plain().into()), retry_after)
    }

    pub fn from_body(status: Option<u16>, body: &Value, retry_after: Option<Duration>) -> Self {
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").unwrap_or(body);
        let message =
            [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str).unwrap_or_default();
        let kind = [&error["type"], &error["code"]].map(|field| field.as_str().unwrap_or_default()).join(" ");
        let status = status.or_else(|| error["code"].as_u64()?.try_into().ok());
        Self::Refused { status, kind, message: message.to_owned(), retry_after }
    }

    pub fn is_transient(&self) -> bool {
        match self {
            Self::Link(_) => true,
            Self::Refused { kind, .. } if kind.contains("insufficient_quota") || self.is_too_long() => false,
            Self::Refused { status: Some(status), .. } => matches!(status, 408 | 429 | 500..),
            Self::Refused { status: None, kind, .. } => {
                ["server_error", "api_error", "overloaded", "rate_limit"].iter().any(|word| kind.contains(word))
            }
            Self::Unusable(_) => false,
        }
    }

    fn may_be_about_images(&self) -> bool {
        let Self::Refused { status, message, .. } = self else { return false };
        (matches!(status, Some(400 | 415 | 422)) && !self.is_too_long())
            || *status == Some(413)
            || message.to_lowercase().contains("image")
    }

    pub fn status(&self) -> Option<u16> {
        if let Self::Refused { status, .. } = self { *status } else { None }
    }

    /// Whether the server refused the request in words that name this.
    pub fn is_about(&self, word: &str) -> bool {
        matches!(self, Self::Refused { status: Some(400 | 404 | 422 | 500), message, .. } if message.to_lowercase().contains(word))
    }

    fn is_too_long(&self) -> bool {
        let Self::Refused { status, kind, message, .. } = self else { return false };
        let said = format!("{kind} {message}").to_lowercase();
        *status == Some(413) || TOO_LONG.iter().any(|phrase| said.contains(phrase))
    }

    /// [`Self::explain`], for a call with this prompt. No server says beforehand whether its model takes images.
    pub fn explain_for(self, prompt: &Prompt, endpoint: &Endpoint) -> EngineError {
        if !prompt.images.is_empty() && self.may_be_about_images() {
            EngineError::ImagesRefused
        } else {
            self.explain(endpoint)
        }
    }

    pub fn explain(self, endpoint: &Endpoint) -> EngineError {
        let (address, variable, is_transient) = (endpoint.address(), &endpoint.key_variable, self.is_transient());
        let wait = if let Self::Refused { retry_after, .. } = self { retry_after } else { None };
        let detail = match self {
            _ if self.is_too_long() => return EngineError::PromptTooLong,
            Self::Link(cause) => {
                format!("no answer from the model server at {address}: {cause}; check that it is running")
            }
            Self::Unusable(why) => why.to_owned(),
            // The server's own words are left out: they tend to quote the key.
            Self::Refused { status: Some(401), .. } => {
                format!("{address} refused the API key (HTTP 401); set {variable} to a valid key and restart the agent")
            }
            Self::Refused { status, message, retry_after, .. } => {
                let message = endpoint
                    .key
                    .borrow()
                    .as_ref()
                    .map_or(message.clone(), |key| message.replace(key.expose(), "[key]"));
                let said = text::cut(message.trim(), SHOWN_BYTES);
                let what = status.map_or("reported an error".to_owned(), |status| format!("answered HTTP {status}"));
                let fix = match (status, retry_after) {
                    (_, Some(wait)) => format!("retry in {} s", wait.as_secs()),
                    (Some(404 | 300..400), _) => {
                        format!(
                            "check the model's name, and that the base URL is like {}",
                            endpoint.vendor.default_address
                        )
                    }
                    (Some(400..=407 | 409..=428), _) => "check the agent's settings".to_owned(),
                    _ => "retry later".to_owned(),
                };
                format!("{address} {what}{}{said}; {fix}", if said.is_empty() { "" } else { ": " })
            }
        };
        if is_transient { EngineError::Transient { detail, wait } } else { EngineError::Failed(detail) }
    }
}

/// `Retry-After` is a number of seconds or a date.
fn parse_wait(header: &str) -> Option<Duration> {
    let seconds = header.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .or_else(|| Some(httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).unwrap_or_default()))
}
