//! Requests to the MCP gateway, each with no session.

use mountbus::Announcement;
use mountbus_actors::tool_name;
use serde_json::{Value, json};

use crate::{http_client, soon};

pub fn mcp_post(server: &Announcement, token: &str, message: &Value) -> reqwest::RequestBuilder {
    let request =
        http_client().post(format!("{}/mcp", server.url)).bearer_auth(token).body(message.to_string());
    request.header("accept", "application/json, text/event-stream").header("content-type", "application/json")
}

/// The whole JSON-RPC response.
pub async fn mcp_request(server: &Announcement, method: &str, params: Value) -> Value {
    let request = mcp_post(
        server,
        &server.token,
        &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
    );
    let text = soon("an answer from /mcp", async { request.send().await?.text().await })
        .await
        .expect("/mcp answers");
    serde_json::from_str(&text).unwrap_or_else(|cause| panic!("{cause}: {text}"))
}

/// Calls an op as a tool. Returns the text of its result, or of its refusal, which starts with the error's code.
pub async fn through_mcp(
    server: &Announcement,
    mount: &str,
    op: &str,
    payload: Value,
) -> Result<String, String> {
    let arguments = match payload {
        Value::Null => json!({}),
        Value::Object(_) => payload,
        other => json!({"value": other}),
    };
    let call = json!({"name": tool_name(&mount.parse().expect("a mount"), op), "arguments": arguments});
    let response = mcp_request(server, "tools/call", call).await;
    match (&response["result"], response["result"]["content"][0]["text"].as_str()) {
        (result, Some(text)) if result["isError"] != true => Ok(text.into()),
        (_, Some(text)) => Err(text.into()),
        (_, None) => Err(format!("no_such_op: {}", response["error"]["message"])),
    }
}
