//! A real model behind a real server. `scripts/install-ollama` provides both.

use std::{
    env, fs,
    panic::{AssertUnwindSafe, resume_unwind},
    path::PathBuf,
};

use futures::FutureExt;
use mountbus_tests::{Chat, Folder, INFERENCE, Outcome, Process, assert_mentions, http_client, outside};
use serde_json::{Value, json};

use crate::wire::sessions::Clock;

const KINDS: [&str; 3] = ["openai", "anthropic", "responses"];

/// Starts Ollama on a free port, and returns its address.
async fn start() -> Option<(Process, String)> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache =
        variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))?.join("mountbus-tests");
    let program = fs::read_to_string(cache.join("ollama-ready")).ok()?;
    let (home, models) = (cache.display().to_string(), cache.join("ollama-models").display().to_string());
    let variables = [
        ("HOME", &*home),
        ("OLLAMA_MODELS", &models),
        ("OLLAMA_HOST", "127.0.0.1:0"),
        ("OLLAMA_NO_CLOUD", "1"),
    ];
    let mut ollama = Process::spawn(
        program.trim(),
        &["serve"],
        &variables.map(|(name, value)| (name.into(), value.into())),
    );
    let log = ollama.until_stderr(" (version").await;
    let address =
        log.split_once("Listening on ").and_then(|(_, rest)| rest.split(' ').next()).expect("its address");
    Some((ollama, format!("http://{address}/v1")))
}

/// Each run is a process of its own, so all that a later one knows comes from the disk.
async fn send(folder: &Folder, arguments: &[&str]) -> (Vec<Value>, u64) {
    let output = folder.spawn(&[&["send", "--json"], arguments].concat()).slow_output().await;
    let frames: Vec<Value> =
        output.success().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let input_tokens =
        Outcome::of(&frames).usage.expect("Ollama reports usage")["inputTokens"].as_u64().unwrap();
    (frames, input_tokens)
}

async fn with_ollama(check: impl AsyncFnOnce(&str)) {
    let Some((ollama, url)) = start().await.or_else(|| outside::missing("Ollama")) else { return };
    let checked = AssertUnwindSafe(check(&url)).catch_unwind().await;
    // Pass or fail: the kill that a drop sends would leave its model's process behind.
    ollama.signal("TERM").await;
    ollama.output().await;
    checked.unwrap_or_else(|failure| resume_unwind(failure));
}

#[tokio::test]
async fn a_real_model_streams_an_answer_and_after_a_restart_is_sent_the_first_exchange() {
    with_ollama(converse).await;
}

async fn converse(url: &str) {
    const QUESTION: &str = "Describe the sea in one sentence.";
    const SEQUEL: &str = "Say it again.";
    let folder = Folder::empty();
    folder.run(&["config", "set", "providers.ollama.base_url", url]).await.success();
    folder.run(&["config", "set", "default_model", "ollama/smollm2"]).await.success();
    let status = folder.run(&["call", "system.inference", "status.get"]).await;

    let (first, first_input) = send(&folder, &[QUESTION]).await;
    let session = first[0]["payload"]["sessionId"].as_str().unwrap();
    let (_, second_input) = send(&folder, &["--session", session, SEQUEL]).await;
    let (_, sequel_alone) = send(&folder, &[SEQUEL]).await;
    let (answer, exported) =
        (Outcome::of(&first), folder.run(&["export", session, "--format", "json"]).await);

    assert_eq!(status.json()["ok"], true);
    assert!(first.iter().filter(|frame| frame["payload"]["kind"] == "token").count() > 1, "{first:#?}");
    assert_eq!(exported.json()["messages"][1]["text"], answer.text);
    // The model's own count of its input: the whole first request, the answer, and then some.
    let answer_tokens = answer.usage.unwrap()["outputTokens"].as_u64().unwrap();
    assert!(
        second_input > first_input + answer_tokens && second_input > sequel_alone + answer_tokens,
        "{first_input} in and {answer_tokens} out, then {second_input} in; {sequel_alone} with no history"
    );
}

/// A provider for each of Ollama's formats, named `as-` and the kind, and a mount with a tool.
async fn in_each_format(url: &str) -> Chat {
    let provider = |kind| format!("providers.as-{kind} = {{ kind = {kind:?}, base_url = {url:?} }}\n");
    let chat = Chat::with(&KINDS.map(provider).concat()).await;
    chat.bus().mount("clock", || Clock).await.unwrap();
    chat
}

/// The same weights, perhaps under another template. A line's end or a full stop ends its replies.
async fn derive(url: &str, model: &str, template: Option<&str>) {
    // These APIs override the model's temperature, but not this.
    let parameters = json!({"top_k": 1, "stop": ["<|im_end|>", ".", "\n"]});
    let body = json!({"model": model, "from": "smollm2", "template": template, "parameters": parameters, "stream": false});
    let created = http_client().post(url.replace("/v1", "/api/create")).body(body.to_string()).send().await;
    created.unwrap().error_for_status().unwrap();
}

#[tokio::test]
async fn in_each_format_a_model_without_tools_is_listed_and_answers() {
    with_ollama(async |url| {
        derive(url, "smollm2-greedy", None).await;
let chat = in_each_format(url).await; let listed = chat.ask(INFERENCE, "models.list", json!({})).await;
        let tool = json!({"name": "now", "description": "The time.", "parameters": {}});
        let mut answers = Vec::new();
        for model in KINDS.map(|kind| format!("as-{kind}/smollm2-greedy")) {
            assert_mentions(&listed["models"].to_string(), &[&model]);
            assert_eq!(chat.ask(INFERENCE, "status.get", json!({"model": model})).await["ok"], true);
            let messages = json!([{"role": "system", "text": "Be brief."}, {"role": "user", "text": "Describe the sea."}]);
            let completion = json!({"model": model, "messages": messages, "tools": [tool], "maxOutputTokens": 16});
            let outcome = chat.send(INFERENCE, "complete", completion).await.outcome().await;
            assert_mentions(&outcome.notices.concat(), &["without tools"]);
            let usage = outcome.usage.expect("Ollama reports usage");
            answers.push((outcome.text, usage["inputTokens"].clone(), usage["outputTokens"].clone()));
        }
        // The model is greedy, so it was asked the very same each time.
        assert!(answers[0].0.len() > 10 && answers.iter().all(|answer| *answer == answers[0]), "{answers:#?}");
    })
    .await;
}

#[tokio::test]
async fn a_session_moves_across_the_formats_with_tool_calls_in_its_history() {
    // The model is too small to choose a tool. So after a prompt it is led to copy out a call, which Ollama reads as
    // one, and after a result it is shown the real history.
    const CALL: &str = r#"{"name": "clock__now", "arguments": {}}"#;
    let ask = format!("<|im_start|>user\nRepeat: {CALL}<|im_end|>\n<|im_start|>assistant\n");
    let lesson = format!("{ask}{CALL}<|im_end|>\n").repeat(5) + &ask;
    let template = [
        "{{ $last := \"\" }}{{ range .Messages }}{{ $last = .Role }}{{ end }}{{ if and .Tools (eq $last \"user\") }}",
        &lesson,
        "{{ else }}{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}",
        r#"{{ if .ToolCalls }}{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}{{ end }}"#,
        "<|im_end|>\n{{ end }}<|im_start|>assistant\nThe clock says that it is{{ end }}",
    ];
    with_ollama(async |url| {
        derive(url, "smollm2-calling", Some(&template.concat())).await;
        let (chat, mut session, mut inputs) = (in_each_format(url).await, Value::Null, Vec::new());
        for kind in KINDS.into_iter().chain(["openai"]) {
            let model = format!("as-{kind}/smollm2-calling");
            let mut turn = chat
                .prompt(json!({"text": "When?", "target": "clock", "model": model, "sessionId": session}))
                .await;
            assert_eq!(turn.next_of("tool_call").await["op"], "now");
            assert_eq!(turn.next_of("tool_result").await["output"], "noon");
            inputs.push(turn.next_of("usage").await["inputTokens"].as_u64().unwrap());
            let outcome = turn.outcome().await;
            assert_eq!((&*outcome.reason, outcome.notices), ("complete", vec![]), "{kind}");
            session = turn.session().into();
        }
        // By the model's own count, each turn adds at least a call and its result.
        assert!(inputs.windows(2).all(|pair| pair[1] > pair[0] + 30), "{inputs:?}");
    })
    .await;
}

#[tokio::test]
async fn in_each_format_thinking_is_told_from_the_answer() {
    // Ollama finds the tags in the template, and sees that the prompt leaves one open.
    let template = "{{ range .Messages }}{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}{{ end }}<think>";
    with_ollama(async |url| {
        derive(url, "smollm2-thinking", Some(template)).await;
        let chat = in_each_format(url).await;
        for kind in KINDS {
            chat.set(&format!("providers.as-{kind}.thinking"), "low").await;
            let messages = json!([{"role": "user", "text": "The sea is"}]);
            let completion = json!({"model": format!("as-{kind}/smollm2-thinking"), "messages": messages, "maxOutputTokens": 16});
            let outcome = chat.send(INFERENCE, "complete", completion).await.outcome().await;
            assert!(!outcome.thinking.is_empty() && outcome.text.is_empty() && outcome.notices.is_empty(), "{kind}: {outcome:?}");
        }
    })
    .await;
}
