//! The `thinking` setting, signed reasoning, and caching.

use mountbus_tests::{assert_mentions, column};

use super::*;

/// The fields of a request that have to do with thinking.
fn asked(body: &Value) -> Value {
    let fields = [
        "/reasoning_effort",
        "/reasoning",
        "/thinking",
        "/output_config",
        "/generationConfig/thinkingConfig",
    ];
    fields.into_iter().filter_map(|field| body.pointer(field).cloned()).collect()
}

#[tokio::test]
async fn each_way_to_ask_for_thinking_is_tried_until_the_model_takes_one() {
    let adaptive = json!({"type": "adaptive", "display": "summarized"});
    for (format, level, ways) in [
        (Format::ChatCompletions, "High", json!([["high"], []])),
        (Format::ChatCompletions, "off", json!([["none"], ["minimal"], ["low"], []])),
        (Format::Messages, "auto", json!([[adaptive], []])),
        (Format::Messages, "off", json!([[{"type": "disabled"}], [{"effort": "low"}], []])),
        (
            Format::Messages,
            "medium",
            json!([[adaptive, {"effort": "medium"}], [{"type": "enabled", "budget_tokens": 8192}], []]),
        ),
        (Format::Responses, "auto", json!([[{"summary": "auto"}], [{}], []])),
        (Format::Responses, "low", json!([[{"effort": "low", "summary": "auto"}], [{"effort": "low"}], []])),
        (
            Format::Gemini,
            "low",
            json!([[{"includeThoughts": true, "thinkingLevel": "low"}], [{"includeThoughts": true, "thinkingBudget": 2048}], []]),
        ),
    ] {
        let chat = speaking(format).await;
        chat.set("providers.mock.thinking", level).await;
        let refusals = vec!["this kind of thinking is not supported"; ways.as_array().unwrap().len() - 1];
        let notices = refused(&chat, &refusals, after_hi(&[])).await;
        assert_eq!(
            chat.provider.requests().iter().map(|request| asked(&request.body)).collect::<Value>(),
            ways
        );
        assert_eq!(notices.len(), usize::from(level != "auto"), "{notices:?}");
        assert_eq!(asked(&accepted(&chat, after_hi(&[])).await), json!([]));
    }
}

#[tokio::test]
async fn a_budget_stays_within_a_limit_that_the_model_lowers() {
    let chat = speaking(Format::Messages).await;
    chat.set("providers.mock.thinking", "high").await;
    let too_many = "max_tokens is more than 8192, which is the most that this model writes";
    assert_eq!(
        refused(&chat, &["adaptive thinking is not supported", too_many, too_many], after_hi(&[])).await,
        [""; 0]
    );
    let sent = accepted(&chat, after_hi(&[])).await;
    assert_eq!(json!([sent["max_tokens"], sent["thinking"]["budget_tokens"]]), json!([8000, 4000]));
}

#[tokio::test]
async fn blocks_go_back_in_their_order_with_redacted_thinking_among_them() {
    let thought = |text: &str| json!({"type": "thinking", "thinking": text, "signature": format!("anthropic signed {text}")});
    let said = |text: &str| json!({"type": "text", "text": text});
    let used = |id: &str| json!({"type": "tool_use", "id": id, "name": "add", "input": {"x": 1}});
    let blocks = [
        thought(""),
        said("中 "),
        used("a"),
        json!({"type": "redacted_thinking", "data": "x"}),
        thought("b"),
        said("c"),
        used("b"),
    ];
    let start =
        |block| format!("data: {}\n\n", json!({"type": "content_block_start", "content_block": block}));
    let chat = speaking(Format::Messages).await;
    let body = blocks.iter().map(start).collect::<String>() + "data: {\"type\":\"message_stop\"}\n\n";
    let step = split(&chat, &body).await;
    assert_eq!(
        accepted(&chat, after_hi(&step.replayed("mock/small"))).await["messages"][1]["content"],
        json!(blocks)
    );
}

#[tokio::test]
async fn thinking_that_is_bound_to_a_changed_past_is_kept_only_within_its_turn() {
    let chat = speaking(Format::Messages).await;
    chat.provider.will(Script::replies(Reply::new("old", "a", &[]))).will(Script::replies(Reply::new(
        "new",
        "",
        &[("add", json!({}))],
    )));
    let (first, second) = (complete(&chat, after_hi(&[])).await, complete(&chat, after_hi(&[])).await);
    let history =
        after_hi(&[first.replayed("mock/small"), vec![user("more")], second.replayed("mock/small")].concat());
    assert_mentions(&accepted(&chat, history.clone()).await.to_string(), &["signed old", "signed new"]);

    let words = "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.";
    assert_eq!(refused(&chat, &[words], history.clone()).await, [""; 0]);
    let sent = accepted(&chat, history).await.to_string();
    assert!(sent.contains("signed new") && !sent.contains("signed old"), "{sent}");
}

#[tokio::test]
async fn a_signature_on_a_blank_part_goes_back_on_it() {
    let chat = speaking(Format::Gemini).await;
    let step = split(&chat, &Format::Gemini.stream(&Reply::new("hm", "ab", &[]))).await;
    let sent = accepted(&chat, after_hi(&[step.replayed("mock/small"), vec![user("more")]].concat())).await;
    assert_eq!(
        sent["contents"][1]["parts"],
        json!([{"text": "ab"}, {"text": "", "thoughtSignature": "gemini signed hm"}])
    );
}

#[tokio::test]
async fn messages_asks_to_cache_the_system_prompt_the_earlier_turns_and_the_whole() {
    let chat = speaking(Format::Messages).await;
    let session = chat.begin("one").await;
    chat.follow_up(&session, "two").await;
    let body = chat.provider.last().body;
    let (mark, contents) = (json!({"type": "ephemeral"}), column(&body["messages"], "content"));
    let marks: Value =
        contents.as_array().unwrap().iter().map(|blocks| blocks[0]["cache_control"].clone()).collect();
    assert_eq!((&body["system"][0]["cache_control"], marks), (&mark, json!([null, mark, mark])));
}

#[tokio::test]
async fn responses_stores_nothing_and_names_the_session_for_its_cache() {
    let chat = speaking(Format::Responses).await;
    let session = chat.begin("one").await;
    let body = chat.provider.last().body;
    assert_eq!(json!([body["store"], body["prompt_cache_key"]]), json!([false, session]));
}
