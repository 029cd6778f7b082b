//! Imports, the settings with their tasks and placeholders, and requests to the OpenAI gateway.

use mountbus::Code;
use mountbus_tests::{AGENTS, CONFIG, Folder, Link, Provider, SESSIONS, Script, http_client};
use serde_json::{Value, json};

use super::{
    assert_unharmed, check_async,
    inputs::{damage, damaged, grafted, grafts},
};

/// Any refusal but one of these is a fault.
async fn outcome(link: &Link, to: &str, op: &str, payload: Value, refusals: &[Code]) -> Option<Value> {
    let mut answer = link.send(to, op, payload).await.next().await.unwrap().clone();
    if answer["op"] != "$error" {
        return Some(answer["payload"].take());
    }
    assert!(refusals.iter().any(|code| answer["payload"]["code"] == json!(code)), "{answer}");
    None
}

async fn export(link: &Link, session: &Value, format: &str) -> String {
    let exported = link.ask(SESSIONS, "export", json!({"sessionId": session, "format": format})).await;
    exported["content"].as_str().unwrap().into()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn an_import_is_refused_or_is_a_session_like_any_other() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let server = folder.serve_confined(1024).await;
    let link = server.link().await;
    provider.will(Script::calls(&[("system_config__get", json!({"key": "chat.pinned"}))]));
    let prompt = json!({"text": "one", "target": CONFIG, "attachments": [{"name": "a.txt", "text": "a"}]});
    let mut first = link.prompt(prompt).await;
    first.outcome().await;
    provider.will(Script::stream().thinking("hm").token("**two**").finish());
    link.follow_up(&first.session(), "two").await;
    let mut sound: Value =
        serde_json::from_str(&export(&link, &first.session().into(), "json").await).unwrap();
    // It would take most of the grafts.
    for message in sound["messages"].as_array_mut().unwrap() {
        message.as_object_mut().unwrap().shift_remove("snapshotTree");
    }

    check_async(80, grafts(), async |grafts| {
        let import = async |document| {
            outcome(&link, SESSIONS, "import", json!({"document": document}), &[Code::BadPayload]).await
        };
        let Some(session) = import(grafted(sound.clone(), &grafts).to_string()).await else { return };
        let (id, named) = (&session["sessionId"], json!({"sessionId": session["sessionId"]}));
        let messages = |document: &str| serde_json::from_str::<Value>(document).unwrap()["messages"].take();
        let exported = export(&link, id, "json").await;
        link.ask(SESSIONS, "delete", named.clone()).await;
        import(exported.clone()).await.expect("an export can be imported");
        assert_eq!(messages(&export(&link, id, "json").await), messages(&exported));
        export(&link, id, "md").await;
        export(&link, id, "html").await;

        // The provider is strict about the history that it is sent.
        let prompt = json!({"text": "three", "sessionId": id, "model": "mock/small"});
        if session["targetKey"] == CONFIG && session["closed"] == false && session["project"].is_null() {
            let outcome = link.turn(prompt).await;
            assert_eq!((&*outcome.reason, outcome.error), ("complete", None));
        }
        link.ask(SESSIONS, "delete", named).await;
        provider.forget_bodies();
    });
    assert_unharmed(server).await;
}

const SETTINGS: &str = r#"# Mine.
chat = { pinned = ["shop.orders"], compact_at = 75 }
approvals.allow = ["shop.*:re*"]

[agents.buyer]
persona = """
Café."""

[tasks.restock]
schedule = "0 8 29 2 *"
project = "shop"

[[tasks.restock.steps]]
name = "ok"
gate = "Buy for {{ project }}?"

[[tasks.restock.steps]]
link = "?mount=shop&note={{ok.note}}&run={{run}}"
title = "The shelf"
"#;

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn settings_are_refused_and_left_alone_or_can_be_edited() {
    let folder = Folder::empty();
    let server = folder.serve_confined(1024).await;
    let link = server.link().await;
    check_async(100, damage(), async |damage| {
        let file = damaged(SETTINGS, &damage);
        folder.write("config.toml", &file);
        let change = json!({"key": "agents.buyer.persona", "value": "One.\nTwo."});
        if outcome(&link, CONFIG, "set", change.clone(), &[Code::BadConfig]).await.is_some() {
            assert_eq!(link.ask(CONFIG, "get", change.clone()).await, change["value"]);
        } else {
            assert!(!damage.is_empty() && std::fs::read(folder.path("config.toml")).unwrap() == file);
        }
    });
    assert_unharmed(server).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_request_for_a_completion_is_answered_or_is_the_clients_fault() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let server = folder.serve_confined(1024).await;
    let (client, owner) = (http_client(), &server.announcement);
    let image =
        json!({"type": "image_url", "image_url": {"url": "data:image/gif;base64,R0lGODlhAQABAAAAACw="}});
    let sound = json!({"model": AGENTS, "stream": false, "messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "one"},
        {"role": "assistant", "content": "re: one"},
        {"role": "user", "content": [{"type": "text", "text": "two"}, image]},
    ]});
    check_async(100, grafts(), async |grafts| {
        let request = client.post(format!("{}/v1/chat/completions", owner.url)).bearer_auth(&owner.token);
        let response = request.body(grafted(sound.clone(), &grafts).to_string()).send().await.unwrap();
        let (status, text) = (response.status(), response.text().await.unwrap());
        assert!(status.is_success() || status.is_client_error() && !grafts.is_empty(), "{status}: {text}");
    });
    assert_unharmed(server).await;
}
