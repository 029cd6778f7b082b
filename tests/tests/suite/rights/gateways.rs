//! The ways to Ann's chats through ACP and chat completions. Each gives what was said, with what was sent for it.

use mountbus::Announcement;
use mountbus_tests::{Process, binary, http_client};
use serde_json::{Value, json};

use super::scene::Scene;

/// Returns all that an editor is told, up to the answer to its last request.
async fn editor(server: &Announcement, target: &str, requests: &[(&str, Value)]) -> String {
    let variables = [("MOUNTBUS_TOKEN", &*server.token), ("MOUNTBUS_HOME", "/nonexistent")];
    let variables = variables.map(|(name, value)| (name.into(), value.into()));
    let mut agent =
        Process::spawn(binary("mountbus"), &["acp", "--url", &server.url, "--mount", target], &variables);
    let opening = ("initialize", json!({"protocolVersion": 1}));
    for (place, (method, params)) in [&opening].into_iter().chain(requests).enumerate() {
        let id = format!("request-{place}");
        if *method == "session/cancel" {
            agent.say(json!({"jsonrpc": "2.0", "method": method, "params": params})).await;
        } else {
            agent.say(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})).await;
            agent.until_stdout(&id).await;
        }
    }
    agent.feed("").await.output().await.stdout
}

fn load(session: &str) -> (&'static str, Value) {
    ("session/load", json!({"sessionId": session, "cwd": "/", "mcpServers": []}))
}

pub async fn through_acp_load(server: &Announcement, session: &str) -> String {
    editor(server, "shop.till", &[load(session)]).await
}

pub async fn through_acp(server: &Announcement, scene: &Scene) -> Vec<(String, String)> {
    let mut exchanges = Vec::new();
    for (session, target) in [(scene.session.clone(), "shop.till"), (scene.running.session(), "vault.plun")] {
        let requests = [
            load(&session),
            ("session/cancel", json!({"sessionId": session})),
            ("session/prompt", json!({"sessionId": session, "prompt": [{"type": "text", "text": "hi"}]})),
            ("session/new", json!({"cwd": "/", "mcpServers": []})),
        ];
        let said = editor(server, target, &requests).await;
        assert!(!said.contains("end_turn") && !said.contains("session/update"), "{said}");
        exchanges.push((said, format!("ACP with {session}")));
    }
    exchanges
}

/// The texts are the user's and the model's, in turn.
pub async fn complete(server: &Announcement, model: &str, texts: &[&str]) -> String {
    let roles = ["user", "assistant"].into_iter().cycle();
    let messages: Vec<_> =
        roles.zip(texts).map(|(role, text)| json!({"role": role, "content": text})).collect();
    let post = http_client().post(format!("{}/v1/chat/completions", server.url)).bearer_auth(&server.token);
    post.body(json!({"model": model, "messages": messages}).to_string())
        .send()
        .await
        .unwrap()
        .text()
        .await
        .unwrap()
}

/// The gateway knows a conversation by its messages, and these are the same as one of Ann's.
pub async fn through_chat_completions(server: &Announcement) -> Vec<(String, String)> {
    let mut exchanges = Vec::new();
    for model in ["vault.plum", "vault.plun", "system.agents"] {
        exchanges.push((
            complete(server, model, &["one", "re: one", "two"]).await,
            format!("a completion by {model}"),
        ));
    }
    exchanges
}
