//! Clients that ask for much and read none of it.

use futures::StreamExt;
use mountbus::Code;
use mountbus_tests::{
    AGENTS, Folder, Link, Provider, SESSIONS, Script, assert_error, assert_mentions, eventually, http_client,
    mcp_post,
};
use serde_json::{Value, json};
use tokio_tungstenite::{WebSocketStream, tungstenite::protocol::Role};

use super::{
    MIB, as_user, assert_served,
    raw::{Raw, TEXT},
    slow::is_full,
};

#[tokio::test]
async fn unread_answers_fill_only_their_users_share_and_every_request_still_ends() {
    const REQUESTS: usize = 16;
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let server = folder.serve_confined(1024).await;
    let (owner, ann) = (&server.announcement, as_user(&server.announcement, "ann").await);
    let link = Link::socket(&ann).await;
    provider.will(Script::says(&"a".repeat(6 * MIB))).will(Script::says(&"b".repeat(100_000)));
    let (huge, large) = (link.begin("hi").await, link.begin("hi").await);
    let before = server.process.peak_memory();

    let mut deaf = Vec::new();
    for _ in 0..3 {
        let mut client = Raw::socket(&ann).await.unwrap();
        for id in 0..REQUESTS {
            let resume = json!({"id": id, "to": AGENTS, "op": "$resume", "payload": {"sessionId": huge}});
            client.message(TEXT, resume.to_string()).await;
        }
        deaf.push(client);
    }
    eventually("the share to be full", async || is_full(&ann).await).await;
    assert_served(owner).await;
    assert_served(&ann).await;

    // No other way in gets a large answer either.
    let read = json!({"sessionId": large});
    for link in [&link, &Link::post(&ann)] {
        let dropped = link.refusal(SESSIONS, "read", read.clone()).await;
        assert_error(&dropped, Code::Overloaded, &["answer was dropped", "128 MiB"]);
        assert!(!dropped.retryable);
        link.send(AGENTS, "$resume", read.clone()).await.outcome().await.assert_failed(
            "",
            Code::Overloaded,
            &[],
        );
    }
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "chat_read", "arguments": read}});
    let completion = json!({"model": AGENTS, "messages": [{"role": "user", "content": "hi"}]});
    provider.will(Script::says(&"c".repeat(100_000)));
    let of_openai = http_client().post(format!("{}/v1/chat/completions", ann.url)).bearer_auth(&ann.token);
    for request in [mcp_post(&ann, &ann.token, &call), of_openai.body(completion.to_string())] {
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), 429);
        assert_mentions(&response.text().await.unwrap(), &["overloaded"]);
    }

    let grown = (server.process.peak_memory() - before) as usize;
    // The share, and the stored replies that were being read meanwhile.
    assert!(grown < (128 + 160) * MIB, "it grew by {grown} bytes");
    let mut messages = WebSocketStream::from_raw_socket(deaf.pop().unwrap().0, Role::Client, None).await;
    let mut endings = Vec::new();
    while endings.len() < REQUESTS {
        let message = messages.next().await.unwrap().unwrap().into_data();
        let frame: Value =
            if message.len() < MIB { serde_json::from_slice(&message).unwrap() } else { continue };
        if frame["op"] == "$error" || frame["payload"]["kind"] == "done" {
            endings.push(frame.to_string());
        }
    }
    assert!(endings.iter().any(|ending| ending.contains("overloaded")), "{endings:?}");
    drop(deaf);
    eventually("the share to be free", async || !is_full(&ann).await).await;
    assert_eq!(link.dialogue(&large).await[1].len(), "complete: ".len() + 100_000);
}

#[tokio::test]
async fn an_idle_link_keeps_nothing_of_a_large_frame() {
    let folder = Folder::empty();
    let server = folder.serve_confined(1024).await;
    let ping = json!({"id": 1, "to": AGENTS, "op": "$ping", "payload": "a".repeat(4 * MIB)}).to_string();
    let (before, mut idle) = (server.process.memory(), Vec::new());
    for _ in 0..16 {
        let mut client = Raw::socket(&server.announcement).await.unwrap();
        client.message(TEXT, &ping).await;
        client.write([TEXT]).await;
        client.until("$reply").await;
        idle.push(client);
    }
    let grown = server.process.memory().saturating_sub(before) as usize;
    assert!(grown < 32 * MIB, "it grew by {grown} bytes");
}
