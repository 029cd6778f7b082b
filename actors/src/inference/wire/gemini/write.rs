use mountbus_protocol::inference::{Message, Role};
use serde::Serialize;
use serde_json::{Value, json};

use super::{FORMAT, SIGNATURE};
use crate::{
    config::Thinking,
    inference::{
        request::Request,
        wire::{
            layout::{self, Part, marked},
            split_system, thinking_budget, to_json,
        },
    },
};

/// What Google asks for in place of a signature, on a call that another model made.
const UNSIGNED: &str = "skip_thought_signature_validator";

#[derive(Serialize)]
struct Content {
    role: &'static str,
    parts: Vec<Value>,
}

#[derive(Serialize)]
struct Body {
    contents: Vec<Content>,
}

pub fn body(request: &Request) -> Vec<u8> {
    let (system, dialogue) = split_system(request);
    let mut contents: Vec<Content> = Vec::new();
    for message in dialogue {
        let role = if message.role == Role::Assistant { "model" } else { "user" };
        match contents.last_mut() {
            Some(last) if last.role == role => last.parts.extend(parts(message)),
            _ => contents.push(Content { role, parts: parts(message) }),
        }
    }
    let mut more = json!({"generationConfig": request.way_to_think().unwrap_or_else(|| json!({}))});
    if let Some(most) = request.max_tokens {
        more["generationConfig"]["maxOutputTokens"] = most.into();
    }
    if let Some(text) = system {
        more["systemInstruction"] = json!({"parts": [{"text": text}]});
    }
    let functions: Vec<_> = request
        .tools()
        .map(|tool| json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters}))
        .collect();
    if !functions.is_empty() {
        more["tools"] = json!([{"functionDeclarations": functions}]);
    }
    if request.forbids_calls() {
        more["toolConfig"] = json!({"functionCallingConfig": {"mode": "NONE"}});
    }
    to_json(request, Body { contents }, Some(more))
}

fn parts(message: &Message) -> Vec<Value> {
    if let Some(call) = &message.answers {
        return vec![
            json!({"functionResponse": {"id": call.call_id, "name": call.name, "response": {"output": message.text}}}),
        ];
    }
    let images = message
        .images
        .iter()
        .map(|image| json!({"inlineData": {"mimeType": image.media_type, "data": image.data}}));
    let mut is_first_call = true;
    let parts = layout::parts(message, FORMAT.title).into_iter().map(|part| match part {
        Part::Reasoning(part) => part,
        Part::Text(text, marks) => marked(json!({"text": text}), marks),
        Part::Call(call, mut marks) => {
            if std::mem::take(&mut is_first_call) {
                marks.entry(SIGNATURE).or_insert_with(|| UNSIGNED.into());
            }
            marked(
                json!({"functionCall": {"id": call.call_id, "name": call.name, "args": call.arguments}}),
                marks,
            )
        }
    });
    images.chain(parts).collect()
}

/// Newer models take a level, and older ones a budget.
pub fn ways_to_think(request: &Request) -> Vec<Value> {
    let ways = match request.thinking {
        Thinking::Auto => vec![json!({"includeThoughts": true})],
        Thinking::Off => vec![
            json!({"thinkingBudget": 0}),
            json!({"thinkingLevel": "minimal"}),
            json!({"thinkingLevel": "low"}),
        ],
        level => vec![
            json!({"includeThoughts": true, "thinkingLevel": level}),
            json!({"includeThoughts": true, "thinkingBudget": thinking_budget(request)}),
        ],
    };
    ways.into_iter().map(|way| json!({"thinkingConfig": way})).collect()
}
