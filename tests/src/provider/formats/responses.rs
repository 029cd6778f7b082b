use serde_json::{Value, json};

use super::{Dialogue, Format, Reply, demand, halves, only_fields, signature, tool};
use crate::provider::rules::list;

const FIELDS: [&str; 11] = [
    "model",
    "stream",
    "store",
    "instructions",
    "input",
    "tools",
    "tool_choice",
    "max_output_tokens",
    "prompt_cache_key",
    "reasoning",
    "include",
];

pub fn read(body: &Value) -> Result<(Vec<Value>, Vec<Value>), String> {
    only_fields(body, &FIELDS)?;
    let (mut dialogue, items) = (Dialogue::default(), list(&body["input"]));
    body.get("instructions").into_iter().for_each(|text| dialogue.text("system", text));
    for (place, item) in items.iter().enumerate() {
        let text = |field: &str| item[field].as_str().unwrap_or_default();
        match text("type") {
            "message" => read_message(text("role"), &item["content"], &mut dialogue)?,
            "function_call" => dialogue.call(&item["call_id"], &item["name"], text("arguments").into()),
            "function_call_output" => dialogue.result(&item["call_id"], &item["output"]),
            "reasoning" => {
                demand(
                    item["encrypted_content"].is_string() && item["summary"].is_array(),
                    "Item not found: none is stored",
                )?;
                let is_followed = items.get(place + 1).is_some_and(|next| next["id"].is_string());
                demand(is_followed, "an item was provided without the one that follows it")?;
            }
            _ => return Err(format!("{item} is not an item")),
        }
    }
    let tools = list(&body["tools"]);
    demand(
        tools.iter().all(|given| given["type"] == "function" && given["strict"].is_boolean()),
        "a function lacks a field",
    )?;
    Ok((dialogue.0, tools.iter().map(|given| tool(&given["name"], &given["parameters"])).collect()))
}

fn read_message(role: &str, content: &Value, dialogue: &mut Dialogue) -> Result<(), String> {
    if content.is_string() {
        dialogue.text(role, content);
    }
    for part in list(content) {
        match (role, part["type"].as_str().unwrap_or_default(), part["image_url"].as_str()) {
            ("user", "input_text", _) | ("assistant", "output_text", _) => dialogue.text(role, &part["text"]),
            ("user", "input_image", Some(url)) => dialogue.image(url.into()),
            _ => return Err(format!("{part} is not for the role {role}")),
        }
    }
    Ok(())
}

pub fn events(reply: &Reply) -> Vec<Value> {
    // Each item as it is announced, the kind and text of its deltas, and what it has once it is done.
    let mut items = Vec::new();
    if !reply.thinking.is_empty() {
        let summary = json!([{"type": "summary_text", "text": reply.thinking}]);
        let done =
            json!({"summary": summary, "encrypted_content": signature(Format::Responses, &reply.thinking)});
        items.push((
            json!({"type": "reasoning", "id": "rs_0", "summary": []}),
            "reasoning_summary_text",
            reply.thinking.clone(),
            done,
        ));
    }
    if !reply.text.is_empty() {
        let done = json!({"content": [{"type": "output_text", "text": reply.text}]});
        items.push((
            json!({"type": "message", "id": "msg_0", "role": "assistant"}),
            "output_text",
            reply.text.clone(),
            done,
        ));
    }
    for (id, name, arguments) in reply.numbered_calls() {
        let added = json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name, "arguments": ""});
        items.push((
            added,
            "function_call_arguments",
            arguments.to_string(),
            json!({"arguments": arguments.to_string()}),
        ));
    }
    let mut events = vec![json!({"type": "response.created", "response": {"error": null, "usage": null}})];
    for (index, (mut item, kind, text, done)) in items.into_iter().enumerate() {
        events.push(json!({"type": "response.output_item.added", "output_index": index, "item": item}));
        events.extend(halves(&text).map(
            |half| json!({"type": format!("response.{kind}.delta"), "output_index": index, "delta": half}),
        ));
        item.as_object_mut().expect("an object").extend(done.as_object().cloned().expect("an object"));
        events.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
    }
    let usage = json!({
        "input_tokens": 10, "input_tokens_details": {"cached_tokens": 3, "cache_write_tokens": 2},
        "output_tokens": 7, "output_tokens_details": {"reasoning_tokens": 4}, "total_tokens": 17,
    });
    events.push(
        json!({"type": "response.completed", "response": {"incomplete_details": null, "usage": usage}}),
    );
    events
}
