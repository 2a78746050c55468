//! Extractors whose refusals are the API's own errors.

use crate::app::App;
use crate::auth::{Caller, bearer, talks_only};
use crate::error::{ApiError, ApiResult};
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::{StatusCode, header::CONTENT_TYPE, request::Parts};
use pergola_wire::{ErrorCode, limits};
use serde::de::DeserializeOwned;

impl FromRequestParts<App> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, ApiError> {
        let mut caller = app.authenticate(bearer(&parts.headers)).await?;
        caller.talks_only = talks_only(&parts.headers);
        app.limits.admit_request(&caller.account.id).map(|()| caller)
    }
}

/// A JSON body. An empty one is the same as `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> ApiResult<Self> {
        let content_type = request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let is_json = content_type.is_some_and(|value| value.to_ascii_lowercase().starts_with("application/json"));
        let bytes = Bytes::from_request(request, state).await.map_err(|rejection| match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => ApiError::new(
                ErrorCode::TooLarge,
                format!("A body has at most {} bytes; send less", limits::FRAME_BYTES),
            ),
            _ => ApiError::invalid("The body did not arrive whole; send it again"),
        })?;
        // A page on another origin cannot send this type without asking first, and is never told yes.
        if !is_json && !bytes.is_empty() {
            let error = ApiError::invalid("Send JSON, with the header Content-Type: application/json");
            return Err(error.with_status(StatusCode::UNSUPPORTED_MEDIA_TYPE));
        }
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        // The parser would take a list's items as the fields, in the order of their declaration.
        if json.trim_ascii_start().starts_with(b"[") {
            return Err(ApiError::malformed(["body"], "expected an object, not a list"));
        }
        let mut parser = serde_json::Deserializer::from_slice(if json.is_empty() { b"{}" } else { json });
        let value = serde_path_to_error::deserialize(&mut parser).map_err(malformed)?;
        parser.end().map_err(|error| ApiError::malformed(["body"], not_json(&error)))?;
        Ok(Self(value))
    }
}

fn malformed(error: serde_path_to_error::Error<serde_json::Error>) -> ApiError {
    let mut path: Vec<_> = error.path().iter().map(ToString::to_string).filter(|step| step != "?").collect();
    let cause = error.inner();
    if !cause.is_data() {
        return ApiError::malformed(["body".to_owned()].into_iter().chain(path), not_json(cause));
    }
    let whole = cause.to_string();
    let complaint = whole.rsplit_once(" at line ").map_or(&*whole, |(complaint, _)| complaint);
    let field = if path.is_empty() { "The body".to_owned() } else { error.path().to_string() };
    // The parser quotes a value of the wrong type, and that may be a password.
    let detail = match complaint.rsplit_once(", expected ") {
        Some((_, expected)) if complaint.starts_with("invalid ") => format!("{field} must be {}", in_words(expected)),
        _ => complaint.to_owned(),
    };
    path.extend(complaint.strip_prefix("missing field `").and_then(|rest| rest.split('`').next()).map(str::to_owned));
    ApiError::malformed(["body".to_owned()].into_iter().chain(path), detail)
}

fn not_json(error: &serde_json::Error) -> String {
    format!("The body is not JSON ({error}); correct it")
}

/// The parser names what it expected as Rust does.
fn in_words(expected: &str) -> &str {
    match expected {
        "u8" => "a whole number from 0 to 255",
        "u32" => "a whole number from 0 to 4,294,967,295",
        "u64" | "usize" => "a whole number from 0 to 10^19",
        "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        "a string" => "text",
        "a boolean" => "true or false",
        "a sequence" => "a list",
        "a map" => "an object",
        _ if expected.starts_with("struct ") => "an object",
        _ => expected,
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        query.map(|query| Self(query.0)).map_err(|rejection| ApiError::malformed(["query"], rejection.body_text()))
    }
}
