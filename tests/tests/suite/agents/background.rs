use futures::future::try_join_all;
use mountbus::{Caller, Code, Result, deliver};
use mountbus_tests::{Chat, Gate, Outcome, SESSIONS, Script, assert_mentions};
use serde_json::json;

use super::exported;

/// Returns the session that the message went to.
async fn post(chat: &Chat, project: Option<&str>, text: &str) -> Result<String> {
    let bus = chat.bus().with_caller(Caller { project: project.map(String::from), ..Caller::default() });
    Ok(deliver(&bus, &"system.agents".parse()?, text).await?.session_id.to_string())
}

#[tokio::test]
async fn it_lands_unread_in_the_open_chat_as_plain_text_that_no_model_is_sent() {
    let chat = Chat::on_disk().await;
    let session = chat.begin("one").await;
    chat.ask(SESSIONS, "mark_read", json!({"sessionId": session})).await;
    assert_eq!(post(&chat, None, "**Done** <b>").await.unwrap(), session);
    assert_eq!(post(&chat, None, " ").await.unwrap_err().code, Code::BadPayload);

    let chat = chat.restart().await;
    assert_eq!(chat.transcript(&session).await["unread"], 1);
    assert_eq!(chat.dialogue(&session).await, ["user: one", "complete: re: one", "complete: **Done** <b>"]);
    chat.follow_up(&session, "two").await;
    assert_eq!(chat.provider.last().dialogue(), ["user: one", "assistant: re: one", "user: two"]);
    assert_mentions(&exported(&chat, &session, "html").await, &["**Done** &lt;b&gt;"]);
    assert_mentions(&exported(&chat, &session, "md").await, &["```\n**Done** <b>\n```"]);
}

#[tokio::test]
async fn a_chat_is_opened_if_its_project_has_no_open_one() {
    let chat = Chat::start().await;
    let scratch = chat.begin("one").await;
    let blue = post(&chat, Some("blue"), "Stock is low\nin two bins").await.unwrap();
    assert_eq!(chat.titles(json!({"project": "blue"})).await, ["Stock is low"]);
    assert_eq!(chat.follow_up(&blue, "which?").await, Outcome::complete("re: which?"));
    assert_eq!(chat.provider.last().dialogue(), ["user: which?"]);
    chat.ask(SESSIONS, "close", json!({"sessionId": scratch})).await;
    assert!(![scratch, blue].contains(&post(&chat, None, "Done").await.unwrap()));
}

#[tokio::test]
async fn messages_wait_for_a_reply_and_for_each_other() {
    let (chat, gate) = (Chat::start().await, Gate::default());
    chat.provider.will(Script::stream().token("a").wait(&gate).token("b").finish());
    let mut turn = chat.prompt(json!({"text": "one"})).await;
    turn.until_text("a").await;
    let posts = try_join_all((0..8).map(|_| post(&chat, None, "Done")));
    let (posted, ()) = tokio::join!(posts, async {
        chat.titles(json!({})).await;
        gate.open();
    });
    assert_eq!(posted.unwrap(), vec![turn.session(); 8]);
    let expected = [vec!["user: one", "complete: ab"], vec!["complete: Done"; 8]].concat();
    assert_eq!(chat.dialogue(&turn.session()).await, expected);
}

#[tokio::test]
async fn it_gives_compaction_nothing_to_summarise() {
    let chat = Chat::with("providers.mock.context_tokens = 10000").await;
    let session = post(&chat, None, "Done").await.unwrap();
    chat.provider.will(Script::says("ok"));
    let mut turn = chat.prompt(json!({"text": "long ".repeat(4800), "sessionId": session})).await;
    assert_eq!(turn.outcome().await.text, "ok");
    assert!(turn.all_of("summary").is_empty());
}
