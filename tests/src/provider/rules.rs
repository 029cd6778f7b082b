//! What hosted providers answer with status 400.

use serde_json::Value;

use super::schemas;

const FIELDS: [&str; 7] =
    ["model", "messages", "stream", "tools", "tool_choice", "max_tokens", "temperature"];

pub fn check(body: &Value, refuse_unknown_fields: bool) -> Result<(), String> {
    let fields = body.as_object().ok_or("the body is not a JSON object")?;
    if let Some(unknown) =
        fields.keys().find(|field| refuse_unknown_fields && !FIELDS.contains(&field.as_str()))
    {
        return Err(format!("Unrecognized request argument supplied: {unknown}"));
    }
    if is_blank(&body["model"]) {
        return Err("you must provide a model".into());
    }
    for tool in list(&body["tools"]) {
        check_tool_name(tool)?;
        schemas::check(&tool["function"]["parameters"])
            .map_err(|fault| format!("Invalid schema for function {}: {fault}", tool["function"]["name"]))?;
    }
    let uses_tools = list(&body["messages"]).iter().any(|message| message["role"] == "tool");
    if list(&body["tools"]).is_empty()
        && (uses_tools || fields.contains_key("tools") || fields.contains_key("tool_choice"))
    {
        return Err("no tool is declared".into());
    }
    let messages = list(&body["messages"]);
    let has_system_prompt = messages.first().is_some_and(|first| first["role"] == "system");
    if has_system_prompt && is_blank(&messages[0]["content"]) {
        return Err("the system message is blank".into());
    }
    check_dialogue(&messages[usize::from(has_system_prompt)..])
}

fn check_dialogue(messages: &[Value]) -> Result<(), String> {
    let (mut is_models_turn, mut unanswered) = (false, Vec::<&Value>::new());
    let mut ids = Vec::new();
    for message in messages {
        let (role, calls) = (message["role"].as_str().unwrap_or_default(), list(&message["tool_calls"]));
        if calls.is_empty() && is_blank(&message["content"]) {
            return Err(format!("a message of the role {role:?} is blank"));
        }
        match role {
            "tool" => {
                let call = unanswered.iter().position(|&id| *id == message["tool_call_id"]);
                unanswered.remove(call.ok_or("a tool result answers no call")?);
            }
            _ if !unanswered.is_empty() => break,
            "user" if !is_models_turn => {}
            "assistant" if is_models_turn => {
                calls.iter().try_for_each(|call| check_call(call, &mut ids))?;
                unanswered.extend(calls.iter().map(|call| &call["id"]));
            }
            _ => return Err("roles must alternate between user and assistant".into()),
        }
        is_models_turn = role != "assistant";
    }
    match unanswered.first() {
        Some(id) => Err(format!("the tool call {id} has no result")),
        None if is_models_turn => Ok(()),
        None => Err("the last message must be the user's or a tool's".into()),
    }
}

fn check_call<'a>(call: &'a Value, ids: &mut Vec<&'a str>) -> Result<(), String> {
    let id = call["id"].as_str().unwrap_or_default();
    if !(1..=40).contains(&id.len()) || ids.contains(&id) {
        return Err(format!("the id {id:?} is blank, too long, or used twice"));
    }
    ids.push(id);
    match serde_json::from_str(call["function"]["arguments"].as_str().unwrap_or_default()) {
        Ok(Value::Object(_)) => check_tool_name(call),
        _ => Err(format!("the arguments of {id:?} are not a JSON object")),
    }
}

/// A signature is good only if it is, whole, one that this provider has sent.
pub fn check_signatures(value: &Value, sent: &str) -> Result<(), String> {
    match value {
        Value::Array(items) => items.iter().try_for_each(|item| check_signatures(item, sent)),
        Value::Object(fields) => {
            fields.iter().filter(|(name, _)| *name != "tools").try_for_each(|(name, field)| {
                let is_signature = field.is_string()
                    && (name.to_lowercase().ends_with("signature") || name == "encrypted_content");
                if is_signature
                    && field != "skip_thought_signature_validator"
                    && !sent.contains(&field.to_string())
                {
                    return Err(format!("Invalid `{name}`"));
                }
                check_signatures(field, sent)
            })
        }
        _ => Ok(()),
    }
}

fn check_tool_name(tool: &Value) -> Result<(), String> {
    let name = tool["function"]["name"].as_str().unwrap_or_default();
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_plain && (1..=64).contains(&name.len()) {
        Ok(())
    } else {
        Err(format!("{name:?} is a bad tool name"))
    }
}

fn is_blank(content: &Value) -> bool {
    match content {
        Value::String(text) => text.trim().is_empty(),
        Value::Array(parts) => {
            parts.is_empty() || parts.iter().any(|part| part["type"] == "text" && is_blank(&part["text"]))
        }
        _ => true,
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_a_hosted_provider_refuses_is_refused() {
        let said = |role: &str, text: &str| json!({"role": role, "content": text});
        let calls = |name: &str| json!({"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": name, "arguments": "{}"}}]});
        let (user, model) = (said("user", "hi"), said("assistant", "hello"));
        let result = json!({"role": "tool", "tool_call_id": "a", "content": "4"});
        for (messages, complaint) in [
            (json!([said("system", "be brief"), user, model, user]), None),
            (json!([user, calls("add"), result]), None),
            (json!([]), Some("the last message must be the user's or a tool's")),
            (json!([user, model]), Some("the last message must be the user's or a tool's")),
            (json!([user, user]), Some("roles must alternate between user and assistant")),
            (json!([model, user]), Some("roles must alternate between user and assistant")),
            (
                json!([user, said("assistant", " \n"), user]),
                Some("a message of the role \"assistant\" is blank"),
            ),
            (json!([user, calls("add"), user]), Some("the tool call \"a\" has no result")),
            (json!([user, calls("add"), result, result]), Some("a tool result answers no call")),
            (json!([user, calls("a.b"), result]), Some("\"a.b\" is a bad tool name")),
            (
                json!([user, calls("add"), result, calls("add"), result]),
                Some("the id \"a\" is blank, too long, or used twice"),
            ),
            (
                json!([user, calls("add"), result, user]),
                Some("roles must alternate between user and assistant"),
            ),
        ] {
            let tools =
                json!([{"function": {"name": "add", "parameters": {"type": "object", "properties": {}}}}]);
            let verdict = check(&json!({"model": "m", "messages": messages, "tools": tools}), true);
            assert_eq!(verdict.err().as_deref(), complaint, "{messages}");
        }
    }
}
