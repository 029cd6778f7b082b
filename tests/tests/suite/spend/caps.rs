use futures::{StreamExt, future::join_all, stream::FuturesUnordered};
use mountbus::{Caller, Code, Mount};
use mountbus_tests::{
    AGENTS, Chat, Exchange, Folder, Gate, INFERENCE, Link, Outcome, Provider, Script, assert_mentions,
    column, event, eventually,
};
use serde_json::{Value, json};

use super::{PRICED, report, reporting, total, using};

/// The worst case of a call is then ten cents, and a little for its input.
fn capped(dollars: f64) -> String {
    format!("{PRICED}spend.max_output_tokens = 100\nspend.day_cap = {dollars}\n")
}

fn bound(provider: &Provider) -> Value {
    let body = provider.last().body;
    body.get("max_tokens").unwrap_or(&body["max_completion_tokens"]).clone()
}

/// Starts fifty turns whose replies wait at a gate, and opens it once ten have reached the provider.
async fn fifty_at_once(chat: &Chat, output_tokens: u64) -> Vec<Outcome> {
    let gate = Gate::default();
    for _ in 0..50 {
        let usage = json!({"prompt_tokens": 100, "completion_tokens": output_tokens});
        chat.provider.will(reporting(Script::stream().wait(&gate).token("ok"), usage));
    }
    let mut turns = join_all((0..50).map(|_| chat.prompt(json!({"text": "hi"})))).await;
    let waiting = async |turn: &Exchange| {
        let mut again = chat.send(AGENTS, "$resume", json!({"turnId": turn.turn()})).await;
        again.next().await;
        again.next().await.is_some_and(|frame| frame.to_string().contains("spend cap"))
    };
    let first_words = turns.iter().map(|turn| Box::pin(waiting(turn)));
    let mut first_words: FuturesUnordered<_> = first_words.collect();
    let mut held = 0;
    while held < 40 {
        held += usize::from(first_words.next().await.expect("forty wait"));
    }
    drop(first_words);
    eventually("ten requests", async || chat.provider.requests().len() >= 10).await;
    assert_eq!(chat.provider.requests().len(), 10);
    gate.open();
    join_all(turns.iter_mut().map(|turn| turn.outcome())).await
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_turns_at_once_never_pass_a_cap_that_allows_ten() {
    let chat = Chat::with(&capped(1.05)).await;
    let (complete, refused): (Vec<_>, Vec<_>) =
        fifty_at_once(&chat, 100).await.into_iter().partition(|outcome| outcome.reason == "complete");
    assert_eq!((complete.len(), chat.provider.requests().len()), (10, 10));
    for outcome in refused {
        outcome.assert_failed("", Code::CapReached, &["$1.05", "spend.day_cap"]);
    }
    assert_eq!((bound(&chat.provider), total(&chat).await["cost"].take()), (json!(100), json!(1.001)));
}

#[tokio::test(flavor = "multi_thread")]
async fn turns_that_only_might_have_passed_the_cap_wait_and_then_run() {
    let chat = Chat::with(&capped(1.05)).await;
    assert!(fifty_at_once(&chat, 1).await.iter().all(|outcome| outcome.reason == "complete"));
    assert_eq!(total(&chat).await["cost"], 0.055);
}

#[tokio::test]
async fn near_the_cap_a_reply_is_shortened_to_what_is_left() {
    let chat = Chat::with(&format!("{PRICED}spend.day_cap = 0.5\n")).await;
    chat.provider
        .will(Script::stream().token("a").write(event(json!({}), Some("length")) + "data: [DONE]\n\n"));
    let outcome = chat.turn(json!({"text": "hi"})).await;
    let tokens = bound(&chat.provider).as_u64().expect("a bound");
    assert!((490..500).contains(&tokens), "{tokens}");
    assert_mentions(&outcome.notices.concat(), &[&format!("{tokens} tokens"), "Raise the cap"]);
}

#[tokio::test]
async fn an_unknown_price_is_refused_and_a_free_model_is_not_held() {
    let chat = Chat::with("spend.day_cap = 0\n").await;
    chat.turn(json!({"text": "hi"})).await.assert_failed(
        "",
        Code::PriceUnknown,
        &["mock/small", "unknown", "spend.prices"],
    );
    assert!(chat.provider.requests().is_empty());
    chat.set("spend.prices", json!([{"model": "Mock/Small", "input": 0, "output": 0}])).await;
    assert_eq!(chat.turn(json!({"text": "hi"})).await, Outcome::complete("re: hi"));
    assert_eq!(bound(&chat.provider), Value::Null);
}

#[tokio::test]
async fn each_agent_has_its_own_cap_and_spending_before_the_cap_was_set_counts() {
    let chat = Chat::with(&format!("{PRICED}spend.max_output_tokens = 100\n")).await;
    let ask = async |agent: &str| {
        let caller = Caller { agent: Some(Mount::parse(agent).unwrap()), ..Caller::default() };
        let completion = json!({"messages": [{"role": "user", "text": "hi"}]});
        Link::direct(chat.bus().with_caller(caller))
            .send(INFERENCE, "complete", completion)
            .await
            .outcome()
            .await
    };
    chat.provider.improvise(|_| using(0, 100));
    ask("agents.a").await;
    chat.set("spend", json!({"agent_day_cap": 0.15, "agent_day_caps": {"b": 0.25}})).await;
    ask("agents.a").await.assert_failed("", Code::CapReached, &["agents.a", "spend.agent_day_cap "]);
    for _ in 0..2 {
        assert_eq!(ask("agents.b").await.reason, "complete");
    }
    ask("agents.b").await.assert_failed("", Code::CapReached, &["spend.agent_day_caps.b"]);
    let caps = report(&chat, json!({})).await["caps"].take();
    assert_eq!(column(&caps, "spent"), json!([0.1, 0.2, 0.0]));
}

#[tokio::test]
async fn a_call_that_a_kill_cut_short_counts_as_its_worst_case_but_only_on_its_day() {
    let provider = Provider::start().await;
    let folder = Folder::empty();
    folder.write("config.toml", provider.settings() + &capped(0.15));
    let server = folder.serve().await;
    provider.will(Script::stream().token("a").hang());
    server.link().await.prompt(json!({"text": "hi"})).await.until_text("a").await;
    server.kill().await;
    let refused = folder.run(&["send", "hi"]).await;
    assert_eq!(refused.code, Some(1));
    assert_mentions(&refused.stderr, &["cap_reached", "$0.10", "mountbus config set spend.day_cap"]);

    let mut line: Value = serde_json::from_str(&folder.read("usage.jsonl")).unwrap();
    line["at"] = (line["at"].as_i64().unwrap() - 26 * 3_600_000).into();
    folder.write("usage.jsonl", format!("{line}\n"));
    assert_eq!(folder.run(&["send", "hi"]).await.success(), "re: hi\n");
}
