//! The headers of model files.

use mountbus_tests::{Folder, LOCAL, Link, TinyModel};
use serde_json::json;

use super::{
    assert_unharmed, check_async,
    inputs::{damage, damaged, grafted, grafts},
};

/// Adding a model reads all of it but the weights.
async fn is_taken(link: &Link, folder: &Folder, path: &str) -> bool {
    let mut adding = link.send(LOCAL, "add", json!({"path": folder.path(path), "name": "tiny"})).await;
    let answer = adding.next().await.unwrap();
    if answer["op"] == "$error" {
        assert_eq!(answer["payload"]["code"], "provider_failed", "{answer}");
        return false;
    }
    link.ask(LOCAL, "remove", json!({"model": "local/tiny"})).await;
    true
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn gguf() {
    let (folder, sound) = (Folder::empty(), TinyModel::random("qwen3").gguf());
    let server = folder.serve_confined(1024).await;
    let link = server.link().await;
    let last_tensor = sound.windows(14).position(|window| window == b"blk.1.ffn_down").unwrap();
    let (header, weights) = sound.split_at(last_tensor + 50);
    check_async(40, damage(), async |damage| {
        folder.write("tiny.gguf", [&damaged(header, &damage), weights].concat());
        assert!(is_taken(&link, &folder, "tiny.gguf").await || !damage.is_empty());
    });
    assert_unharmed(server).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn safetensors() {
    let (folder, files) = (Folder::empty(), TinyModel::random("llama").safetensors());
    let server = folder.serve_confined(1024).await;
    let link = server.link().await;
    files.iter().for_each(|(name, bytes)| folder.write(&format!("tiny/{name}"), bytes));
    let ((_, config), (name, shard)) = (&files[0], &files[4]);
    let (length, rest) = shard.split_first_chunk().unwrap();
    let (header, weights) = rest.split_at(u64::from_le_bytes(*length) as usize);
    check_async(40, grafts(), async |grafts| {
        let both = [&config[..], header].map(|json| serde_json::from_slice(json).unwrap());
        let both = grafted(serde_json::Value::Array(both.into()), &grafts);
        let header = both[1].to_string();
        folder.write("tiny/config.json", both[0].to_string());
        folder.write(
            &format!("tiny/{name}"),
            [&(header.len() as u64).to_le_bytes(), header.as_bytes(), weights].concat(),
        );
        assert!(is_taken(&link, &folder, "tiny").await || !grafts.is_empty());
    });
    assert_unharmed(server).await;
}
