use mountbus_protocol::{
    inference::{Message, Role},
    tools::Tool,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::FORMAT;
use crate::{
    config::Thinking,
    inference::{
        request::Request,
        wire::{
            layout::{self, Part, marked},
            openai, split_system, to_json,
        },
    },
};

/// A lower limit is refused.
const MIN_OUTPUT_TOKENS: u32 = 16;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    stream: bool,
    store: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<String>,
    input: Vec<Item<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Function<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_output_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_cache_key: Option<String>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Function<'a> {
    #[serde(flatten)]
    tool: &'a Tool,
    /// Left unsaid, it would make every optional argument required.
    strict: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: Role,
        content: &'a str,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: &'a str,
    },
    #[serde(untagged)]
    Other(Value),
}

pub fn body(request: &Request) -> Vec<u8> {
    let (instructions, dialogue) = split_system(request);
    let body = Body {
        model: &request.model,
        stream: true,
        store: false,
        instructions,
        input: dialogue.flat_map(items).collect(),
        tools: request.tools().map(|tool| Function { tool, strict: false }).collect(),
        tool_choice: request.forbids_calls().then_some("none"),
        max_output_tokens: request.max_tokens.map(|most| most.max(MIN_OUTPUT_TOKENS)),
        prompt_cache_key: request.cache_key(),
    };
    to_json(request, body, request.way_to_think())
}

fn items(message: &Message) -> Vec<Item<'_>> {
    let Message { role, text, images, answers, .. } = message;
    if let Some(call) = answers {
        return vec![Item::FunctionCallOutput { call_id: &call.call_id, output: text }];
    }
    if !images.is_empty() {
        let images = images
            .iter()
            .map(|image| json!({"type": "input_image", "image_url": image.to_string(), "detail": "auto"}));
        let content: Value = images.chain([json!({"type": "input_text", "text": text})]).collect();
        return vec![Item::Other(json!({"type": "message", "role": role, "content": content}))];
    }
    let item = |part| match part {
        Part::Reasoning(item) => Item::Other(item),
        Part::Text(content, marks) if marks.is_empty() => Item::Message { role: *role, content },
        Part::Text(text, marks) => {
            let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
            Item::Other(marked(
                json!({"type": "message", "role": role, "status": "completed", "content": content}),
                marks,
            ))
        }
        Part::Call(call, marks) => {
            let (call_id, name, arguments) = (&call.call_id, &call.name, call.arguments.to_string());
            Item::Other(marked(
                json!({"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}),
                marks,
            ))
        }
    };
    layout::parts(message, FORMAT.title).into_iter().map(item).collect()
}

/// Only some accounts are shown summaries, so each way is tried without them too.
pub fn ways_to_think(request: &Request) -> Vec<Value> {
    let efforts = openai::efforts(request.thinking).into_iter().map(|effort| json!({"effort": effort}));
    let reasonings: Vec<_> = match request.thinking {
        Thinking::Auto => vec![json!({"summary": "auto"}), json!({})],
        Thinking::Off => efforts.collect(),
        effort => [json!({"effort": effort, "summary": "auto"})].into_iter().chain(efforts).collect(),
    };
    reasonings
        .into_iter()
        .map(|reasoning| json!({"reasoning": reasoning, "include": ["reasoning.encrypted_content"]}))
        .collect()
}
