//! Providers that are named after a vendor. None is asked at its own address.

use mountbus_tests::{CONFIG, Folder, assert_mentions, event};

use super::*;

#[tokio::test]
async fn a_preset_needs_only_to_be_named() {
    let chat = Chat::start().await;
    let unnamed = chat.refusal(INFERENCE, "model.get", json!({"model": "kimi/any"})).await;
    assert_mentions(&unnamed.message, &["mountbus model connect kimi"]);
    for (name, kind, address) in [
        ("openai", "responses", "https://api.openai.com/v1"),
        ("openai-chat", "openai", "https://api.openai.com/v1"),
        ("anthropic", "anthropic", "https://api.anthropic.com/v1"),
        ("google", "gemini", "https://generativelanguage.googleapis.com/v1beta"),
        ("xai", "responses", "https://api.x.ai/v1"),
        ("openrouter", "openai", "https://openrouter.ai/api/v1"),
        ("kimi", "openai", "https://api.moonshot.ai/v1"),
        ("ollama", "openai", "http://127.0.0.1:11434/v1"),
        ("llamacpp", "openai", "http://127.0.0.1:8080/v1"),
    ] {
        chat.set("default_model", format!("{}/any", name.to_uppercase())).await;
        let provider = chat.ask(CONFIG, "get", json!({"key": format!("providers.{name}")})).await;
        assert_eq!(json!([provider["kind"], provider["base_url"]]), json!([kind, address]), "{provider}");
    }
}

#[tokio::test]
async fn a_usual_key_goes_only_to_the_address_that_it_was_made_for() {
    let folder = Folder::empty().variable("OPENAI_API_KEY", "sk-usual");
    let setting = async |key: &str| {
        let providers = folder.run(&["call", CONFIG, "get", r#"{"key": "providers"}"#]).await.json();
        assert_eq!(providers.as_object().unwrap().len(), 1, "{providers}");
        json!([providers["openai"]["kind"], providers["openai"][key]])
    };
    assert_eq!(setting("api_key_env").await, json!(["responses", "OPENAI_API_KEY"]));
    folder.run(&["config", "set", "providers.openai.base_url", "http://gateway.invalid/v1"]).await.success();
    assert_eq!(setting("api_key_env").await, json!(["openai", null]));
}

#[tokio::test]
async fn the_address_of_a_messages_server_may_lack_its_version_or_have_the_whole_path() {
    let chat = speaking(Format::Messages).await;
    for address in [chat.provider.url.replace("/v1", ""), format!("{}/messages", chat.provider.url)] {
        chat.set("providers.mock.base_url", address).await;
        accepted(&chat, after_hi(&[])).await;
    }
}

#[tokio::test]
async fn each_vendor_of_chat_completions_is_asked_in_its_own_words() {
    let (chat, session) = (Chat::start().await, "0199c5f0-0000-7000-8000-000000000000");
    for (name, expected) in [
        ("mock", json!({"reasoning_effort": "none", "max_tokens": 99})),
        (
            "openai-chat",
            json!({"reasoning_effort": "none", "max_completion_tokens": 99, "prompt_cache_key": session}),
        ),
        (
            "openrouter",
            json!({"reasoning": {"effort": "none"}, "max_tokens": 99, "prompt_cache_key": session, "cache_control": {"type": "ephemeral"}}),
        ),
        (
            "kimi",
            json!({"thinking": {"type": "disabled"}, "reasoning_effort": "low", "max_tokens": 99, "prompt_cache_key": session}),
        ),
        ("llamacpp", json!({"chat_template_kwargs": {"enable_thinking": false}, "max_tokens": 99})),
    ] {
        chat.set(&format!("providers.{name}.base_url"), &*chat.provider.url).await;
        chat.set(&format!("providers.{name}.thinking"), "off").await;
        let completion = json!({"model": format!("{name}/claude"), "messages": [user("hi")], "maxOutputTokens": 99, "sessionId": session});
        let mut sent = accepted(&chat, completion).await;
        sent.as_object_mut()
            .unwrap()
            .retain(|field, _| !["model", "messages", "stream", "stream_options"].contains(&&**field));
        assert_eq!(sent, expected);
    }
    let words = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.";
    refused(&chat, &[words], json!({"messages": [user("hi")], "maxOutputTokens": 99})).await;
    assert_eq!(chat.provider.last().body["max_completion_tokens"], 99);
}

#[tokio::test]
async fn each_vendors_way_to_count_and_to_charge_is_read() {
    let chat = Chat::start().await;
    for (usage, expected) in [
        (
            json!({"prompt_tokens": 9.0, "completion_tokens": 4.0, "prompt_tokens_details": null}),
            json!([9, 0, 4, null]),
        ),
        (
            json!({"prompt_tokens": 9, "completion_tokens": 4, "cached_tokens": 3, "cost": 0.5}),
            json!([9, 3, 4, 0.5]),
        ),
        (
            json!({"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 13, "cost_in_usd_ticks": 2.5e9}),
            json!([9, 0, 4, 0.25]),
        ),
        (
            json!({"prompt_tokens": 9, "cost": 0.5, "is_byok": true, "cost_details": {"upstream_inference_cost": 2}}),
            json!([9, 0, 0, 2.5]),
        ),
    ] {
        let body =
            event(json!({"content": "a"}), Some("stop")) + &format!("data: {}\n\n", json!({"usage": usage}));
        let read = split(&chat, &body).await.outcome.usage.unwrap();
        assert_eq!(
            json!(["inputTokens", "cachedTokens", "outputTokens", "cost"].map(|field| &read[field])),
            expected
        );
    }
}
