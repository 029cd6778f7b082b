//! The Chat Completions wire format. There is no I/O here.

mod chunk;
mod reader;

use mountbus_protocol::inference::{Message, Role};
pub use reader::{Fault, Reader};
use serde::Serialize;

#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
    messages: Vec<WireMessage<'a>>,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

#[derive(Serialize)]
struct WireMessage<'a> {
    role: Role,
    content: &'a str,
}

pub fn request_body(model: &str, messages: &[Message], ask_for_usage: bool) -> Vec<u8> {
    let mut body =
        Vec::with_capacity(256 + messages.iter().map(|message| message.text.len() + 48).sum::<usize>());
    let request = Request {
        model,
        stream: true,
        stream_options: ask_for_usage.then_some(StreamOptions { include_usage: true }),
        messages: messages
            .iter()
            .map(|message| WireMessage { role: message.role, content: &message.text })
            .collect(),
    };
    serde_json::to_writer(&mut body, &request).expect("a request has only string keys");
    body
}
