//! The terminal is given back, and the server that a chat started goes when its work is done.

use mountbus_tests::{Gate, Script, eventually};
use tokio::signal::unix::SignalKind;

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

/// To the process that wrote the file `pid`.
fn signal(scene: &Scene, name: &str) {
    scene.command(&["run-shell", &format!("kill -s {name} $(cat {})", scene.path("pid").display())]);
}

#[tokio::test]
async fn every_way_out_restores_the_terminal() {
    let scene = Scene::at_shell("").await;
    scene.install("chat", "echo $$ > pid; exec mountbus chat");
    let signals = [
        ("TERM", SignalKind::terminate()),
        ("INT", SignalKind::interrupt()),
        ("HUP", SignalKind::hangup()),
        ("QUIT", SignalKind::quit()),
        ("USR1", SignalKind::user_defined1()),
        ("USR2", SignalKind::user_defined2()),
        ("ALRM", SignalKind::alarm()),
    ];
    let signals = signals.map(|(name, kind)| (name, 128 + kind.as_raw_value()));
    for (way, code) in [("C-d", 0), ("C-c C-c", 0)].into_iter().chain(signals) {
        scene.enter("clear; chat; echo code $?");
        scene.until("Talk to").await;
        assert_eq!(scene.state("alternate_on"), "1");
        if code == 0 {
            scene.press(way).await;
        } else {
            signal(&scene, way);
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
async fn after_a_stop_from_outside_it_takes_the_terminal_again() {
    let scene = Scene::at_shell("").await;
    scene.install("chat", "echo $$ > pid; exec mountbus chat");
    // It sets the terminal's modes when a job stops.
    scene.enter("exec bash --norc");
    scene.enter("chat");
    scene.until("Talk to").await;
    for stop in ["TSTP", "STOP"] {
        scene.ask(&format!("before {stop}")).await;
        signal(&scene, stop);
        scene.until("Stopped").await;
        if stop == "TSTP" {
            assert_restored(&scene).await;
        }
        scene.enter("clear; fg");
        scene.until_gone("Stopped").await;
        scene.until(&format!("re: before {stop}")).await;
        assert_eq!(scene.state("alternate_on"), "1");
    }
    scene.ask("after").await;
}

#[tokio::test]
async fn every_way_of_quitting_asks_about_what_any_chat_has_not_sent() {
    let (scene, gate) = (Scene::open().await, Gate::default());
    scene.ask("one").await;
    scene.press("draft M-l").await;
    scene.until("Talk to").await;
    scene.provider.will(Script::stream().token("begun").wait(&gate).finish());
    scene.enter("two");
    scene.until("begun").await;
    scene.press("queued Enter M-l").await;
    scene.until("Talk to").await;
    for way in ["C-d", "C-c C-c", "/quit Enter"] {
        scene.press(way).await;
        let screen = scene.until("Quit without sending?").await;
        mountbus_tests::assert_mentions(&screen, &["Unsent in chat 1: one", "Unsent in chat 2: two"]);
        assert!(!screen.contains("chat 3"));
        scene.press("Enter").await;
        scene.until_gone("Quit without sending?").await;
    }
    quit_anyway(&scene).await;
}

async fn quit_anyway(scene: &Scene) {
    scene.press("C-d").await;
    scene.until("Quit without sending?").await;
    scene.press("Down Enter").await;
    scene.until("shell>").await;
}

#[tokio::test]
async fn clearing_a_message_names_its_files_and_leaves_no_blank_in_the_history() {
    let scene = Scene::open().await;
    std::fs::write(scene.path("notes.txt"), "notes").unwrap();
    scene.enter("/attach ./notes.txt");
    scene
        .until_screen("the file", |screen| screen.contains("notes.txt") && !screen.contains("/attach"))
        .await;
    scene.press("C-c").await;
    scene.until("No longer attached: notes.txt").await;
    scene.press("Up").await;
    scene.until("/attach ./notes.txt").await;
}

#[tokio::test]
async fn a_chat_that_opens_on_an_ephemeral_session_stays_off_the_disk() {
    let scene = Scene::at_shell("").await;
    let _server = scene.folder.serve().await;
    let sent = scene.folder.run(&["send", "--ephemeral", "marmalade"]).await;
    let session = sent.stderr.lines().find_map(|line| line.strip_prefix("session ")).expect("its id");
    scene.chat(&format!("--session {session}")).await;
    scene.until("re: marmalade").await;
    for way in ["/clear Enter", "/new Enter", "M-l"] {
        scene.press(way).await;
        scene.until("Talk to").await;
        scene.ask("marmalade again").await;
    }
    assert_eq!(scene.folder.files_holding("marmalade"), [""; 0]);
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
    scene.press("marmalade").await;
    quit_anyway(&scene).await;
    eventually("the server to stop", async || scene.folder.home().announcement().is_none()).await;
    assert_eq!(scene.folder.files_holding("marmalade"), [""; 0]);
    assert_eq!(std::fs::read_dir(scene.path("")).unwrap().count(), before);
}
