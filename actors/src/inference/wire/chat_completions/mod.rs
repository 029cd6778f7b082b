//! Chat Completions, as OpenAI defined it and as many other servers bend it.

mod chunk;
mod read;
mod write;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Format;

pub const FORMAT: Format = Format {
    title: "Chat Completions",
    path: |_| "chat/completions".into(),
    write: write::body,
    id_punctuation: "_-.:",
    events: || Box::<Seal>::default(),
};

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Seal {
    thinking_in: ThinkingPlace,
    /// OpenRouter's.
    reasoning_details: Vec<Value>,
    /// Google's, of the message and of the call at each position.
    extra_content: Option<Value>,
    extra_content_of_calls: BTreeMap<usize, Value>,
}

/// Thinking goes back to where it came from.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ThinkingPlace {
    #[default]
    ReasoningContent,
    Reasoning,
    Tags,
}
