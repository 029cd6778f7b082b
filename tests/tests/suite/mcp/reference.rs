//! `server-everything` and `server-filesystem`.

use std::{fs, net::TcpListener};

use mountbus::{Code, protocol::Effect};
use mountbus_tests::{Chat, Process, assert_error, assert_mentions, eventually};
use serde_json::json;

use super::{SERVER, node, over_stdio, reference, state};

async fn try_everything(chat: &Chat) {
    assert_eq!(chat.ask(SERVER, "get-sum", json!({"a": 2, "b": 3})).await, "The sum of 2 and 3 is 5.");
    assert_error(&chat.refusal(SERVER, "get-sum", json!({"a": "two"})).await, Code::Failed, &["number"]);
    assert_eq!(chat.ask(SERVER, "get-tiny-image", json!(null)).await["content"][1]["mimeType"], "image/png");
    let weather = chat.ask(SERVER, "get-structured-content", json!({"location": "Chicago"})).await;
    assert!(weather["temperature"].is_number(), "{weather}");

    let listed = chat.ask(SERVER, "resources.list", json!({})).await;
    assert!(listed["resourceTemplates"][0]["uriTemplate"].is_string(), "{listed}");
    let uri = &listed["resources"][0]["uri"];
    assert_mentions(
        chat.ask(SERVER, "resources.read", json!({"uri": uri})).await.as_str().unwrap(),
        &["Everything"],
    );
    assert_eq!(chat.refusal(SERVER, "resources.read", json!({})).await.code, Code::BadPayload);
    assert_eq!(chat.ask(SERVER, "prompts.list", json!({})).await["prompts"][1]["name"], "args-prompt");
    let prompt =
        chat.ask(SERVER, "prompts.get", json!({"name": "args-prompt", "arguments": {"city": "Oslo"}})).await;
    assert_mentions(prompt["messages"][0]["content"]["text"].as_str().unwrap(), &["Oslo"]);

    let state = state(chat).await;
    assert_eq!(
        json!([state["connected"], state["resources"][0], state["prompts"][1]]),
        json!([true, uri, "args-prompt"])
    );
}

#[tokio::test]
async fn server_everything_works_over_stdio() {
    try_everything(&Chat::with(&over_stdio(&[&reference("server-everything")])).await).await;
}

#[tokio::test]
async fn server_everything_works_over_http_and_after_its_restart() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let start = async || {
        let arguments = [&*reference("server-everything"), "streamableHttp"];
        let mut server = Process::spawn(node(), &arguments, &[("PORT".into(), port.to_string())]);
        server.until_stderr("listening").await;
        server
    };
    let server = start().await;
    let chat = Chat::with(&format!("mcp.s.url = 'http://127.0.0.1:{port}/mcp'")).await;
    try_everything(&chat).await;

    server.kill().await;
    let _server = start().await;
    // It answers 400 for a session that it does not know, which does not show that the call never ran.
    let sum = || chat.bus().ask::<_, String, _>(SERVER, "get-sum", json!({"a": 1, "b": 1}));
    eventually("a new session", async || sum().await.is_ok()).await;
}

#[tokio::test]
async fn server_filesystem_works() {
    let folder = tempfile::tempdir().unwrap();
    let (root, file) = (folder.path().to_str().unwrap(), folder.path().join("note.txt"));
    let chat = Chat::with(&over_stdio(&[&reference("server-filesystem"), root])).await;
    chat.ask(SERVER, "write_file", json!({"path": file, "content": "één"})).await;
    assert_eq!(fs::read_to_string(&file).unwrap(), "één");
    assert_eq!(chat.ask(SERVER, "read_text_file", json!({"path": file})).await, "één");
    let outside = chat.refusal(SERVER, "read_text_file", json!({"path": super::SCRIPTED})).await;
    assert_error(&outside, Code::Failed, &["Access denied"]);
    let effects = ["read_text_file", "create_directory", "write_file"]
        .map(|op| chat.bus().describe(SERVER, op).unwrap().effect);
    assert_eq!(effects, [Effect::Read, Effect::Write, Effect::Dangerous]);
}
