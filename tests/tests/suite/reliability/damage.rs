//! Each file of a home, damaged.

use std::fs;

use mountbus::Code;
use mountbus_tests::{SESSIONS, assert_error, assert_mentions};
use serde_json::json;

use super::{
    APPROVALS, JOURNAL, SERVE, attempt,
    fixture::format_one,
    scene::{Scene, at_a_card},
    writes::{Write, writes},
};

const GARBAGE: &str = "\u{1}garbage\u{1}";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Then {
    /// The error names the file.
    DoesNotStart,
    /// A check names the file, and it takes new records.
    IsReported,
    /// Whatever needs it is refused, with its name.
    IsNotUsed,
    /// It is kept, under its own name or another, and all else goes on.
    IsPassedOver,
    /// It is derived, or means nothing after its process.
    IsMadeAnew,
}

const FILES: [(&str, Then); 24] = [
    ("config.toml", Then::DoesNotStart),
    ("store/format", Then::DoesNotStart),
    (JOURNAL, Then::IsReported),
    ("runs", Then::IsReported),
    ("inbox", Then::IsReported),
    ("identities", Then::IsReported),
    ("projects", Then::IsReported),
    ("plans", Then::IsReported),
    ("context-sizes", Then::IsReported),
    ("memory", Then::IsReported),
    ("tokens", Then::IsReported),
    ("grants.json", Then::IsReported),
    ("keys.json", Then::IsNotUsed),
    ("audit.jsonl", Then::IsPassedOver),
    ("usage.jsonl", Then::IsPassedOver),
    ("browsers.json", Then::IsPassedOver),
    ("mcp-tokens/mcp.till.json", Then::IsPassedOver),
    ("store/index/db", Then::IsMadeAnew),
    ("store/index/conf", Then::IsMadeAnew),
    ("store/index/trust", Then::IsMadeAnew),
    ("store/words", Then::IsMadeAnew),
    ("store/meanings", Then::IsMadeAnew),
    ("server.json", Then::IsMadeAnew),
    ("lock", Then::IsMadeAnew),
];

async fn check(file: &str, then: Then, spoil: fn(&[u8]) -> Vec<u8>) {
    let scene = format_one().await;
    let folder = &scene.folder;
    folder.write(file, spoil(&fs::read(folder.path(file)).unwrap_or_default()));
    assert_eq!(folder.home().check().concat().contains(file), then == Then::IsReported, "{file}");
    if then == Then::DoesNotStart {
        let refused = folder.run(&SERVE).await;
        assert_eq!(refused.code, Some(1));
        assert_mentions(&refused.stderr, &[file.rsplit('/').next().unwrap()]);
    } else {
        let (server, link) = scene.serve().await;
        for Write { file: written, to, op, payload } in writes(&scene.provider, "added") {
            match attempt(&link, to, op, payload).await.unwrap() {
                Err(error) if (written, then) == (file, Then::IsNotUsed) => {
                    assert_mentions(&error.message, &[file])
                }
                result => assert!(
                    result.is_ok() && (written, then) != (file, Then::IsNotUsed),
                    "{file}: {result:?}"
                ),
            }
        }
        let found = link.ask(SESSIONS, "search", json!({"query": "added"})).await;
        assert_eq!(found["hits"][0]["session"]["title"], "added", "{file}");
        link.ask(APPROVALS, "audit", json!({})).await;
        server.stop().await;
    }
    assert!(then == Then::IsMadeAnew || !folder.files_holding(GARBAGE).is_empty(), "{file} was overwritten");
}

#[tokio::test]
async fn a_file_that_is_all_garbage_is_named_and_never_overwritten() {
    for (file, then) in FILES {
        check(file, then, |_| GARBAGE.repeat(100).into()).await;
    }
}

#[tokio::test]
async fn a_last_record_whose_end_is_damaged_is_not_taken_for_a_torn_one() {
    let spoil = |bytes: &[u8]| [&bytes[..bytes.len() - 1], &GARBAGE.as_bytes()[..1]].concat();
    for file in [JOURNAL, "memory"] {
        let scene = format_one().await;
        let damaged = spoil(&fs::read(scene.folder.path(file)).unwrap());
        scene.folder.write(file, &damaged);
        if file == JOURNAL {
            crate::store::remove_index(&scene.folder);
        }
        let (server, link) = scene.serve().await;
        link.begin("added").await;
        link.ask(super::MEMORY, "save", json!({"text": "added"})).await;
        server.stop().await;
        assert!(fs::read(scene.folder.path(file)).unwrap().starts_with(&[&damaged[..], b"\n"].concat()));
        assert_mentions(&scene.folder.home().check().concat(), &[file, "a damaged line"]);
    }
}

#[tokio::test]
async fn a_fork_that_was_cut_short_is_dropped_and_a_whole_one_is_kept() {
    let scene = Scene::set().await;
    let (server, link) = scene.serve().await;
    let session = link.begin("original").await;
    link.fork(&session, 1).await;
    let whole = link.transcripts().await;
    let cut_short = link.fork(&session, 1).await;
    server.stop().await;

    let journal = scene.folder.read(JOURNAL);
    let journal = journal.trim_end_matches('\0');
    let last_line = journal.trim_end().rfind('\n').unwrap() + 1;
    for kept in [last_line - 5, last_line, journal.len() - 1] {
        scene.folder.write(JOURNAL, &journal[..kept]);
        crate::store::remove_index(&scene.folder);
        let (server, link) = scene.serve().await;
        assert_eq!(link.transcripts().await, whole);
        server.stop().await;
        assert!(scene.folder.files_holding(&cut_short).is_empty());
    }
}

#[tokio::test]
async fn a_store_that_has_lost_its_journal_does_not_start_empty() {
    let scene = format_one().await;
    fs::remove_file(scene.folder.path(JOURNAL)).unwrap();
    assert_mentions(&scene.folder.run(&SERVE).await.stderr, &["`journal` is missing"]);
    assert!(!scene.folder.path(JOURNAL).exists());
}

#[tokio::test]
async fn files_that_are_mended_serve_again_without_a_restart() {
    let scene = Scene::set().await;
    let folder = &scene.folder;
    folder.write("grants.json", GARBAGE);
    let (server, link) = scene.serve().await;
    let (mut turn, always) = at_a_card(&link, "pay 1").await;
    assert_error(&link.refusal(APPROVALS, "answer", always.clone()).await, Code::Storage, &["grants.json"]);
    folder.write("grants.json", "[]");
    link.ask(APPROVALS, "answer", always).await;
    turn.outcome().await;
    assert_eq!(scene.till.times_paid("pay 1"), 1);

    let (journal, named) = (folder.read(JOURNAL), json!({"sessionId": turn.session()}));
    let overwrite = |text: &str| {
        let file = fs::File::options().write(true).open(folder.path(JOURNAL)).unwrap();
        std::os::unix::fs::FileExt::write_all_at(&file, text.as_bytes(), 0).unwrap();
    };
    overwrite(GARBAGE);
    assert_error(&link.refusal(SESSIONS, "read", named.clone()).await, Code::Storage, &[JOURNAL, "byte 0"]);
    overwrite(&journal[..GARBAGE.len()]);
    link.ask(SESSIONS, "read", named).await;

    let announcement = folder.read("server.json");
    folder.write("server.json", GARBAGE);
    let mut waiting = folder.spawn(&["sessions"]);
    waiting.until_stderr("server.json is missing or damaged").await;
    folder.write("server.json", announcement);
    assert_mentions(waiting.output().await.success(), &["pay 1"]);
    server.stop().await;
}
