use pergola_wire::{CloseReason, ErrorCode, Problem};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Each reads as a sentence with the fix, and none holds a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The server said no.
    #[error("{0}")]
    Refused(Problem),
    /// No answer came, or none that a Pergola server gives.
    #[error("{0}")]
    Unreachable(String),
    /// The server closed a room's socket for good.
    #[error("{}", closed(*.0))]
    Closed(CloseReason),
    /// This client has left the room.
    #[error("the room was left; join it again")]
    Left,
    #[error("an agent named {0} is already running")]
    NameInUse(String),
    /// A setting, or a file on this computer, is wrong.
    #[error("{0}")]
    Setup(String),
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Refused(problem)
    }
}

impl Error {
    /// The server's code, if it refused.
    pub fn code(&self) -> Option<ErrorCode> {
        if let Self::Refused(problem) = self { Some(problem.code) } else { None }
    }

    /// Whether the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable(_))
            || matches!(self.code(), Some(ErrorCode::Unavailable | ErrorCode::Throttled))
    }
}

fn closed(reason: CloseReason) -> &'static str {
    match reason {
        CloseReason::Revoked => "the token was revoked or has expired; get a new one",
        CloseReason::Removed => "removed from the room, or the room was deleted; ask a room admin",
        CloseReason::Superseded => "another process has connected as this agent; give each its own name and token",
        other => other.text(),
    }
}
