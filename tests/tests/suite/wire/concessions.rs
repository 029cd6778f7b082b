//! What a request does without when a provider refuses it.

use mountbus::Code;
use mountbus_tests::assert_mentions;

use super::*;

fn with_a_call() -> Value {
    let add = call("call_abc", "add", json!({"x": 1}));
    after_hi(&[calling(&[&add]), result(&add, "4"), user("more")])
}

fn offered(body: &Value) -> Vec<&str> {
    body["tools"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|tool| tool["function"]["name"].as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn a_model_without_tools_is_asked_again_once_and_hears_of_earlier_calls_in_words() {
    let chat = Chat::start().await;
    let notices = refused(&chat, &["library/small:latest does not support tools"], with_a_call()).await;
    assert_eq!(notices.len(), 1);
    assert_mentions(&notices[0], &["without tools", "does not support tools"]);
    let retold = chat.provider.last();
    assert_eq!(
        retold.dialogue(),
        [
            "user: hi\n\nThe tool add, called with {\"x\":1}, returned:\n4",
            "assistant: (I paused after these results.)",
            "user: more"
        ]
    );

    chat.set("export.md", false).await;
    assert_eq!(accepted(&chat, with_a_call()).await, retold.body);
    let mut other = with_a_call();
    other["model"] = "mock/large".into();
    assert_eq!(offered(&accepted(&chat, other).await), ["add", "list"]);
}

#[tokio::test]
async fn a_tool_whose_schema_is_blamed_is_left_out_until_it_changes() {
    for words in [
        "Invalid schema for function 'list': bad pattern",
        "tools.1.custom.input_schema: JSON schema is invalid",
    ] {
        let chat = Chat::start().await;
        assert_mentions(&refused(&chat, &[words], after_hi(&[])).await[0], &["without the tool list", words]);
        assert_eq!(offered(&accepted(&chat, after_hi(&[])).await), ["add"]);
        let mut changed = after_hi(&[]);
        changed["tools"][1]["parameters"]["properties"]["x"] = json!({"type": "string"});
        assert_eq!(offered(&accepted(&chat, changed).await), ["add", "list"]);
    }
}

#[tokio::test]
async fn when_no_one_schema_is_blamed_all_are_made_plain_and_then_left_out() {
    let (chat, mut completion) = (Chat::start().await, after_hi(&[]));
    completion["tools"][0]["parameters"]["properties"]["x"] =
        json!({"type": ["null", "integer"], "minimum": 1});
    assert_eq!(refused(&chat, &["JSON schema conversion failed"; 2], completion).await.len(), 2);
    let requests = chat.provider.requests();
    assert_eq!(
        requests[1].body["tools"][0]["function"]["parameters"]["properties"]["x"],
        json!({"type": "integer"})
    );
    assert_eq!(requests[2].body.get("tools"), None);
    assert_eq!(offered(&accepted(&chat, after_hi(&[])).await), ["add", "list"]);
}

#[tokio::test]
async fn a_provider_with_its_own_idea_of_an_id_gets_nine_letters_and_digits() {
    let chat = Chat::start().await;
    let words = "Tool call id was call_abc but must be a-z, A-Z, 0-9, with a length of 9.";
    assert_eq!(refused(&chat, &[words], with_a_call()).await, [""; 0]);
    assert_eq!(accepted(&chat, with_a_call()).await["messages"][2]["tool_call_id"], "call00000");
}

#[tokio::test]
async fn a_provider_that_demands_reasoning_hears_of_another_models_calls_in_words() {
    let chat = Chat::start().await;
    refused(
        &chat,
        &["reasoning_content is missing in assistant tool call message at index 1"],
        with_a_call(),
    )
    .await;
    assert_mentions(&chat.provider.last().dialogue()[0], &["The tool add, called"]);
    assert_eq!(offered(&chat.provider.last().body), ["add", "list"]);
}

#[tokio::test]
async fn a_signature_that_is_no_longer_good_does_not_end_the_session() {
    let (chat, mut completion) = (Chat::start().await, with_a_call());
    let seal = json!({"extraContentOfCalls": {"0": {"google": {"thought_signature": "stale"}}}});
    completion["messages"][1]["reasoning"] = json!({"model": "mock/small", "text": "", "seal": seal});
    assert_mentions(&refused(&chat, &[], completion).await[0], &["earlier reasoning", "thought_signature"]);
}

#[tokio::test]
async fn a_refusal_that_no_concession_mends_is_reported_and_teaches_nothing() {
    let chat = Chat::start().await;
    chat.provider
        .will(Script::error(400, "does not support tools"))
        .will(Script::error(400, "does not support tools"));
    complete(&chat, after_hi(&[])).await.outcome.assert_failed(
        "",
        Code::ProviderFailed,
        &["does not support"],
    );
    assert_eq!(offered(&accepted(&chat, after_hi(&[])).await), ["add", "list"]);
}

#[tokio::test]
async fn images_are_given_up_only_when_the_retries_are_spent() {
    let picture =
        json!({"role": "user", "text": "what?", "images": [{"mediaType": "image/png", "data": "AAAA"}]});
    for (failures, with_image) in [(1, vec![true, true]), (3, vec![true, true, true, false])] {
        let chat = Chat::start().await;
        for _ in 0..failures {
            chat.provider.will(Script::error(500, "the image encoder failed").header("Retry-After", "0"));
        }
        refused(&chat, &[], json!({"messages": [picture]})).await;
        let has_image = |request: &mountbus_tests::Received| request.body.to_string().contains("AAAA");
        assert_eq!(chat.provider.requests().iter().map(has_image).collect::<Vec<_>>(), with_image);
    }
}

#[tokio::test]
async fn the_error_behind_a_router_is_the_one_that_is_read() {
    let chat = Chat::start().await;
    let raw = json!({"error": {"message": "tools.0.input_schema is invalid"}}).to_string();
    chat.provider.will(Script::json(
        400,
        &json!({"error": {"message": "Provider returned error", "metadata": {"raw": raw}}}),
    ));
    assert_mentions(
        &refused(&chat, &[], after_hi(&[])).await[0],
        &["without the tool add", "input_schema is invalid"],
    );
}
