use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Mount, display::display_as_serialised};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Error {
    pub code: Code,
    /// What failed, why, and what to do next.
    pub message: String,
    /// The same request can be sent again without harm, and may then succeed.
    pub retryable: bool,
    /// For a mount that is unknown or malformed, the known ones that are most like it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nearest: Vec<Mount>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The text is not JSON, or not a frame.
    BadFrame,
    /// The frame is past the limit on size or depth.
    TooLarge,
    BadMount,
    NoSuchMount,
    AlreadyMounted,
    /// Several nodes export a mount that is not stateless, or what a plan changes has moved.
    Conflict,
    NoSuchOp,
    BadPayload,
    /// The token is missing or wrong.
    Unauthorized,
    Forbidden,
    /// A queue is full. The request was not delivered.
    Overloaded,
    Timeout,
    Cancelled,
    Panicked,
    /// The actor is stopping, or has spent its restarts.
    Unavailable,
    NoSuchSession,
    NoSuchTurn,
    NoSuchProject,
    /// The card has been settled already, or never was.
    NoSuchCard,
    /// No such task, run or gate.
    NoSuchRun,
    /// The gate has been decided already, or the run has moved on.
    Settled,
    /// Starting or controlling a run needs a project.
    NeedsProject,
    /// A person or a policy did not allow the call.
    Denied,
    /// The session belongs to another target.
    WrongTarget,
    /// The session is in the middle of a turn.
    Busy,
    /// The session is closed, and takes no prompt until it is opened again.
    Closed,

    Ambiguous,
    BadConfig,
    Storage,
    NoModel,
    /// The call could pass a cap on the day's cost.
    CapReached,
    /// A cap is set, and cannot hold a model whose price is unknown.
    PriceUnknown,
    /// The model cannot take this much at once.
    ContextTooLong,
    ProviderUnreachable,
    KeyRefused,
    OutOfCredit,
    RateLimited,
    ProviderFailed,
    /// The op itself reported a failure. A code that this version does not know also reads as this one.
    #[serde(other)]
    Failed,
}

impl Error {
    pub fn new(code: Code, message: impl fmt::Display) -> Self {
        Self { code, message: message.to_string(), retryable: false, nearest: Vec::new() }
    }

    /// An op's own failure.
    pub fn failed(message: impl fmt::Display) -> Self {
        Self::new(Code::Failed, message)
    }

    #[must_use]
    pub fn retryable(self) -> Self {
        Self { retryable: true, ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

display_as_serialised!(Code);
