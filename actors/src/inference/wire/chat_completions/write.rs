use std::borrow::Cow;

use mountbus_protocol::inference::{Message, Role};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Seal, ThinkingPlace};
use crate::{
    config::Thinking,
    inference::{
        request::Request,
        wire::{openai, seal_of, think_tags::with_tags, to_json},
    },
};

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
    messages: Vec<WireMessage<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<WireTool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<&'a str>,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct WireTool<'a> {
    function: &'a mountbus_protocol::tools::Tool,
}

#[derive(Serialize)]
struct WireMessage<'a> {
    role: Role,
    content: Option<Content<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
    /// What only a step with calls or a seal has.
    #[serde(flatten)]
    step: Option<Box<Value>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(Cow<'a, str>),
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

pub fn body(request: &Request) -> Vec<u8> {
    let body = Body {
        model: &request.model,
        stream: true,
        stream_options: request.may_send("stream_options").then_some(StreamOptions { include_usage: true }),
        messages: request.messages.iter().map(message).collect(),
        tools: request.tools().map(|function| WireTool { function }).collect(),
        tool_choice: request.forbids_calls().then_some("none"),
    };
    to_json(request, body, Some(vendor_fields(request)))
}

/// The fields on which servers disagree.
fn vendor_fields(request: &Request) -> Value {
    let mut fields = request.way_to_think().unwrap_or_else(|| json!({}));
    let is_openai = matches!(request.vendor, "openai" | "openai-chat");
    if let Some(most) = request.max_tokens {
        // OpenAI's newer models know only the one name, and most other servers only the other.
        let has_new_name = is_openai == request.may_send("max_completion_tokens");
        fields[if has_new_name { "max_completion_tokens" } else { "max_tokens" }] = most.into();
    }
    if let Some(key) =
        request.cache_key().filter(|_| is_openai || matches!(request.vendor, "kimi" | "openrouter"))
    {
        fields["prompt_cache_key"] = key.into();
    }
    // The other models there cache without being asked.
    if request.vendor == "openrouter" && request.model.contains("claude") && request.may_send("cache_control")
    {
        fields["cache_control"] = json!({"type": "ephemeral"});
    }
    fields
}

pub fn ways_to_think(request: &Request) -> Vec<Value> {
    let effort = |effort: Value| json!({"reasoning_effort": effort});
    let efforts = openai::efforts(request.thinking).into_iter();
    match (request.vendor, request.thinking) {
        ("openrouter", _) => efforts.map(|effort| json!({"reasoning": {"effort": effort}})).collect(),
        // Kimi and llama.cpp pass over an effort that they do not know.
        ("kimi", Thinking::Off) => {
            vec![json!({"thinking": {"type": "disabled"}, "reasoning_effort": "low"}), effort("low".into())]
        }
        ("kimi", Thinking::Medium) => vec![effort("high".into())],
        ("llamacpp", Thinking::Off) => vec![json!({"chat_template_kwargs": {"enable_thinking": false}})],
        _ => efforts.map(effort).collect(),
    }
}

fn message(message: &Message) -> WireMessage<'_> {
    let mut wire = WireMessage {
        role: message.role,
        content: content(message),
        tool_call_id: message.answers.as_ref().map(|call| &*call.call_id),
        step: None,
    };
    if message.reasoning.is_some() || !message.tool_calls.is_empty() {
        add_step(message, &mut wire);
    }
    wire
}

fn content(Message { text, images, .. }: &Message) -> Option<Content<'_>> {
    if images.is_empty() {
        return (!text.trim().is_empty()).then(|| Content::Text(Cow::Borrowed(text)));
    }
    let images = images.iter().map(|image| Part::ImageUrl { image_url: ImageUrl { url: image.to_string() } });
    Some(Content::Parts([Part::Text { text }].into_iter().chain(images).collect()))
}

fn add_step(message: &Message, wire: &mut WireMessage) {
    let (mut seal, mut step) = (seal_of::<Seal>(message).unwrap_or_default(), json!({}));
    let calls = message.tool_calls.iter().enumerate().map(|(position, call)| {
        let function = json!({"name": call.name, "arguments": call.arguments.to_string()});
        let mut call = json!({"id": call.call_id, "type": "function", "function": function});
        if let Some(extra) = seal.extra_content_of_calls.remove(&position) {
            call["extra_content"] = extra;
        }
        call
    });
    if !message.tool_calls.is_empty() {
        step["tool_calls"] = calls.collect();
    }
    if let Some(extra) = seal.extra_content {
        step["extra_content"] = extra;
    }
    if !seal.reasoning_details.is_empty() {
        step["reasoning_details"] = seal.reasoning_details.into();
    } else if let Some(reasoning) = &message.reasoning
        // Bare thinking matters only to the calls that it led to.
        && !reasoning.text.is_empty()
        && !message.tool_calls.is_empty()
    {
        match seal.thinking_in {
            ThinkingPlace::ReasoningContent => step["reasoning_content"] = reasoning.text.as_str().into(),
            ThinkingPlace::Reasoning => step["reasoning"] = reasoning.text.as_str().into(),
            ThinkingPlace::Tags => {
                wire.content = Some(Content::Text(with_tags(&reasoning.text, &message.text).into()))
            }
        }
    }
    wire.step = Some(step.into());
}
