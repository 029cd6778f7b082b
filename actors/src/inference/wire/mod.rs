//! The wire formats. Each writes a request and reads the events of a reply. There is no I/O here.

mod chat_completions;
mod reader;
mod reply;
mod think_tags;

use mountbus_protocol::inference::Message;
pub use reader::Reader;
pub use reply::Fault;
use serde::{Serialize, de::DeserializeOwned};
#[cfg(feature = "local")]
pub use think_tags::{ThinkTags, Voice};

use super::request::Request;
use crate::config::Kind;

pub struct Format {
    pub title: &'static str,
    /// Below the provider's address.
    pub path: fn(model: &str) -> String,
    pub write: fn(&Request) -> Vec<u8>,
    /// What a call's id may hold beside letters and digits.
    pub id_punctuation: &'static str,
    events: fn() -> Box<dyn reader::Events>,
}

impl Format {
    pub fn of(kind: &Kind) -> &'static Self {
        match kind {
            Kind::OpenAi => &chat_completions::FORMAT,
        }
    }
}

fn to_json(request: &Request, body: &impl Serialize) -> Vec<u8> {
    let text_bytes: usize = request.messages.iter().map(|message| message.text.len() + 48).sum();
    let mut json = Vec::with_capacity(256 + text_bytes);
    serde_json::to_writer(&mut json, body).expect("a request has only string keys");
    json
}

/// The seal of this step, unless it was made in another format.
fn seal_of<Seal: DeserializeOwned>(message: &Message) -> Option<Seal> {
    Seal::deserialize(&**message.reasoning.as_ref()?.seal.as_ref()?).ok()
}
