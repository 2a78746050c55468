//! The one place where a refusal or a fault becomes a status, a stable code and a sentence.

use crate::korean;
use axum::Json;
use axum::http::{StatusCode, header::RETRY_AFTER};
use axum::response::{IntoResponse, Response};
use pergola_store::StoreError;
use pergola_wire::{ErrorCode, Problem};
use serde::Serialize;
use serde_json::json;
use std::time::Duration;
use utoipa::ToSchema;

pub type ApiResult<T> = Result<T, ApiError>;

#[derive(Debug)]
pub struct ApiError {
    status: StatusCode,
    problem: Problem,
    retry_after: Option<Duration>,
    /// For a request of the wrong shape: the path to the fault, such as `body`, `name`.
    location: Vec<String>,
}

impl ApiError {
    pub fn new(code: ErrorCode, detail: impl Into<String>) -> Self {
        Problem::new(code, detail).into()
    }

    pub fn invalid(detail: impl Into<String>) -> Self {
        Self::new(ErrorCode::Invalid, detail)
    }

    pub fn forbidden(detail: impl Into<String>) -> Self {
        Self::new(ErrorCode::Forbidden, detail)
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Self::new(ErrorCode::NotFound, detail)
    }

    pub fn conflict(detail: impl Into<String>) -> Self {
        Self::new(ErrorCode::Conflict, detail)
    }

    pub fn throttled(detail: impl Into<String>, retry_after: Duration) -> Self {
        Self { retry_after: Some(retry_after), ..Self::new(ErrorCode::Throttled, detail) }
    }

    pub fn malformed(location: impl IntoIterator<Item = impl Into<String>>, detail: impl Into<String>) -> Self {
        let location = location.into_iter().map(Into::into).collect();
        Self { location, ..Self::invalid(detail).with_status(StatusCode::UNPROCESSABLE_ENTITY) }
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    pub fn status(&self) -> StatusCode {
        self.status
    }

    pub fn code(&self) -> ErrorCode {
        self.problem.code
    }
}

impl std::fmt::Display for ApiError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.problem.fmt(f)
    }
}

impl From<Problem> for ApiError {
    fn from(problem: Problem) -> Self {
        let status = match problem.code {
            ErrorCode::Unauthenticated | ErrorCode::SignedOut => StatusCode::UNAUTHORIZED,
            ErrorCode::Forbidden | ErrorCode::NotParticipant => StatusCode::FORBIDDEN,
            ErrorCode::NotFound => StatusCode::NOT_FOUND,
            ErrorCode::Conflict | ErrorCode::TurnClosed | ErrorCode::GateClosed | ErrorCode::StaleVote => {
                StatusCode::CONFLICT
            }
            ErrorCode::OverBudget => StatusCode::PAYMENT_REQUIRED,
            ErrorCode::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorCode::Throttled => StatusCode::TOO_MANY_REQUESTS,
            ErrorCode::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::BAD_REQUEST,
        };
        Self { status, problem, retry_after: None, location: Vec::new() }
    }
}

impl From<ApiError> for Problem {
    fn from(error: ApiError) -> Self {
        error.problem
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Conflict => Self::conflict("Something changed while this was being done; try again"),
            StoreError::Database(cause) | StoreError::Lost(cause) => {
                tracing::error!(%cause, "a database call failed");
                Self::new(ErrorCode::Unavailable, format!("The server's database failed ({cause}); try again later"))
            }
        }
    }
}

/// Says what a conflict means for the write at hand.
pub trait OnConflict<T> {
    fn on_conflict(self, detail: impl Into<String>) -> ApiResult<T>;
}

impl<T> OnConflict<T> for Result<T, StoreError> {
    fn on_conflict(self, detail: impl Into<String>) -> ApiResult<T> {
        self.map_err(
            |error| if matches!(error, StoreError::Conflict) { ApiError::conflict(detail) } else { error.into() },
        )
    }
}

/// The body of a 422, in Anygarden's shape.
#[derive(Serialize, ToSchema)]
pub struct Malformed {
    code: ErrorCode,
    detail: Vec<Complaint>,
}

#[derive(Serialize, ToSchema)]
struct Complaint {
    /// `missing` or `value_error`.
    #[serde(rename = "type")]
    kind: &'static str,
    /// The path to the fault, such as `body`, `name`.
    loc: Vec<String>,
    msg: String,
}

impl IntoResponse for ApiError {
    fn into_response(mut self) -> Response {
        let kind = if self.problem.detail.starts_with("missing field") { "missing" } else { "value_error" };
        korean::reword(&mut self.problem.detail);
        let body = if self.location.is_empty() {
            json!(self.problem)
        } else {
            let Problem { code, detail: msg, .. } = self.problem;
            json!(Malformed { code, detail: vec![Complaint { kind, loc: self.location, msg }] })
        };
        let retry_after = self.retry_after.map(|wait| [(RETRY_AFTER, (wait.as_secs() + 1).to_string())]);
        (self.status, retry_after, Json(body)).into_response()
    }
}
