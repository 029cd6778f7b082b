//! Stateless mounts on several nodes.

use futures::future::join_all;
use mountbus_tests::{Chat, Folder, LOCAL, Nats, TinyModel, eventually};
use serde_json::json;

use super::entry;
use crate::runtime::probe::{Log, Probe};

#[tokio::test]
async fn calls_are_spread_over_the_workers_and_each_runs_once() {
    let nats = Nats::start().await;
    let front = Chat::with(&nats.node("front", &[])).await;
    let mut workers = Vec::new();
    for name in ["w1", "w2", "w3"] {
        // The last one's settings say what the others' code does.
        let setting = if name == "w3" { "cluster.stateless = ['work']" } else { "" };
        let (worker, log) = (Chat::with(&(nats.node(name, &["work"]) + setting)).await, Log::default());
        let mounting = Probe::at(&worker.bus(), "work", &log);
        if name == "w3" { mounting } else { mounting.stateless() }.await.unwrap();
        workers.push((worker, log));
    }
    eventually("three workers", async || entry(&front, "work").await["nodes"] == json!(["w1", "w2", "w3"]))
        .await;
    let send = async |round: &str| {
        let notes: Vec<_> = (0..150).map(|n| format!("{round} {n:03}")).collect();
        join_all(notes.iter().map(|note| front.ask("work", "note", json!(note)))).await;
        notes
    };
    let sent = send("first").await;
    let mut done: Vec<_> = workers.iter().flat_map(|(_, log)| log.lines()).collect();
    done.sort();
    assert_eq!(done, sent);
    assert!(workers.iter().all(|(_, log)| !log.lines().is_empty()));

    workers[0].0.ask("work", "note", json!("its own")).await;
    assert_eq!(workers[0].1.lines().last().unwrap(), "its own");
    workers.pop().unwrap().0.app.shutdown().await;
    eventually("two workers", async || entry(&front, "work").await["nodes"] == json!(["w1", "w2"])).await;
    send("second").await;
    let second = workers.iter().flat_map(|(_, log)| log.lines()).filter(|line| line.starts_with("second"));
    assert_eq!(second.count(), 150);
}

#[tokio::test]
async fn a_node_without_the_model_has_a_worker_answer() {
    let (nats, folder) = (Nats::start().await, Folder::empty());
    let front = Chat::with(&(nats.node("front", &[]) + "cluster.inference = true")).await;
    folder.write("config.toml", nats.node("worker", &["system.inference.local"]));
    let worker = Chat::at(folder).await;
    worker.set("local", json!({"threads": 1, "temperature": 0, "max_reply_tokens": 24})).await;
    worker.folder().write("tiny.gguf", TinyModel::reciting(&[b"From afar."]).gguf());
    worker.ask(LOCAL, "add", json!({"path": worker.folder().path("tiny.gguf")})).await;
    eventually("a worker", async || entry(&front, "nodes.any").await["nodes"] == json!(["worker"])).await;
    let prompt = json!({"text": "hi", "model": "local/tiny"});
    let (there, here) = (worker.turn(prompt.clone()).await, front.turn(prompt).await);
    assert!(!there.text.is_empty(), "{there:?}");
    assert_eq!((here.text, here.reason), (there.text, there.reason));
}
