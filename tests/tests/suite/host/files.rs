use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::PathBuf,
    process::Command,
    sync::mpsc::{self, TryRecvError},
    thread,
};

use mountbus::{Code, Error};
use mountbus_tests::{Chat, Folder, assert_error};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A root that holds mountbus's home, and a folder beyond it.
struct World {
    chat: Chat,
    root: PathBuf,
    outside: TempDir,
}

impl World {
    async fn start() -> Self {
        let (folder, outside) = (Folder::empty(), TempDir::new().unwrap());
        let root = folder.home().path().parent().unwrap().canonicalize().unwrap();
        folder.write("config.toml", format!("# needle\n[host.files]\nenabled = true\nroots = [{root:?}]"));
        fs::write(outside.path().join("secret"), "needle").unwrap();
        Self { chat: Chat::at(folder).await, root, outside }
    }

    async fn ask(&self, op: &str, payload: Value) -> Value {
        self.chat.ask("host.files", op, payload).await
    }

    async fn refusal(&self, op: &str, payload: Value) -> Error {
        self.chat.refusal("host.files", op, payload).await
    }

    fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.root.join(name).parent().unwrap()).unwrap();
        fs::write(self.root.join(name), content).unwrap();
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    async fn search(&self, query: Value) -> Vec<String> {
        let show = |found: &Value| {
            let path = found["path"].as_str().unwrap().strip_prefix(self.root.to_str().unwrap()).unwrap();
            found["text"].as_str().map_or(path.into(), |text| format!("{path}:{}:{text}", found["line"]))
        };
        self.ask("search", query).await["matches"].as_array().unwrap().iter().map(show).collect()
    }
}

#[tokio::test]
async fn only_looking_is_a_read() {
    let world = World::start().await;
    let ops = world.chat.bus().ops("host.files".parse().ok().as_ref(), |_, _| true, 99);
    let effects: Vec<_> = ops.iter().map(|op| format!("{} {:?}", op.name, op.effect)).collect();
    let expected = "list Read, read Read, search Read, write Dangerous, mkdir Dangerous, copy Dangerous, \
        move Dangerous, trash Dangerous";
    assert_eq!(effects.join(", "), expected);
}

#[tokio::test]
async fn files_are_written_copied_moved_listed_and_read() {
    let world = World::start().await;
    world.ask("write", json!({"path": "a/b/día 1.txt", "text": "one\n"})).await;
    world.ask("mkdir", json!({"path": world.root.join("a/empty")})).await;
    symlink("b", world.root.join("a/link")).unwrap();
    world.ask("copy", json!({"from": "a", "to": "c/d"})).await;
    world.ask("move", json!({"from": "c/d", "to": "e"})).await;
    assert_eq!(world.ask("read", json!({"path": "e/link/día 1.txt"})).await, "one\n");
    let listing = world.ask("list", json!({"path": "e"})).await;
    let entries = listing["entries"].as_array().unwrap().iter().map(|entry| [&entry["name"], &entry["kind"]]);
    assert_eq!(
        json!(entries.collect::<Vec<_>>()),
        json!([["b", "folder"], ["empty", "folder"], ["link", "link"]])
    );
    assert_eq!(world.ask("list", json!({})).await["roots"], json!([world.root]));
    assert_error(
        &world.refusal("copy", json!({"from": "a", "to": "a/b/c"})).await,
        Code::Failed,
        &["itself"],
    );
}

#[tokio::test]
async fn nothing_is_overwritten_unasked_and_all_that_goes_can_come_back() {
    let world = World::start().await;
    world.put("notes/a", "first");
    world.put("b", "other");
    fs::set_permissions(world.root.join("notes/a"), PermissionsExt::from_mode(0o751)).unwrap();
    for (op, payload) in [
        ("write", json!({"path": "notes/a", "text": "second"})),
        ("copy", json!({"from": "b", "to": "notes/a"})),
        ("move", json!({"from": "b", "to": "notes/a"})),
    ] {
        assert_error(&world.refusal(op, payload).await, Code::Failed, &["there already"]);
    }
    assert_eq!(fs::read_dir(world.root.join("notes")).unwrap().count(), 1);

    let done = world.ask("write", json!({"path": "notes/a", "text": "second", "overwrite": true})).await;
    assert_eq!([world.text("notes/a"), world.text(done["inTrash"].as_str().unwrap())], ["second", "first"]);
    assert_eq!(fs::metadata(world.root.join("notes/a")).unwrap().permissions().mode() & 0o777, 0o751);

    let done = world.ask("trash", json!({"path": "notes"})).await;
    assert!(!world.root.join("notes").exists());
    world.ask("move", json!({"from": done["inTrash"], "to": done["path"]})).await;
    assert_eq!(world.text("notes/a"), "second");
}

#[tokio::test]
async fn no_path_or_link_leads_out_of_the_roots_or_into_the_home() {
    let world = World::start().await;
    let outside = world.outside.path();
    world.put("mine", "x");
    symlink(outside, world.root.join("out")).unwrap();
    symlink(outside.join("new"), world.root.join("dangling")).unwrap();
    symlink("home", world.root.join("alias")).unwrap();
    let climbing = format!("../{}/secret", outside.file_name().unwrap().display());
    let whole = outside.join("secret").display().to_string();
    for path in
        [&climbing, &whole, "out/secret", "out/new/x", "home", "home/config.toml", "alias/config.toml"]
    {
        for (op, payload) in [
            ("read", json!({"path": path})),
            ("list", json!({"path": path})),
            ("search", json!({"path": path})),
            ("write", json!({"path": path, "text": "", "overwrite": true})),
            ("mkdir", json!({"path": path})),
            ("trash", json!({"path": path})),
            ("copy", json!({"from": path, "to": "taken"})),
            ("copy", json!({"from": "mine", "to": path})),
            ("move", json!({"from": path, "to": "taken"})),
            ("move", json!({"from": "mine", "to": path})),
        ] {
            assert_eq!(world.refusal(op, payload).await.code, Code::Forbidden, "{op} {path}");
        }
    }
    assert_eq!(world.refusal("write", json!({"path": "dangling", "text": ""})).await.code, Code::Forbidden);
    assert_eq!(world.refusal("trash", json!({"path": "."})).await.code, Code::Forbidden);
    fs::hard_link(world.root.join("home/config.toml"), world.root.join("twin")).unwrap();
    assert_error(&world.refusal("read", json!({"path": "twin"})).await, Code::Failed, &["own files"]);
    assert_eq!(world.search(json!({"text": "needle"})).await, [""; 0]);

    // The link goes, and not what it leads to.
    world.ask("trash", json!({"path": "out"})).await;
    assert_eq!(fs::read_dir(outside).unwrap().count(), 1);
}

#[tokio::test]
async fn a_folder_that_turns_into_a_link_during_a_call_leads_nowhere() {
    let world = World::start().await;
    world.put("folder/secret", "harmless");
    symlink(world.outside.path(), world.root.join("link")).unwrap();
    let ((going_on, stopped), root) = (mpsc::channel::<()>(), world.root.clone());
    let swapping = thread::spawn(move || {
        while stopped.try_recv() == Err(TryRecvError::Empty) {
            for (from, to) in [("folder", "at"), ("at", "folder"), ("link", "at"), ("at", "link")] {
                fs::rename(root.join(from), root.join(to)).unwrap();
                thread::yield_now();
            }
        }
    });
    for _ in 0..500 {
        let read =
            world.chat.bus().ask::<_, String, _>("host.files", "read", json!({"path": "at/secret"})).await;
        assert_ne!(read.as_deref(), Ok("needle"));
    }
    drop(going_on);
    swapping.join().unwrap();
}

#[tokio::test]
async fn a_long_file_is_read_in_parts_that_add_up() {
    let world = World::start().await;
    let whole: String = (1..=9000).map(|line| format!("línea {line}\r\n")).collect();
    world.put("long", format!("\u{feff}{whole}"));
    let (mut read, mut line) = (String::new(), Some(1));
    while let Some(from) = line {
        let part = world.ask("read", json!({"path": "long", "line": from})).await;
        let mut pieces = part.as_str().unwrap().split("[The file goes on at line ");
        read += pieces.next().unwrap();
        line = pieces.next().map(|rest| rest.trim_end_matches(".]").parse::<usize>().unwrap());
        assert!(part.as_str().unwrap().len() < 30_000);
    }
    assert_eq!(read, whole);
    let one = world.ask("read", json!({"path": "long", "line": 7, "lines": 1})).await;
    assert_eq!(one, "línea 7\r\n[The file goes on at line 8.]");

    world.put("wide", "x".repeat(1 << 20));
    assert!(world.ask("read", json!({"path": "wide"})).await.as_str().unwrap().ends_with("next is line 2.]"));
    world.put("binary", [1, 0, 2]);
    assert!(Command::new("mkfifo").arg(world.root.join("pipe")).status().unwrap().success());
    for (path, cause) in [("binary", "not UTF-8"), ("pipe", "not a file"), ("absent", "No such file")] {
        assert_error(&world.refusal("read", json!({"path": path})).await, Code::Failed, &[path, cause]);
    }
}

#[tokio::test]
async fn search_finds_names_and_lines_and_stops_at_its_limit() {
    let world = World::start().await;
    world.put("docs/a.md", "\u{feff}Größe (1)\r\nother\r\n");
    world.put("docs/deep/B.MD", "no\ngröße (2)");
    world.put("docs/.git/c.md", "größe (3)");
    world.put("docs/d.txt", "größe (4)");
    assert_eq!(world.search(json!({"name": "*.md"})).await, ["/docs/a.md", "/docs/deep/B.MD"]);
    let lines = world.search(json!({"name": "*.md", "text": "GRÖßE ("})).await;
    assert_eq!(lines, ["/docs/a.md:1:Größe (1)", "/docs/deep/B.MD:2:größe (2)"]);
    let lines = world.search(json!({"path": "docs/.git", "text": r"^\w+ \(\d\)$", "regex": true})).await;
    assert_eq!(lines, ["/docs/.git/c.md:1:größe (3)"]);

    world.put("many", "hay\n".repeat(5000));
    let found = world.ask("search", json!({"text": "hay"})).await;
    assert_eq!((&found["incomplete"], found["matches"].as_array().unwrap().len()), (&json!(true), 100));
    assert_eq!(world.refusal("search", json!({"text": "(", "regex": true})).await.code, Code::BadPayload);
}

#[tokio::test]
async fn no_part_of_a_file_or_match_holds_a_private_key() {
    let world = World::start().await;
    let (begin, body, end) =
        ("-----BEGIN EC PRIVATE KEY-----", "Zq9x".repeat(16), "-----END EC PRIVATE KEY-----");
    world.put("pem", format!("{begin}\r\n{body}\r\nZq9x==\r\n{end}\r\nafter\r\n"));
    world.put("json", format!(r#"{{"key": "{begin}\n{body}\n{body}\n{body}\n{end}"}}"#));
    world.put("code", format!("if text.starts_with({begin:?}) {{\n    refuse()\n"));
    let read = async |path, line| world.ask("read", json!({"path": path, "line": line})).await;
    assert_eq!(read("pem", 2).await, format!("[redacted]\r\n[redacted]\r\n{end}\r\nafter\r\n"));
    assert_eq!(read("code", 2).await, "    refuse()\n");
    assert_eq!(world.search(json!({"text": "Zq9x"})).await, [""; 0]);
    let ends = world.search(json!({"text": "-END"})).await;
    assert!(ends.len() == 2 && !ends.concat().contains("Zq9x"), "{ends:?}");
}

#[tokio::test]
async fn text_in_another_encoding_is_refused_and_a_cut_splits_no_letter() {
    let world = World::start().await;
    for content in [&b"tea\ncaf\xe9 au lait\n"[..], b"tea\ncaf\xe9"] {
        world.put("latin", content);
        assert_error(
            &world.refusal("read", json!({"path": "latin"})).await,
            Code::Failed,
            &["not UTF-8 text at line 2"],
        );
    }
    world.put("wide", "é".repeat(1 << 16));
    assert!(world.ask("read", json!({"path": "wide"})).await.as_str().unwrap().contains("é\n[Line 1 is cut"));
}

#[tokio::test]
async fn the_trash_is_its_owners_alone() {
    let world = World::start().await;
    world.put("a", "");
    world.ask("trash", json!({"path": "a"})).await;
    assert_eq!(fs::metadata(world.root.join(".mountbus-trash")).unwrap().permissions().mode() & 0o777, 0o700);
}

#[tokio::test]
async fn a_change_that_fails_names_the_cause_and_leaves_nothing_behind() {
    let world = World::start().await;
    world.put("d/inner/a", "");
    assert!(Command::new("mkfifo").arg(world.root.join("d/inner/pipe")).status().unwrap().success());
    for (op, to, cause) in
        [("move", "d/x/y/z", "inside it"), ("copy", "d/x/y/z", "itself"), ("copy", "x/y", "d/inner/pipe")]
    {
        assert_error(&world.refusal(op, json!({"from": "d", "to": to})).await, Code::Failed, &[cause]);
        assert!(!world.root.join("d/x").exists() && !world.root.join("x").exists());
    }
}

#[tokio::test]
async fn a_missing_root_is_named_and_the_others_are_searched() {
    let root = TempDir::new().unwrap();
    fs::write(root.path().join("a"), "needle").unwrap();
    let roots = [root.path().join("gone"), root.path().into()];
    let chat = Chat::with(&format!("host.files = {{ enabled = true, roots = {roots:?} }}")).await;
    let found = chat.ask("host.files", "search", json!({"text": "needle"})).await;
    assert_eq!(found["matches"][0]["text"], "needle");
    assert!(found["unsearched"][0].as_str().unwrap().contains("gone"));
    assert_error(
        &chat.refusal("host.files", "search", json!({"path": roots[0]})).await,
        Code::Failed,
        &["gone"],
    );
}
