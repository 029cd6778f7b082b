//! `mountbus backup` and `mountbus restore`.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use mountbus_tests::{Folder, Output, SESSIONS, assert_mentions, column};
use serde_json::json;

use super::{
    JOURNAL, MEMORY, RUNS, SERVE, attempt,
    fixture::format_one,
    list,
    scene::{Scene, reply_to},
    text,
    writes::{Write, at_rest, everything, writes},
};

/// The backup is the home of the folder that is returned.
async fn back_up(folder: &Folder) -> (Folder, String) {
    let backup = Folder::empty();
    let output = folder.run(&["backup", backup.home().path().to_str().unwrap()]).await;
    output.success();
    (backup, output.stderr)
}

async fn restore(backup: &Folder, into: &Folder) -> Output {
    into.run(&["restore", backup.home().path().to_str().unwrap()]).await
}

async fn restored(backup: &Folder) -> Folder {
    let folder = Folder::empty();
    restore(backup, &folder).await.success();
    folder
}

#[tokio::test]
async fn a_live_home_comes_back_whole() {
    let scene = format_one().await;
    let (_server, link) = scene.serve().await;
    for Write { to, op, payload, .. } in writes(&scene.provider, "added") {
        attempt(&link, to, op, payload).await.unwrap().unwrap();
    }
    at_rest(&link).await;
    let (backup, said) = back_up(&scene.folder).await;
    // A file that a later version adds to the home must be copied too, or named here.
    let manifest: serde_json::Value = serde_json::from_str(&backup.read("backup.json")).unwrap();
    assert_eq!(manifest["leftOut"], json!(["browsers.json", "keys.json"]));
    assert_mentions(&said, &["keys.json", "mountbus model connect"]);

    let folder = restored(&backup).await;
    for path in [&backup, &folder].into_iter().flat_map(|folder| folder.contents().into_keys()) {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    assert_eq!(folder.read("config.toml"), scene.folder.read("config.toml"));
    let server = folder.serve().await;
    assert_eq!(everything(&server.link().await).await, everything(&link).await);
}

#[tokio::test]
async fn a_backup_under_load_has_all_that_came_before_it_and_no_half_of_a_deleted_session() {
    let scene = Scene::set().await;
    let (_server, link) = scene.serve().await;
    let acknowledged = RefCell::new(BTreeSet::new());
    let talk = async |name: &str| {
        for number in 0..10_000 {
            let prompt = format!("{name} {number}");
            let session = link.begin(&prompt).await;
            link.follow_up(&session, &"long ".repeat(4000)).await;
            link.ask(
                MEMORY,
                "save",
                json!({"noteId": "00000000-0000-4000-8000-000000000000", "text": prompt}),
            )
            .await;
            match name {
                "kept" => _ = acknowledged.borrow_mut().insert(prompt),
                _ => _ = link.ask(SESSIONS, "delete", json!({"sessionId": session})).await,
            }
        }
    };
    let copy = async {
        let mut backups = Vec::new();
        for round in 1..=4 {
            mountbus_tests::eventually("more turns", async || acknowledged.borrow().len() >= 2 * round).await;
            let before = acknowledged.borrow().clone();
            backups.push((before, back_up(&scene.folder).await));
        }
        backups
    };
    let backups = tokio::select! {
        _ = futures::future::join_all(["kept", "deleted", "gone"].map(talk)) => unreachable!(),
        backups = copy => backups,
    };
    for (mut owed, (backup, said)) in backups {
        assert!(!said.contains("warning"), "{said}");
        let folder = restored(&backup).await;
        let server = folder.serve().await;
        let link = server.link().await;
        for transcript in link.transcripts().await {
            let (title, said) = (text(&transcript["title"]), column(&transcript["messages"], "text"));
            assert_eq!(said[0], title);
            assert!(!owed.remove(title) || said[1] == reply_to(title) && list(&said).len() == 4, "{title}");
        }
        assert_eq!(owed, BTreeSet::new());
        assert_eq!(list(&link.ask(MEMORY, "list", json!({})).await["notes"]).len(), 1);
    }
}

#[tokio::test]
async fn no_secret_is_in_a_backup_and_each_is_named() {
    const SETTINGS: &str = r#"
# The old one was: api_key = "planted-0"
[providers.work]
base_url = "https://example.com/v1" # Ask about this.
API_KEY = "planted-1"
api_key_env = "WORK_KEY"

[mcp.notes]
enabled = false
command = "notes"
args = ["--token", "planted-2", "--api-key=planted-3", "postgres://ann:planted-4@db/notes", "--root", "/srv"]
env = { Anything = "planted-5", TOKEN = "${NOTES_TOKEN}" }

[mcp.bridge]
enabled = false
command = "bridge"
args = [
    "--header", "Authorization: Basic planted10==", "--header", "X-Key: planted-11", "--header", "X-Auth:planted-12=",
    "--header", "Authorization: Bearer ${BRIDGE_TOKEN}", "--header=X-Key: planted-15", "--env=DB_PASSWORD=planted-16",
    "-c", "API_KEY=planted-13 bridge https://example.com/", '{"url":"https://example.com/","apiKey":"planted-14"}',
]

[mcp.web]
enabled = false
url = "https://example.com/mcp?key=planted-6"
headers.Authorization = "Bearer planted-7"
oauth.client_secret = "planted-8"

[local]
hub_token = "planted-9"
"#;
    let folder = Folder::empty();
    folder.write("config.toml", SETTINGS);
    for name in ["keys.json", "mcp-tokens/mcp.web.json", "config.toml.old"] {
        folder.write(name, "planted");
    }
    let server = folder.serve().await;
    let (backup, _) = back_up(&folder).await;
    for secret in ["planted", &server.announcement.token] {
        assert_eq!(backup.files_holding(secret), [""; 0], "{}", backup.read("config.toml"));
    }
    assert_mentions(
        &backup.read("config.toml"),
        &["# Ask about this.", "WORK_KEY", "${NOTES_TOKEN}", "Bearer ${BRIDGE_TOKEN}", "/srv"],
    );

    let folder = Folder::empty();
    let said = restore(&backup, &folder).await.stderr;
    assert_mentions(
        &said,
        &["providers.work.api_key", "mcp.notes.args", "mcp.web.url", "mcp login", "config.toml.old"],
    );
    folder.serve().await;

    let faulty = Folder::empty();
    faulty.write("config.toml", "api_key = \"planted");
    let (backup, said) = back_up(&faulty).await;
    assert_mentions(&said, &["warning", "config.toml, line 1"]);
    assert_eq!(backup.files_holding("planted"), [""; 0]);
}

#[tokio::test]
async fn a_run_that_was_under_way_comes_back_paused() {
    let scene = Scene::set().await;
    let (_server, link) = scene.serve().await;
    link.set("tasks.slow.steps", json!([{"ask": "hang on"}])).await;
    let run = link.ask(RUNS, "start", json!({"task": "slow", "project": "p"})).await;
    let folder = restored(&back_up(&scene.folder).await.0).await;
    let server = folder.serve().await;
    crate::runs::rests(&server.link().await, &run, "paused").await;
}

#[tokio::test]
async fn nothing_is_overwritten_and_a_backup_that_is_not_whole_is_refused() {
    let scene = format_one().await;
    let (backup, _) = back_up(&scene.folder).await;
    let assert_refused = |output: Output, facts: &[&str]| {
        assert_eq!(output.code, Some(1), "{output:?}");
        assert_mentions(&output.stderr, facts);
    };
    let (path, nowhere) = (backup.home().path().to_str().unwrap().to_owned(), Folder::empty());
    assert_refused(scene.folder.run(&["backup", &path]).await, &["there already"]);
    assert_refused(nowhere.run(&["backup", &path]).await, &["nothing to back up"]);
    let outside = tempfile::tempdir().unwrap();
    let [empty, link, dot] =
        ["empty", "link", "empty/."].map(|name| format!("{}/{name}", outside.path().display()));
    fs::create_dir(&empty).and_then(|()| symlink(&empty, &link)).unwrap();
    for irreplaceable in [link, dot] {
        assert_refused(scene.folder.run(&["backup", &irreplaceable]).await, &["there already"]);
    }
    scene.folder.run(&["backup", &empty]).await.success();
    let (server, _) = scene.serve().await;
    assert_refused(restore(&backup, &scene.folder).await, &["in use"]);
    server.stop().await;
    let before = scene.folder.contents();
    assert_refused(restore(&backup, &scene.folder).await, &["not empty", "store"]);
    assert!(scene.folder.contents() == before);

    let (journal, manifest) = (backup.read(JOURNAL), backup.read("backup.json"));
    for (name, spoilt, whole, fact) in [
        (JOURNAL, journal[..journal.len() / 2].to_owned(), &journal, "store/journal has changed"),
        ("backup.json", manifest.replace("\"inbox\"", "\"../inbox\""), &manifest, "no file of a home"),
        ("backup.json", manifest.replace("\"format\": 1", "\"format\": 2"), &manifest, "upgrade"),
        ("backup.json", String::new(), &manifest, "not a whole backup"),
    ] {
        backup.write(name, spoilt);
        assert_refused(restore(&backup, &nowhere).await, &[fact]);
        assert!(!nowhere.home().path().exists());
        backup.write(name, whole);
    }

    // As a kill in the middle of a restore leaves it.
    nowhere.write("restoring", "");
    nowhere.write(JOURNAL, &journal[..100]);
    assert_refused(nowhere.run(&SERVE).await, &["mountbus restore"]);
    restore(&backup, &nowhere).await.success();
    assert_eq!(nowhere.read(JOURNAL), journal);
    nowhere.serve().await;
}
