//! The terminal is given back, and the server that a chat started goes when its work is done.

use mountbus_tests::{Gate, Script, eventually};

use super::Scene;

async fn assert_restored(scene: &Scene) {
    scene.until("shell>").await;
    assert_eq!(
        ["alternate_on", "mouse_any_flag", "cursor_flag"].map(|mode| scene.state(mode)),
        ["0", "0", "1"]
    );
    scene.enter("stty -a | tr ' ' '\\n' | grep -c -x -e icanon -e echo | sed 's/^/modes on: /'");
    scene.until("modes on: 2").await;
}

#[tokio::test]
async fn every_way_out_restores_the_terminal() {
    let scene = Scene::at_shell("").await;
    scene.install("chat", "echo $$ > pid; exec mountbus chat");
    for (way, code) in [("C-d", 0), ("C-c C-c", 0), ("TERM", 143), ("INT", 130), ("HUP", 129), ("QUIT", 131)]
    {
        scene.enter("clear; chat; echo code $?");
        scene.until("Talk to").await;
        assert_eq!(scene.state("alternate_on"), "1");
        if code == 0 {
            scene.press(way).await;
        } else {
            scene.command(&["run-shell", &format!("kill -s {way} $(cat {})", scene.path("pid").display())]);
        }
        scene.until(&format!("code {code}")).await;
        assert_restored(&scene).await;
    }
}

#[tokio::test]
async fn it_can_be_suspended() {
    let scene = Scene::open().await;
    scene.ask("one").await;
    scene.press("C-z").await;
    assert_restored(&scene).await;
    scene.enter("fg");
    scene.until("re: one").await;
    scene.ask("two").await;
}

#[tokio::test]
async fn its_server_stays_for_the_reply_and_then_stops() {
    let (scene, gate) = (Scene::open().await, Gate::default());
    scene.provider.will(Script::stream().token("begun").wait(&gate).token(", ended").finish());
    scene.enter("go");
    scene.until("begun").await;
    let session = scene.latest_session().await;
    scene.press("C-d").await;
    scene.until(&format!("mountbus chat --session {session}")).await;
    // Longer than it lingers when nothing runs.
    tokio::time::sleep(std::time::Duration::from_secs(7)).await;
    gate.open();
    eventually("the server to stop", async || scene.folder.home().announcement().is_none()).await;
    mountbus_tests::assert_mentions(
        scene.folder.run(&["export", &session]).await.success(),
        &["begun, ended"],
    );
}

#[tokio::test]
async fn what_keeps_it_from_starting_is_said_at_the_shell() {
    let scene = Scene::at_shell("[chat\n").await;
    scene.enter("mountbus chat");
    scene.until("line 3").await;
    scene.folder.write("config.toml", scene.provider.settings());
    for (arguments, advice) in
        [("-m system.confg", "system.config"), ("-s 12", "no session"), ("| cat", "mountbus send")]
    {
        scene.enter(&format!("clear; mountbus chat {arguments}"));
        scene.until_screen(advice, |screen| screen.replace('\n', "").contains(advice)).await;
    }
    assert_restored(&scene).await;
}

#[tokio::test]
async fn an_ephemeral_chat_leaves_nothing_in_any_file() {
    let scene = Scene::at_shell("").await;
    let before = std::fs::read_dir(scene.path("")).unwrap().count();
    scene.enter("export HOME=$PWD TMPDIR=$PWD");
    scene.chat("--ephemeral").await;
    scene.until("ephemeral").await;
    scene.ask("marmalade").await;
    scene.enter("/rename More marmalade");
    scene.until("Renamed").await;
    scene.enter("/fork");
    scene.until("This is a copy").await;
    scene.press("M-l").await;
    scene.until("Talk to").await;
    scene.ask("marmalade again").await;
    scene.press("marmalade C-d C-d").await;
    scene.until("shell>").await;
    eventually("the server to stop", async || scene.folder.home().announcement().is_none()).await;
    assert_eq!(scene.folder.files_holding("marmalade"), [""; 0]);
    assert_eq!(std::fs::read_dir(scene.path("")).unwrap().count(), before);
}
