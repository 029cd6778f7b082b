use std::os::unix::fs::PermissionsExt;

use mountbus::{Caller, Code, Mount};
use mountbus_tests::{
    CONFIG, Chat, Folder, Gate, INFERENCE, Link, Outcome, Provider, Script, assert_error, assert_mentions,
    column,
};
use serde_json::json;

use super::{KEY, as_work, locked_provider};

const CONNECT: &str = "provider.connect";

#[tokio::test]
async fn a_key_is_stored_only_once_it_has_worked_and_then_only_in_its_private_file() {
    let (provider, folder) = (locked_provider().await, Folder::empty());
    let server = folder.serve().await;
    let link = server.link().await;
    assert_error(
        &link.refusal(INFERENCE, "model.get", json!({})).await,
        Code::NoModel,
        &["mountbus model connect"],
    );

    let before = folder.contents();
    let refusal = link.refusal(INFERENCE, CONNECT, as_work(&provider, "k-wrong-0001")).await;
    assert_error(&refusal, Code::KeyRefused, &["Incorrect API key provided: (hidden)", "not stored"]);
    assert_eq!(folder.contents().keys().collect::<Vec<_>>(), before.keys().collect::<Vec<_>>());

    let connected = link.ask(INFERENCE, CONNECT, as_work(&provider, &format!(" {KEY}\r\n"))).await;
    assert_eq!((&connected["model"], &connected["keyStore"]), (&json!("work/small"), &json!("file")));
    assert_mentions(connected["warning"].as_str().unwrap(), &["unencrypted", "keys.json"]);
    let trials = provider.requests().into_iter().filter(|request| request.line.starts_with("POST"));
    assert_eq!(trials.map(|request| request.body["max_tokens"].clone()).collect::<Vec<_>>(), [32]);
    for mount in [CONFIG, INFERENCE] {
        assert!(!link.ask(mount, "$snapshot", json!({})).await.to_string().contains(KEY));
    }
    drop(link);
    assert!(!server.stop().await.stderr.contains(KEY));

    assert_eq!(folder.run(&["send", "hi"]).await.success(), "re: hi\n");
    assert_eq!(folder.files_holding(KEY), [folder.path("keys.json").display().to_string()]);
    assert_eq!(folder.path("keys.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    folder.run(&["model", "disconnect", "work"]).await.success();
    assert_eq!(folder.files_holding(KEY), [""; 0]);
    assert_mentions(&folder.run(&["send", "hi"]).await.stderr, &["no_model"]);
}

#[tokio::test]
async fn a_key_never_follows_its_provider_to_another_address() {
    let (provider, chat) = (locked_provider().await, Chat::on_disk().await);
    chat.ask(INFERENCE, CONNECT, as_work(&provider, KEY)).await;
    chat.set("providers.work.base_url", &*chat.provider.url).await;
    let chat = chat.restart().await;
    chat.turn(json!({"text": "hi"})).await.assert_failed(
        "",
        Code::KeyRefused,
        &["is not sent to", "mountbus model connect work"],
    );

    chat.set("providers.plain", json!({"base_url": provider.url, "api_key": KEY})).await;
    chat.ask(INFERENCE, CONNECT, json!({"provider": "plain", "baseUrl": chat.provider.url})).await;
    assert_eq!(chat.turn(json!({"text": "hi"})).await, Outcome::complete("re: hi"));
    assert!(chat.provider.requests().iter().all(|request| request.authorization.is_none()));

    let hosts_own = Chat::with("providers.mock.api_key = \"k-of-the-host\"").await;
    let moved = json!({"provider": "mock", "baseUrl": chat.provider.url});
    assert_error(&hosts_own.refusal(INFERENCE, CONNECT, moved).await, Code::BadPayload, &["another address"]);
}

#[tokio::test]
async fn a_stored_key_is_kept_from_the_model_even_before_it_is_used() {
    let (provider, chat) = (locked_provider().await, Chat::on_disk().await);
    let mut request = as_work(&provider, KEY);
    request["keepDefault"] = true.into();
    chat.ask(INFERENCE, CONNECT, request).await;
    let chat = chat.restart().await;
    chat.turn(json!({"text": "hi", "target": CONFIG, "snapshotTree": {"leaked": KEY}})).await;
    let shown = chat.provider.last().prompt();
    assert!(shown.contains("leaked") && !shown.contains(KEY), "{shown}");
}

#[tokio::test]
async fn bad_requests_and_agents_are_refused_before_anything_is_sent() {
    let chat = Chat::start().await;
    let url = &chat.provider.url;
    for (request, code, reason) in [
        (json!({"provider": "a.b", "baseUrl": url}), Code::BadPayload, "letters"),
        (json!({"provider": "local", "baseUrl": url}), Code::BadPayload, "built-in"),
        (json!({"provider": "work"}), Code::BadPayload, "base URL"),
        (json!({"provider": "work", "baseUrl": "work.example"}), Code::BadConfig, "whole address"),
        (json!({"provider": "work", "baseUrl": url, "key": " "}), Code::BadPayload, "pasted"),
        (json!({"provider": "work", "baseUrl": url, "key": "two words"}), Code::KeyRefused, "spaces"),
    ] {
        assert_error(&chat.refusal(INFERENCE, CONNECT, request).await, code, &[reason]);
    }
    let agent = Caller { agent: Some(Mount::parse("agents.a").unwrap()), ..Caller::default() };
    let agent = Link::direct(chat.bus().with_caller(agent));
    assert_eq!(agent.refusal(INFERENCE, CONNECT, as_work(&chat.provider, KEY)).await.code, Code::Forbidden);
    assert_eq!(
        agent.refusal(INFERENCE, "provider.disconnect", json!({"provider": "mock"})).await.code,
        Code::Forbidden
    );
    assert!(chat.provider.requests().is_empty());
}

#[tokio::test]
async fn an_ollama_is_offered_while_it_runs() {
    let ollama = Provider::start().await;
    let host = ollama.url.trim_start_matches("http://").trim_end_matches("/v1");
    let folder =
        Folder::empty().variable("OLLAMA_HOST", host).variable("MOUNTBUS_PICKER__FIND_OLLAMA", "true");
    let offers = folder.run(&["call", INFERENCE, "offers.list"]).await.json();
    assert_eq!(offers["ollama"], json!({"baseUrl": ollama.url, "models": ["small"]}));
    assert_mentions(&column(&offers["presets"], "name").to_string(), &["anthropic", "llamacpp"]);

    assert_eq!(folder.run(&["model", "connect", "ollama"]).await.success(), "ollama/small\n");
    assert_eq!(folder.run(&["model", "list"]).await.success(), "ollama/small  (default)\n");
    folder.run(&["model", "default", "ollama/large"]).await.success();
    assert_eq!(folder.run(&["model", "default"]).await.success(), "ollama/large\n");
    assert_mentions(&folder.run(&["model", "default", "local/nobody/nothing"]).await.stderr, &["no_model"]);
}

#[tokio::test]
async fn a_switch_in_mid_turn_applies_from_the_next_message() {
    let (chat, other, gate) = (Chat::start().await, locked_provider().await, Gate::default());
    chat.provider.will(Script::stream().token("a").wait(&gate).token("b").finish());
    let mut turn = chat.prompt(json!({"text": "one"})).await;
    turn.until_text("a").await;
    assert_eq!(chat.ask(INFERENCE, CONNECT, as_work(&other, KEY)).await["keyStore"], "memory");
    gate.open();
    assert_eq!(turn.outcome().await, Outcome::complete("ab"));
    chat.follow_up(&turn.session(), "two").await;
    assert_eq!(other.last().dialogue(), ["user: one", "assistant: ab", "user: two"]);
}
