//! Completions and the man page.

use mountbus_tests::{Folder, Provider, Tmux, assert_mentions};

use super::Scene;

#[tokio::test]
async fn bash_completes_commands_and_mounts() {
    let scene = Scene::at_shell("").await;
    scene.enter("exec bash --norc");
    scene.enter(r#"source <(mountbus completions bash); clear; echo "is" ready"#);
    scene.until("is ready").await;
    let completes = async |typed: &str, completed: &str| {
        scene.press("C-u").await;
        scene.command(&["send-keys", "-l", &format!("mountbus {typed}\t")]);
        scene.until(&format!("mountbus {completed}")).await;
    };
    completes("ch", "chat").await;
    completes("chat --mount system.co", "chat --mount system.config").await;
    let provider = Provider::start().await;
    let _shop = scene.folder.host("shop", &["--base-url", &provider.url, "--model", "small"]).await;
    completes("call shop.or", "call shop.orders").await;
}

#[tokio::test]
async fn every_command_has_a_man_page() {
    let folder = Folder::empty();
    assert_mentions(folder.run(&["man"]).await.success(), &[".TH mountbus 1", r"mountbus\-chat(1)"]);
    folder.run(&["man", folder.path("man1").to_str().unwrap()]).await.success();
    assert_mentions(&folder.read("man1/mountbus-chat.1"), &[r"\-\-dock", r"\-\-ephemeral"]);
}

#[tokio::test]
async fn a_table_wraps_between_words_in_a_terminal_only() {
    let (folder, about) = (Folder::empty(), "The live tree of mounts, with each one's health and counters.");
    assert_mentions(folder.run(&["ls", "system.mounts"]).await.success(), &[&format!("here   {about}")]);
    let beside = format!("here   The live tree of mounts, with each\n{:63}one's health and counters.", "");
    for (columns, expected) in [(100, beside), (80, format!("here\n    {about}"))] {
        let tmux = Tmux::start(&folder, columns, 10).await;
        tmux.enter("mountbus ls system.mounts");
        tmux.until(&expected).await;
    }
}
