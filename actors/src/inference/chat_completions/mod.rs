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
    content: Content<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(&'a str),
    Parts(Vec<Part<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: &'a str },
    ImageUrl { image_url: ImageUrl },
}

#[derive(Serialize)]
struct ImageUrl {
    url: String,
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
            .map(|message| WireMessage { role: message.role, content: content(message) })
            .collect(),
    };
    serde_json::to_writer(&mut body, &request).expect("a request has only string keys");
    body
}

fn content(Message { text, images, .. }: &Message) -> Content<'_> {
    if images.is_empty() {
        return Content::Text(text);
    }
    let images = images.iter().map(|image| Part::ImageUrl { image_url: ImageUrl { url: image.to_string() } });
    Content::Parts([Part::Text { text }].into_iter().chain(images).collect())
}
