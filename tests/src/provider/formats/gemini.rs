use serde_json::{Value, json};

use super::{Dialogue, Format, Reply, data_url, demand, halves, only_fields, signature, tool};
use crate::provider::rules::list;

pub fn read(body: &Value) -> Result<(Vec<Value>, Vec<Value>), String> {
    only_fields(body, &["contents", "systemInstruction", "tools", "toolConfig", "generationConfig"])?;
    only_fields(&body["generationConfig"], &["maxOutputTokens", "thinkingConfig"])?;
    let mut dialogue = Dialogue::default();
    list(&body["systemInstruction"]["parts"]).iter().for_each(|part| dialogue.text("system", &part["text"]));
    let mut calls_before = 0;
    for content in list(&body["contents"]) {
        let parts = list(&content["parts"]);
        let having = |field: &'static str| parts.iter().filter(move |part| part.get(field).is_some());
        let is_signed =
            having("functionCall").next().is_none_or(|first| first["thoughtSignature"].is_string());
        demand(is_signed, "Function call is missing a thought_signature")?;
        demand(
            having("functionResponse").count() == calls_before,
            "a turn must answer all the calls before it",
        )?;
        calls_before = having("functionCall").count();
        parts.iter().try_for_each(|part| read_part(&content["role"], part, &mut dialogue))?;
    }
    let functions = list(&body["tools"][0]["functionDeclarations"]);
    Ok((
        dialogue.0,
        functions.iter().map(|given| tool(&given["name"], &given["parametersJsonSchema"])).collect(),
    ))
}

fn read_part(role: &Value, part: &Value, dialogue: &mut Dialogue) -> Result<(), String> {
    let (call, result, image) = (&part["functionCall"], &part["functionResponse"], &part["inlineData"]);
    match role.as_str().unwrap_or_default() {
        "model" if call.is_object() => dialogue.call(&call["id"], &call["name"], call["args"].to_string()),
        "model"
            if part["thoughtSignature"].is_string() && (part["text"] == "" || part["thought"] == true) => {}
        "model" => dialogue.text("assistant", &part["text"]),
        "user" if result["name"].is_string() => dialogue.result(&result["id"], &result["response"]["output"]),
        "user" if image.is_object() => dialogue.image(data_url(&image["mimeType"], &image["data"])),
        "user" => dialogue.text("user", &part["text"]),
        _ => return Err(format!("{role} is not a role")),
    }
    Ok(())
}

pub fn events(reply: &Reply) -> Vec<Value> {
    let mut parts = vec![json!({"text": reply.thinking, "thought": true})];
    parts.extend(halves(&reply.text).map(|half| json!({"text": half})));
    // The signature comes on the first call, or else on a last part that is blank.
    let signed = parts.len();
    parts.extend(
        reply.numbered_calls().map(
            |(id, name, arguments)| json!({"functionCall": {"id": id, "name": name, "args": arguments}}),
        ),
    );
    parts.push(json!({"text": ""}));
    if !reply.thinking.is_empty() {
        parts[signed]["thoughtSignature"] = signature(Format::Gemini, &reply.thinking).into();
    }
    let mut events: Vec<_> = parts
        .iter()
        .map(|part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]}))
        .collect();
    let last = events.last_mut().expect("a part");
    last["candidates"][0]["finishReason"] = "STOP".into();
    last["usageMetadata"] = json!({"promptTokenCount": 10, "cachedContentTokenCount": 3, "candidatesTokenCount": 3, "thoughtsTokenCount": 4});
    events
}
