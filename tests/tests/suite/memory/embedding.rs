//! The real all-MiniLM-L6-v2.

use std::fs;

use mountbus::{
    Code,
    protocol::local::{EMBED, EMBEDDING_MODEL, Embed},
};
use mountbus_tests::{
    CONFIG, Chat, Folder, INFERENCE, LOCAL, Process, assert_error, assert_mentions, eventually, outside,
};
use serde_json::{Value, json};

use super::{MEMORY, add_model, keep, minilm, recall};

#[tokio::test]
async fn vectors_agree_with_onnx_runtime() {
    let (chat, Some(folder)) = (Chat::on_disk().await, minilm()) else { return };
    add_model(&chat).await;
    let long = "The quick brown fox jumps over the lazy dog, again and again. ".repeat(40);
    let texts = [
        "Hello",
        "",
        "The production database is PostgreSQL 15, on db-main-2.",
        "Café déjà-vu: Ærø, naïve\tÜBER\r\nstraße!",
        "今天修复订单问题 🙂 and [SEP] inside",
        "fn main() { println!(\"{:?}\", xs[0]); } // pneumonoultramicroscopicsilicovolcanoconiosis",
        &long,
    ];
    let script = outside::in_repository("tests/reference/minilm.py");
    let arguments = [script.to_str().unwrap(), folder.to_str().unwrap(), &json!(texts).to_string()];
    let reference =
        Process::spawn(folder.join("python/bin/python"), &arguments, &[]).slow_output().await.json();
    let reference: Vec<Vec<f32>> = serde_json::from_value(reference).unwrap();

    let embed = Embed { texts: texts.map(String::from).into(), at_leisure: false };
    let ours = chat.bus().ask(LOCAL, EMBED, embed).await.unwrap();
    assert_eq!((ours.len(), ours[0].len(), reference.len()), (texts.len(), 384, texts.len()));
    for ((ours, theirs), text) in ours.iter().zip(&reference).zip(texts) {
        let farthest = ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        let cosine: f32 = ours.iter().zip(theirs).map(|(a, b)| a * b).sum();
        println!("cosine {cosine:.7}, farthest {farthest:.6}: {text:.30}");
        assert!(farthest < 1e-3 && cosine > 0.9999, "{text}");
    }
}

#[tokio::test]
async fn notes_go_by_keyword_until_the_model_comes_and_again_once_it_goes() {
    let chat = Chat::on_disk().await;
    keep(&chat, "I am allergic to peanuts").await;
    keep(&chat, "今天修复订单问题").await;
    let by_meaning = json!({"text": "Which foods must I avoid?"});
    assert_eq!(recall(&chat, by_meaning.clone()).await, json!([]));
    assert_eq!(chat.ask(MEMORY, "status.get", json!(null)).await["needs"], EMBEDDING_MODEL);
    if !add_model(&chat).await {
        return;
    }
    eventually("the notes to be embedded", async || {
        chat.ask(MEMORY, "status.get", json!(null)).await["unembedded"] == 0
    })
    .await;
    let chat = chat.restart().await;
    assert_eq!(recall(&chat, by_meaning.clone()).await, json!(["I am allergic to peanuts"]));
    assert_eq!(recall(&chat, json!({"text": "订单"})).await, json!(["今天修复订单问题"]));
    assert_eq!(recall(&chat, json!({"text": "明年去北京旅游"})).await, json!([]));
    assert!(!chat.ask(INFERENCE, "models.list", json!(null)).await.to_string().contains("MiniLM"));

    chat.ask(LOCAL, "remove", json!({"model": EMBEDDING_MODEL})).await;
    assert_eq!(recall(&chat, by_meaning).await, json!([]));
    assert_eq!(recall(&chat, json!({"text": "peanut"})).await, json!(["I am allergic to peanuts"]));
}

#[tokio::test]
async fn a_damaged_model_is_refused() {
    let (chat, Some(folder)) = (Chat::on_disk().await, minilm()) else { return };
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        let bytes = fs::read(folder.join("model").join(name)).unwrap();
        chat.folder().write(&format!("copy/{name}"), &bytes[..bytes.len().min(1 << 20)]);
    }
    let refusal = chat
        .refusal(LOCAL, "add", json!({"path": chat.folder().path("copy"), "name": EMBEDDING_MODEL}))
        .await;
    assert_error(&refusal, Code::ProviderFailed, &["damaged"]);
}

#[tokio::test]
async fn it_is_fetched_from_the_hub_only_with_consent_and_is_no_chat_model() {
    let Some(_) = minilm() else { return };
    let folder = Folder::empty().reaching_the_hub();
    folder.run(&["memory", "add", "The dog takes a tablet each month"]).await.success();
    let refused = folder.run(&["memory", "setup"]).await;
    assert_mentions(&refused.stderr, &["all-MiniLM-L6-v2", "MB", "--yes"]);
    assert!(refused.code == Some(1) && !folder.path("models").exists());

    folder.spawn(&["memory", "setup", "--yes"]).slow_output().await.success();
    assert_mentions(folder.run(&["memory", "recall", "my pet's medicine"]).await.success(), &["The dog"]);
    assert_eq!(folder.run(&["call", CONFIG, "get", r#"{"key":"default_model"}"#]).await.json(), Value::Null);
}
