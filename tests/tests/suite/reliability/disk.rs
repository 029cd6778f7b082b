//! A disk that is full, or takes no writes.

use std::{
    fs,
    io::Write as _,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::Stdio,
};

use mountbus::Code;
use mountbus_tests::{
    AGENTS, CONFIG, Folder, Link, SESSIONS, assert_error, assert_mentions, binary,
    outside::{missing, on_path},
};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

use super::{
    APPROVALS, JOURNAL, SERVE, attempt,
    scene::{Scene, at_a_card, with_tools},
    writes::{Write, at_rest, everything, writes},
};

/// A real file system of 8 MiB under the home. It is mounted in a namespace of its own, which needs no root.
struct SmallDisk {
    shell: Child,
    said: Lines<BufReader<ChildStdout>>,
    root: PathBuf,
}

impl SmallDisk {
    async fn under(scene: &Scene) -> Option<Self> {
        let (home, mut shell) = (scene.folder.home(), Command::new(on_path("unshare")?));
        let mount_point = home.path().with_file_name("disk");
        fs::remove_file(home.config_file()).unwrap();
        fs::rename(home.path(), &mount_point).unwrap();
        shell.args(["-Urm", "sh", "-se"]).arg(&mount_point).kill_on_drop(true);
        let mut shell = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let root = PathBuf::from(format!("/proc/{}/root{}", shell.id().unwrap(), mount_point.display()));
        let mut disk = Self { said: BufReader::new(shell.stdout.take().unwrap()).lines(), shell, root };
        if !disk.mount("-t tmpfs -o size=8m none").await {
            return missing("USER NAMESPACES");
        }
        symlink(&disk.root, home.path()).unwrap();
        fs::write(home.config_file(), scene.settings()).unwrap();
        Some(disk)
    }

    async fn mount(&mut self, options: &str) -> bool {
        let line = format!("mount {options} \"$1\"; echo\n");
        _ = self.shell.stdin.as_mut().unwrap().write_all(line.as_bytes()).await;
        self.said.next_line().await.unwrap().is_some()
    }

    fn fill(&self) {
        let mut filler =
            fs::File::options().create(true).append(true).open(self.root.join("filler")).unwrap();
        while filler.write_all(&[1; 4096]).is_ok() {}
    }
}

/// Every write but the prompt's, whose journal may have room in hand.
async fn assert_refused(link: &Link, scene: &Scene, cause: &str) {
    let settings = scene.folder.read("config.toml");
    for Write { file, to, op, payload } in writes(&scene.provider, "refused").into_iter().skip(1) {
        let named = if file == "runs" { "" } else { file };
        assert_mentions(&link.refusal(to, op, payload).await.message, &[named, cause]);
    }
    assert_eq!(scene.folder.read("config.toml"), settings);
}

/// Every write is taken, and is there after a kill, while nothing that was refused is.
async fn assert_in_service(scene: &Scene, server: mountbus_tests::Server, link: &Link) {
    for Write { file, to, op, payload } in writes(&scene.provider, "taken") {
        attempt(link, to, op, payload).await.unwrap().unwrap_or_else(|error| panic!("{file}: {error}"));
    }
    at_rest(link).await;
    let before = everything(link).await;
    assert!(!before.to_string().contains("\"refused"), "{before:#}");
    server.kill().await;
    assert_eq!(everything(&scene.serve().await.1).await, before);
    assert_eq!(scene.folder.home().check(), [""; 0]);
}

#[tokio::test]
async fn a_disk_that_takes_no_write_gets_every_change_refused_until_it_does() {
    let Some(prlimit) = on_path("prlimit") else { return };
    let (scene, program) = (Scene::set().await, binary("mountbus"));
    let script = [&["-c", r#"trap '' XFSZ; exec "$0" "$@""#, program.to_str().unwrap()][..], &SERVE].concat();
    let server = scene.folder.owned_by(scene.folder.spawn_other(Path::new("/bin/sh"), &script)).await;
    let (link, pid) = (with_tools(server.link().await).await, server.process.pid().to_string());
    // With a limit of no bytes, even a write in the middle of a file fails.
    let limit = async |to: &str| {
        _ = scene.folder.spawn_other(&prlimit, &["--pid", &pid, to]).output().await.success()
    };
    let (kept, (mut turn, always)) = (link.begin("kept").await, at_a_card(&link, "pay 1").await);
    link.ask("system.projects", "create", json!({"name": "older"})).await;

    limit("--fsize=0:").await;
    assert_refused(&link, &scene, "too large").await;
    let (asked, run) = (
        scene.provider.requests().len(),
        json!({"task": "job", "project": "older", "input": {"ticket": "refused"}}),
    );
    for (to, op, payload, file) in [
        (AGENTS, "$prompt", json!({"text": "refused"}), JOURNAL),
        (SESSIONS, "rename", json!({"sessionId": kept, "title": "refused"}), JOURNAL),
        (SESSIONS, "fork", json!({"sessionId": kept}), JOURNAL),
        (SESSIONS, "delete", json!({"sessionId": kept}), JOURNAL),
        (SESSIONS, "search", json!({"query": "kept"}), JOURNAL),
        (super::RUNS, "start", run, "runs"),
        (APPROVALS, "answer", always, JOURNAL),
    ] {
        assert_error(&link.refusal(to, op, payload).await, Code::Storage, &[file]);
    }
    assert_error(&turn.outcome().await.error.unwrap(), Code::Storage, &[JOURNAL]);
    assert_eq!((scene.provider.requests().len(), link.dialogue(&kept).await.len()), (asked, 2));

    limit("--fsize=unlimited:").await;
    assert_in_service(&scene, server, &link).await;
    assert_eq!(scene.till.times_paid("pay 1"), 0);
}

#[tokio::test]
async fn a_full_disk_refuses_what_it_cannot_keep_and_deleting_sessions_makes_room() {
    let scene = Scene::set().await;
    let Some(disk) = SmallDisk::under(&scene).await else { return };
    let (server, link) = scene.serve().await;
    let (large, mut sessions) = (json!({"text": "word ".repeat(20_000)}), Vec::new());
    let (mut turn, always) = at_a_card(&link, "pay 1").await;
    for _ in 0..30 {
        sessions.push(link.prompt(large.clone()).await.session());
    }
    at_rest(&link).await;

    disk.fill();
    assert_refused(&link, &scene, "No space left").await;
    assert_error(&link.refusal(APPROVALS, "answer", always).await, Code::Storage, &["No space left"]);
    turn.outcome().await;
    let refusal = loop {
        match attempt(&link, AGENTS, "$prompt", large.clone()).await.unwrap() {
            Ok(ack) => sessions.push(super::text(&ack["sessionId"]).into()),
            Err(refusal) => break refusal,
        }
    };
    assert_error(&refusal, Code::Storage, &[JOURNAL, "No space left"]);
    assert_eq!(link.titles(json!({"limit": 1000})).await.len(), sessions.len() + 1);

    // The first deletions find the disk full, and so does the index's own writing.
    for (number, session) in sessions.iter().enumerate() {
        if number < 10 {
            disk.fill();
        }
        link.ask(SESSIONS, "delete", json!({"sessionId": session})).await;
    }
    let mut process = server.process;
    process.until_stderr("was rebuilt").await;
    assert_in_service(&scene, mountbus_tests::Server { process, ..server }, &link).await;
    assert_eq!(scene.till.times_paid("pay 1"), 0);
}

#[tokio::test]
async fn a_home_on_a_read_only_or_full_disk_does_not_start_but_can_be_backed_up() {
    let scene = Scene::set().await;
    let Some(mut disk) = SmallDisk::under(&scene).await else { return };
    scene.folder.run(&["send", "kept"]).await.success();
    let (elsewhere, journal) = (Folder::empty(), scene.folder.read(JOURNAL));
    let check = async |cause: &str| {
        let refused = scene.folder.run(&["send", "refused"]).await;
        assert_eq!(refused.code, Some(1));
        assert_mentions(&refused.stderr, &["(storage)", scene.folder.home().path().to_str().unwrap(), cause]);
        scene.folder.run(&["backup", elsewhere.path(cause).to_str().unwrap()]).await.success();
        assert_eq!(
            [scene.folder.read(JOURNAL), elsewhere.read(&format!("{cause}/{JOURNAL}"))],
            [&*journal; 2]
        );
    };
    assert!(disk.mount("-o remount,bind,ro").await);
    check("Read-only").await;
    assert!(disk.mount("-o remount,bind,rw").await);
    fs::remove_dir_all(scene.folder.path("store/index")).unwrap();
    disk.fill();
    check("No space left").await;

    fs::remove_file(scene.folder.path("filler")).unwrap();
    assert_eq!(scene.serve().await.1.titles(json!({})).await, ["kept"]);
}

#[tokio::test]
async fn settings_that_a_person_has_made_read_only_are_not_replaced() {
    let scene = Scene::set().await;
    let ((_server, link), change) = (scene.serve().await, json!({"key": "chat.compact_at", "value": 50}));
    let set_mode = |mode| {
        fs::set_permissions(scene.folder.path("config.toml"), fs::Permissions::from_mode(mode)).unwrap()
    };
    set_mode(0o400);
    assert_mentions(
        &link.refusal(CONFIG, "set", change.clone()).await.message,
        &["config.toml", "read-only"],
    );
    assert_eq!(scene.folder.read("config.toml"), scene.settings());
    set_mode(0o600);
    link.ask(CONFIG, "set", change).await;
}

#[tokio::test]
async fn nothing_is_acknowledged_into_a_file_that_has_been_replaced() {
    let scene = Scene::set().await;
    let ((_server, link), note) = (scene.serve().await, |text| json!({"text": text}));
    link.ask(super::MEMORY, "save", note("first")).await;
    for file in ["memory", JOURNAL] {
        scene.folder.write(file, scene.folder.read(file));
    }
    for (to, op, file) in [(super::MEMORY, "save", "memory"), (AGENTS, "$prompt", JOURNAL)] {
        assert_error(&link.refusal(to, op, note("refused")).await, Code::Storage, &[file, "replaced"]);
    }
    link.ask(super::MEMORY, "save", note("second")).await;
    assert_mentions(&scene.folder.read("memory"), &["first", "second"]);
}
