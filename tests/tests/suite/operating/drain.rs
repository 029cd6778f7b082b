//! SIGTERM, and the systemd unit that sends it.

use std::fs;

use mountbus::Code;
use mountbus_tests::{
    AGENTS, Chat, Exchange, Folder, Gate, Link, Outcome, Process, Provider, Script, Tether, assert_error,
    binary, eventually,
    outside::{in_repository, on_path},
    soon,
};
use serde_json::json;

use super::until_draining;

/// Only a test that is failing would wait for it.
const PATIENT: &str = "server.drain_secs = 600\n";

async fn held_turn(link: &Link, provider: &Provider, gate: &Gate) -> Exchange {
    provider.will(Script::stream().token("half").wait(gate).token(", whole").finish());
    let mut turn = link.send_as("held", AGENTS, "$prompt", json!({"text": "one"})).await;
    turn.until_text("half").await;
    turn
}

#[tokio::test]
async fn sigterm_lets_a_turn_finish_refuses_new_prompts_and_ends_children() {
    let (provider, folder, mut tether) = (Provider::start().await, Folder::empty(), Tether::start().await);
    let child =
        format!("mcp.s = {{ command = '/bin/bash', args = ['-c', {:?}] }}", tether.around("/bin/sleep 600"));
    folder.write("config.toml", provider.settings() + PATIENT + &child);
    let (server, gate) = (folder.serve().await, Gate::default());
    let link = server.link().await;
    let mut turn = held_turn(&link, &provider, &gate).await;
    tether.until_held().await;

    server.process.signal("TERM").await;
    until_draining(&server.announcement).await;
    let newcomer = server.link().await;
    let refusal = newcomer.refusal(AGENTS, "$prompt", json!({"text": "two"})).await;
    assert_error(&refusal, Code::Unavailable, &["stopping"]);
    assert!(refusal.retryable);
    let mut sent_again = newcomer.send_as("held", AGENTS, "$prompt", json!({"text": "one"})).await;
    sent_again.until_text("half").await;

    gate.open();
    for watcher in [&mut turn, &mut sent_again] {
        assert_eq!(watcher.outcome().await, Outcome::complete("half, whole"));
    }
    server.process.output().await.success();
    tether.until_all_have_ended().await;
    folder.write("config.toml", provider.settings());
    assert_eq!(
        folder.serve().await.link().await.dialogue(&turn.session()).await,
        ["user: one", "complete: half, whole"]
    );
    assert_eq!(provider.requests().len(), 1);
}

#[tokio::test]
async fn the_time_limit_or_a_second_signal_interrupts_a_turn_and_keeps_its_text() {
    for (settings, second) in
        [("server.drain_secs = 1", None), (PATIENT, Some("TERM")), (PATIENT, Some("INT"))]
    {
        let (provider, folder) = (Provider::start().await, Folder::empty());
        folder.write("config.toml", provider.settings() + settings);
        let server = folder.serve().await;
        let link = server.link().await;
        let mut turn = held_turn(&link, &provider, &Gate::default()).await;
        server.process.signal("TERM").await;
        if let Some(signal) = second {
            until_draining(&server.announcement).await;
            server.process.signal(signal).await;
        }
        assert_eq!(turn.outcome().await, Outcome::ended("interrupted", "half"));
        assert_eq!(server.process.output().await.stderr.contains("drain_secs"), second.is_none());
        let stored = folder.serve().await.link().await.dialogue(&turn.session()).await;
        assert_eq!(stored, ["user: one", "interrupted: half"]);
    }
}

#[tokio::test]
async fn a_card_holds_up_no_drain_and_is_not_declined_but_once_answered_its_turn_is_waited_for() {
    let (chat, gates) = (Chat::with(PATIENT).await, [Gate::default(), Gate::default()]);
    chat.provider.will(Script::calls(&[("system_config__set", json!({"key": "chat.pinned", "value": []}))]));
    let mut asking = chat.prompt(json!({"text": "unpin", "target": "system.config"})).await;
    let card = asking.next_of("approval").await;
    let mut running = held_turn(&chat, &chat.provider, &gates[0]).await;
    chat.provider.will(Script::stream().token("done").wait(&gates[1]).finish());

    let mut drained = Box::pin(chat.app.drain());
    let meanwhile = async {
        let is_draining =
            async || chat.ask("system.health", "status.get", json!(null)).await["state"] == "draining";
        eventually("the drain", is_draining).await;
        let refusal =
            chat.refusal(AGENTS, "$prompt", json!({"text": "no", "sessionId": asking.session()})).await;
        assert_eq!(refusal.code, Code::Unavailable);
        chat.ask("system.approvals", "answer", json!({"approvalId": card["approvalId"], "decision": "once"}))
            .await;
        asking.until_text("done").await;
        gates[0].open();
        running.outcome().await;
        // A round trip through the same mailbox, by which a drain that was over would have been answered.
        chat.ask(AGENTS, "$snapshot", json!(null)).await;
    };
    tokio::select! { biased; _ = &mut drained => panic!("it did not wait"), () = meanwhile => {} }
    gates[1].open();
    assert!(soon("the drain to end", drained).await);
    assert_eq!(asking.outcome().await.reason, "complete");
}

#[tokio::test]
async fn the_example_unit_is_valid_and_its_command_serves() {
    let (Some(analyze), folder) = (on_path("systemd-analyze"), Folder::empty()) else { return };
    let unit = fs::read_to_string(in_repository("examples/systemd/mountbus.service")).unwrap();
    let unit =
        unit.replace("/usr/local/bin/mountbus", binary("mountbus").to_str().unwrap()).replace(":7717", ":0");
    folder.write("mountbus.service", &unit);
    let path = folder.path("mountbus.service").display().to_string();
    let verified = Process::spawn(analyze, &["verify", "--man=no", &path], &[]).output().await;
    // An unknown key is only a warning.
    assert!(verified.code == Some(0) && !verified.stderr.contains("mountbus.service"), "{verified:?}");

    let unit = unit.replace("%S/mountbus", folder.path("").to_str().unwrap());
    let values = |key| unit.lines().filter_map(move |line| line.strip_prefix(key));
    let variables = values("Environment=").filter_map(|line| line.split_once('='));
    let variables: Vec<_> = variables.map(|(name, value)| (name.into(), value.into())).collect();
    let command: Vec<_> = values("ExecStart=").flat_map(str::split_whitespace).collect();
    let server = folder.owned_by(Process::spawn(command[0], &command[1..], &variables)).await;
    server.process.signal("TERM").await;
    server.process.output().await.success();
}
