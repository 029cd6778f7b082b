//! The built-in model.

mod bad_files;
mod downloads;
mod queue;
mod real;
mod replies;

use mountbus_tests::{Chat, Exchange, INFERENCE, LOCAL, Outcome, TinyModel};
use serde_json::{Value, json};

/// With one thread, since the tests run side by side, and the likeliest token every time.
async fn start() -> Chat {
    let chat = Chat::on_disk().await;
    chat.set("local", json!({"threads": 1, "temperature": 0, "max_reply_tokens": 24})).await;
    chat
}

async fn start_with(model: &TinyModel) -> Chat {
    let chat = start().await;
    add(&chat, "tiny", &model.gguf()).await;
    chat
}

async fn add(chat: &Chat, name: &str, gguf: &[u8]) {
    let file = format!("{name}.gguf");
    chat.folder().write(&file, gguf);
    chat.ask(LOCAL, "add", json!({"path": chat.folder().path(&file)})).await;
}

fn asking(model: &str, text: &str) -> Value {
    json!({"model": format!("local/{model}"), "messages": [{"role": "user", "text": text}]})
}

async fn begin(chat: &Chat, completion: Value) -> Exchange {
    chat.send(INFERENCE, "complete", completion).await.acknowledged().await
}

async fn complete(chat: &Chat, completion: Value) -> Outcome {
    begin(chat, completion).await.outcome().await
}

#[track_caller]
fn tokens(outcome: &Outcome, kind: &str) -> u64 {
    outcome
        .usage
        .as_ref()
        .and_then(|usage| usage[format!("{kind}Tokens")].as_u64())
        .unwrap_or_else(|| panic!("{outcome:?}"))
}

async fn state(chat: &Chat) -> Value {
    chat.ask(LOCAL, "$snapshot", json!({})).await["snapshotTree"]["state"].take()
}
