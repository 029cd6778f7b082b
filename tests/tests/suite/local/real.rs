//! SmolLM2 from the real hub, and llama.cpp as the judge of the arithmetic. `scripts/install-llama-cpp` provides it.

use std::path::{Path, PathBuf};

use mountbus_tests::{Chat, Folder, LOCAL, Outcome, Process, TinyModel, http_client, outside};
use serde_json::{Value, json};

use super::{asking, complete, start, tokens};

const FIRST_TOKENS: usize = 16;
/// Of two tokens this close in log-probability, either may be chosen.
const TIE: f64 = 0.1;
/// With a quantised file llama.cpp also rounds its activations to 8 bits. On SmolLM2 that moves the gap between two
/// tokens by up to this much from what it gives itself for the same weights as floats.
const ROUNDED_TIE: f64 = 0.8;

fn llama_cpp() -> Option<PathBuf> {
    outside::installed("llama.cpp")
}

#[tokio::test]
async fn from_an_empty_home_smollm2_is_pulled_and_streams_an_answer() {
    let Some(_) = llama_cpp() else { return };
    let folder = Folder::empty().reaching_the_hub();
    folder
        .spawn(&["model", "pull", "HuggingFaceTB/SmolLM2-135M-Instruct", "--yes"])
        .slow_output()
        .await
        .success();

    let folder = folder
        .variable("MOUNTBUS_LOCAL__TEMPERATURE", "0")
        .variable("MOUNTBUS_LOCAL__MAX_REPLY_TOKENS", "24");
    let server = folder.serve().await;
    let link = server.link().await;
    let mut turn = link.prompt(json!({"text": "What is the capital of France?"})).await;
    let first = turn.outcome().await;
    assert!(first.text.contains("Paris"), "{first:?}");
    let streamed = |frame: &&Value| !Outcome::of(std::slice::from_ref(frame)).text.is_empty();
    assert!(turn.frames.iter().filter(streamed).count() > 1, "{:#?}", turn.frames);

    let second = link.follow_up(&turn.session(), "And what is the capital of Italy?").await;
    assert!(second.text.contains("Rome"), "{second:?}");
    assert!(tokens(&second, "cached") >= tokens(&first, "input"), "{first:?} {second:?}");
    server.stop().await;
}

#[tokio::test]
async fn greedy_output_agrees_with_llama_cpp_on_smollm2() {
    let Some(folder) = llama_cpp() else { return };
    let long = "The lighthouse keeper counted 1,204 ships in 1999, and wrote each name down. ".repeat(8)
        + "What did he count?";
    let prompts = [
        "What is the capital of France?",
        "Write a Python function that adds two numbers.",
        "Explain why the sky is blue.",
        "Translate \"Grüße, 世界 🙂\" into English, if it isn't.",
        &long,
    ];
    let chat = start().await;
    let [unquantised, quantised] = ["F16", "Q8_0"].map(|quant| folder.join(format!("smollm2-{quant}.gguf")));
    let floats = convert(&chat, &folder, &quantised, "F32").await;
    compare(&chat, &folder, [&unquantised; 2], TIE, &prompts).await;
    compare(&chat, &folder, [&quantised; 2], ROUNDED_TIE, &prompts).await;
    compare(&chat, &folder, [&quantised, &floats], TIE, &prompts).await;
}

#[tokio::test]
async fn every_architecture_and_encoding_agrees_with_llama_cpp() {
    let Some(folder) = llama_cpp() else { return };
    let long = "It's 12121 a.m.,\n\n  a 'sa' 21. ".repeat(8);
    let (chat, prompts) =
        (start().await, ["Hello", "Why is the sea salty?", "as 1212's  a\n", "Grüße, 世界", &long]);
    for (architecture, words, quants) in [
        ("llama", "llama-bpe", &["F16", "Q4_0", "Q4_1"][..]),
        ("qwen2", "smollm", &["BF16", "Q5_0", "Q5_1"]),
        ("qwen3", "qwen2", &["Q8_0", "Q4_K_M", "Q5_K_M", "Q6_K"]),
    ] {
        let mut model = TinyModel::merging(architecture, "as12'. \n");
        (model.words, model.is_stretched) = (words, architecture == "llama");
        chat.folder().write("made.gguf", model.gguf());
        for quant in quants {
            let file = convert(&chat, &folder, &chat.folder().path("made.gguf"), quant).await;
            let floats = convert(&chat, &folder, &file, "F32").await;
            compare(&chat, &folder, [&file, &floats], TIE, &prompts).await;
        }
    }
}

async fn convert(chat: &Chat, folder: &Path, from: &Path, quant: &str) -> PathBuf {
    let to = chat.folder().path(&format!("{quant}.gguf"));
    let arguments = ["--allow-requantize", from.to_str().unwrap(), to.to_str().unwrap(), quant, "1"];
    Process::spawn(folder.join("bin/llama-quantize"), &arguments, &[]).output().await.success();
    to
}

/// The files are ours and llama.cpp's. The replies may part only at a tie, and most of their tokens come before any.
async fn compare(chat: &Chat, folder: &Path, [file, judged_by]: [&Path; 2], tie: f64, prompts: &[&str]) {
    let arguments = [
        "--model",
        judged_by.to_str().unwrap(),
        "--port",
        "0",
        "--threads",
        "1",
        "--ctx-size",
        "1024",
        "--offline",
    ];
    let mut server = Process::spawn(folder.join("bin/llama-server"), &arguments, &[]);
    let log = server.until_stderr("slots are idle").await;
    let url =
        log.split_whitespace().rfind(|word| word.starts_with("http://127.0.0.1:")).expect("its address");
    let added = chat.ask(LOCAL, "add", json!({"path": file})).await;
    let model = added["model"].as_str().unwrap().trim_start_matches("local/");

    let (mut agreed, mut total) = (0, 0);
    for prompt in prompts {
        let request = json!({
            "messages": [{"role": "user", "content": prompt}],
            "temperature": 0, "max_tokens": FIRST_TOKENS, "logprobs": true, "top_logprobs": 4,
        });
        let response = http_client()
            .post(format!("{url}/v1/chat/completions"))
            .body(request.to_string())
            .send()
            .await
            .unwrap();
        let theirs: Value = serde_json::from_slice(&response.bytes().await.unwrap()).unwrap();
        let mut completion = asking(model, prompt);
        completion["maxOutputTokens"] = FIRST_TOKENS.into();
        let ours = complete(chat, completion).await;
        assert_eq!(tokens(&ours, "input"), theirs["usage"]["prompt_tokens"], "{model}: {prompt} {theirs}");

        let (steps, mut rest) =
            (theirs["choices"][0]["logprobs"]["content"].as_array().unwrap(), &*ours.text);
        total += steps.len();
        for step in steps {
            let text = |choice: &Value| choice["token"].as_str().unwrap().to_owned();
            let Some(after) = rest.strip_prefix(&text(step)) else {
                let is_tied = |other: &Value| {
                    step["logprob"].as_f64().unwrap() - other["logprob"].as_f64().unwrap() < tie
                };
                let mut tied = step["top_logprobs"].as_array().unwrap().iter().filter(|other| is_tied(other));
                assert!(
                    tied.any(|other| rest.starts_with(&text(other))),
                    "{model}: {rest:?} of {:?} for {step}",
                    ours.text
                );
                break;
            };
            (rest, agreed) = (after, agreed + 1);
        }
    }
    println!("{model}: {agreed} of {total} tokens came before any difference");
    assert!(2 * agreed > total, "{model}: {agreed} of {total}");
    server.kill().await;
}
