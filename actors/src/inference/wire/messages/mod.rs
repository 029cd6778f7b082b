//! Anthropic's Messages.

mod read;
mod write;

use reqwest::RequestBuilder;
use url::Url;

use super::{Format, below, openai, versioned, with_secret_header};

pub const FORMAT: Format = Format {
    title: "Messages",
    reply_url: |url, _| below(versioned(url, "v1"), &["messages"]),
    models_url: |url| {
        let mut url = below(versioned(url, "v1"), &["models"]);
        url.query_pairs_mut().append_pair("limit", "1000");
        url
    },
    model_names: openai::model_names,
    add_headers,
    write: write::body,
    ways_to_think: write::ways_to_think,
    optional_fields: &["cache_control", "tool_choice"],
    default_max_tokens: Some(32_000),
    id_punctuation: "_-",
    events: || Box::<read::Blocks>::default(),
};

fn add_headers(request: RequestBuilder, url: &Url, key: Option<&str>) -> RequestBuilder {
    let request = with_secret_header(request, "x-api-key", key).header("anthropic-version", "2023-06-01");
    // Many of the other servers of this format look only for a bearer token.
    openai::add_headers(request, url, key.filter(|_| url.host_str() != Some("api.anthropic.com")))
}
