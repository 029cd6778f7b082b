//! The files in the home, and what becomes of sessions when those are damaged.

use std::{fs, os::unix::fs::PermissionsExt};

use mountbus::Code;
use mountbus_tests::{CONFIG, Chat, Folder, Provider, SESSIONS, assert_error, assert_mentions};
use serde_json::{Value, json};

const JOURNAL: &str = "store/journal";

pub fn remove_index(folder: &Folder) {
    fs::remove_dir_all(folder.path("store/index")).unwrap();
}

fn spoil_index(folder: &Folder, spoil: fn(Vec<u8>) -> Vec<u8>) {
    let path = folder.path("store/index/db");
    fs::write(&path, spoil(fs::read(&path).unwrap())).unwrap();
}

/// After `meddle`, every session is as it was, and the store takes more and keeps it.
async fn check_survives(meddle: impl FnOnce(&Folder)) {
    let chat = Chat::on_disk().await;
    let (kept, deleted) = (chat.begin("one").await, chat.begin("deleted").await);
    chat.turn(json!({"text": "中\n🙂", "target": CONFIG, "project": "blue"})).await;
    for (op, session) in [("rename", &kept), ("fork", &kept), ("delete", &deleted)] {
        chat.ask(SESSIONS, op, json!({"sessionId": session, "title": "renamed"})).await;
    }
    let before = chat.transcripts().await;
    assert_eq!(before.len(), 3);

    let chat = chat.restart_after(meddle).await;
    assert_eq!(chat.transcripts().await, before);
    chat.follow_up(&kept, "two").await;
    let chat = chat.restart_after(remove_index).await;
    assert_eq!(
        chat.dialogue(&kept).await,
        ["user: one", "complete: re: one", "user: two", "complete: re: two"]
    );
}

#[tokio::test]
async fn an_index_that_is_deleted_is_rebuilt() {
    check_survives(remove_index).await;
}

#[tokio::test]
async fn an_index_that_is_damaged_is_rebuilt() {
    let spoilers: [fn(Vec<u8>) -> Vec<u8>; 4] = [
        |_| Vec::new(),
        |bytes| vec![0xa5; bytes.len()],
        |bytes| bytes[..bytes.len().min(700)].into(),
        |bytes| {
            bytes.iter().enumerate().map(|(at, &byte)| if at % 997 == 996 { !byte } else { byte }).collect()
        },
    ];
    for spoil in spoilers {
        check_survives(|folder| spoil_index(folder, spoil)).await;
    }
    check_survives(|folder| folder.write("store/index/conf", "nonsense")).await;
    check_survives(|folder| folder.write("store/index/snap.0000000000000001.generating", "half")).await;
}

#[tokio::test]
async fn a_torn_tail_is_cut_off() {
    for tail in ["1234abcd {\"v\":1,\"sess", "\0\0\0\0\0\0\0\0", "\0\0\0\0ion\"}\n\0\0"] {
        check_survives(|folder| folder.write(JOURNAL, folder.read(JOURNAL) + tail)).await;
    }
}

#[tokio::test]
async fn a_journal_that_is_restored_from_a_backup_wins_over_the_index() {
    let (chat, mut backup) = (Chat::on_disk().await, String::new());
    chat.begin("backed up").await;
    let chat = chat.restart_after(|folder| backup = folder.read(JOURNAL)).await;
    chat.begin("later").await;
    let chat = chat.restart_after(|folder| folder.write(JOURNAL, backup)).await;
    assert_eq!(chat.titles(json!({})).await, ["backed up"]);
}

#[tokio::test]
async fn a_damaged_record_is_reported_and_after_a_rebuild_costs_only_its_own_text() {
    const LOST: &str = "(damaged on disk)";
    for (record, title, dialogue) in [
        (r#""title":"one""#, LOST, ["user: one", "complete: re: one"]),
        (r#""text":"one""#, "one", [&format!("user: {LOST}"), "complete: re: one"]),
        (r#""text":"re: one""#, "one", ["user: one", "interrupted: "]),
    ] {
        let chat = Chat::on_disk().await;
        let (damaged, sound) = (chat.begin("one").await, chat.begin("two").await);
        let flip = |folder: &Folder| {
            folder.write(JOURNAL, folder.read(JOURNAL).replace(record, &record.replace("one", "onf")))
        };
        let chat = chat.restart_after(flip).await;
        let error = chat.refusal(SESSIONS, "read", json!({"sessionId": damaged})).await;
        assert_error(&error, Code::Storage, &["damaged", "`index`"]);
        assert_eq!(chat.dialogue(&sound).await, ["user: two", "complete: re: two"]);

        let chat = chat.restart_after(remove_index).await;
        assert_eq!(chat.titles(json!({})).await, ["two", title]);
        assert_eq!(chat.dialogue(&damaged).await, dialogue);
        assert_eq!(chat.follow_up(&damaged, "more").await.text, "re: more");
    }
}

#[tokio::test]
async fn deleting_a_session_erases_its_text_from_every_file_at_once() {
    let chat = Chat::on_disk().await;
    let (session, kept) = (chat.begin("zebra one").await, chat.begin("kept").await);
    let chat = chat.restart().await;
    chat.follow_up(&session, &"zebra ".repeat(50_000)).await;
    chat.ask(SESSIONS, "rename", json!({"sessionId": session, "title": "zebra title"})).await;
    assert_ne!(chat.folder().files_holding("zebra"), [""; 0]);

    chat.ask(SESSIONS, "delete", json!({"sessionId": session})).await;
    assert_eq!(chat.folder().files_holding("zebra"), [""; 0]);
    assert_eq!(chat.restart().await.dialogue(&kept).await, ["user: kept", "complete: re: kept"]);
}

#[tokio::test]
async fn a_store_of_a_newer_format_is_refused_untouched() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    folder.run(&["send", "hi"]).await.success();
    assert_eq!(folder.read("store/format"), "1\n");
    folder.write("store/format", "2\n");
    let before = folder.contents();

    let refused = folder.run(&["send", "again"]).await;
    assert_eq!(refused.code, Some(1));
    assert_mentions(&refused.stderr, &["format 2", "upgrade"]);
    assert!(folder.contents() == before, "the home was changed");
}

#[tokio::test]
async fn everything_in_the_home_is_private_to_its_user() {
    let (provider, folder) = (Provider::start().await, Folder::empty());
    let _server = folder.serve().await;
    folder.run(&["config", "set", "providers.mock.base_url", &provider.url]).await.success();
    folder.run(&["send", "--model", "mock/small", "hi"]).await.success();

    let modes = folder
        .contents()
        .into_keys()
        .filter_map(|path| Some((fs::metadata(&path).ok()?.permissions().mode(), path)));
    let open: Vec<_> = modes.filter(|(mode, _)| mode & 0o077 != 0).map(|(_, path)| path).collect();
    assert!(open.is_empty(), "{open:?}");
}

/// The journal was written by the first release. It must never be made again: users have files like it.
#[tokio::test]
async fn a_journal_of_format_one_is_still_read() {
    let folder = Folder::empty();
    folder.write("store/format", "1\n");
    folder.write(JOURNAL, include_bytes!("../../fixtures/format-1.journal"));
    let chat = Chat::at(folder).await;
    let expected: Value = serde_json::from_str(include_str!("../../fixtures/format-1.json")).unwrap();
    assert_eq!(json!(chat.transcripts().await), expected);
}

#[tokio::test]
async fn every_record_of_a_turn_names_its_user_agent_and_project() {
    let chat = Chat::on_disk().await;
    chat.as_user("ann").turn(json!({"text": "hi", "target": CONFIG, "project": "blue"})).await;
    let journal = chat.restart().await.folder().read(JOURNAL);
    let owner = |line: &str| {
        let record: Value = serde_json::from_str(line.split_once(' ').unwrap().1).unwrap();
        json!(["v", "user", "agent", "project"].map(|field| &record[field]))
    };
    let mut owners: Vec<_> = journal.lines().map(owner).collect();
    owners.dedup();
    assert_eq!(owners, [json!([1, "ann", "system.agents", "blue"])]);
}
