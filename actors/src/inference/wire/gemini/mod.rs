//! Google's Gemini API.

mod read;
mod write;

use serde_json::Value;

use super::{Format, below, versioned, with_secret_header};

pub const FORMAT: Format = Format {
    title: "Gemini",
    reply_url: |url, model| {
        let method = format!("{}:streamGenerateContent", model.trim_start_matches("models/"));
        let mut url = below(versioned(url, "v1beta"), &["models", &method]);
        url.query_pairs_mut().append_pair("alt", "sse");
        url
    },
    models_url: |url| {
        let mut url = below(versioned(url, "v1beta"), &["models"]);
        url.query_pairs_mut().append_pair("pageSize", "1000");
        url
    },
    model_names,
    add_headers: |request, _, key| with_secret_header(request, "x-goog-api-key", key),
    write: write::body,
    ways_to_think: write::ways_to_think,
    optional_fields: &[],
    default_max_tokens: None,
    id_punctuation: "_-",
    events: || Box::<read::Parts>::default(),
};

const SIGNATURE: &str = "thoughtSignature";

fn model_names(list: &Value) -> Option<Vec<String>> {
    let can_chat = |model: &&Value| {
        model["supportedGenerationMethods"]
            .as_array()
            .is_none_or(|methods| methods.contains(&"generateContent".into()))
    };
    let names = list["models"].as_array()?.iter().filter(can_chat).filter_map(|model| model["name"].as_str());
    Some(names.map(|name| name.trim_start_matches("models/").into()).collect())
}
