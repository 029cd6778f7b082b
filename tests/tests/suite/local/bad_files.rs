//! Whatever is wrong with a model or a prompt is named, and the next reply works.

use mountbus::Code;
use mountbus_tests::{Chat, LOCAL, TinyModel, assert_error};
use serde_json::json;

use super::{add, asking, complete, start, start_with};

fn replaced(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let at = bytes.windows(from.len()).position(|window| window == from.as_bytes()).expect("it is there");
    [&bytes[..at], to.as_bytes(), &bytes[at + from.len()..]].concat()
}

async fn assert_lives(chat: &Chat) {
    add(chat, "sound", &TinyModel::reciting(&[b"Yes."]).gguf()).await;
    assert_eq!(complete(chat, asking("sound", "hi")).await.text, "Yes.");
}

#[tokio::test]
async fn a_bad_gguf_file_is_refused_when_it_is_added_and_when_it_goes_bad_later() {
    let sound = TinyModel::random("qwen3").gguf();
    let with = |change: fn(&mut TinyModel)| {
        let mut model = TinyModel::random("qwen3");
        change(&mut model);
        model.gguf()
    };
    let cases = [
        (Vec::new(), "not a GGUF file"),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "not a GGUF file"),
        ([b"GGUF", &[9, 0, 0, 0][..]].concat(), "version 9"),
        ([&sound[..8], &[0xff; 8], &sound[16..]].concat(), "header gives a length"),
        (sound[..1000].to_vec(), "ends too soon"),
        (sound[..sound.len() - 1].to_vec(), "ends before its tensor blk.1.ffn_down"),
        (replaced(&sound, "blk.1.ffn_up", "blk.1.ffn_no"), "no tensor blk.1.ffn_up"),
        (replaced(&sound, "head_count_kv", "head_count_xx"), "should have [512, 256]"),
        (replaced(&sound, "chat_template", "chat_xxxxxxxx"), "no chat template"),
        (with(|model| model.architecture = "mamba"), "architecture is `mamba`"),
        (with(|model| model.words = "tekken"), "`tekken`"),
        (with(|model| model.template = "{% if".into()), "chat template that failed"),
    ];
    let chat = start().await;
    add(&chat, "tiny", &sound).await;
    for (bytes, cause) in cases {
        chat.folder().write("tiny.gguf", bytes);
        let added = chat
            .refusal(LOCAL, "add", json!({"path": chat.folder().path("tiny.gguf"), "name": "again"}))
            .await;
        assert_error(&added, Code::ProviderFailed, &["local/again", cause]);
        complete(&chat, asking("tiny", "hi")).await.assert_failed(
            "",
            Code::ProviderFailed,
            &["local/tiny", cause],
        );
    }
    chat.folder().write("tiny.gguf", [&sound[..sound.len() - 4], &f32::NAN.to_le_bytes()].concat());
    complete(&chat, asking("tiny", "hi")).await.assert_failed(
        "",
        Code::ProviderFailed,
        &["not numbers", "pull it again"],
    );
    std::fs::remove_file(chat.folder().path("tiny.gguf")).unwrap();
    complete(&chat, asking("tiny", "hi")).await.assert_failed("", Code::ProviderFailed, &["cannot be read"]);
    assert_lives(&chat).await;
}

#[tokio::test]
async fn no_flipped_byte_of_a_header_causes_a_panic() {
    let (chat, mut random) = (start().await, fastrand::Rng::with_seed(3));
    chat.set("local", json!({"max_reply_tokens": 1, "idle_secs": 0})).await;
    let sound = TinyModel::random("llama").gguf();
    add(&chat, "tiny", &sound).await;
    let header = sound.windows(14).position(|window| window == b"blk.1.ffn_down").unwrap() + 50;
    for _ in 0..100 {
        let (mut bytes, at) = (sound.clone(), random.usize(..header));
        bytes[at] ^= 1 << random.u8(..8);
        chat.folder().write("tiny.gguf", bytes);
        let error = complete(&chat, asking("tiny", "hi")).await.error;
        assert!(error.as_ref().is_none_or(|error| error.code != Code::Panicked), "byte {at}: {error:?}");
    }
}

#[tokio::test]
async fn a_bad_folder_or_path_is_refused() {
    let (chat, files) = (start().await, TinyModel::random("llama").safetensors());
    let refusal = async |path| chat.refusal(LOCAL, "add", json!({"path": path})).await;
    for (spoilt, bytes, cause) in [
        ("config.json", &b"[1]"[..], "config.json"),
        ("config.json", br#"{"model_type": "gpt2"}"#, "architecture is `gpt2`"),
        ("tokenizer.json", b"{}", "its tokenizer fails"),
        ("tokenizer_config.json", b"{}", "no chat template"),
        (files[4].0, b"<html>Not found</html>", "not a safetensors file"),
        (files[4].0, &files[4].1[..100_000], "ends before its tensor"),
    ] {
        files.iter().for_each(|(name, bytes)| chat.folder().write(&format!("folder/{name}"), bytes));
        chat.folder().write(&format!("folder/{spoilt}"), bytes);
        assert_error(&refusal(chat.folder().path("folder")).await, Code::ProviderFailed, &[cause]);
    }
    assert_error(
        &refusal(chat.folder().path("nowhere")).await,
        Code::BadPayload,
        &["nowhere", "No such file"],
    );
    assert_error(&refusal(chat.folder().path("store")).await, Code::BadPayload, &["no GGUF file"]);
    assert_error(&refusal("tiny.gguf".into()).await, Code::BadPayload, &["absolute"]);
    assert_eq!(chat.ask(LOCAL, "catalogue", json!(null)).await["installed"], json!([]));
}

#[tokio::test]
async fn a_prompt_past_the_context_is_refused_and_a_reply_stops_at_its_end() {
    let chat = start_with(&TinyModel::random("qwen2")).await;
    chat.set("local.context_tokens", 100).await;
    let outcome = complete(&chat, asking("tiny", &"a".repeat(82))).await;
    outcome.assert_failed(
        "",
        Code::ContextTooLong,
        &["context of 100 tokens", "has 100", "local.context_tokens"],
    );
    complete(&chat, asking("tiny", &"a".repeat(1 << 20))).await.assert_failed(
        "",
        Code::ContextTooLong,
        &["far more"],
    );
    let outcome = complete(&chat, asking("tiny", &"a".repeat(80))).await;
    assert_eq!((&*outcome.reason, outcome.text.len()), ("length", 2));
}

#[tokio::test]
async fn too_little_memory_is_reported_for_the_weights_and_for_the_cache() {
    let chat = start_with(&TinyModel::random("qwen2")).await;
    let facts = ["MB more memory", "local.max_memory_mb"];
    chat.set("local.max_memory_mb", 1).await;
    complete(&chat, asking("tiny", "hi")).await.assert_failed("", Code::ProviderFailed, &facts);
    chat.set("local.max_memory_mb", 4).await;
    complete(&chat, asking("tiny", &"a".repeat(5000))).await.assert_failed("", Code::ProviderFailed, &facts);
    // Each fits only once the cache of the one before has been given up.
    for letter in ["b", "c"] {
        assert_eq!(complete(&chat, asking("tiny", &letter.repeat(700))).await.reason, "length");
    }
}

#[tokio::test]
async fn a_template_that_never_ends_is_stopped() {
    let mut model = TinyModel::random("llama");
    model.template = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}".into();
    let chat = start_with(&model).await;
    complete(&chat, asking("tiny", "hi")).await.assert_failed("", Code::ProviderFailed, &["chat template"]);
    assert_lives(&chat).await;
}

#[tokio::test]
async fn a_template_that_nests_as_deeply_as_it_can_overflows_no_stack() {
    let nested =
        "{% set ns = namespace(l=[]) %}{% for i in range(90000) %}{% set ns.l = [ns.l] %}{% endfor %}";
    for template in [nested.into(), format!("{{{{ 1{} + missing() }}}}", "|abs".repeat(16_000))] {
        let mut model = TinyModel::random("llama");
        model.template = template;
        let chat = start_with(&model).await;
        complete(&chat, asking("tiny", "hi")).await.assert_failed(
            "",
            Code::ProviderFailed,
            &["chat template"],
        );
        assert_lives(&chat).await;
    }
}
