use mountbus::Code;
use mountbus_tests::{column, event, token};

use super::*;

const DONE: &str = "data: [DONE]\n\n";

fn piece(index: Option<u32>, id: Option<&str>, name: Option<&str>, arguments: &str) -> String {
    let call = json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
    event(json!({"tool_calls": [call]}), None)
}

fn finish(reason: &str) -> String {
    event(json!({}), Some(reason)) + DONE
}

#[tokio::test]
async fn calls_are_told_apart_however_a_server_numbers_and_divides_them() {
    let (chat, add, list) = (Chat::start().await, Some("add"), Some("list"));
    let (zero, one, a, b) = (Some(0), Some(1), Some("a"), Some("b"));
    let (x, y) = (r#"{"x":"中"}"#, r#"{"y":2}"#);
    for (pieces, ids, second) in [
        (
            vec![
                piece(zero, a, add, ""),
                piece(one, b, list, "{\"y\""),
                piece(zero, None, None, x),
                piece(one, None, None, ":2}"),
            ],
            ["a", "b"],
            "list",
        ),
        (vec![piece(zero, a, add, x), piece(zero, b, add, y)], ["a", "b"], "add"),
        (
            vec![piece(None, a, add, ""), piece(None, None, None, x), piece(None, b, list, y)],
            ["a", "b"],
            "list",
        ),
        (vec![piece(None, None, add, x), piece(None, None, add, y)], ["", ""], "add"),
        (vec![piece(zero, a, add, x), piece(one, a, list, y)], ["a", "a"], "list"),
        (
            vec![
                piece(zero, a, add, "{\"x\":"),
                piece(zero, a, add, "\"中\"}"),
                piece(one, b, list, ""),
                piece(one, Some("c"), None, y),
            ],
            ["a", "b"],
            "list",
        ),
    ] {
        let step = split(&chat, &(pieces.concat() + &finish("tool_calls"))).await;
        let calls = vec![call(ids[0], "add", json!({"x": "中"})), call(ids[1], second, json!({"y": 2}))];
        assert_eq!(step, Step { outcome: Outcome::complete(""), calls, seal: None }, "{pieces:#?}");
    }
}

#[tokio::test]
async fn a_signature_goes_back_with_its_call_to_the_model_that_made_it() {
    let (chat, extra) = (Chat::start().await, json!({"google": {"thought_signature": "c2ln"}}));
    let signed =
        json!({"id": "b", "function": {"name": "list", "arguments": {"x": 1}}, "extra_content": extra});
    let body =
        piece(None, Some("a"), Some("add"), "") + &event(json!({"tool_calls": [signed]}), Some("stop"));
    let mut step = split(&chat, &body).await;
    assert_eq!(step.calls, [call("a", "add", json!({})), call("b", "list", json!({"x": 1}))]);
    step.calls[1]["callId"] = "renamed".into();

    let sent = accepted(&chat, after_hi(&step.replayed("mock/small"))).await;
    let calls = &sent["messages"][1]["tool_calls"];
    assert_eq!(column(calls, "extra_content"), json!([null, extra]));
    assert_eq!(calls[0]["function"], json!({"name": "add", "arguments": "{}"}));
    let sent = accepted(&chat, after_hi(&step.replayed("mock/other"))).await;
    assert_eq!(column(&sent["messages"][1]["tool_calls"], "extra_content"), json!([null, null]));
}

#[tokio::test]
async fn thinking_goes_back_with_its_calls_in_the_place_that_it_came_from() {
    let chat = Chat::start().await;
    let detail = |more: Value| json!({"reasoning": more["text"], "reasoning_details": [more]});
    let signed = json!([{"type": "reasoning.text", "index": 0, "text": "hm", "signature": "c2ln"}]);
    for (deltas, field, expected) in [
        (vec![json!({"reasoning_content": "hm"})], "reasoning_content", json!("hm")),
        (vec![json!({"reasoning": "hm"})], "reasoning", json!("hm")),
        (vec![json!({"content": "<think>hm</think>"})], "content", json!("<think>hm</think>")),
        (
            vec![
                detail(json!({"type": "reasoning.text", "index": 0, "text": "h", "signature": ""})),
                detail(json!({"type": "reasoning.text", "index": 0, "text": "m"})),
                detail(json!({"type": "reasoning.text", "index": 0, "signature": "c2ln"})),
            ],
            "reasoning_details",
            signed,
        ),
    ] {
        let thinking: String = deltas.into_iter().map(|delta| event(delta, None)).collect();
        let step = split(&chat, &(thinking + &piece(Some(0), Some("a"), Some("add"), "{}") + DONE)).await;
        assert_eq!((&*step.outcome.thinking, &*step.outcome.reason), ("hm", "complete"));
        let mut bare = accepted(&chat, after_hi(&step.replayed("other/small"))).await["messages"][1].take();
        assert!(!bare.to_string().contains("hm"), "{bare}");
        bare[field] = expected;
        assert_eq!(accepted(&chat, after_hi(&step.replayed("mock/small"))).await["messages"][1], bare);
    }
}

#[tokio::test]
async fn arguments_that_are_cut_off_are_marked_and_replayed_as_none() {
    let chat = Chat::start().await;
    for (arguments, finish_reason, reason) in [
        (r#"{"path":"/tm"#, "tool_calls", "complete"),
        (r#"{"path":"/tm"#, "length", "length"),
        ("", "length", "length"),
    ] {
        let step =
            split(&chat, &(piece(Some(0), Some("a"), Some("add"), arguments) + &finish(finish_reason))).await;
        assert_eq!(step.outcome.reason, reason);
        assert_eq!(
            step.calls,
            [json!({"callId": "a", "name": "add", "arguments": arguments, "flaw": "cut_off"})]
        );
        let sent = accepted(&chat, after_hi(&step.replayed("mock/small"))).await;
        assert_eq!(sent["messages"][1]["tool_calls"][0]["function"]["arguments"], "{}");
    }
}

#[tokio::test]
async fn no_call_comes_of_a_reply_that_was_never_finished() {
    let step =
        split(&Chat::start().await, &(token("a") + &piece(Some(0), Some("a"), Some("add"), "{}"))).await;
    step.outcome.assert_failed("a", Code::ProviderFailed, &["dropped"]);
    assert_eq!(step.calls, [] as [Value; 0]);
}

#[tokio::test]
async fn endless_calls_are_stopped() {
    let chat = Chat::start().await;
    let calls: String = (0..2000).map(|index| piece(Some(index), None, Some("add"), "{}")).collect();
    chat.provider.will(Script::stream().write(calls).hang());
    complete(&chat, after_hi(&[])).await.outcome.assert_failed(
        "",
        Code::ProviderFailed,
        &["more in one piece"],
    );
}

#[tokio::test]
async fn replayed_ids_are_fit_and_distinct_and_keep_their_results() {
    let (chat, long) = (Chat::start().await, "x".repeat(41));
    let calls = ["call_0", "call_0", "", &long, "call00001"].map(|id| call(id, "add", json!({})));
    let history: Vec<_> = calls.iter().flat_map(|call| [calling(&[call]), result(call, "4")]).collect();
    let sent = accepted(&chat, after_hi(&history)).await;
    let ids: Vec<_> = sent["messages"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|sent| sent["tool_call_id"].as_str())
        .collect();
    assert_eq!(ids, ["call_0", "call00001", "call00002", "call00003", "call00004"]);
}
