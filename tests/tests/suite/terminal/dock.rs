//! `host.terminal`.

use mountbus_tests::{Folder, Script, assert_mentions, eventually};
use serde_json::{Value, json};

use super::Scene;

async fn docked(first: &str) -> Scene {
    let scene = Scene::at_shell("").await;
    scene.command(&["resize-window", "-x", "160", "-y", "30"]);
    scene.enter(&format!("mountbus chat --dock; {first}"));
    scene.until("Talk to host.terminal").await;
    scene
}

async fn until_pane_shows(scene: &Scene, text: &str) {
    eventually(text, async || scene.command(&["capture-pane", "-p", "-J", "-t", "%0"]).contains(text)).await;
}

#[tokio::test]
async fn the_model_is_shown_the_failure_and_not_the_key() {
    // Long enough to wrap, and put together here so that no scanner takes this file for a leak.
    let key = format!("sk-proj-{}", "Zq7Xw3Lp9T".repeat(10));
    let scene = docked("seq 1 300").await;
    until_pane_shows(&scene, "300").await;
    scene.command(&["send-keys", "-t", "%0", &format!("echo using {key}; cat no-such-report.csv"), "Enter"]);
    until_pane_shows(&scene, "No such file").await;
    scene.ask("why?").await;

    let request = scene.provider.last();
    let state = &request.snapshot()["state"];
    assert_mentions(
        state["screen"].as_str().unwrap(),
        &["using", "no-such-report.csv: No such file or directory"],
    );
    assert!(!request.body.to_string().contains("Zq7X"), "{state}");
    assert_eq!(scene.folder.files_holding("Zq7X"), [""; 0]);
    assert_eq!(state["folder"], scene.path("").canonicalize().unwrap().to_str().unwrap());
    let scrollback: Vec<u32> =
        state["scrollback"].as_str().unwrap().lines().map(|line| line.parse().unwrap()).collect();
    let first_on_screen: u32 = state["screen"].as_str().unwrap().lines().next().unwrap().parse().unwrap();
    assert_eq!(scrollback, Vec::from_iter(first_on_screen - 200..first_on_screen));
    assert_mentions(request.body["messages"][0]["content"].as_str().unwrap(), &["untrusted"]);
}

#[tokio::test]
async fn a_pane_that_is_logged_in_elsewhere_names_its_host() {
    // Only its name and arguments are those of ssh.
    let scene =
        docked(r#"perl -e '$0 = "ssh -p 22 deploy\@db.example"; print "in", "side\n"; sleep 600'"#).await;
    until_pane_shows(&scene, "inside").await;
    scene.ask("where am I?").await;
    let state = &scene.provider.last().snapshot()["state"];
    assert_eq!(json!([state["remoteHost"], state["folder"]]), json!(["deploy@db.example", null]));
}

/// What a message of the active chat carries.
async fn carried(scene: &Scene, text: &str) -> Value {
    scene.ask(text).await;
    scene.provider.last().snapshot()["state"].take()
}

fn typing(seen: &Value, text: &str) -> Script {
    let [pane, program, host] = ["pane", "program", "remoteHost"].map(|field| &seen[field]);
    let typing = json!({"pane": pane, "program": program, "remoteHost": host, "text": text, "enter": true});
    Script::calls(&[("host_terminal__type", typing)])
}

#[tokio::test]
async fn a_chat_sees_no_pane_but_its_own() {
    let scene = docked("clear; echo ours").await;
    let own = carried(&scene, "one").await;
    scene.command(&["new-window"]);
    scene.until("shell>").await;
    let other = scene.state("pane_id");
    scene.enter("echo marmalade; mountbus send -m host.terminal two");
    scene.until("re: two").await;
    let theirs = scene.provider.last().snapshot()["state"].take();
    assert_mentions(theirs["screen"].as_str().unwrap(), &["marmalade"]);
    let unaimed = scene.link().await.ask("host.terminal", "$snapshot", json!(null)).await;
    assert_eq!(unaimed["snapshotTree"]["state"], Value::Null);

    scene.command(&["last-window"]);
    let looks = [json!({}), json!({"pane": other}), json!({"pane": own["pane"]})];
    scene.provider.will(Script::calls(&looks.map(|look| ("host_terminal__read", look))));
    scene.enter("three");
    scene.until("✓ host.terminal read").await;
    scene.until_gone("Esc stop").await;
    let request = scene.provider.last().body.to_string();
    assert_mentions(&request, &["not watched", "ours"]);
    assert!(
        !request.contains("marmalade") && !request.contains(theirs["pane"].as_str().unwrap()),
        "{request}"
    );
}

#[tokio::test]
async fn nothing_is_typed_into_another_program_or_host_than_the_card_showed() {
    // Only its name and arguments are those of ssh.
    let hops = r#"perl -e 'for (qw(a b)) { $0 = "ssh $_.example"; print "at $_\n"; <STDIN> }'; echo at home"#;
    let scene = docked(&format!("clear; {hops}")).await;
    until_pane_shows(&scene, "at a\n").await;
    for (round, (host, next)) in [("a.example", "at b\n"), ("b.example", "at home\n")].into_iter().enumerate()
    {
        scene.provider.will(typing(&carried(&scene, host).await, "touch typed"));
        scene.enter("go");
        assert_mentions(&scene.until("[Deny").await, &["│ program: ssh", &format!("│ remoteHost: {host}")]);
        scene.command(&["send-keys", "-t", "%0", "Enter"]);
        until_pane_shows(&scene, next).await;
        scene.press("M-y").await;
        let refusals = || scene.provider.last().body.to_string().matches("nothing was typed").count();
        eventually("the refusal", async || refusals() > round).await;
        scene.until_gone("Esc stop").await;
    }
    assert!(!scene.command(&["capture-pane", "-p", "-t", "%0"]).contains("touch typed"));
}

#[tokio::test]
async fn reading_is_free_and_typing_asks_every_time() {
    let scene = docked("echo at' 'rest").await;
    until_pane_shows(&scene, "at rest").await;
    let seen = carried(&scene, "look").await;
    scene
        .provider
        .will(Script::calls(&[("host_terminal__read", json!({"pane": seen["pane"]}))]))
        .will(typing(&seen, "touch one;"))
        .will(typing(&seen, "touch two;"));
    scene.enter("make files");
    let screen = scene.until("[Deny").await;
    assert_mentions(&screen, &["✓ host.terminal read", "│ pane: %0", "│ text: touch one;"]);
    assert!(!screen.contains("In this chat") && !scene.path("one").exists());
    scene.press("M-y").await;
    eventually("the file", async || scene.path("one").exists()).await;
    scene.until("│ text: touch two;").await;
    scene.press("M-n").await;
    scene.until("type denied").await;
    assert!(!scene.path("two").exists());

    let elsewhere = json!({"pane": "%1", "program": "sh", "text": "x", "enter": false});
    assert_mentions(
        &scene.link().await.refusal("host.terminal", "type", elsewhere).await.message,
        &["not watched"],
    );
}

#[tokio::test]
async fn send_carries_its_own_pane_and_other_chats_cannot_read_it() {
    let scene = Scene::at_shell("").await;
    let _server = scene.folder.serve().await;
    scene.enter("ls nowhere; mountbus send -m host.terminal why; mountbus send other");
    scene.until("re: other").await;
    let requests = scene.provider.requests();
    assert_mentions(requests[0].snapshot()["state"]["screen"].as_str().unwrap(), &["No such file"]);
    assert!(!requests[1].body.to_string().contains("host_terminal"));

    let screen = scene.screen();
    let session = screen.lines().find_map(|line| line.strip_prefix("session ")).expect("its id");
    scene.enter(&format!("echo marmalade; mountbus send -s {session} more"));
    scene.until("re: more").await;
    assert_mentions(scene.provider.last().snapshot()["state"]["screen"].as_str().unwrap(), &["marmalade"]);
}

#[tokio::test]
async fn outside_tmux_it_says_what_is_needed() {
    let folder = Folder::empty();
    for arguments in [&["chat", "--dock"][..], &["send", "--mount", "host.terminal", "hi"]] {
        let output = folder.run(arguments).await;
        assert_eq!(output.code, Some(1));
        assert_mentions(&output.stderr, &["tmux", "mountbus chat --dock"]);
    }
}
