//! The ways in which Messages, Responses and Gemini end a reply early.

use mountbus::Code;
use mountbus_tests::assert_mentions;

use super::*;

fn events(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

fn text(format: Format) -> Value {
    match format {
        Format::Messages => {
            json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": "a"}})
        }
        Format::Responses => json!({"type": "response.output_text.delta", "delta": "a"}),
        _ => json!({"candidates": [{"content": {"parts": [{"text": "a"}]}}]}),
    }
}

fn stop(reason: &str) -> Value {
    json!({"type": "message_delta", "delta": {"stop_reason": reason}})
}

fn incomplete(reason: &str) -> Value {
    json!({"type": "response.incomplete", "response": {"incomplete_details": {"reason": reason}}})
}

#[tokio::test]
async fn a_failure_keeps_the_text_and_is_quoted() {
    let (boom, refusal) = (
        json!({"message": "boom"}),
        json!({"stop_reason": "refusal", "stop_details": {"explanation": "boom"}}),
    );
    for (format, ending, words) in [
        (Format::Messages, json!({"type": "error", "error": boom}), "boom"),
        (Format::Messages, json!({"type": "message_delta", "delta": refusal}), "refusal: boom"),
        (Format::Responses, json!({"type": "error", "message": "boom"}), "boom"),
        (Format::Responses, json!({"type": "response.failed", "response": {"error": boom}}), "boom"),
        (Format::Responses, incomplete("content_filter"), "content_filter"),
        (Format::Gemini, json!({"error": boom}), "boom"),
        (
            Format::Gemini,
            json!({"candidates": [{"finishReason": "PROHIBITED_CONTENT"}]}),
            "PROHIBITED_CONTENT",
        ),
        (Format::Gemini, json!({"promptFeedback": {"blockReason": "OTHER"}}), "OTHER"),
    ] {
        let step = split(&speaking(format).await, &events(&[text(format), ending])).await;
        step.outcome.assert_failed("a", Code::ProviderFailed, &[words]);
    }
}

#[tokio::test]
async fn the_length_limit_is_told_and_a_call_that_it_cuts_is_marked() {
    let tool_use = json!({"type": "content_block_start", "index": 1, "content_block": {"type": "tool_use", "id": "a", "name": "add", "input": {}}});
    let input = json!({"type": "content_block_delta", "index": 1, "delta": {"partial_json": "{\"x"}});
    let function = json!({"type": "response.output_item.added", "output_index": 1, "item": {"type": "function_call", "call_id": "a", "name": "add"}});
    let arguments =
        json!({"type": "response.function_call_arguments.delta", "output_index": 1, "delta": "{\"x"});
    let cut_off = vec![json!({"callId": "a", "name": "add", "arguments": "{\"x", "flaw": "cut_off"})];
    for (format, rest, calls) in [
        (Format::Messages, vec![tool_use, input, stop("max_tokens")], cut_off.clone()),
        (Format::Messages, vec![stop("model_context_window_exceeded")], vec![]),
        (Format::Responses, vec![function, arguments, incomplete("max_output_tokens")], cut_off),
        (Format::Gemini, vec![json!({"candidates": [{"finishReason": "MAX_TOKENS"}]})], vec![]),
    ] {
        let step = split(&speaking(format).await, &(events(&[text(format)]) + &events(&rest))).await;
        assert_eq!((&*step.outcome.reason, &*step.outcome.text, step.calls), ("length", "a", calls));
    }
}

#[tokio::test]
async fn an_overload_that_comes_as_an_event_is_retried_only_before_any_output() {
    let overloaded = json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    let chat = speaking(Format::Messages).await;
    chat.provider
        .will(Script::stream().write(events(&[json!({"type": "message_start"}), overloaded.clone()])));
    let outcome = complete(&chat, after_hi(&[])).await.outcome;
    assert_eq!(outcome.text, "re: hi");
    assert_mentions(&outcome.notices[0], &["Retry 1 of 2", "Overloaded"]);

    chat.provider.will(Script::stream().write(events(&[text(Format::Messages), overloaded])));
    complete(&chat, after_hi(&[])).await.outcome.assert_failed("a", Code::ProviderFailed, &["Overloaded"]);
}

#[tokio::test]
async fn an_error_in_the_middle_of_an_event_is_found_wherever_the_bytes_are_cut() {
    let chat = super::speaking(Format::ChatCompletions).await;
    let step = super::split(&chat, "data: {\"choices\":[\n{\"error\":\"boom\"}\n\n").await;
    step.outcome.assert_failed("", Code::ProviderFailed, &["boom"]);
}
