//! A model's tool is a mount's op.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, MAX_FRAME_DEPTH, Mount};

/// A tool, as a model is offered it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    /// Within `[A-Za-z0-9_-]{1,64}`.
    pub name: String,
    pub description: String,
    /// The JSON Schema of an object.
    pub parameters: Value,
}

/// A call that a model has asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    /// In a turn it is unique within the session. From `complete` it is the provider's own, and may be empty.
    pub call_id: String,
    /// The name that the model used.
    pub name: String,
    /// As the model wrote them: JSON, or else its text as a string, with a `flaw`.
    pub arguments: Value,
    /// A call with a flaw is never run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flaw: Option<Flaw>,
    /// What a turn found the name to stand for. It is absent for an unknown tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mount: Option<Mount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub op: Option<String>,
    /// The provider itself has named the mount and the op, as for an agent program's request for permission.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_provider: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    /// The arguments end before their JSON does.
    CutOff,
    NotJson,
    /// They are nested too deeply to be put in a frame.
    TooDeep,
}

impl ToolCall {
    /// From a provider's words. Blank arguments are `{}`, and broken ones are never repaired.
    pub fn new(call_id: impl Into<String>, name: impl Into<String>, arguments: &str) -> Self {
        let (arguments, flaw) = match serde_json::from_str(arguments) {
            _ if matches!(arguments.trim(), "" | "null") => (Value::Object(<_>::default()), None),
            Ok(arguments) if depth(&arguments) < MAX_FRAME_DEPTH / 2 => (arguments, None),
            Ok(_) => (arguments.into(), Some(Flaw::TooDeep)),
            Err(cause) => (arguments.into(), Some(if cause.is_eof() { Flaw::CutOff } else { Flaw::NotJson })),
        };
        Self { call_id: call_id.into(), name: name.into(), arguments, flaw, ..Self::default() }
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// What came of a call. Each call has exactly one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolResult {
    pub call_id: String,
    /// The op's reply, redacted: a string as it is, and anything else as JSON.
    #[serde(default)]
    pub output: Arc<str>,
    /// The model was shown only this many bytes of `output`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shown_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}
