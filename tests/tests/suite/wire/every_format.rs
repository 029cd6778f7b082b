//! What holds on all four formats alike.

use mountbus::Code;
use mountbus_tests::{assert_mentions, column};

use super::*;

fn two_calls() -> Reply {
    Reply::new("hm 中", "So 🙂", &[("add", json!({"x": "中"})), ("list", json!({}))])
}

async fn thinks_speaks_and_calls(format: Format) {
    let chat = speaking(format).await;
    let step = split(&chat, &format.stream(&two_calls())).await;
    let Outcome { thinking, text, reason, usage, .. } = &step.outcome;
    assert_eq!([thinking, text, reason], ["hm 中", "So 🙂", "complete"]);
    assert_eq!(step.calls, [call("call_0", "add", json!({"x": "中"})), call("call_1", "list", json!({}))]);
    let counts = ["inputTokens", "cachedTokens", "cacheWriteTokens", "outputTokens", "thinkingTokens"];
    let written = Some(2).filter(|_| format != Format::Gemini);
    assert_eq!(json!(counts.map(|count| &usage.as_ref().unwrap()[count])), json!([10, 3, written, 7, 4]));

    let own = accepted(&chat, after_hi(&step.replayed("mock/small"))).await.to_string();
    assert_mentions(&own, &["hm 中", "So 🙂"]);
    assert_eq!(
        column(&json!(chat.provider.last().messages()), "tool_call_id"),
        json!([null, null, "call_0", "call_1"])
    );
    let foreign = accepted(&chat, after_hi(&step.replayed("mock/other"))).await.to_string();
    assert!(foreign.contains("So 🙂") && !foreign.contains("hm 中"), "{foreign}");
}

#[tokio::test]
async fn chat_completions_carries_thinking_text_and_calls_wherever_it_is_cut() {
    thinks_speaks_and_calls(Format::ChatCompletions).await;
}

#[tokio::test]
async fn messages_carries_thinking_text_and_calls_wherever_it_is_cut() {
    thinks_speaks_and_calls(Format::Messages).await;
}

#[tokio::test]
async fn responses_carries_thinking_text_and_calls_wherever_it_is_cut() {
    thinks_speaks_and_calls(Format::Responses).await;
}

#[tokio::test]
async fn gemini_carries_thinking_text_and_calls_wherever_it_is_cut() {
    thinks_speaks_and_calls(Format::Gemini).await;
}

#[tokio::test]
async fn a_seal_of_one_format_is_not_sent_in_another() {
    for made_in in Format::ALL {
        let chat = speaking(made_in).await;
        chat.provider.will(Script::replies(two_calls()));
        let history = after_hi(&complete(&chat, after_hi(&[])).await.replayed("mock/small"));
        for sent_in in Format::ALL.into_iter().filter(|&other| other != made_in) {
            chat.set("providers.mock.kind", sent_in.kind()).await;
            let sent = accepted(&chat, history.clone()).await.to_string();
            assert!(!sent.contains(" signed "), "{sent}");
        }
    }
}

#[tokio::test]
async fn awkward_histories_are_valid() {
    let broken =
        json!({"callId": "functions.a:0", "name": "no.such tool", "arguments": "{\"a", "flaw": "cut_off"});
    let (blank_id, listed) = (call("", "add", json!({})), call("", "add", json!([1])));
    let calls = [
        calling(&[&broken, &blank_id, &listed]),
        result(&broken, "no"),
        result(&blank_id, ""),
        result(&listed, " "),
    ];
    for format in Format::ALL {
        let chat = speaking(format).await;
        for history in [calls.to_vec(), [&calls[..], &[user("more")]].concat(), [&calls[..], &calls].concat()]
        {
            accepted(&chat, after_hi(&history)).await;
            let mut without_tools = after_hi(&history);
            without_tools["tools"] = json!([]);
            accepted(&chat, without_tools).await;
            assert_mentions(&chat.provider.last().dialogue()[0], &["The tool add, called with {}"]);
        }
    }
}

#[tokio::test]
async fn the_system_prompt_images_and_limits_reach_the_model() {
    let picture =
        json!({"role": "user", "text": "what?", "images": [{"mediaType": "image/png", "data": "AAAA"}]});
    let completion = json!({
        "messages": [{"role": "system", "text": "Be brief."}, picture],
        "tools": [tool("add")], "noMoreCalls": true, "maxOutputTokens": 99,
    });
    for (format, limit, choice, none) in [
        (Format::ChatCompletions, "/max_tokens", "/tool_choice", "none"),
        (Format::Messages, "/max_tokens", "/tool_choice/type", "none"),
        (Format::Responses, "/max_output_tokens", "/tool_choice", "none"),
        (
            Format::Gemini,
            "/generationConfig/maxOutputTokens",
            "/toolConfig/functionCallingConfig/mode",
            "NONE",
        ),
    ] {
        let chat = speaking(format).await;
        let sent = accepted(&chat, completion.clone()).await;
        assert_eq!(json!([sent.pointer(limit), sent.pointer(choice)]), json!([99, none]));
        let messages = chat.provider.last().messages();
        assert_mentions(&messages[0].to_string(), &["system", "Be brief."]);
        assert_mentions(&messages[1].to_string(), &["what?", "data:image/png;base64,AAAA"]);
    }
}

#[tokio::test]
async fn the_key_the_status_and_the_list_of_models_work() {
    for format in Format::ALL {
        let chat = speaking(format).await;
        chat.provider.require_key("sk-right-key");
        chat.set("providers.mock.api_key", "sk-wrong-key").await;
        assert_eq!(chat.ask(INFERENCE, "status.get", json!({})).await["error"]["code"], "key_refused");
        chat.set("providers.mock.api_key", "sk-right-key").await;
        assert_eq!(chat.ask(INFERENCE, "status.get", json!({})).await["ok"], true);
        assert_eq!(chat.provider.last().format(), Some(format));
        assert_eq!(
            chat.ask(INFERENCE, "models.list", json!({})).await,
            json!({"models": ["mock/small"], "errors": []})
        );
    }
}

#[tokio::test]
async fn a_reply_in_another_format_points_at_the_setting() {
    for format in [Format::Messages, Format::Responses, Format::Gemini] {
        let chat = speaking(format).await;
        chat.provider.will(Script::says("a"));
        complete(&chat, after_hi(&[])).await.outcome.assert_failed(
            "",
            Code::ProviderFailed,
            &["providers.mock.kind"],
        );
    }
}

#[tokio::test]
async fn a_reply_that_stops_short_keeps_its_text_and_makes_no_call() {
    for (format, ending) in [
        (Format::Messages, "message_delta"),
        (Format::Responses, "response.completed"),
        (Format::Gemini, "STOP"),
    ] {
        let (chat, whole) = (speaking(format).await, format.stream(&two_calls()));
        chat.provider.will(Script::stream().write(&whole[..whole.find(ending).unwrap()]).disconnect());
        let step = complete(&chat, after_hi(&[])).await;
        step.outcome.assert_failed("So 🙂", Code::ProviderFailed, &["dropped"]);
        assert_eq!((step.calls, step.seal), (vec![], None));
    }
}
