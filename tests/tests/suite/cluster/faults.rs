//! Nodes and NATS itself, killed or stopped in mid-stream.

use futures::{StreamExt, future::join_all};
use mountbus::{Code, Remote, Streamed};
use mountbus_tests::{
    AGENTS, Chat, Exchange, Folder, Gate, Link, Nats, Outcome, Provider, SESSIONS, Script, assert_error,
    assert_mentions, eventually, soon,
};
use serde_json::json;

use super::{CLUSTER, probe_on, until_up};
use crate::{linked::until_mounted, runtime::probe};

fn impatient(settings: String) -> String {
    settings.replace("lost_after_secs = 40", "lost_after_secs = 8")
}

/// The home of a node that is a process of its own.
fn home(provider: &Provider, node: String) -> Folder {
    let folder = Folder::empty();
    folder.write("config.toml", provider.settings() + &node);
    folder
}

/// Continues, through `link`, a session of the provider's node. The reply waits at the gate after its first word.
async fn half_way(link: &Link, provider: &Provider, session: &str, gate: &Gate) -> Exchange {
    provider.will(Script::stream().token("first ").wait(gate).token("second ").token("third").finish());
    let mut turn = link.prompt(json!({"text": "go on", "sessionId": session})).await;
    turn.until_text("first ").await;
    turn
}

#[tokio::test]
async fn killing_the_targets_node_fails_the_call_and_the_turn_goes_on() {
    let (nats, provider) = (Nats::start().await, Provider::start().await);
    let (a, folder) =
        (Chat::with(&impatient(nats.node("a", &[]))).await, home(&provider, nats.node("b", &["probe"])));
    let (b, (_runtime, bus, log)) = (folder.serve().await, probe::start().await);
    let remote = Remote::attach(folder.home()).await.unwrap();
    remote.offer(&bus, "probe").await.unwrap();
    until_mounted(&a, "probe", true).await;
    let mut stream = a.send("probe", "count", json!("hang")).await;
    assert_eq!([stream.item().await, stream.item().await], [1, 2]);
    a.provider.will(Script::calls(&[("probe__read_forever", json!({}))]));
    let mut turn = a.prompt(json!({"text": "read", "target": "probe"})).await;
    log.until("reading").await;

    b.kill().await;
    assert_mentions(&turn.next_of("tool_result").await["error"].to_string(), &["unavailable", "node b"]);
    assert_eq!(turn.outcome().await.reason, "complete");
    stream.outcome().await.assert_failed("", Code::Unavailable, &["probe"]);
    until_mounted(&a, "probe", false).await;

    let _b = folder.serve().await;
    until_mounted(&a, "probe", true).await;
    assert_eq!(a.ask("probe", "add", json!(1)).await, 1);
    assert_eq!(log.lines().iter().filter(|line| *line == "reading").count(), 1);
    assert_mentions(folder.run(&["ls", "probe"]).await.success(), &["WHERE", "node b"]);
}

#[tokio::test]
async fn a_killed_owner_is_said_to_be_down_and_its_session_is_whole_when_it_returns() {
    let (nats, provider) = (Nats::start().await, Provider::start().await);
    let (folder, own) = (home(&provider, nats.node("b", &[])), Folder::empty());
    own.write("config.toml", impatient(nats.node("a", &[])));
    let (a, b) = (Chat::at(own).await, folder.serve().await);
    until_up(&a, &["b"]).await;
    let session = b.link().await.begin("one").await;
    let mut turn = half_way(&a, &provider, &session, &Gate::default()).await;
    eventually("the text to be stored", async || !folder.files_holding("first ").is_empty()).await;

    b.kill().await;
    turn.outcome().await.assert_failed("first ", Code::Unavailable, &["node b"]);
    let read = json!({"sessionId": session});
    until_up(&a, &[]).await;
    assert_error(&a.refusal(SESSIONS, "read", read.clone()).await, Code::Unavailable, &["node b", "down"]);
    let a = a.restart().await;
    let refusal = a.refusal(AGENTS, "$prompt", json!({"text": "still there?", "sessionId": session})).await;
    assert_error(&refusal, Code::Unavailable, &["down: b"]);
    assert_eq!(a.ask(SESSIONS, "list", json!({})).await, json!({"sessions": [], "down": ["b"]}));

    let b = folder.serve().await;
    until_up(&a, &["b"]).await;
    let mut rest = a.send(AGENTS, "$resume", json!({"turnId": turn.turn()})).await;
    assert_eq!(rest.outcome().await, Outcome::ended("interrupted", "first "));
    assert_eq!(a.follow_up(&session, "three").await, Outcome::complete("re: three"));
    assert_eq!(
        a.dialogue(&session).await[..4],
        ["user: one", "complete: re: one", "user: go on", "interrupted: first "]
    );

    let mut turn = half_way(&a, &provider, &session, &Gate::default()).await;
    b.stop().await;
    assert_eq!(turn.outcome().await, Outcome::ended("interrupted", "first "));
    until_up(&a, &[]).await;
    assert_eq!(a.ask(CLUSTER, "forget", json!({"node": "b"})).await["down"], json!([]));
    assert_eq!(a.refusal(SESSIONS, "read", read).await.code, Code::NoSuchSession);
}

#[tokio::test]
async fn a_node_that_is_killed_and_started_again_is_not_in_conflict_with_itself() {
    let (nats, provider) = (Nats::start().await, Provider::start().await);
    let patient = nats.node("a", &[]).replace("= 40", "= 600");
    let (a, folder) = (Chat::with(&patient).await, home(&provider, nats.node("b", &["system.config"])));
    let b = folder.serve().await;
    until_mounted(&a, "nodes.b.system.config", true).await;
    b.kill().await;
    let _b = folder.serve().await;
    let bus = a.bus().within(std::time::Duration::from_secs(2));
    let name = async || {
        bus.ask::<_, String, _>("nodes.b.system.config", "get", json!({"key": "cluster.node"})).await
    };
    eventually("the new b", async || name().await.is_ok()).await;
    until_up(&a, &["b"]).await;
}

#[tokio::test]
async fn a_restart_of_nats_loses_and_doubles_nothing() {
    let mut nats = Nats::start().await;
    let [a, b] = [nats.node("a", &[]), nats.node("b", &["probe"])];
    let (a, b) = tokio::join!(Chat::with(&a), Chat::with(&b));
    probe_on(&b, "probe", &a).await;
    let (session, gate) = (b.begin("one").await, Gate::default());
    let mut turn = half_way(&a, &b.provider, &session, &gate).await;

    nats.kill().await;
    gate.open();
    let added = a.send("probe", "add", json!(1)).await;
    eventually("the turn to end on b", async || b.dialogue(&session).await[3].starts_with("complete")).await;
    eventually("a to notice", async || a.ask(CLUSTER, "status", json!(null)).await["problem"].is_string())
        .await;
    nats.start_again().await;
    assert_eq!(turn.outcome().await, Outcome::complete("first second third"));
    assert_eq!([added.reply().await, b.ask("probe", "add", json!(0)).await], [1, 1]);
}

#[tokio::test]
async fn a_stopped_node_carries_on_after_a_pause_and_starts_afresh_once_it_was_lost() {
    let (nats, provider) = (Nats::start().await, Provider::start().await);
    let folder = home(&provider, impatient(nats.node("b", &[])));
    let (a, b) = (Chat::with(&impatient(nats.node("a", &[]))).await, folder.serve().await);
    until_up(&a, &["b"]).await;
    let (session, gate) = (b.link().await.begin("one").await, Gate::default());
    let mut turn = half_way(&a, &provider, &session, &gate).await;
    b.process.signal("STOP").await;
    gate.open();
    let renamed = a.send(SESSIONS, "rename", json!({"sessionId": session, "title": "paused"})).await;
    b.process.signal("CONT").await;
    assert_eq!(turn.outcome().await, Outcome::complete("first second third"));
    renamed.reply().await;

    let gate = Gate::default();
    let mut turn = half_way(&a, &provider, &session, &gate).await;
    b.process.signal("STOP").await;
    gate.open();
    let (late, read) = tokio::join!(
        a.refusal(SESSIONS, "rename", json!({"sessionId": session, "title": "given up"})),
        a.refusal(SESSIONS, "read", json!({"sessionId": session}))
    );
    assert_eq!((read.code, read.retryable, late.retryable), (Code::Unavailable, true, false));
    assert_error(&late, Code::Unavailable, &["node b", "outcome is unknown"]);
    let before = turn.frames.clone();
    turn.outcome().await.assert_failed("first ", Code::Unavailable, &["node b"]);

    b.process.signal("CONT").await;
    until_up(&a, &["b"]).await;
    let after = &before.last().unwrap()["seq"];
    let mut rest = a.send(AGENTS, "$resume", json!({"turnId": turn.turn(), "after": after})).await;
    assert_eq!(rest.outcome().await, Outcome::complete("second third"));
    assert_eq!(a.dialogue(&session).await.len(), 6);
}

#[tokio::test]
async fn dropped_messages_are_sent_again_and_frames_larger_than_nats_allows_arrive() {
    let nats = Nats::with("max_payload: 65536").await;
    let tap = nats.tap().await;
    let [a, b] = [tap.node("a", &[]), tap.node("b", &["probe"])];
    let (a, b) = tokio::join!(Chat::with(&a), Chat::with(&b));
    let (log, bus) = (probe_on(&b, "probe", &a).await, a.bus());
    let huge: String = (0..1_200_000).map(|n| format!("{n}é")).collect();
    a.ask("probe", "note", json!(huge)).await;
    assert!(log.lines() == [&*huge]);

    tap.start_losing();
    let large = &huge[..huge.floor_char_boundary(600_000)];
    a.ask("probe", "note", json!(large)).await;
    assert!(log.lines()[1..] == [large]);
    for round in 0..20u64 {
        let sums = join_all((0..10).map(|_| bus.ask::<_, u64, _>("probe", "add", 1u64))).await;
        assert_eq!(sums, (1..=10).map(|n| Ok(round * 10 + n)).collect::<Vec<_>>());
    }
    let numbers: Streamed<(), u64> = bus.stream("probe", "count_forever", ()).await.unwrap();
    let numbers: Vec<_> = soon("the numbers", numbers.take(20_000).collect()).await;
    assert!(numbers.into_iter().eq((0..20_000).map(Ok)) && tap.dropped() > 0);
}
