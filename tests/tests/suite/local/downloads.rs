use mountbus::{Caller, Code, Mount};
use mountbus_tests::{
    Chat, Exchange, Folder, Hub, HubFault::*, LOCAL, Link, TinyModel, assert_error, assert_mentions, column,
    eventually,
};
use serde_json::{Value, json};

use super::{asking, complete, start};

const MODEL: &str = Hub::REPOSITORY;
const FILE: &str = "models/acme+tiny/tiny-Q8_0.gguf";

fn saying(words: &str) -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("README.md", b"Read me.".into()),
        ("tiny-Q8_0.gguf", TinyModel::reciting(&[words.as_bytes()]).gguf()),
    ]
}

async fn with_hub(files: Vec<(&str, Vec<u8>)>) -> (Chat, Hub) {
    let (chat, hub) = (start().await, Hub::start(files).await);
    chat.set("local.hub", &*hub.url).await;
    (chat, hub)
}

async fn plan(chat: &Chat, model: &str) -> Value {
    chat.ask(LOCAL, "plan", json!({"model": model})).await
}

async fn pull(chat: &Chat) -> Exchange {
    chat.send(LOCAL, "pull", json!({"model": MODEL, "consent": plan(chat, MODEL).await["terms"]})).await
}

async fn installed(chat: &Chat) -> Value {
    column(&chat.ask(LOCAL, "catalogue", json!(null)).await["installed"], "model")
}

#[tokio::test]
async fn the_command_asks_first_then_pulls_answers_and_removes() {
    let hub = Hub::start(saying("Hello.")).await;
    let folder = Folder::empty().variable("HF_ENDPOINT", &hub.url).variable("HF_TOKEN", "hf_a_made_up_token");
    let unasked = folder.run(&["model", "pull", MODEL]).await;
    assert_eq!((unasked.code, hub.starts()), (Some(1), vec![]));
    let place = folder.path("models/acme+tiny").display().to_string();
    assert_mentions(&unasked.stderr, &[" MB", &format!("{}/{MODEL}", hub.url), &place, "mit", "--yes"]);
    assert!(!folder.path("models").exists());

    assert_eq!(folder.run(&["model", "pull", MODEL, "--yes"]).await.success(), "local/acme/Tiny\n");
    assert_eq!(folder.run(&["send", "hi"]).await.success().trim(), "Hello.");
    for (path, authorization) in &hub.state.lock().authorizations {
        assert_eq!(
            authorization.as_deref(),
            Some("Bearer hf_a_made_up_token").filter(|_| !path.starts_with("/files"))
        );
    }
    assert!(!folder.run(&["config"]).await.success().contains("made_up"));
    assert_eq!(folder.files_holding("made_up"), [""; 0]);

    folder.run(&["model", "remove", "LOCAL/ACME/tiny"]).await.success();
    assert!(!folder.path("models/acme+tiny").exists());
    assert_eq!(folder.run(&["config", "get", "default_model"]).await.json(), Value::Null);
    assert_mentions(&folder.run(&["model", "remove", MODEL]).await.stderr, &["not installed"]);
}

#[tokio::test]
async fn after_ctrl_c_or_a_kill_the_next_pull_goes_on_from_there() {
    let hub = Hub::start(saying("Hello.")).await;
    let folder = Folder::empty().variable("HF_ENDPOINT", &hub.url);
    for (signal, code, bytes) in [("INT", Some(130), 1000), ("KILL", None, 2000)] {
        hub.will([StallAfter(1000)]);
        let pulling = folder.spawn(&["model", "pull", MODEL, "--yes"]);
        let is_part = |(path, held): (std::path::PathBuf, Vec<u8>)| {
            path.extension() == Some("part".as_ref()) && held.len() == bytes
        };
        eventually("the first bytes", async || folder.contents().into_iter().any(is_part)).await;
        pulling.signal(signal).await;
        assert_eq!(pulling.output().await.code, code);
    }
    let resumed = folder.run(&["model", "pull", MODEL, "-y"]).await;
    assert_mentions(&resumed.stderr, &["2.00 kB is here already", "is the default"]);
    assert_eq!(hub.starts(), [0, 1000, 2000]);
}

#[tokio::test]
async fn an_added_model_stays_where_it_is() {
    let folder = Folder::empty();
    folder.write("My Model (1).GGUF", &saying("Hello.")[1].1);
    folder.write("models/other/other.gguf", &saying("Bye.")[1].1);
    let [path, other] =
        ["My Model (1).GGUF", "models/other/other.gguf"].map(|name| folder.path(name).display().to_string());
    assert_eq!(folder.run(&["model", "add", &path]).await.success(), "local/My-Model--1\n");
    assert_mentions(
        &folder.run(&["model", "add", &other, "--name", "my-model--1"]).await.stderr,
        &["already"],
    );
    folder.run(&["model", "add", &other]).await.success();
    assert_eq!(folder.run(&["send", "hi"]).await.success().trim(), "Hello.");
    folder.run(&["model", "remove", "other"]).await.success();
    assert!(folder.path("models/other/other.gguf").exists());
}

#[tokio::test]
async fn nothing_is_fetched_without_a_persons_consent_to_the_terms_as_they_are() {
    let (chat, hub) = with_hub(saying("Hello.")).await;
    let terms = plan(&chat, MODEL).await["terms"].take();
    let agent = Link::direct(
        chat.bus().with_caller(Caller { agent: Mount::parse("agents.a").ok(), ..Caller::user("local") }),
    );
    for op in ["pull", "add", "remove"] {
        let payload = json!({"model": MODEL, "consent": terms, "path": chat.folder().path("a.gguf")});
        assert_eq!(agent.refusal(LOCAL, op, payload).await.code, Code::Forbidden, "{op}");
    }
    assert_error(&chat.refusal(LOCAL, "pull", json!({"model": MODEL})).await, Code::Denied, &["consent"]);
    hub.publish(saying("A longer greeting, which makes the file longer by more than its padding."));
    assert_eq!(
        chat.refusal(LOCAL, "pull", json!({"model": MODEL, "consent": terms})).await.code,
        Code::Denied
    );
    assert_eq!(hub.starts(), [0; 0]);
}

#[tokio::test]
async fn a_bad_line_is_ridden_out() {
    let (chat, hub) = with_hub(saying("Hello.")).await;
    let mut events = chat.send(LOCAL, "$subscribe", json!(null)).await.acknowledged().await;
    hub.will([DropAfter(100), Status(503), DropAfter(2_000_000), IgnoreRange]);
    let mut pulling = pull(&chat).await;
    assert_eq!(pulling.outcome().await.reason, "complete");
    assert_eq!(hub.starts(), [0, 100, 100, 2_000_100]);
    let last = &pulling.frames[pulling.frames.len() - 2]["payload"]["value"];
    assert_eq!(last["doneBytes"], saying("Hello.")[1].1.len());
    assert_eq!(events.item().await, json!({"change": "installed", "model": "local/acme/Tiny"}));
    assert_eq!(complete(&chat, asking(MODEL, "hi")).await.text, "Hello.");
}

#[tokio::test]
async fn a_pull_that_fails_installs_nothing_and_says_why() {
    let (chat, hub) = with_hub(saying("Hello.")).await;
    for (faults, code, facts) in [
        (vec![FlipAByte], Code::ProviderFailed, ["SHA-256", "pull again"]),
        (vec![Status(403)], Code::NoModel, ["gated", "HF_TOKEN"]),
        (vec![DropAfter(0); 4], Code::ProviderUnreachable, [&*hub.url, "network"]),
    ] {
        hub.will(faults);
        pull(&chat).await.outcome().await.assert_failed("", code, &facts);
        assert_eq!(
            (installed(&chat).await, plan(&chat, MODEL).await["haveBytes"].take()),
            (json!([]), json!(0))
        );
    }
    hub.publish(vec![("tiny.gguf", b"Not a model.".into())]);
    pull(&chat).await.outcome().await.assert_failed(
        "",
        Code::ProviderFailed,
        &["not a GGUF", "model remove"],
    );
    assert_eq!(chat.ask(LOCAL, "remove", json!({"model": MODEL})).await["freedBytes"], 12);
}

#[tokio::test]
async fn pulling_again_fetches_only_what_is_damaged_or_has_changed() {
    let (chat, hub) = with_hub(saying("Hello.")).await;
    let pulled = async || (pull(&chat).await.outcome().await.reason, hub.starts());
    assert_eq!([pulled().await, pulled().await], [("complete".into(), vec![0]), ("complete".into(), vec![])]);
    chat.folder().write(FILE, &saying("Jello.")[1].1);
    assert_eq!(pulled().await.1, [0]);
    assert_eq!(complete(&chat, asking(MODEL, "hi")).await.text, "Hello.");

    hub.publish(saying("Newer."));
    hub.will([StallAfter(1000)]);
    let mut stalled = pull(&chat).await.acknowledged().await;
    tokio::select! { _ = stalled.outcome() => panic!("it ended"), () = eventually("its request", async || hub.starts() == [0]) => {} }
    assert_eq!(pull(&chat).await.refusal().await.code, Code::Busy);
    assert_eq!(chat.refusal(LOCAL, "remove", json!({"model": MODEL})).await.code, Code::Busy);
    drop(stalled);
    assert_eq!(complete(&chat, asking(MODEL, "hi")).await.text, "Hello.");

    hub.publish(TinyModel::reciting(&[b"Newest."]).safetensors());
    assert_eq!(pulled().await.1, [0; 5]);
    assert_eq!(complete(&chat, asking(MODEL, "hi")).await.text, "Newest.");
    assert_eq!(std::fs::read_dir(chat.folder().path("models/acme+tiny")).unwrap().count(), 6);
}

#[tokio::test]
async fn a_plan_chooses_the_files_and_refuses_what_cannot_work() {
    let names = ["t-F16.gguf", "t-Q8_0.gguf", "t.q4_k_m.gguf", "mmproj-Q4_K_M.gguf", "../up-Q6_K.gguf"];
    let (chat, hub) = with_hub(names.map(|name| (name, vec![0])).into()).await;
    assert_eq!(plan(&chat, " https://huggingface.co/acme/Tiny/ ").await["files"], json!(["t.q4_k_m.gguf"]));
    assert_eq!(plan(&chat, "local/acme/Tiny:f16").await["files"], json!(["t-F16.gguf"]));
    let refusal = async |model: &str| chat.refusal(LOCAL, "plan", json!({"model": model})).await;
    assert_error(&refusal("acme/Tiny:Q6_K").await, Code::NoModel, &["t-F16.gguf, t-Q8_0.gguf"]);
    assert_error(&refusal("acme/Missing").await, Code::NoModel, &["check the name"]);
    for name in ["", "..", "acme/../Tiny", "acme/Tiny/more", "acme/Tiny?x", "Tiny"] {
        assert_error(&refusal(name).await, Code::NoModel, &["OWNER/REPO"]);
    }
    hub.state.lock().tree[2]["size"] = json!(1u64 << 60);
    assert_error(&refusal(MODEL).await, Code::Storage, &["MB on the disk", "is free"]);
    hub.state.lock().about["gguf"] = json!({"architecture": "mamba"});
    assert_error(&refusal(MODEL).await, Code::ProviderFailed, &["`mamba`"]);
    hub.state.lock().tree = json!("A sign-in page");
    assert_error(&refusal(MODEL).await, Code::ProviderFailed, &["HF_ENDPOINT"]);
}
