//! A real model behind a real server. `scripts/install-ollama` provides both.

use std::{
    env, fs,
    io::{Write, stderr},
    panic::{AssertUnwindSafe, resume_unwind},
    path::PathBuf,
};

use futures::FutureExt;
use mountbus_tests::{Folder, Outcome, Process};
use serde_json::Value;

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

#[tokio::test]
async fn a_real_model_streams_an_answer_and_after_a_restart_is_sent_the_first_exchange() {
    let Some((ollama, url)) = start().await else {
        let complaint = "OLLAMA IS NOT INSTALLED, SO NO REAL MODEL WAS TESTED. Run scripts/install-ollama.";
        assert!(env::var_os("CI").is_none(), "{complaint}");
        // `eprintln!` would be captured, and hidden with the output of every test that passes.
        return writeln!(stderr(), "\n{complaint}").unwrap();
    };
    let checked = AssertUnwindSafe(converse(&url)).catch_unwind().await;
    // Pass or fail: the kill that a drop sends would leave its model's process behind.
    ollama.signal("TERM").await;
    ollama.output().await;
    checked.unwrap_or_else(|failure| resume_unwind(failure));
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
