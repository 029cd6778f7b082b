//! OpenAI's Responses, with nothing stored at the provider.

mod read;
mod write;

use super::{Format, below, openai};

pub const FORMAT: Format = Format {
    title: "Responses",
    reply_url: |url, _| below(url, &["responses"]),
    models_url: |url| below(url, &["models"]),
    model_names: openai::model_names,
    add_headers: openai::add_headers,
    write: write::body,
    ways_to_think: write::ways_to_think,
    optional_fields: &["prompt_cache_key", "tool_choice"],
    default_max_tokens: None,
    id_punctuation: "_-",
    events: || Box::<read::Items>::default(),
};
