//! Chat Completions, as OpenAI defined it and as many other servers bend it.

mod chunk;
mod read;
mod write;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Format, below, openai};

pub const FORMAT: Format = Format {
    title: "Chat Completions",
    reply_url: |url, _| below(url, &["chat", "completions"]),
    models_url: |url| below(url, &["models"]),
    model_names: openai::model_names,
    add_headers: openai::add_headers,
    write: write::body,
    ways_to_think: write::ways_to_think,
    optional_fields: &[
        "stream_options",
        "tool_choice",
        "prompt_cache_key",
        "cache_control",
        "max_completion_tokens",
    ],
    default_max_tokens: None,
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
