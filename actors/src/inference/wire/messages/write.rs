use mountbus_protocol::inference::{Message, Role};
use serde::Serialize;
use serde_json::{Value, json};

use super::FORMAT;
use crate::{
    config::Thinking,
    inference::{
        request::Request,
        wire::{
            layout::{self, Part},
            split_system, thinking_budget, to_json,
        },
    },
};

const MIN_BUDGET: u32 = 1024;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    stream: bool,
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<[Cacheable<'a>; 1]>,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<Value>,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a Value,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: Role,
    content: Vec<Cacheable<'a>>,
}

#[derive(Serialize)]
struct Cacheable<'a> {
    #[serde(flatten)]
    block: Block<'a>,
    /// Everything up to here is to be cached.
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Ephemeral>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct Ephemeral {}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
    },
    Image {
        source: Base64<'a>,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a Value,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: &'a str,
    },
    #[serde(untagged)]
    Thinking(Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Base64<'a> {
    media_type: &'a str,
    data: &'a str,
}

pub fn body(request: &Request) -> Vec<u8> {
    let (system, dialogue) = split_system(request);
    let mut turns: Vec<Turn> = Vec::new();
    let mut before_latest_prompt = None;
    for message in dialogue {
        if message.role == Role::User {
            before_latest_prompt = turns.len().checked_sub(1);
        }
        let role = if message.role == Role::Assistant { Role::Assistant } else { Role::User };
        let blocks = blocks(message).into_iter().map(|block| Cacheable { block, cache_control: None });
        match turns.last_mut() {
            Some(last) if last.role == role => last.content.extend(blocks),
            _ => turns.push(Turn { role, content: blocks.collect() }),
        }
    }
    // The next step reads the cache up to the end. The next turn may have only what came before this one's prompt,
    // which then loses its snapshot.
    let cache_control = request.may_send("cache_control").then_some(Ephemeral {});
    for place in [before_latest_prompt, turns.len().checked_sub(1)].into_iter().flatten() {
        if let Some(last) = turns[place].content.last_mut() {
            last.cache_control = cache_control;
        }
    }
    let tools = request.tools().map(|tool| Tool {
        name: &tool.name,
        description: &tool.description,
        input_schema: &tool.parameters,
    });
    let body = Body {
        model: &request.model,
        stream: true,
        max_tokens: request.max_tokens,
        system: system.as_deref().map(|text| [Cacheable { block: Block::Text { text }, cache_control }]),
        messages: turns,
        tools: tools.collect(),
        tool_choice: request.forbids_calls().then(|| json!({"type": "none"})),
    };
    to_json(request, body, request.way_to_think())
}

fn blocks(message: &Message) -> Vec<Block<'_>> {
    if let Some(call) = &message.answers {
        return vec![Block::ToolResult { tool_use_id: &call.call_id, content: &message.text }];
    }
    let images = message
        .images
        .iter()
        .map(|image| Block::Image { source: Base64 { media_type: &image.media_type, data: &image.data } });
    let parts = layout::parts(message, FORMAT.title).into_iter().map(|part| match part {
        Part::Reasoning(block) => Block::Thinking(block),
        Part::Text(text, _) => Block::Text { text },
        Part::Call(call, _) => Block::ToolUse { id: &call.call_id, name: &call.name, input: &call.arguments },
    });
    images.chain(parts).collect()
}

/// Newer models choose how long to think, and hide it unless asked. Older ones take a budget.
pub fn ways_to_think(request: &Request) -> Vec<Value> {
    let adaptive = json!({"type": "adaptive", "display": "summarized"});
    match request.thinking {
        Thinking::Auto => vec![json!({"thinking": adaptive})],
        Thinking::Off => {
            vec![json!({"thinking": {"type": "disabled"}}), json!({"output_config": {"effort": "low"}})]
        }
        effort => {
            let budget = Some(thinking_budget(request)).filter(|&budget| budget >= MIN_BUDGET);
            let fixed =
                budget.map(|budget| json!({"thinking": {"type": "enabled", "budget_tokens": budget}}));
            [json!({"thinking": adaptive, "output_config": {"effort": effort}})]
                .into_iter()
                .chain(fixed)
                .collect()
        }
    }
}
