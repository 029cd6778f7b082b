//! An op as a request to the server, and the server's result as the op's reply.

use mountbus_runtime::{Code, Error, Result};
use rmcp::model::{CallToolRequestParams, CallToolResult};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{
    offers::{GET_PROMPT, LIST_PROMPTS, LIST_RESOURCES, List, READ_RESOURCE},
    session::Session,
    trouble::Trouble,
};

/// The inner error is the tool's own. Dropping the future sends `notifications/cancelled`.
pub async fn send(
    session: &Session,
    op: &str,
    arguments: Map<String, Value>,
) -> Result<Result<Value>, Trouble> {
    let client = &session.client;
    let is_tool = session.offers.borrow().tools.iter().any(|tool| tool.name == op);
    Ok(match op {
        LIST_RESOURCES if !is_tool => {
            // Many servers that have resources refuse the request for templates.
            let templates = List::Templates.read(client).await.unwrap_or_default();
            Ok(json!({"resources": List::Resources.read(client).await?, "resourceTemplates": templates}))
        }
        LIST_PROMPTS if !is_tool => Ok(json!({"prompts": List::Prompts.read(client).await?})),
        READ_RESOURCE if !is_tool => match typed(arguments) {
            Ok(wanted) => Ok(text_or_json("contents", json!(client.read_resource(wanted).await?.contents))),
            Err(error) => Err(error),
        },
        GET_PROMPT if !is_tool => match typed(arguments) {
            Ok(wanted) => Ok(json!({"messages": client.get_prompt(wanted).await?.messages})),
            Err(error) => Err(error),
        },
        _ => reply(
            client.call_tool(CallToolRequestParams::new(op.to_owned()).with_arguments(arguments)).await?,
        ),
    })
}

fn typed<T: DeserializeOwned>(arguments: Map<String, Value>) -> Result<T> {
    serde_json::from_value(arguments.into()).map_err(|cause| {
        Error::new(Code::BadPayload, format_args!("the payload does not fit the op: {cause}"))
    })
}

fn reply(CallToolResult { content, structured_content, is_error, .. }: CallToolResult) -> Result<Value> {
    let shown = text_or_json("content", json!(content));
    let reply = match structured_content {
        None => shown,
        Some(structured) => {
            let parsed = shown.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
            let repeats = |value: &Value| *value == shown || Some(value) == parsed.as_ref();
            // Servers are asked to say the same thing in both forms, and it should be passed on once.
            match structured.as_object() {
                _ if content.is_empty() || repeats(&structured) => structured,
                Some(wrapper) if wrapper.len() == 1 && wrapper.values().all(repeats) => shown,
                _ => json!({"structuredContent": structured, "content": content}),
            }
        }
    };
    match reply {
        _ if is_error != Some(true) => Ok(reply),
        Value::String(text) if text.is_empty() => Err(Error::failed("the tool failed, and did not say why")),
        Value::String(text) => Err(Error::failed(text)),
        other => Err(Error::failed(other)),
    }
}

fn text_or_json(field: &str, parts: Value) -> Value {
    let texts: Option<Vec<_>> =
        parts.as_array().into_iter().flatten().map(|part| part["text"].as_str()).collect();
    texts.map_or_else(|| json!({field: parts}), |texts| texts.join("\n").into())
}
