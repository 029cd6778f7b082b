//! A home of format 1, as the real binary left it, with every kind of record. It must never be made again: users have
//! homes like it. Beside it are the answers that the same binary gave about it.

use std::{fs, path::Path};

use mountbus_tests::{AGENTS, Link, outside::in_repository};
use serde_json::{Value, json};

use super::{
    APPROVALS, RUNS, list,
    scene::{Scene, reply_to},
    text,
};

pub async fn format_one() -> Scene {
    fn copy(from: &Path, to: &Path) {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let (from, to) = (entry.path(), to.join(entry.file_name()));
            if from.is_dir() { copy(&from, &to) } else { fs::write(to, fs::read(from).unwrap()).unwrap() }
        }
    }
    let scene = Scene::set().await;
    copy(&in_repository("tests/fixtures/home-1"), scene.folder.home().path());
    let settings = scene
        .folder
        .read("config.toml")
        .replace("PROVIDER", &scene.provider.url)
        .replace("TILL", &scene.till.url);
    scene.folder.write("config.toml", settings);
    scene
}

/// An answer may have gained fields since.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match then {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, then)| assert_holds(&now[name], then, &format!("{place}.{name}")))
        }
        Value::Array(items) => {
            assert_eq!(list(now).len(), items.len(), "{place}: {now}");
            list(now).iter().zip(items).for_each(|(now, then)| assert_holds(now, then, place));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

async fn assert_answers_as_it_did(link: &Link) {
    for line in include_str!("../../../fixtures/home-1.jsonl").lines() {
        let (to, op, payload, reply): (String, String, Value, Value) = serde_json::from_str(line).unwrap();
        assert_holds(&link.ask(&to, &op, payload).await, &reply, &format!("{to} {op}"));
    }
}

#[tokio::test]
async fn a_home_of_format_one_opens_whole_and_goes_on() {
    for keeps_index in [true, false] {
        let scene = format_one().await;
        if !keeps_index {
            crate::store::remove_index(&scene.folder);
        }
        assert_eq!(scene.folder.home().check(), [""; 0]);
        let (server, link) = scene.serve().await;
        assert_answers_as_it_did(&link).await;

        let card = link.ask(APPROVALS, "waiting", Value::Null).await["cards"][0].take();
        let mut turn =
            link.send(AGENTS, "$resume", json!({"turnId": card["turnId"]})).await.acknowledged().await;
        link.ask(APPROVALS, "answer", json!({"approvalId": card["approvalId"], "decision": "once"})).await;
        assert_eq!(turn.outcome().await.text, reply_to("pay later"));
        let gate = link.ask(RUNS, "gates", json!({})).await["gates"][0].take();
        link.ask(RUNS, "decide", json!({"gateId": gate["gateId"], "approve": true})).await;
        crate::runs::rests(&link, &gate, "complete").await;
        assert_eq!(["pay later", "run 1"].map(|ticket| scene.till.times_paid(ticket)), [1, 1]);
        for session in link.transcripts().await.iter().filter(|it| it["closed"] != true) {
            assert_eq!(link.follow_up(text(&session["sessionId"]), "more").await.text, reply_to("more"));
        }
        assert!(!server.stop().await.stderr.contains("WARN"));
    }
}
