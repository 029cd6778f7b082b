use mountbus::Code;
use mountbus_tests::{
    AGENTS, CONFIG, Chat, Folder, Provider, Script, assert_error, assert_mentions, column, event, eventually,
};
use serde_json::{Value, json};

use super::{PRICED, report, reporting, total, using};

async fn cost_of(chat: &Chat, model: &str, script: Script) -> Value {
    chat.provider.will(script);
    chat.turn(json!({"text": "hi", "model": model})).await.usage.expect("usage")["cost"].take()
}

#[tokio::test]
async fn a_reply_is_priced_by_the_settings_with_its_cached_part_apart() {
    let chat = Chat::with(PRICED).await;
    let usage = json!({"prompt_tokens": 3000, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 2000}});
    chat.provider.will(reporting(Script::stream().token("ok"), usage));
    let session = chat.begin("hi").await;
    assert_eq!(chat.transcript(&session).await["messages"][1]["usage"]["cost"], 0.0062);
    let spent = json!({"calls": 1, "inputTokens": 3000, "outputTokens": 5, "cachedTokens": 2000, "cost": 0.0062, "unpricedCalls": 0, "estimatedCalls": 0});
    assert_eq!(total(&chat).await, spent);
}

#[tokio::test]
async fn a_gateway_takes_list_prices_only_when_told_to_and_its_own_figure_wins() {
    let chat = Chat::start().await;
    assert_eq!(cost_of(&chat, "mock/gpt-4o", using(1000, 100)).await, Value::Null);
    chat.set("spend.prices", json!([{"model": "mock/*", "like": "openai"}])).await;
    assert_eq!(cost_of(&chat, "mock/gpt-4o", using(1000, 100)).await, 0.0035);
    assert_eq!(cost_of(&chat, "mock/unheard-of", using(1000, 100)).await, Value::Null);
    let own = json!({"prompt_tokens": 1000, "completion_tokens": 100, "cost": 0.5});
    assert_eq!(cost_of(&chat, "mock/gpt-4o", reporting(Script::stream().token("ok"), own)).await, 0.5);
    let total = total(&chat).await;
    assert_eq!((&total["cost"], &total["unpricedCalls"]), (&json!(0.5035), &json!(2)));
}

#[tokio::test]
async fn a_local_ollama_is_free_but_for_its_cloud_models() {
    let chat = Chat::start().await;
    chat.set("providers.ollama.base_url", &*chat.provider.url).await;
    assert_eq!(cost_of(&chat, "ollama/qwen3", using(9, 9)).await, 0.0);
    assert_eq!(cost_of(&chat, "ollama/gpt-oss:120b-cloud", using(9, 9)).await, Value::Null);
}

#[tokio::test]
async fn a_call_without_usage_is_estimated_unless_it_was_turned_away() {
    let chat = Chat::with(PRICED).await;
    chat.provider.will(Script::error(401, "no"));
    chat.begin("hi").await;
    assert_eq!(total(&chat).await["calls"], 0);

    chat.provider.will(Script::stream().token("123456789").disconnect());
    let failed = chat.turn(json!({"text": "hi"})).await.usage.expect("an estimate");
    assert_eq!((&failed["estimated"], &failed["outputTokens"]), (&json!(true), &json!(3)));

    chat.provider.will(Script::stream().token("123456").hang());
    let mut turn = chat.prompt(json!({"text": "hi"})).await;
    turn.until_text("123456").await;
    assert_eq!(total(&chat).await["calls"], 1, "a running call is not counted yet");
    chat.ask(AGENTS, "$cancel", json!({"turnId": turn.turn()})).await;
    eventually("the cancelled call to count", async || total(&chat).await["estimatedCalls"] == 2).await;
    let total = total(&chat).await;
    assert_eq!(total["outputTokens"], 5);
    assert!(total["cost"].as_f64().unwrap() > 0.005, "the input counts too: {total}");
}

#[tokio::test]
async fn output_that_came_after_the_last_report_of_a_failed_call_is_estimated() {
    let chat = Chat::with(PRICED).await;
    let early = format!(
        "data: {}\n\n",
        json!({"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 1}})
    );
    chat.provider.will(Script::stream().write(early).token(&"abc".repeat(50)).disconnect());
    chat.begin("hi").await;
    let total = total(&chat).await;
    assert_eq!((&total["cost"], &total["estimatedCalls"]), (&json!(0.051), &json!(1)));
}

#[tokio::test]
async fn rows_are_told_apart_as_asked_and_each_user_sees_their_own() {
    let chat = Chat::with(PRICED).await;
    chat.provider.will(using(0, 1)).will(using(0, 2)).will(using(0, 4)).will(using(0, 8));
    let session = chat.begin("one").await;
    chat.turn(json!({"text": "two", "sessionId": session, "model": "mock/large"})).await;
    chat.begin("three").await;
    chat.as_user("other").begin("four").await;

    let by_model = report(&chat, json!({"by": ["day", "agent", "model"], "days": 2})).await;
    assert_eq!(column(&by_model["rows"], "model"), json!(["mock/large", "mock/small"]));
    assert_eq!(column(&by_model["rows"], "cost"), json!([0.002, 0.005]));
    assert_eq!(column(&by_model["rows"], "agent"), json!([AGENTS, AGENTS]));
    assert_eq!(report(&chat, json!({"sessionId": session})).await["total"]["cost"], 0.003);
    assert_eq!(total(&chat.as_user("other")).await["cost"], 0.008);
}

#[tokio::test]
async fn the_count_survives_a_kill_and_the_command_shows_it() {
    let provider = Provider::start().await;
    let folder = Folder::empty();
    folder.write("config.toml", provider.settings() + PRICED);
    assert_mentions(&folder.run(&["usage"]).await.stderr, &["No model has been used"]);
    let server = folder.serve().await;
    let link = server.link().await;
    provider.will(using(1000, 20)).will(Script::stream().token("a").hang());
    let session = link.begin("one").await;
    link.prompt(json!({"text": "two"})).await.until_text("a").await;
    server.kill().await;

    let all = folder.run(&["usage", "--json"]).await.json();
    assert_eq!((&all["total"]["calls"], &all["total"]["estimatedCalls"]), (&json!(2), &json!(1)));
    let table = folder.run(&["usage", "--by", "model"]).await;
    assert_mentions(table.success(), &["mock/small", "~$0.021"]);
    let replies = folder.run(&["usage", "--session", &session]).await;
    let words: Vec<_> = replies.success().lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(words, ["1", "mock/small", "1", "1000", "0", "20", "$0.0210"]);
}

#[tokio::test]
async fn faulty_prices_and_caps_are_refused_with_the_reason() {
    let chat = Chat::start().await;
    for (key, value, reason) in [
        ("spend.day_cap", json!(-1), "amount of dollars"),
        ("spend.day_cap", json!("NaN"), "amount of dollars"),
        ("spend.prices", json!([{"model": "mock/small", "input": 1}]), "`output`"),
        ("spend.prices", json!([{"model": "small", "input": 1, "output": 1}]), "provider/model"),
    ] {
        let refusal = chat.refusal(CONFIG, "set", json!({"key": key, "value": value})).await;
        assert_error(&refusal, Code::BadConfig, &[key, reason]);
    }
    chat.set("spend.day_cap", " $2.50").await;
    assert_eq!(
        report(&chat, json!({})).await["caps"],
        json!([{"setting": "spend.day_cap", "limit": 2.5, "spent": 0.0}])
    );
}

#[tokio::test]
async fn a_turn_with_tools_costs_the_sum_of_its_steps_and_a_cap_holds_each() {
    let chat = Chat::with(&format!("{PRICED}spend.max_output_tokens = 100\nspend.day_cap = 0.35\n")).await;
    let step = || {
        let call = json!({"index": 0, "id": "a", "function": {"name": "no_such_tool", "arguments": "{}"}});
        let script = Script::stream().write(event(json!({"tool_calls": [call]}), None));
        reporting(script, json!({"prompt_tokens": 0, "completion_tokens": 100}))
    };
    chat.provider.will(step()).will(step()).will(step());
    let reply = chat.transcript(&chat.begin("hi").await).await["messages"][1].take();
    assert_eq!(
        (&reply["usage"]["cost"], &reply["done"]["error"]["code"]),
        (&json!(0.3), &json!("cap_reached"))
    );
}

#[tokio::test]
async fn arguments_that_never_became_a_call_are_counted() {
    let chat = Chat::with(PRICED).await;
    let call = json!({"index": 0, "id": "a", "function": {"name": "f", "arguments": "x".repeat(3000)}});
    chat.provider.will(
        Script::stream().write(mountbus_tests::event(json!({"tool_calls": [call]}), None)).disconnect(),
    );
    assert_eq!(chat.turn(json!({"text": "hi"})).await.reason, "error");
    assert!(total(&chat).await["outputTokens"].as_u64().unwrap() >= 1000);
}

#[tokio::test]
async fn a_reported_cost_of_zero_does_not_make_a_priced_call_free() {
    let chat = Chat::with(PRICED).await;
    chat.provider.will(reporting(
        Script::stream().token("ok"),
        json!({"prompt_tokens": 0, "completion_tokens": 500, "cost": 0}),
    ));
    chat.turn(json!({"text": "hi"})).await;
    assert_eq!(total(&chat).await["cost"], 0.5);
}

#[tokio::test]
async fn a_check_of_the_provider_is_held_to_the_cap() {
    let chat = Chat::with(&format!("{PRICED}spend.day_cap = 0")).await;
    let status = chat.ask(mountbus_tests::INFERENCE, "status.get", json!({"model": "mock/unlisted"})).await;
    assert_eq!(status["error"]["code"], "cap_reached");
    assert!(chat.provider.requests().iter().all(|request| request.line.starts_with("GET")));
}
