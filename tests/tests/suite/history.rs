//! What the model is sent of the turns before.

use mountbus_tests::{Chat, Outcome, Script, assert_mentions};
use serde_json::json;

#[tokio::test]
async fn each_prompt_carries_the_turns_before_it_under_one_system_prompt() {
    let chat = Chat::on_disk().await;
    chat.provider.will(Script::stream().thinking("private").token("re: one").finish());
    let session = chat.begin("one").await;
    chat.follow_up(&session, "two").await;
    let chat = chat.restart().await;
    chat.follow_up(&session, "three").await;

    let requests = chat.provider.requests();
    assert_eq!(
        requests[2].dialogue(),
        ["user: one", "assistant: re: one", "user: two", "assistant: re: two", "user: three"]
    );
    assert_eq!(requests[0].body["messages"][0]["role"], "system");
    assert_eq!(requests[0].body["messages"][0], requests[2].body["messages"][0]);
}

#[tokio::test]
async fn after_a_blank_or_failed_reply_both_texts_are_sent_and_roles_alternate() {
    for (script, told) in [
        (Script::stream().finish(), "without an answer"),
        (Script::says(" \n"), "without an answer"),
        (Script::stream().thinking("hm").finish(), "without an answer"),
        (Script::says("<think>hm</think>"), "without an answer"),
        (Script::error(400, "not today"), "not today"),
        (Script::stream().thinking("hm").disconnect(), "dropped"),
    ] {
        let chat = Chat::start().await;
        chat.provider.will(script);
        let mut first = chat.prompt(json!({"text": "one"})).await;
        let Outcome { notices, error, .. } = first.outcome().await;
        assert_mentions(&format!("{notices:?} {error:?}"), &[told]);

        assert_eq!(chat.follow_up(&first.session(), "two").await, Outcome::complete("re: two"));
        assert_eq!(chat.provider.last().dialogue(), ["user: one\n\ntwo"]);
    }
}

#[tokio::test]
async fn the_text_of_a_reply_that_failed_halfway_is_part_of_the_history() {
    let chat = Chat::start().await;
    chat.provider.will(Script::stream().token("half").disconnect());
    let session = chat.begin("one").await;
    chat.follow_up(&session, "two").await;
    assert_eq!(chat.provider.last().dialogue(), ["user: one", "assistant: half", "user: two"]);
}

#[tokio::test]
async fn a_session_keeps_the_model_that_was_last_named() {
    let chat = Chat::on_disk().await;
    let session = chat.begin("one").await;
    chat.turn(json!({"sessionId": session, "text": "two", "model": "mock/vendor/Large"})).await;
    let mistyped = chat.turn(json!({"sessionId": session, "text": "three", "model": "mokc/small"})).await;
    mistyped.assert_failed("", mountbus::Code::NoModel, &["mokc", "mock"]);
    let chat = chat.restart().await;
    chat.follow_up(&session, "four").await;

    let models: Vec<_> =
        chat.provider.requests().iter().map(|request| request.body["model"].clone()).collect();
    assert_eq!(models, ["small", "vendor/Large", "vendor/Large"]);
}
