use mountbus::Code;
use mountbus_tests::{AGENTS, Chat, TinyModel, eventually};
use serde_json::{Value, json};

use super::{add, asking, begin, complete, start_with, state, tokens};

async fn endless() -> Chat {
    let chat = start_with(&TinyModel::reciting(&[b"tick ", b"tock ", b"tick "])).await;
    chat.set("local", json!({"max_reply_tokens": 1 << 18, "context_tokens": 1 << 18})).await;
    chat
}

async fn until(chat: &Chat, field: &str, value: Value) {
    eventually(&format!("{field} to be {value}"), async || state(chat).await[field] == value).await;
}

#[tokio::test]
async fn a_cancel_stops_the_model_in_a_reply_and_in_a_long_prompt() {
    let chat = endless().await;
    // Either would go on for many minutes.
    for (text, is_speaking) in [("hi".into(), true), ("a ".repeat(125_000), false)] {
        let mut turn = chat.prompt(json!({"text": text, "model": "local/tiny"})).await;
        until(&chat, "running", json!(1)).await;
        turn.until(|so_far| !is_speaking || so_far.text.contains("tock")).await;
        chat.ask(AGENTS, "$cancel", json!({"turnId": turn.turn()})).await;
        let outcome = turn.outcome().await;
        assert_eq!((&*outcome.reason, outcome.text.is_empty()), ("cancelled", !is_speaking));
        until(&chat, "running", json!(0)).await;
    }
}

#[tokio::test]
async fn four_replies_run_side_by_side_and_the_rest_wait_in_order_up_to_a_limit() {
    let (chat, mut running, mut waiting) = (endless().await, Vec::new(), Vec::new());
    for _ in 0..4 {
        running.push(begin(&chat, asking("tiny", "hi")).await);
        running.last_mut().unwrap().until(|so_far| so_far.text.contains("tock")).await;
    }
    for ahead in 4..68 {
        let mut reply = begin(&chat, asking("tiny", "hi")).await;
        let notice = &reply.next().await.unwrap()["payload"];
        assert_eq!(notice["text"], format!("Waiting for the model local/tiny: {ahead} before this reply."));
        waiting.push(reply);
    }
    complete(&chat, asking("tiny", "hi")).await.assert_failed("", Code::Overloaded, &["64 replies waiting"]);

    running.pop();
    waiting[0].until(|so_far| so_far.text.contains("tock")).await;
    let now = state(&chat).await;
    assert_eq!(json!([now["running"], now["waiting"]]), json!([4, 63]));
    drop((running, waiting));
    until(&chat, "running", json!(0)).await;
}

#[tokio::test]
async fn another_model_waits_for_the_first_and_then_takes_its_place() {
    let chat = endless().await;
    add(&chat, "other", &TinyModel::reciting(&[b"Me."]).gguf()).await;
    let mut first = begin(&chat, asking("tiny", "hi")).await;
    first.until(|so_far| !so_far.text.is_empty()).await;
    let mut second = begin(&chat, asking("other", "hi")).await;
    assert_eq!(second.next().await.unwrap()["payload"]["kind"], "notice");
    drop(first);
    assert_eq!(second.outcome().await.text, "Me.");
    assert_eq!(state(&chat).await["inMemory"], "local/other");
}

#[tokio::test]
async fn a_model_is_in_memory_only_from_its_first_reply_until_it_is_idle() {
    let chat = start_with(&TinyModel::reciting(&[b"Yes."])).await;
    assert_eq!(state(&chat).await["inMemory"], Value::Null);
    complete(&chat, asking("tiny", "hi")).await;
    assert_eq!(state(&chat).await["inMemory"], "local/tiny");
    chat.set("local.idle_secs", 0).await;
    assert_ne!(tokens(&complete(&chat, asking("tiny", "hi")).await, "cached"), 0);
    until(&chat, "inMemory", Value::Null).await;
    assert_eq!(tokens(&complete(&chat, asking("tiny", "hi")).await, "cached"), 0);
}
