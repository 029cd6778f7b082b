//! What hosted providers answer with status 400.

use serde_json::Value;

const FIELDS: [&str; 6] = ["model", "messages", "stream", "tools", "max_tokens", "temperature"];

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
    list(&body["tools"]).iter().try_for_each(check_tool_name)?;
    let messages = list(&body["messages"]);
    let has_system_prompt = messages.first().is_some_and(|first| first["role"] == "system");
    if has_system_prompt && is_blank(&messages[0]["content"]) {
        return Err("the system message is blank".into());
    }
    check_dialogue(&messages[usize::from(has_system_prompt)..])
}

fn check_dialogue(messages: &[Value]) -> Result<(), String> {
    let (mut is_models_turn, mut unanswered) = (false, Vec::<&Value>::new());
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
                calls.iter().try_for_each(check_tool_name)?;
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

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_a_hosted_provider_refuses_is_refused() {
        let said = |role: &str, text: &str| json!({"role": role, "content": text});
        let calls = |name: &str| json!({"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": name}}]});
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
        ] {
            let verdict = check(&json!({"model": "m", "messages": messages}), true);
            assert_eq!(verdict.err().as_deref(), complaint, "{messages}");
        }
    }
}
