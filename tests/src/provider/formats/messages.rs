use serde_json::{Value, json};

use super::{Dialogue, Format, Reply, data_url, demand, halves, only_fields, signature, tool};
use crate::provider::rules::list;

pub fn read(body: &Value) -> Result<(Vec<Value>, Vec<Value>), String> {
    only_fields(
        body,
        &[
            "model",
            "stream",
            "max_tokens",
            "system",
            "messages",
            "tools",
            "tool_choice",
            "thinking",
            "output_config",
        ],
    )?;
    let most = body["max_tokens"].as_u64().ok_or("max_tokens: Field required")?;
    let budget = body["thinking"]["budget_tokens"].as_u64();
    demand(budget.is_none_or(|budget| (1024..most).contains(&budget)), "the budget does not fit")?;
    demand(body.to_string().matches("\"cache_control\"").count() <= 4, "too many places to cache")?;
    let mut dialogue = Dialogue::default();
    list(&body["system"]).iter().for_each(|block| dialogue.text("system", &block["text"]));
    for message in list(&body["messages"]) {
        let role = message["role"]
            .as_str()
            .filter(|role| ["user", "assistant"].contains(role))
            .ok_or("no such role")?;
        let blocks = list(&message["content"]);
        demand(blocks.last().is_some_and(|last| last["type"] != "thinking"), "a message has no content")?;
        blocks.iter().try_for_each(|block| read_block(role, block, &mut dialogue))?;
    }
    Ok((
        dialogue.0,
        list(&body["tools"]).iter().map(|given| tool(&given["name"], &given["input_schema"])).collect(),
    ))
}

fn read_block(role: &str, block: &Value, dialogue: &mut Dialogue) -> Result<(), String> {
    let text = |field: &str| block[field].as_str().unwrap_or_default();
    demand(
        block.get("cache_control").is_none_or(|mark| *mark == json!({"type": "ephemeral"})),
        "no such cache",
    )?;
    match (role, text("type")) {
        (_, "text") => {
            demand(!text("text").trim().is_empty(), "text content must hold more than white space")?;
            dialogue.text(role, &block["text"]);
        }
        ("user", "image") if block["source"]["type"] == "base64" => {
            dialogue.image(data_url(&block["source"]["media_type"], &block["source"]["data"]))
        }
        ("user", "tool_result") => dialogue.result(&block["tool_use_id"], &block["content"]),
        ("assistant", "tool_use") => {
            demand(
                text("id").chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)),
                "an id has odd characters",
            )?;
            dialogue.call(&block["id"], &block["name"], block["input"].to_string());
        }
        ("assistant", "thinking") => {
            only_fields(block, &["type", "thinking", "signature"])?;
            demand(
                text("signature") == signature(Format::Messages, text("thinking")),
                "Invalid `signature` in `thinking` block",
            )?;
        }
        ("assistant", "redacted_thinking") => {}
        _ => return Err(format!("{block} is not for the role {role}")),
    }
    Ok(())
}

pub fn events(reply: &Reply) -> Vec<Value> {
    let deltas = |kind: &str, field: &str, text: &str| {
        halves(text).map(|half| json!({"type": kind, field: half})).to_vec()
    };
    let mut blocks = Vec::new();
    if !reply.thinking.is_empty() {
        let mut deltas = deltas("thinking_delta", "thinking", &reply.thinking);
        deltas.push(
            json!({"type": "signature_delta", "signature": signature(Format::Messages, &reply.thinking)}),
        );
        blocks.push((json!({"type": "thinking", "thinking": "", "signature": ""}), deltas));
    }
    if !reply.text.is_empty() {
        blocks.push((json!({"type": "text", "text": ""}), deltas("text_delta", "text", &reply.text)));
    }
    for (id, name, arguments) in reply.numbered_calls() {
        let start = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
        blocks.push((start, deltas("input_json_delta", "partial_json", &arguments.to_string())));
    }
    let usage = json!({"input_tokens": 5, "cache_read_input_tokens": 3, "cache_creation_input_tokens": 2, "output_tokens": 1});
    let mut events =
        vec![json!({"type": "message_start", "message": {"usage": usage}}), json!({"type": "ping"})];
    for (index, (start, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events.extend(
            deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = if reply.calls.is_empty() { "end_turn" } else { "tool_use" };
    let usage =
        json!({"input_tokens": null, "output_tokens": 7, "output_tokens_details": {"thinking_tokens": 4}});
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason, "stop_details": null}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}
