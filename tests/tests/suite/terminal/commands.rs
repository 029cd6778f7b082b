use std::fs;

use mountbus_tests::{Folder, Hub, HubFault, Provider, Script, TinyModel, Tmux, assert_mentions};
use serde_json::json;

use super::Scene;

#[tokio::test]
async fn retargeting_opens_another_chat_while_the_first_runs_on() {
    let (scene, gate) = (Scene::open().await, mountbus_tests::Gate::default());
    scene.provider.will(Script::stream().token("slow").wait(&gate).token(" but sure").finish());
    scene.enter("first");
    scene.until("slow").await;
    scene.enter("/retarget system.confg");
    scene.until("system.config").await;
    scene.press("M-t").await;
    scene.until("Aim at a mount").await;
    scene.enter("conf");
    scene.until("Talk to system.config").await;
    scene.ask("second").await;
    assert_eq!(scene.provider.last().snapshot()["mount"], "system.config");
    gate.open();
    scene.until("• 1 first").await;
    scene.assert_screen("two-chats").await;
    scene.enter("/inspect");
    scene.until(r#""key": "default_model""#).await;
    scene.press("Escape").await;
    scene.click("1 first").await;
    scene.until("slow but sure").await;

    scene.press("M-w").await;
    scene.until_gone("1 first").await;
    scene.press("M-l").await;
    scene.until("Talk to system.config").await;
    scene.press("M-s").await;
    scene.until("Conversations").await;
    scene.enter("sure");
    scene.until("2 first").await;
    scene.until("  slow but sure").await;
}

#[tokio::test]
async fn a_pinned_chat_stays_on_its_target() {
    let scene = Scene::at_shell("features.retargeting = false\nchat.target = \"system.mounts\"\n").await;
    scene.chat("").await;
    scene.enter("/retarget system.config");
    scene.until("pinned to system.mounts").await;
}

#[tokio::test]
async fn the_model_is_switched_by_key_or_by_click() {
    let other = Provider::start().await;
    let scene = Scene::at_shell(&format!("providers.other.base_url = {:?}\n", other.url)).await;
    scene.chat("").await;
    scene.press("M-m").await;
    scene.until("other/small").await;
    scene.assert_screen("models").await;
    scene.press("Down Enter").await;
    scene.until("other/small\n").await;
    scene.until_gone("Set up another").await;
    scene.ask("one").await;
    assert_eq!(other.last().prompt(), "one");
    scene.enter("/clear");
    scene.until("Talk to").await;
    scene.click("other/small").await;
    scene.click("mock/small").await;
    scene.until_gone("other/small").await;
    scene.ask("two").await;
    assert_eq!(scene.provider.last().prompt(), "two");
}

#[tokio::test]
async fn editing_and_retrying_fork_and_leave_the_original() {
    let scene = Scene::open().await;
    scene.ask("one").await;
    scene.ask("two").await;
    let original = scene.latest_session().await;
    scene.press("M-e").await;
    scene.until("Edit a message").await;
    scene.press("Enter").await;
    scene.until("Editing message 2").await;
    scene.enter(" again");
    scene.until("re: two again").await;
    assert_eq!(scene.provider.last().dialogue(), ["user: one", "assistant: re: one", "user: two again"]);
    assert_eq!(scene.link().await.transcript(&original).await["messages"][2]["text"], "two");

    scene.provider.will(Script::says("another try"));
    scene.press("M-r").await;
    assert!(!scene.until("another try").await.contains("re: two again"));
    scene.enter("/branches");
    scene.click("version 1 of 3").await;
    scene.until("re: two\n").await;
    scene.enter("/fork");
    scene.until("This is a copy").await;
    assert_eq!(scene.link().await.transcripts().await.len(), 4);
}

#[tokio::test]
async fn a_conversation_is_renamed_exported_erased_and_imported() {
    let scene = Scene::open().await;
    fs::write(scene.path("my notes.txt"), "\u{feff}milk\r\neggs\r\n").unwrap();
    scene.enter("/attach 'my notes.txt'");
    scene.until("+ my notes.txt").await;
    scene.ask("list").await;
    assert_mentions(&scene.provider.last().prompt(), &["milk\neggs"]);
    scene.enter("/rename Shopping");
    scene.until("Renamed").await;
    scene.enter("/export JSON");
    scene.until("Saved").await;
    let mut names =
        fs::read_dir(scene.path("")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let exported = names.find(|name| name.ends_with(".json")).unwrap();

    scene.enter("/del");
    scene.click("Erase it").await;
    scene.until("Talk to").await;
    assert_eq!(scene.folder.files_holding("eggs"), [""; 0]);
    scene.enter(&format!("/import {exported}"));
    scene.until("re: list").await;
    assert_eq!(scene.link().await.titles(json!({})).await, ["Shopping"]);
}

#[tokio::test]
async fn commands_complete_and_keys_are_listed_and_remapped() {
    let scene = Scene::open().await;
    scene.press("/ r e").await;
    scene.assert_screen("menu").await;
    scene.press("Down Tab").await;
    scene.until("› /retry").await;
    scene.press("C-u").await;
    scene.enter("/nonsense");
    scene.until("There is no command /nonsense").await;
    scene.ask("/etc/hosts").await;
    scene.enter("/clear");
    scene.until("Talk to").await;
    scene.press("F1").await;
    scene.assert_screen("help").await;
    scene.press("Escape").await;

    let link = scene.link().await;
    link.set("terminal.keys.help", "Ctrl+G").await;
    scene.until("Ctrl-g keys").await;
    link.set("terminal.keys.allow_once", "y").await;
    scene.until("allow_once: a card takes only Alt").await;
    scene.press("C-g").await;
    scene
        .until_screen("the usual key", |screen| screen.contains("Alt-y") && screen.contains("allow_once"))
        .await;
    scene.press("Escape").await;
    scene.until_gone("Alt-y").await;
    scene.enter("/theme dark");
    mountbus_tests::eventually("the theme", async || scene.coloured().contains("48;5;234")).await;
}

#[tokio::test]
async fn a_first_run_sets_a_model_up() {
    let (provider, folder) = (Provider::start().await, Folder::empty());
    provider.require_key("right-key-123456");
    let tmux = Tmux::start(&folder, 80, 30).await;
    tmux.enter("mountbus chat");
    for (key, outcome) in [("wrong-key-123456", "refused"), ("right-key-123456", "Talk to")] {
        tmux.until("Set a model up").await;
        tmux.press("PageDown PageDown PageDown Enter").await;
        for (question, answer) in [("address", &*provider.url), ("A name", ""), ("API key ─", key)] {
            tmux.until(question).await;
            tmux.paste(answer, true).await;
            tmux.press("Left").await;
            assert!(!tmux.screen().contains("key-123"));
            tmux.press("Enter").await;
        }
        tmux.until(outcome).await;
    }
    tmux.until("server/small\n").await;
    tmux.enter("hello");
    tmux.until("re: hello").await;
}

#[tokio::test]
async fn a_download_asks_first_and_can_be_stopped_and_taken_up() {
    let hub = Hub::start(vec![("tiny-Q8_0.gguf", TinyModel::reciting(&[b"Hello."]).gguf())]).await;
    let folder = Folder::empty().variable("HF_ENDPOINT", &hub.url);
    let tmux = Tmux::start(&folder, 100, 30).await;
    let until_asked = async || {
        tmux.click("Another download").await;
        tmux.until("OWNER/REPO").await;
        tmux.enter(Hub::REPOSITORY);
        assert_mentions(&tmux.until("Download it").await, &["Size", &hub.url, "mit"]);
    };
    hub.will([HubFault::StallAfter(1000)]);
    tmux.enter("mountbus chat");
    until_asked().await;
    assert_eq!(hub.starts(), [0; 0]);
    tmux.press("Enter").await;
    let is_part = |(path, held): (std::path::PathBuf, Vec<u8>)| {
        path.extension() == Some("part".as_ref()) && held.len() == 1000
    };
    mountbus_tests::eventually("the first bytes", async || folder.contents().into_iter().any(is_part)).await;
    tmux.until("B of ").await;
    tmux.press("Escape").await;
    until_asked().await;
    tmux.press("Enter").await;
    tmux.until("local/acme/Tiny\n").await;
    assert_eq!(hub.starts(), [0, 1000]);
    tmux.enter("hi");
    tmux.until("Hello.").await;
}

#[tokio::test]
async fn a_message_with_no_model_waits_for_the_set_up() {
    let hub = Hub::start(vec![("tiny-Q8_0.gguf", TinyModel::reciting(&[b"Hello."]).gguf())]).await;
    let folder = Folder::empty().variable("HF_ENDPOINT", &hub.url);
    let tmux = Tmux::start(&folder, 100, 30).await;
    let leave_the_set_up = async || {
        tmux.until("Set a model up").await;
        tmux.press("Escape").await;
        tmux.until_gone("Set a model up").await
    };
    tmux.enter("mountbus chat");
    leave_the_set_up().await;
    tmux.enter("anyone there?");
    assert_mentions(&leave_the_set_up().await, &["› anyone there?"]);

    tmux.press("Enter").await;
    tmux.click("Another download").await;
    tmux.until("OWNER/REPO").await;
    tmux.enter(Hub::REPOSITORY);
    tmux.click("Download it").await;
    assert_mentions(&tmux.until("Hello.").await, &["▌ anyone there?"]);
}

#[tokio::test]
async fn an_empty_list_is_not_a_failed_search() {
    let scene = Scene::open().await;
    scene.enter("/gates");
    scene.until("There are none.").await;
    scene.press("x").await;
    scene.until("Nothing found.").await;
}
