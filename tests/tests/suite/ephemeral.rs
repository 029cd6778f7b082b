//! Sessions that never reach the disk.

use mountbus::Code;
use mountbus_tests::{AGENTS, Chat, Folder, Provider, SESSIONS, Script, eventually};
use serde_json::json;

const NOWHERE: [&str; 0] = [];

#[tokio::test]
async fn send_leaves_nothing_whether_standalone_or_attached() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    assert_eq!(folder.run(&["send", "--ephemeral", "marmalade"]).await.success(), "re: marmalade\n");
    let server = folder.serve().await;
    let first = folder.run(&["send", "--ephemeral", "marmalade"]).await;
    folder.run(&["send", "--session", first.session(), "more marmalade"]).await.success();
    assert_eq!(provider.last().dialogue()[..2], ["user: marmalade", "assistant: re: marmalade"]);
    folder.run(&["send", "porridge"]).await.success();
    assert_eq!(server.link().await.titles(json!({})).await, ["porridge"]);
    server.stop().await;
    assert_eq!(folder.files_holding("marmalade"), NOWHERE);
    assert_ne!(folder.files_holding("porridge"), NOWHERE);
}

#[tokio::test]
async fn without_transcripts_every_op_works_in_memory() {
    let chat = Chat::on_disk().await;
    let old = chat.begin("porridge").await;
    chat.set("chat.transcripts", false).await;
    let refusal = chat.refusal(AGENTS, "$prompt", json!({"text": "marmalade", "sessionId": old})).await;
    assert_eq!(refusal.code, Code::Forbidden);
    chat.follow_up(&chat.fork(&old, 1).await, "marmalade").await;

    let prompt =
        json!({"text": "marmalade", "attachments": [{"name": "marmalade.txt", "text": "marmalade"}]});
    let mut first = chat.send_as("a", AGENTS, "$prompt", prompt.clone()).await.acknowledged().await;
    let (outcome, session, asked) = (first.outcome().await, first.session(), chat.provider.requests().len());
    assert_eq!(chat.send_as("a", AGENTS, "$prompt", prompt).await.outcome().await, outcome);
    assert_eq!(chat.send(AGENTS, "$resume", json!({"requestId": "a"})).await.outcome().await, outcome);
    assert_eq!(chat.provider.requests().len(), asked);

    let renamed = chat.ask(SESSIONS, "rename", json!({"sessionId": session, "title": "Of marmalade"})).await;
    assert_eq!(renamed["ephemeral"], true);
    chat.follow_up(&chat.fork(&session, 0).await, "other marmalade").await;
    assert_eq!(chat.ask(SESSIONS, "branches", json!({"sessionId": session})).await["branches"][0]["turn"], 1);
    let exported = chat.ask(SESSIONS, "export", json!({"sessionId": session, "format": "json"})).await;
    assert_ne!(
        chat.ask(SESSIONS, "import", json!({"document": exported["content"]})).await["sessionId"],
        session
    );
    let read = json!({"sessionId": session});
    assert_eq!(chat.as_user("other").refusal(SESSIONS, "read", read.clone()).await.code, Code::NoSuchSession);

    let chat = chat.restart_after(|folder| assert_eq!(folder.files_holding("marmalade"), NOWHERE)).await;
    assert_eq!(chat.refusal(SESSIONS, "read", read).await.code, Code::NoSuchSession);
}

#[tokio::test]
async fn past_the_limit_the_oldest_is_forgotten_and_its_running_reply_is_not_written() {
    let (chat, gate) = (Chat::on_disk().await, mountbus_tests::Gate::default());
    chat.provider.will(Script::stream().token("begun").wait(&gate).token(" marmalade").finish());
    let mut oldest = chat.prompt(json!({"text": "hi", "ephemeral": true})).await;
    oldest.until_text("begun").await;
    // With no such provider, the prompt is only stored.
    let large = json!({"text": "marmalade ".repeat(1 << 20), "ephemeral": true, "model": "none/none"});
    let mut sessions = Vec::new();
    // The reply is saved at moments of its own, and each time that makes it the latest.
    let read_oldest = json!({"sessionId": oldest.session(), "limit": 0});
    while chat.send(SESSIONS, "read", read_oldest.clone()).await.next().await.unwrap()["op"] == "$reply" {
        assert!(sessions.len() < 45, "nothing is forgotten");
        sessions.push(chat.prompt(large.clone()).await.session());
    }
    gate.open();
    assert_eq!(oldest.outcome().await.error.unwrap().code, Code::NoSuchSession);
    assert_eq!(
        chat.ask(SESSIONS, "read", json!({"sessionId": sessions[sessions.len() - 10], "limit": 0})).await["turns"],
        1
    );
    assert_eq!(chat.folder().files_holding("marmalade"), NOWHERE);
}

#[tokio::test]
async fn deleted_sessions_give_their_memory_back() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let server = folder.serve().await;
    let (link, mut sessions) = (server.link().await, Vec::new());
    for _ in 0..3 {
        // Each is larger than a store in memory, and each such store has a thread.
        let file = json!({"name": "a.txt", "text": "plum ".repeat(1 << 20)});
        let mut turn = link.prompt(json!({"text": "hi", "attachments": [file], "ephemeral": true})).await;
        turn.outcome().await;
        sessions.push(turn.session());
    }
    let writers = || {
        let threads = std::fs::read_dir(format!("/proc/{}/task", server.process.pid())).unwrap().flatten();
        let names = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("comm")).ok());
        names.filter(|name| name.trim() == "mountbus-store").count()
    };
    let before = writers();
    for session in &sessions[..2] {
        link.ask(SESSIONS, "delete", json!({"sessionId": session})).await;
    }
    eventually("their stores to go", async || writers() == before - 2).await;
    let kept = link.ask(SESSIONS, "rename", json!({"sessionId": sessions[2], "title": "Plums"})).await;
    assert_eq!(kept["title"], "Plums");
}
