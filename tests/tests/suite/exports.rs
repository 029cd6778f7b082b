//! Sessions as documents, and back.

use mountbus::Code;
use mountbus_tests::{AGENTS, CONFIG, Chat, Link, SESSIONS, Script, assert_error, assert_mentions};
use serde_json::{Value, json};

use crate::attachments::image;

async fn export(link: &Link, session: &str, format: &str) -> String {
    let exported = link.ask(SESSIONS, "export", json!({"sessionId": session, "format": format})).await;
    exported["content"].as_str().unwrap().into()
}

async fn import(link: &Link, document: &str) -> String {
    link.ask(SESSIONS, "import", json!({"document": document})).await["sessionId"].as_str().unwrap().into()
}

/// A session with a little of everything that one can hold.
async fn varied(chat: &Chat) -> String {
    let usage = "data: {\"usage\":{\"prompt_tokens\":3,\"completion_tokens\":2}}\n\n";
    chat.provider.will(Script::stream().thinking("hm").token("中\r\n🙂").write(usage).finish());
    let attachments = json!([{"name": "a.txt", "text": "file"}, image()]);
    let mut first = chat
        .prompt(json!({"text": "one", "target": CONFIG, "project": "blue", "attachments": attachments}))
        .await;
    first.outcome().await;
    let session = first.session();

    chat.provider.will(Script::stream().finish()).will(Script::stream().token("half").disconnect());
    chat.turn(json!({"sessionId": session, "text": "blank", "model": "mock/large"})).await;
    chat.turn(json!({"sessionId": session, "text": "failed", "snapshotTree": {"n": [1.5, null]}})).await;
    chat.provider.will(Script::stream().token("so far").hang());
    chat.prompt(json!({"sessionId": session, "text": "cancelled"})).await.until_text("so far").await;
    chat.ask(AGENTS, "$cancel", json!({"sessionId": session})).await;
    session
}

#[tokio::test]
async fn an_export_that_is_imported_into_another_home_exports_as_the_same_json() {
    let (here, there) = (Chat::start().await, Chat::on_disk().await);
    let session = varied(&here).await;
    let mut sessions = vec![session.clone()];
    for turns in [0, 2] {
        sessions.push(here.fork(&session, turns).await);
    }
    here.ask(SESSIONS, "rename", json!({"sessionId": sessions[2], "title": "\"Closed\" 中"})).await;
    here.ask(SESSIONS, "close", json!({"sessionId": sessions[2]})).await;
    for session in &sessions {
        assert_eq!(&import(&there, &export(&here, session, "json").await).await, session);
    }

    let there = there.restart().await;
    for session in &sessions {
        assert_eq!(export(&there, session, "json").await, export(&here, session, "json").await);
    }
    for chat in [&here, &there] {
        chat.turn(json!({"sessionId": session, "text": "more", "snapshotTree": {}})).await;
    }
    assert_eq!(there.provider.last().body, here.provider.last().body);
}

#[tokio::test]
async fn an_import_belongs_to_its_importer_and_never_overwrites_a_session() {
    let chat = Chat::start().await;
    let session = chat.begin("one").await;
    let document = export(&chat, &session, "json").await;
    chat.follow_up(&session, "two").await;

    let bob = chat.as_user("bob");
    let copy = import(&bob, &document).await;
    assert_eq!((bob.dialogue(&copy).await.len(), &bob.transcript(&copy).await["user"]), (2, &json!("bob")));
    assert_eq!((chat.dialogue(&session).await.len(), chat.titles(json!({})).await.len()), (4, 1));
}

#[tokio::test]
async fn a_session_that_was_deleted_and_imported_again_survives_a_rebuild_of_the_index() {
    let chat = Chat::on_disk().await;
    let session = chat.begin("one").await;
    let document = export(&chat, &session, "json").await;
    chat.ask(SESSIONS, "delete", json!({"sessionId": session})).await;
    import(&chat, &document).await;
    let chat = chat.restart_after(crate::store::remove_index).await;
    assert_eq!(export(&chat, &session, "json").await, document);
}

#[tokio::test]
async fn a_document_that_is_no_export_is_refused() {
    let chat = Chat::start().await;
    let good: Value = serde_json::from_str(&export(&chat, &chat.begin("one").await, "json").await).unwrap();
    let with = |field: &str, value: Value| {
        let mut document = good.clone();
        document[field] = value;
        document.to_string()
    };
    for (document, fact) in [
        ("# A title".into(), "JSON export"),
        ("{}".into(), "mountbus"),
        (with("mountbus", json!(2)), "version 2"),
        (with("targetKey", json!("a b")), "not a mount"),
        (with("messages", json!([good["messages"][1], good["messages"][0]])), "turn 1"),
        (with("messages", json!([good["messages"][0]])), "turn 1"),
    ] {
        assert_error(
            &chat.refusal(SESSIONS, "import", json!({"document": document})).await,
            Code::BadPayload,
            &[fact],
        );
    }
    assert_eq!(chat.titles(json!({})).await, ["one"]);
}

#[tokio::test]
async fn a_document_says_how_each_reply_ended() {
    let chat = Chat::start().await;
    let session = varied(&chat).await;
    for format in ["md", "html"] {
        let facts =
            ["system.config", "hm", "🙂", "a.txt", "without an answer", "The reply failed", "was cancelled"];
        assert_mentions(&export(&chat, &session, format).await, &facts);
    }
}

#[tokio::test]
async fn what_users_and_models_wrote_stays_text() {
    let chat = Chat::start().await;
    let markup = "<script>a()</script>\n\n<b onclick=a()>b</b> ![i](http://other.test/i) [j](javascript:a())";
    chat.provider
        .will(Script::stream().thinking(markup).token(&format!("{markup} **bold**\n```\ncut off")).finish());
    let session = chat.begin(markup).await;
    chat.follow_up(&session, "next").await;

    let html = export(&chat, &session, "html").await;
    assert_mentions(&html, &["&lt;script&gt;", "<strong>bold</strong>", "default-src 'none'"]);
    assert_eq!(
        ["<script", "<b ", "<img", "href="].into_iter().find(|live| html.contains(live)),
        None,
        "{html}"
    );

    let markdown = export(&chat, &session, "md").await;
    assert_mentions(&markdown, &["cut off\n```\n\n## User\n\nnext"]);
    for live in ["<script", "<b ", "[i]", "[j]"] {
        assert_eq!(
            markdown.matches(live).count(),
            markdown.matches(&format!("\\{live}")).count(),
            "{markdown}"
        );
    }
}

#[tokio::test]
async fn each_format_can_be_switched_off() {
    let chat = Chat::start().await;
    let session = chat.begin("hi").await;
    for format in ["md", "json", "html"] {
        assert_mentions(&export(&chat, &session, format).await, &["re: hi"]);
        let setting = format!("export.{format}");
        chat.set(&setting, false).await;
        let refused = chat.refusal(SESSIONS, "export", json!({"sessionId": session, "format": format})).await;
        assert_error(&refused, Code::Forbidden, &[&setting]);
    }
}
