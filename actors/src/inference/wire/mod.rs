//! The wire formats. Each writes a request and reads the events of a reply. There is no I/O here.

mod chat_completions;
mod gemini;
mod layout;
mod messages;
mod openai;
mod reader;
mod reply;
mod responses;
mod think_tags;

use mountbus_protocol::inference::{Message, Role};
pub use reader::Reader;
pub use reply::Fault;
use reqwest::RequestBuilder;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
#[cfg(feature = "local")]
pub use think_tags::{ThinkTags, Voice};
use url::Url;

use super::request::Request;
use crate::config::{Kind, Thinking};

pub struct Format {
    pub title: &'static str,
    /// These two lead on from the provider's address.
    pub reply_url: fn(Url, model: &str) -> Url,
    pub models_url: fn(Url) -> Url,
    pub model_names: fn(list: &Value) -> Option<Vec<String>>,
    pub add_headers: fn(RequestBuilder, &Url, key: Option<&str>) -> RequestBuilder,
    pub write: fn(&Request) -> Vec<u8>,
    /// Sets of fields that ask for the request's amount of thinking, best first. Each model takes only some.
    pub ways_to_think: fn(&Request) -> Vec<Value>,
    /// Those that some server or model refuses, and that a request can do without.
    pub optional_fields: &'static [&'static str],
    /// For a format in which every request states a limit.
    pub default_max_tokens: Option<u32>,
    /// What a call's id may hold beside letters and digits.
    pub id_punctuation: &'static str,
    events: fn() -> Box<dyn reader::Events>,
}

impl Format {
    pub fn of(kind: Kind) -> &'static Self {
        match kind {
            Kind::OpenAi => &chat_completions::FORMAT,
            Kind::Responses => &responses::FORMAT,
            Kind::Anthropic => &messages::FORMAT,
            Kind::Gemini => &gemini::FORMAT,
        }
    }
}

fn below(mut url: Url, segments: &[&str]) -> Url {
    url.path_segments_mut().expect("a web address has a path").pop_if_empty().extend(segments);
    url
}

/// For the APIs whose own clients add the version, so that people give the address without it.
fn versioned(url: Url, version: &str) -> Url {
    let has_version = url.path().rsplit('/').next().is_some_and(|last| last.starts_with("v1"));
    if has_version { url } else { below(url, &[version]) }
}

/// A header that logs leave out, as they do `Authorization`.
fn with_secret_header(request: RequestBuilder, name: &str, key: Option<&str>) -> RequestBuilder {
    let Some(mut value) = key.and_then(|key| reqwest::header::HeaderValue::from_str(key).ok()) else {
        return request;
    };
    value.set_sensitive(true);
    request.header(name, value)
}

/// The body, and beside its fields those of `more`.
fn to_json(request: &Request, body: impl Serialize, more: Option<Value>) -> Vec<u8> {
    #[derive(Serialize)]
    struct Both<Body> {
        #[serde(flatten)]
        body: Body,
        #[serde(flatten)]
        more: Option<Value>,
    }
    let text_bytes: usize = request.messages.iter().map(|message| message.text.len() + 64).sum();
    let mut json = Vec::with_capacity(256 + text_bytes);
    serde_json::to_writer(&mut json, &Both { body, more }).expect("a request has only string keys");
    json
}

/// The system prompt, for the formats that keep it apart, and the other messages.
fn split_system(request: &Request) -> (Option<String>, impl Iterator<Item = &Message>) {
    let is_system = |message: &&Message| message.role == Role::System;
    let system: Vec<_> = request.messages.iter().filter(is_system).map(|message| &*message.text).collect();
    let system = Some(system.join("\n\n")).filter(|system| !system.trim().is_empty());
    (system, request.messages.iter().filter(move |message| !is_system(message)))
}

/// For the models that take a number of tokens. At least half of the reply is left for the answer.
fn thinking_budget(request: &Request) -> u32 {
    let budget = match request.thinking {
        Thinking::High => 16384,
        Thinking::Medium => 8192,
        _ => 2048,
    };
    request.max_tokens.map_or(budget, |most| budget.min(most / 2))
}

/// The seal of this step, unless it was made in another format.
fn seal_of<Seal: DeserializeOwned>(message: &Message) -> Option<Seal> {
    Seal::deserialize(&**message.reasoning.as_ref()?.seal.as_ref()?).ok()
}

/// Some servers send a count as a float, or as null.
fn count(tokens: &Value) -> u64 {
    tokens.as_f64().unwrap_or_default() as u64
}
