use std::fs;

use mountbus::Code;
use mountbus_tests::{AGENTS, Chat, SESSIONS, assert_error, assert_mentions, column};
use serde_json::{Value, json};

use super::{PROJECTS, as_agent, briefed, exported};

async fn begin_in(chat: &Chat, project: &str, text: &str) -> String {
    let mut turn = chat.prompt(json!({"text": text, "project": project})).await;
    turn.outcome().await;
    turn.session()
}

async fn names(chat: &Chat) -> Value {
    column(&chat.ask(PROJECTS, "list", json!({})).await["projects"], "name")
}

#[tokio::test]
async fn each_project_has_its_own_sessions_and_instructions() {
    let chat = Chat::on_disk().await;
    chat.ask(
        PROJECTS,
        "create",
        json!({"name": " Blue ", "instructions": "\u{feff}Use metres.\r\nBe exact.\r\n"}),
    )
    .await;
    chat.ask(PROJECTS, "switch", json!({"name": "BLUE"})).await;
    chat.begin("scratch one").await;
    let blue = begin_in(&chat, "bLUE", "blue one").await;
    assert!(
        chat.provider
            .last()
            .system_prompt()
            .ends_with("\"Blue\". The user's instructions for it:\nUse metres.\nBe exact.")
    );
    begin_in(&chat, "red", "red one").await;
    assert!(!chat.provider.last().system_prompt().contains("metres"));

    let chat = chat.restart_after(|folder| fs::remove_dir_all(folder.path("store/index")).unwrap()).await;
    assert_eq!(names(&chat).await, json!(["Blue", "red"]));
    assert_eq!(chat.ask(PROJECTS, "list", json!({})).await["current"], "Blue");
    for (project, title) in [("blue", "blue one"), ("Red", "red one"), ("", "scratch one")] {
        assert_eq!(chat.titles(json!({"project": project, "targetKey": AGENTS, "limit": 1})).await, [title]);
        let hits = chat.ask(SESSIONS, "search", json!({"query": "one", "project": project})).await;
        assert_eq!(column(&column(&hits["hits"], "session"), "title"), json!([title]));
    }
    chat.ask(PROJECTS, "instruct", json!({"name": "blue", "instructions": "Use feet."})).await;
    assert!(
        briefed(&chat, &chat, json!({"sessionId": blue, "project": "blue"})).await.ends_with("Use feet.")
    );
}

#[tokio::test]
async fn a_scratch_thread_is_bound_once_and_keeps_its_history() {
    let chat = Chat::on_disk().await;
    let session = chat.begin("one").await;
    chat.follow_up(&session, "two").await;
    for name in ["blue", "red"] {
        chat.ask(PROJECTS, "create", json!({"name": name, "instructions": format!("Think {name}.")})).await;
    }
    let named = json!({"text": "hi", "sessionId": session, "project": "blue"});
    assert_error(&chat.refusal(AGENTS, "$prompt", named).await, Code::BadPayload, &["bind it"]);

    let bind = |name: &str| json!({"name": name, "sessionId": session});
    let (blue, red) =
        (chat.send(PROJECTS, "bind", bind("Blue")).await, chat.send(PROJECTS, "bind", bind("red")).await);
    assert_eq!(blue.reply().await["project"], "blue");
    assert_error(&red.refusal().await, Code::BadPayload, &["\"blue\"", "scratch thread"]);
    assert_mentions(&briefed(&chat, &chat, json!({"sessionId": session})).await, &["Think blue."]);
    assert_eq!(chat.provider.last().dialogue().len(), 5);

    let chat = chat.restart_after(|folder| fs::remove_dir_all(folder.path("store/index")).unwrap()).await;
    chat.fork(&session, 1).await;
    assert_eq!(chat.titles(json!({"project": "blue"})).await, ["one", "one"]);
    assert!(chat.titles(json!({"project": ""})).await.is_empty());

    let elsewhere = Chat::start().await;
    elsewhere.ask(SESSIONS, "import", json!({"document": exported(&chat, &session, "json").await})).await;
    assert_eq!(names(&elsewhere).await, json!(["blue"]));
}

#[tokio::test]
async fn an_archived_project_takes_no_prompt_until_it_is_restored_and_a_paused_one_does() {
    let chat = Chat::start().await;
    let (session, scratch) = (begin_in(&chat, "blue", "one").await, chat.begin("scratch").await);
    chat.ask(PROJECTS, "switch", json!({"name": "blue"})).await;
    chat.ask(PROJECTS, "archive", json!({"name": "blue"})).await;
    assert_eq!(chat.ask(PROJECTS, "list", json!({})).await["current"], Value::Null);
    for (to, op, payload) in [
        (AGENTS, "$prompt", json!({"text": "hi", "sessionId": session})),
        (AGENTS, "$prompt", json!({"text": "hi", "project": "Blue"})),
        (PROJECTS, "switch", json!({"name": "blue"})),
        (PROJECTS, "bind", json!({"name": "blue", "sessionId": scratch})),
    ] {
        assert_error(&chat.refusal(to, op, payload).await, Code::Closed, &["archived", "restore"]);
    }
    assert_eq!(chat.dialogue(&session).await.len(), 2);
    chat.ask(PROJECTS, "archive", json!({"name": "blue", "archived": false})).await;
    assert_eq!(chat.ask(PROJECTS, "pause", json!({"name": "blue"})).await["paused"], true);
    assert_eq!(chat.follow_up(&session, "two").await.reason, "complete");
}

#[tokio::test]
async fn projects_belong_to_one_person() {
    let chat = Chat::start().await;
    chat.ask(PROJECTS, "create", json!({"name": "blue", "instructions": "Use metres."})).await;
    let (ann, scratch) = (chat.as_user("ann"), chat.begin("one").await);
    assert_eq!(ann.refusal(PROJECTS, "get", json!({"name": "blue"})).await.code, Code::NoSuchProject);
    assert!(!briefed(&chat, &ann, json!({"project": "blue"})).await.contains("metres"));
    let bind = json!({"name": "blue", "sessionId": scratch});
    assert_eq!(ann.refusal(PROJECTS, "bind", bind.clone()).await.code, Code::NoSuchSession);
    let before = chat.ask(PROJECTS, "list", json!({})).await;
    for op in ["switch", "instruct", "pause", "archive"] {
        ann.ask(PROJECTS, op, json!({"name": "blue"})).await;
    }
    assert_eq!(chat.ask(PROJECTS, "list", json!({})).await, before);
    for op in ["create", "instruct", "switch", "archive", "pause", "bind"] {
        assert_eq!(as_agent(&chat).refusal(PROJECTS, op, bind.clone()).await.code, Code::Forbidden, "{op}");
    }
}

#[tokio::test]
async fn what_is_refused_starts_no_project() {
    let chat = Chat::start().await;
    chat.ask(PROJECTS, "create", json!({"name": "blue"})).await;
    for (project, code, fact) in [
        (json!({"name": "BLUE"}), Code::BadPayload, "already"),
        (json!({"name": "a\u{1b}[2J"}), Code::BadPayload, "one line"),
        (json!({"name": "x".repeat(256)}), Code::BadPayload, "255"),
        (json!({"name": "red", "instructions": "x".repeat(40_000)}), Code::TooLarge, "32 KiB"),
    ] {
        assert_error(&chat.refusal(PROJECTS, "create", project).await, code, &[fact]);
    }
    chat.refusal(AGENTS, "$prompt", json!({"text": "hi", "project": "red", "target": "nowhere"})).await;
    assert_eq!(names(&chat).await, json!(["blue"]));
}
