use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Code, Error,
    approvals::{Answer, Card},
    display::display_as_serialised,
    memory::Recalled,
    tools::{ToolCall, ToolResult},
    topics::Routed,
    usage::Dollars,
};

/// One step of a streamed answer. Every stream ends with exactly one `done`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Activity {
    /// A piece of the model's reasoning.
    Thinking {
        text: String,
    },
    /// A piece of the answer.
    Token {
        text: String,
    },
    /// A whole call. Those of one step come together, before any of them runs.
    ToolCall(Box<ToolCall>),
    /// The turn waits on this card.
    Approval(Box<Card>),
    /// The card is settled, from whichever client.
    Decision(Box<Answer>),
    ToolResult(Box<ToolResult>),
    /// Signatures and the like, which the model must be sent back with this step. It means nothing to a client.
    Seal {
        value: std::sync::Arc<serde_json::Value>,
    },
    /// From here on, the model is sent this in place of the conversation's start.
    Summary(Summary),
    /// Of one step of the model. A turn with tools has several.
    Usage(Usage),
    /// Something that the person should know, which is no part of the answer.
    Notice {
        text: String,
        /// It says what the turn is waiting for, and holds only until the next activity. A transcript leaves it out.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        passing: bool,
    },
    /// The topic that the message went to. It comes before the reply, as the next does.
    Routed(Box<Routed>),
    /// The notes that the message recalled.
    Recalled(Box<Recalled>),
    /// One value of an op's own stream, or one event of a subscription.
    Item {
        value: serde_json::Value,
    },
    Done(Ending),
    /// A kind that this version does not know. Ignore it.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

impl Activity {
    pub fn notice(text: impl Into<String>) -> Self {
        Self::Notice { text: text.into(), passing: false }
    }

    pub fn passing(text: impl Into<String>) -> Self {
        Self::Notice { text: text.into(), passing: true }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub text: std::sync::Arc<str>,
    /// It stands for this many of the session's first turns.
    pub turns: u32,
    /// And for this many tool steps of the turn that it is in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub steps: u32,
}

impl Summary {
    pub fn title(&self) -> String {
        match (self.turns, self.steps) {
            (1, 0) => "Summary of the first turn".into(),
            (turns, 0) => format!("Summary of the first {turns} turns"),
            _ => "Summary of the conversation and the work so far".into(),
        }
    }
}

/// Activity with its place in the stream, from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Numbered {
    pub seq: u64,
    pub activity: Activity,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The part of the input that the provider had cached.
    pub cached_tokens: u64,
    /// The part of the output that was thinking.
    pub thinking_tokens: u64,
    /// The part of the input that the provider wrote to its cache.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cache_write_tokens: u64,
    /// It is absent if the price is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<Dollars>,
    /// The provider reported no usage, so the tokens are worked out from the length of the text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub estimated: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl std::ops::Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            cached_tokens: self.cached_tokens.saturating_add(other.cached_tokens),
            thinking_tokens: self.thinking_tokens.saturating_add(other.thinking_tokens),
            cache_write_tokens: self.cache_write_tokens.saturating_add(other.cache_write_tokens),
            // A part whose price is unknown makes the whole unknown. No usage at all is no such part.
            cost: match (self.cost, other.cost) {
                (Some(ours), Some(theirs)) => Some(ours + theirs),
                (cost, None) if other == Self::default() => cost,
                (None, cost) if self == Self::default() => cost,
                _ => None,
            },
            estimated: self.estimated || other.estimated,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Ending {
    pub reason: Reason,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Complete,
    Cancelled,
    /// The reply reached a limit on its length.
    Length,
    StepLimit,
    /// The process stopped in the middle of the turn.
    Interrupted,
    Error,
}

impl From<Reason> for Ending {
    fn from(reason: Reason) -> Self {
        Self { reason, error: None }
    }
}

impl From<Error> for Ending {
    fn from(error: Error) -> Self {
        match error.code {
            Code::Cancelled => Reason::Cancelled.into(),
            _ => Self { reason: Reason::Error, error: Some(error) },
        }
    }
}

/// A sentence for a person.
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.reason, &self.error) {
            (_, Some(error)) => write!(f, "The reply failed ({}): {error}", error.code),
            (Reason::Error, None) => f.write_str("The reply failed."),
            (Reason::Complete, _) => f.write_str("The reply is complete."),
            (Reason::Cancelled, _) => f.write_str("The reply was cancelled."),
            (Reason::Length, _) => f.write_str("The reply was cut off at the length limit."),
            (Reason::StepLimit, _) => f.write_str("The reply stopped at the step limit."),
            (Reason::Interrupted, _) => f.write_str("The reply was interrupted: mountbus stopped."),
        }
    }
}

display_as_serialised!(Reason);
