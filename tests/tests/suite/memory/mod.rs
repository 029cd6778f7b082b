//! Notes, topics and search by meaning. `scripts/install-minilm` provides the model and its reference.

mod accuracy;
mod command_line;
mod embedding;
mod notes;
mod recall;
mod search;
mod topics;

use std::path::PathBuf;

use mountbus::protocol::local::EMBEDDING_MODEL;
use mountbus_tests::{Exchange, LOCAL, Link, column, outside};
use serde_json::{Value, json};

const MEMORY: &str = "system.memory";
const TOPICS: &str = "system.topics";

fn minilm() -> Option<PathBuf> {
    outside::installed("minilm")
}

/// False if the model is not on this machine.
async fn add_model(link: &Link) -> bool {
    let Some(folder) = minilm() else { return false };
    link.ask(LOCAL, "add", json!({"path": folder.join("model"), "name": EMBEDDING_MODEL})).await;
    true
}

async fn keep(link: &Link, text: &str) -> Value {
    link.ask(MEMORY, "save", json!({"text": text})).await["noteId"].take()
}

async fn recall(link: &Link, query: Value) -> Value {
    column(&link.ask(MEMORY, "recall", query).await["notes"], "text")
}

async fn whole_turn(link: &Link, prompt: Value) -> Exchange {
    let mut turn = link.prompt(prompt).await;
    assert_eq!(turn.outcome().await.reason, "complete", "{:#?}", turn.frames);
    turn
}
