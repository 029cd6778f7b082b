//! What a provider's bytes become, wherever they are cut.

use mountbus::Code;
use mountbus_tests::{Chat, Outcome, Script, event, however_split, token};
use serde_json::{Value, json};

const DONE: &str = "data: [DONE]\n\n";

fn delta(delta: Value) -> String {
    event(delta, None)
}

fn finish(reason: &str) -> String {
    event(json!({}), Some(reason)) + DONE
}

fn tokens(pieces: &[&str]) -> String {
    pieces.iter().copied().map(token).collect::<String>() + &finish("stop")
}

fn thought(thinking: &str, text: &str) -> Outcome {
    Outcome { thinking: thinking.into(), ..Outcome::complete(text) }
}

async fn play(body: &str) -> Outcome {
    play_then(body, |script| script).await
}

/// What is shown must be what is stored.
async fn play_then(body: &str, end: fn(Script) -> Script) -> Outcome {
    let chat = Chat::start().await;
    let run = async |script| {
        chat.provider.will(end(script));
        let mut turn = chat.prompt(json!({"text": "hi"})).await;
        let shown = turn.outcome().await;
        let stored = &chat.transcript(&turn.session()).await["messages"][1];
        assert_eq!(
            json!([
                stored["text"],
                stored["thinking"].as_str().unwrap_or_default(),
                stored["done"]["reason"]
            ]),
            json!([shown.text, shown.thinking, shown.reason]),
        );
        shown
    };
    however_split(body, run).await
}

#[tokio::test]
async fn characters_of_several_bytes_arrive_whole() {
    assert_eq!(play(&tokens(&["中🙂"])).await, Outcome::complete("中🙂"));
}

#[tokio::test]
async fn comments_and_every_kind_of_line_end_are_passed_over() {
    let body = format!(": wait\n\n{}: wait\n{}", token("a"), tokens(&["b"]));
    for line_end in ["\r\n", "\r"] {
        assert_eq!(play(&body.replace('\n', line_end)).await, Outcome::complete("ab"));
    }
}

#[tokio::test]
async fn a_byte_order_mark_a_missing_space_and_other_events_do_no_harm() {
    let body = format!(
        "\u{feff}{}event: ping\ndata: alive\n\n{}",
        token("a").replace("data: ", "data:"),
        tokens(&["b"])
    );
    assert_eq!(play(&body).await, Outcome::complete("ab"));
}

#[tokio::test]
async fn data_that_only_keeps_the_connection_alive_is_passed_over() {
    let body = format!("{}data: keep-alive\n\ndata:\n\ndata: {{}}\n\n{}", token("a"), tokens(&["b"]));
    assert_eq!(play(&body).await, Outcome::complete("ab"));
}

#[tokio::test]
async fn thinking_that_comes_under_both_names_is_shown_once() {
    let body = delta(json!({"reasoning": "a", "reasoning_content": "a", "content": null})) + &tokens(&["b"]);
    assert_eq!(play(&body).await, thought("a", "b"));
}

#[tokio::test]
async fn content_may_be_a_list_of_thinking_and_text() {
    for thinking in [json!("a"), json!([{"type": "text", "text": "a"}])] {
        let parts = json!([{"type": "thinking", "thinking": thinking}, {"type": "text", "text": "b"}]);
        assert_eq!(play(&(delta(json!({"content": parts})) + &finish("stop"))).await, thought("a", "b"));
    }
}

#[tokio::test]
async fn think_tags_at_the_start_hold_thinking() {
    assert_eq!(play(&tokens(&["<th", "ink>a</think>b"])).await, thought("a", "b"));
}

#[tokio::test]
async fn think_tags_are_read_alike_wherever_the_deltas_divide_them() {
    let chat = Chat::start().await;
    for (said, expected) in [
        ("<think>a < b</think>\n\nc", thought("a < b", "c")),
        ("\n<think>a</think>b</think>", thought("a", "b</think>")),
        ("Use <think>a</think> tags", Outcome::complete("Use <think>a</think> tags")),
        ("<thin ice", Outcome::complete("<thin ice")),
        ("<th", Outcome::complete("<th")),
    ] {
        for cut in 0..said.len() {
            chat.provider.will(Script::stream().write(tokens(&[&said[..cut], &said[cut..]])));
            assert_eq!(chat.turn(json!({"text": "hi"})).await, expected, "{said:?} cut at {cut}");
        }
    }
}

#[tokio::test]
async fn usage_that_follows_the_finish_reason_is_reported() {
    let usage = json!({"choices": [], "usage": {
        "prompt_tokens": 9, "completion_tokens": 4,
        "prompt_tokens_details": {"cached_tokens": 3}, "completion_tokens_details": {"reasoning_tokens": 2},
    }});
    let body = format!("{}data: {usage}\n\n{DONE}", event(json!({"content": "a"}), Some("stop")));
    let usage =
        json!({"kind": "usage", "inputTokens": 9, "outputTokens": 4, "cachedTokens": 3, "thinkingTokens": 2});
    assert_eq!(play(&body).await, Outcome { usage: Some(usage), ..Outcome::complete("a") });
}

#[tokio::test]
async fn a_reply_that_hits_the_length_limit_says_so() {
    assert_eq!(play(&(token("a") + &finish("length"))).await, Outcome::ended("length", "a"));
}

#[tokio::test]
async fn a_filtered_reply_is_not_complete() {
    play(&(token("a") + &finish("content_filter"))).await.assert_failed(
        "a",
        Code::ProviderFailed,
        &["content_filter"],
    );
}

#[tokio::test]
async fn either_a_finish_reason_or_done_completes_a_reply() {
    for ending in [DONE, "data: [DONE]", &event(json!({}), Some("stop"))] {
        assert_eq!(play(&(token("a") + ending)).await, Outcome::complete("a"), "{ending:?}");
    }
}

#[tokio::test]
async fn a_server_that_does_not_stream_is_understood() {
    let body =
        json!({"choices": [{"message": {"role": "assistant", "content": "a"}, "finish_reason": "stop"}]});
    assert_eq!(play(&format!("{body:#}")).await, Outcome::complete("a"));
}

#[tokio::test]
async fn an_error_in_mid_stream_keeps_the_text_and_is_quoted() {
    let boom = r#"{"error":{"message":"boom"}}"#;
    for ending in [
        format!("data: {boom}\n\n{DONE}"),
        format!("event: error\ndata: {boom}\n\n"),
        format!("{boom}\n"),
        format!("error: {boom}\n\n"),
    ] {
        play(&(token("a") + &ending)).await.assert_failed("a", Code::ProviderFailed, &["boom"]);
    }
}

#[tokio::test]
async fn a_stream_that_stops_with_no_finish_reason_keeps_the_text_and_fails() {
    for body in [token("a"), token("a") + r#"data: {"choices":[{"delta":{"content":"b"#] {
        for end in [|script| script, Script::disconnect] {
            play_then(&body, end).await.assert_failed("a", Code::ProviderFailed, &["dropped"]);
        }
    }
}

#[tokio::test]
async fn a_web_page_in_place_of_a_reply_points_at_the_address() {
    play("<html>Sign in</html>").await.assert_failed(
        "",
        Code::ProviderFailed,
        &["Sign in", "providers.mock.base_url"],
    );
}

#[tokio::test]
async fn a_provider_that_finishes_but_never_closes_does_not_hold_up_the_turn() {
    let chat = Chat::start().await;
    chat.provider.will(Script::stream().write(event(json!({"content": "a"}), Some("stop"))).hang());
    assert_eq!(chat.turn(json!({"text": "hi"})).await, Outcome::complete("a"));
}
