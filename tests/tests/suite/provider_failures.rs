//! Providers that refuse, stall or are not there.

use mountbus::Code;
use mountbus_tests::{AGENTS, Chat, End, Folder, INFERENCE, Outcome, Provider, Script, assert_mentions};
use serde_json::json;
use tokio::net::TcpSocket;

/// The turn fails at once, says what to do, and keeps the user's message.
async fn check_fails(chat: &Chat, code: Code, facts: &[&str]) -> Outcome {
    let mut turn = chat.prompt(json!({"text": "hi"})).await;
    let outcome = turn.outcome().await;
    outcome.assert_failed("", code, facts);
    assert_eq!(chat.dialogue(&turn.session()).await, ["user: hi", "error: "]);
    outcome
}

/// A port that is ours and refuses every connection, for as long as the socket is kept.
fn dead_provider() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/v1", socket.local_addr().unwrap());
    (socket, url)
}

#[tokio::test]
async fn a_dead_provider_is_named_with_its_address() {
    let (chat, (_port, url)) = (Chat::with("providers.mock.max_retries = 0").await, dead_provider());
    chat.set("providers.mock.base_url", &*url).await;
    check_fails(&chat, Code::ProviderUnreachable, &[&url, "providers.mock.base_url"]).await;
}

#[tokio::test]
async fn a_refused_key_is_not_retried_or_repeated() {
    let chat = Chat::with("providers.mock.api_key = 'sk-wrong-key'").await;
    chat.provider.require_key("sk-right-key");
    let outcome =
        check_fails(&chat, Code::KeyRefused, &["Incorrect API key", "providers.mock.api_key"]).await;
    assert!(!format!("{outcome:?}").contains("sk-wrong-key"), "{outcome:?}");
    assert_eq!(chat.provider.requests().len(), 1);

    chat.set("providers.mock.api_key", "sk-right-key").await;
    assert_eq!(chat.turn(json!({"text": "hi"})).await, Outcome::complete("re: hi"));
}

#[tokio::test]
async fn a_refusal_that_would_only_be_repeated_is_quoted_and_not_retried() {
    for (status, words, code) in [
        (429, "You exceeded your current quota, please check your plan and billing", Code::OutOfCredit),
        (402, "Insufficient Balance", Code::OutOfCredit),
        (400, "Your credit balance is too low", Code::OutOfCredit),
        (400, "maximum context length is 8192 tokens", Code::ContextTooLong),
        (404, "model 'small' not found", Code::ProviderFailed),
    ] {
        let chat = Chat::start().await;
        chat.provider.will(Script::error(status, words));
        let outcome = check_fails(&chat, code, &[words]).await;
        assert_eq!((outcome.notices, chat.provider.requests().len()), (vec![], 1), "{words}");
    }
}

#[tokio::test]
async fn a_passing_failure_is_retried_in_plain_sight() {
    for failure in
        [Script::error(429, "quota is busy").header("Retry-After", "0"), Script::error(503, "all is busy")]
    {
        let chat = Chat::start().await;
        chat.provider.will(failure);
        let mut turn = chat.prompt(json!({"text": "hi"})).await;
        let outcome = turn.outcome().await;
        assert_eq!((&*outcome.text, &*outcome.reason, outcome.notices.len()), ("re: hi", "complete", 1));
        assert_mentions(&outcome.notices[0], &["Retry 1 of 2", "is busy"]);
        assert_eq!(chat.provider.requests()[0].body, chat.provider.requests()[1].body);
        let stored = chat.transcript(&turn.session()).await;
        assert_eq!(stored["messages"][1].get("notices"), None, "the wait is over");
    }
}

#[tokio::test]
async fn retries_are_bounded_in_number_and_in_length() {
    for (retry_after, requests) in [("0", 3), ("86400", 1)] {
        let chat = Chat::start().await;
        for _ in 0..4 {
            chat.provider.will(Script::error(429, "slow down").header("Retry-After", retry_after));
        }
        check_fails(&chat, Code::RateLimited, &["slow down"]).await;
        assert_eq!(chat.provider.requests().len(), requests);
    }
}

#[tokio::test]
async fn nothing_is_retried_once_there_has_been_output() {
    let chat = Chat::start().await;
    chat.provider
        .will(Script::stream().token("a").write("data: {\"error\":{\"code\":429,\"message\":\"slow\"}}\n\n"));
    chat.turn(json!({"text": "hi"})).await.assert_failed("a", Code::ProviderFailed, &["slow"]);
    assert_eq!(chat.provider.requests().len(), 1);
}

#[tokio::test]
async fn silence_is_shown_and_then_times_out_with_its_reason() {
    let chat = Chat::with("providers.mock.idle_timeout_secs = 6").await;
    chat.provider.will(Script::stream().hang());
    let mut turn = chat.prompt(json!({"text": "hi"})).await;
    turn.outcome().await.assert_failed(
        "",
        Code::Timeout,
        &["idle for 6 s", "providers.mock.idle_timeout_secs"],
    );
    assert_mentions(&turn.frames[1].to_string(), &["notice", "Waiting", "mock"]);
    assert_eq!(chat.provider.end_of(0).await, End::ClosedByClient);
}

#[tokio::test]
async fn a_wait_for_a_retry_can_be_cancelled() {
    let chat = Chat::start().await;
    chat.provider.will(Script::error(429, "later").header("Retry-After", "59"));
    let mut turn = chat.prompt(json!({"text": "hi"})).await;
    turn.until(|so_far| !so_far.notices.is_empty()).await;
    chat.ask(AGENTS, "$cancel", json!({"turnId": turn.turn()})).await;
    assert_eq!((&*turn.outcome().await.reason, chat.provider.requests().len()), ("cancelled", 1));
}

#[tokio::test]
async fn a_server_that_refuses_unknown_fields_is_asked_again_without_them() {
    let chat = Chat::start().await;
    chat.provider.refuse_unknown_fields();
    assert_eq!(chat.turn(json!({"text": "hi"})).await, Outcome::complete("re: hi"));
    let asks_for_usage = |request: &mountbus_tests::Received| request.body.get("stream_options").is_some();
    assert_eq!(chat.provider.requests().iter().map(asks_for_usage).collect::<Vec<_>>(), [true, false]);
}

#[tokio::test]
async fn a_conversation_does_not_follow_a_redirect() {
    let (chat, elsewhere) = (Chat::start().await, Provider::start().await);
    chat.provider
        .will(Script::error(307, "moved").header("Location", &format!("{}/chat/completions", elsewhere.url)));
    check_fails(&chat, Code::ProviderFailed, &["307", "providers.mock.base_url"]).await;
    assert_eq!(elsewhere.requests().len(), 0);
}

#[tokio::test]
async fn the_address_may_end_in_a_slash_or_the_whole_path() {
    let chat = Chat::start().await;
    for ending in ["/", "/chat/completions", "/chat/completions/"] {
        chat.set("providers.mock.base_url", format!("{}{ending}", chat.provider.url)).await;
        assert_eq!(chat.turn(json!({"text": "hi"})).await, Outcome::complete("re: hi"), "{ending}");
    }
}

#[tokio::test]
async fn a_provider_on_loopback_is_reached_without_the_proxy() {
    let (provider, proxy) = (Provider::start().await, Provider::start().await);
    let address = proxy.url.trim_end_matches("/v1");
    let folder = ["HTTP_PROXY", "http_proxy", "ALL_PROXY"]
        .into_iter()
        .fold(Folder::using(&provider), |folder, name| folder.variable(name, address));
    assert_eq!(folder.run(&["send", "hi"]).await.success(), "re: hi\n");
    assert_eq!(proxy.requests().len(), 0);
}

#[tokio::test]
async fn the_status_comes_from_asking_the_provider() {
    let (chat, (_port, dead)) = (Chat::start().await, dead_provider());
    let verdict = async |payload| {
        let status = chat.ask(INFERENCE, "status.get", payload).await;
        json!([status["ok"], status["model"], status["error"]["code"]])
    };
    assert_eq!(verdict(json!({})).await, json!([true, "mock/small", null]));
    assert_eq!(verdict(json!({"model": "mock/unlisted"})).await, json!([true, "mock/unlisted", null]));
    chat.provider.will(Script::error(404, "no such model"));
    assert_eq!(verdict(json!({"model": "mock/huge"})).await, json!([false, "mock/huge", "provider_failed"]));
    assert_eq!(verdict(json!({"model": "other/small"})).await, json!([false, "other/small", "no_model"]));
    chat.provider.require_key("sk-right-key");
    assert_eq!(verdict(json!({})).await, json!([false, "mock/small", "key_refused"]));
    chat.set("providers.mock.base_url", dead).await;
    assert_eq!(verdict(json!({})).await, json!([false, "mock/small", "provider_unreachable"]));
}

#[tokio::test]
async fn a_public_list_of_models_does_not_vouch_for_a_key() {
    let chat = Chat::with("providers.mock.api_key = 'sk-some-key'").await;
    chat.provider.will(Script::error(401, "No such user"));
    assert_eq!(chat.ask(INFERENCE, "status.get", json!({})).await["error"]["code"], "key_refused");
    for _ in 0..2 {
        assert_eq!(chat.ask(INFERENCE, "status.get", json!({})).await["ok"], true);
    }
    // Once the key has been taken, the free list is enough.
    assert_eq!(chat.provider.requests().iter().filter(|request| request.format().is_some()).count(), 2);
}

#[tokio::test]
async fn a_conversation_that_is_too_long_gets_advice() {
    for (status, words) in [(400, "prompt is too long"), (500, "exceeds the context size"), (413, "no")] {
        let chat = Chat::start().await;
        chat.provider.will(Script::error(status, words));
        check_fails(&chat, Code::ContextTooLong, &[words, "more context"]).await;
    }
}

#[tokio::test]
async fn a_quota_with_a_time_to_come_back_is_not_spent_credit() {
    let delayed =
        json!({"message": "quota exceeded, check your billing", "details": [{"retryDelay": "0.1s"}]});
    for (error, wait) in [(delayed, "in 0.1 s"), (json!("quota exceeded, try again in a moment"), "in 0.5 s")]
    {
        let chat = Chat::start().await;
        chat.provider.will(Script::json(429, &json!([{"error": error}])));
        let outcome = chat.turn(json!({"text": "hi"})).await;
        assert_eq!(outcome.text, "re: hi");
        assert_mentions(&outcome.notices[0], &["Retry 1", wait]);
    }
}

#[tokio::test]
async fn one_dead_provider_does_not_hide_the_models_of_another() {
    let (_port, dead) = dead_provider();
    let chat = Chat::with(&format!("providers.dead.base_url = {dead:?}")).await;
    let listed = chat.ask(INFERENCE, "models.list", json!({})).await;
    assert_eq!(
        json!([listed["models"], listed["errors"][0]["code"]]),
        json!([["mock/small"], "provider_unreachable"])
    );
}

#[tokio::test]
async fn spent_credit_is_known_when_it_comes_after_status_200_too() {
    let chat = Chat::start().await;
    chat.provider.will(
        Script::stream().write("data: {\"error\":{\"message\":\"You exceeded your current quota\"}}\n\n"),
    );
    chat.turn(json!({"text": "hi"})).await.assert_failed(
        "",
        Code::OutOfCredit,
        &["exceeded your current quota", "add credit"],
    );
}

#[tokio::test]
async fn a_model_that_takes_tools_only_without_thinking_is_asked_that_way() {
    let chat = Chat::start().await;
    chat.provider.will(Script::error(
        400,
        "Function tools with reasoning_effort are not supported here. Set reasoning_effort to 'none'.",
    ));
    assert_eq!(chat.turn(json!({"text": "hi", "target": "system.config"})).await.reason, "complete");
    let body = chat.provider.last().body;
    assert!(body["reasoning_effort"] == "none" && body["tools"].is_array(), "{body}");
}
