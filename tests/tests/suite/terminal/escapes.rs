//! A tool's output that would move the cursor, set the title and fill the clipboard.

use mountbus_tests::{Script, assert_mentions};
use serde_json::json;

use super::Scene;

const ESCAPES: &str = "\x1b[2J\x1b]2;owned\x07\x1b]52;c;aGk=\x07end";

/// The model reads a file that holds them, and fails to read one that is named with them.
async fn scene() -> (Scene, String) {
    let scene = Scene::at_shell("").await;
    std::fs::write(scene.path("odd"), ESCAPES).unwrap();
    let files = format!("host.files = {{ enabled = true, roots = [{:?}] }}", scene.path(""));
    scene.folder.write("config.toml", scene.provider.settings() + &files);
    let read = |path: &str| ("host_files__read", json!({"path": path}));
    scene.provider.will(Script::calls(&[read(ESCAPES), read("odd")])).will(Script::says("Read."));
    let title = scene.state("pane_title");
    (scene, title)
}

fn assert_unharmed(scene: &Scene, title: &str) {
    assert_eq!((&*scene.state("pane_title"), &*scene.command(&["list-buffers"])), (title, ""));
}

#[tokio::test]
async fn the_chat_shows_them_as_text() {
    let (scene, title) = scene().await;
    scene.chat("--mount host.files").await;
    scene.enter("go");
    scene.until("Read.").await;
    scene.click("✓ host.files read").await;
    scene.until(r"┃ \u001b[2J\u001b]2;owned\u0007\u001b]52;c;aGk=\u0007end").await;
    assert_unharmed(&scene, &title);
}

#[tokio::test]
async fn the_command_line_shows_them_as_text() {
    let (scene, title) = scene().await;
    scene.enter("mountbus send --mount host.files go; mountbus call host.files read '{\"path\":\"odd\"}'");
    let screen = scene.until("\n\"\\u001b[2J").await;
    assert_mentions(
        &screen,
        &["shell> mountbus send", r"✗ host.files read: \u001b[2J\u001b]2;owned", "Read."],
    );
    assert_unharmed(&scene, &title);
}
