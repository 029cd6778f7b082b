//! What other nodes see and reach, and as whom.

use mountbus::{Caller, Code, Remote, protocol::access::Rights};
use mountbus_tests::{AGENTS, Chat, Link, MOUNTS, Nats, SESSIONS, Script, assert_error, column, eventually};
use serde_json::json;

use super::{APPROVALS, entry, probe_on, until_up};
use crate::{
    linked::until_mounted,
    runtime::probe::{self, Log, Probe},
};

#[tokio::test]
async fn a_chat_on_a_reads_and_calls_an_actor_on_b_and_its_card_is_answered_on_c() {
    let nats = Nats::start().await;
    let [a, b, c] = [nats.node("a", &[]), nats.node("b", &["shop.*"]), nats.node("c", &[])];
    let (a, b, c) = tokio::join!(Chat::with(&a), Chat::with(&b), Chat::with(&c));
    let log = probe_on(&b, "shop.till", &a).await;
    until_up(&c, &["a", "b"]).await;
    b.ask("shop.till", "add", json!(41)).await;
    log.gate.open();
    let mut cards = c.send(APPROVALS, "$subscribe", json!(null)).await.acknowledged().await;
    c.ask(APPROVALS, "waiting", json!(null)).await;

    a.provider.will(Script::calls(&[("shop_till__write_slowly", json!({}))]));
    let mut turn = a.prompt(json!({"text": "write it down", "target": "shop.till"})).await;
    let card = turn.next_of("approval").await;
    assert_eq!(a.provider.last().snapshot()["state"], json!({"total": 41}));
    assert_eq!(cards.item().await, json!({"change": "cards"}));
    assert_eq!(c.ask(APPROVALS, "waiting", json!(null)).await["cards"][0]["owner"], "node b");
    let answer = json!({"approvalId": card["approvalId"], "decision": "always"});
    assert_eq!(c.as_user("eve").refusal(APPROVALS, "answer", answer.clone()).await.code, Code::NoSuchCard);
    assert_eq!(log.lines(), [""; 0]);
    c.ask(APPROVALS, "answer", answer).await;
    assert_eq!(turn.next_of("tool_result").await["output"], "true");
    assert_eq!(turn.outcome().await.reason, "complete");
    assert_eq!(log.lines(), ["writing", "written"]);

    let grant = c.ask(APPROVALS, "grants", json!(null)).await["grants"][0]["grantId"].take();
    c.ask(APPROVALS, "revoke", json!({"grantId": grant})).await;
    assert_eq!(a.ask(APPROVALS, "grants", json!(null)).await["grants"], json!([]));
}

#[tokio::test]
async fn what_is_not_exported_is_neither_seen_nor_reached_and_local_traffic_stays_local() {
    let nats = Nats::start().await;
    let tap = nats.tap().await;
    let [a, b] = [tap.node("a", &[]), tap.node("b", &["open", "open.till:add"])];
    let (a, b) = tokio::join!(Chat::with(&a), Chat::with(&b));
    for hidden in ["vault", "open.vault"] {
        Probe::at(&b.bus(), hidden, &Log::default()).await.unwrap();
    }
    probe_on(&b, "open", &a).await;
    probe_on(&b, "open.till", &a).await;
    assert_eq!(
        json!([entry(&a, "open").await["nodes"], entry(&b, "open").await["nodes"]]),
        json!([["b"], ["b"]])
    );

    for hidden in ["vault", "open.vault", "nodes.b.vault", "nodes.b.system.config", "nodes.b.system.agents"] {
        let refusal = a.refusal(hidden, "$snapshot", json!(null)).await;
        assert!(
            refusal.code == Code::NoSuchMount && refusal.nearest.iter().all(|near| !near.contains("vault"))
        );
    }
    assert_eq!(a.ask(MOUNTS, "list", json!({"search": "vault"})).await["mounts"], json!([]));
    let children = a.ask("open", "$snapshot", json!(null)).await["snapshotTree"]["children"].take();
    assert_eq!(json!([column(&children, "mount"), children[0]["state"]]), json!([["open.till"], null]));
    assert_eq!(column(&a.ask("open.till", "$introspect", json!(null)).await["ops"], "name"), json!(["add"]));
    assert_eq!(a.refusal("open.till", "note", json!("x")).await.code, Code::NoSuchOp);
    assert_eq!(a.refusal("open.till", "$subscribe", json!(null)).await.code, Code::NoSuchMount);

    b.ask("open", "note", json!("said at home")).await;
    let session = b.begin("said at home").await;
    b.follow_up(&session, "said at home").await;
    b.transcript(&session).await;
    a.ask("open", "note", json!("said abroad")).await;
    assert_eq!(["said abroad", "said at home", "vault"].map(|text| tap.has_seen(text)), [true, false, false]);
}

#[tokio::test]
async fn a_nodes_system_actors_are_under_its_name_and_it_checks_each_caller_itself() {
    let nats = Nats::start().await;
    let [a, b] = [nats.node("a", &[]), nats.node("b", &["system.*"])];
    let (a, b) = tokio::join!(Chat::with(&a), Chat::with(&b));
    let (config, agents) = ("nodes.b.system.config", "nodes.b.system.agents");
    for node in [&a, &b] {
        until_mounted(node, config, true).await;
        until_mounted(node, agents, true).await;
        assert_eq!(node.ask(config, "get", json!({"key": "cluster.node"})).await, "b");
    }
    assert_eq!(a.refusal(config, "in_force", json!(null)).await.code, Code::NoSuchOp);

    // Nothing on `a` knows that `set` is the owner's alone.
    let rights: Rights = serde_json::from_value(json!({"mounts": ["*"], "effect": "write"})).unwrap();
    let ann = Link::direct(a.bus().with_caller(Caller::user("ann").limited_to(rights)));
    let set = json!({"key": "export.md", "value": false});
    assert_error(&ann.refusal(config, "set", set.clone()).await, Code::Forbidden, &["owner"]);
    a.ask(config, "set", set).await;

    b.provider.will(Script::stream().token("on b").hang());
    let mut turn = ann.send_as("mine", agents, "$prompt", json!({"text": "hi"})).await;
    turn.until_text("on b").await;
    assert_eq!(ann.ask(agents, "$cancel", json!({"requestId": "mine"})).await["cancelled"], true);
    assert_eq!(turn.outcome().await.reason, "cancelled");
    assert_eq!(b.as_user("ann").ask(SESSIONS, "list", json!({})).await["sessions"][0]["node"], "b");
    assert_eq!(a.refusal(AGENTS, "$resume", json!({"turnId": turn.turn()})).await.code, Code::NoSuchSession);
}

#[tokio::test]
async fn two_claims_on_a_stateful_mount_are_a_conflict_everywhere_until_one_goes() {
    let nats = Nats::start().await;
    let [a, b, c] = [nats.node("a", &[]), nats.node("b", &["till"]), nats.node("c", &["till"])];
    let (a, b, c) = tokio::join!(Chat::with(&a), Chat::with(&b), Chat::with(&c));
    probe_on(&b, "till", &c).await;
    c.ask("till", "add", json!(5)).await;
    probe_on(&c, "till", &a).await;
    for node in [&a, &b, &c] {
        eventually("the conflict", async || entry(node, "till").await["status"] == "failed").await;
    }
    eventually("both claims", async || entry(&a, "till").await["nodes"] == json!(["b", "c"])).await;
    for node in [&a, &b, &c] {
        assert_error(&node.refusal("till", "add", json!(100)).await, Code::Conflict, &["till", "b and c"]);
    }
    c.bus().unmount("till").await.unwrap();
    for node in [&a, &b, &c] {
        eventually("peace", async || entry(node, "till").await["status"] == "ok").await;
        assert_eq!(node.ask("till", "add", json!(0)).await, 5);
    }

    // A mount of a node's own that it does not export is simply its own.
    Probe::at(&a.bus(), "till", &Log::default()).await.unwrap();
    assert_eq!([a.ask("till", "add", json!(0)).await, c.ask("till", "add", json!(0)).await], [0, 5]);
}

#[tokio::test]
async fn an_actor_that_another_node_mounts_on_demand_is_started_by_a_call_or_a_chat() {
    let nats = Nats::start().await;
    let [a, b] = [nats.node("a", &[]), nats.node("b", &["order.*"])];
    let (mut a, b) = tokio::join!(Chat::with(&a), Chat::with(&b));
    let load = async |id: String, scope| {
        id.parse::<u32>().map(|_| Probe::new(scope, &Log::default())).map_err(mountbus::Error::failed)
    };
    for pattern in ["order.*", "vault.*"] {
        b.bus().mount_on_demand(pattern, load).await.unwrap();
    }
    eventually("the factory", async || a.bus().ask::<_, u64, _>("order.1", "add", 0u64).await.is_ok()).await;
    assert_eq!([a.ask("order.7", "add", json!(2)).await, b.ask("order.7", "add", json!(0)).await], [2, 2]);
    a.turn(json!({"text": "hi", "target": "order.8"})).await;
    assert_eq!(a.provider.last().snapshot()["state"], json!({"total": 0}));
    assert_error(&a.refusal("order.x", "add", json!(1)).await, Code::Failed, &["digit"]);
    assert_eq!(a.refusal("vault.1", "add", json!(1)).await.code, Code::NoSuchMount);

    // Suggestions from `b` would be drawn from all of its mounts.
    let refusal = a.refusal("order.7.nothing", "add", json!(1)).await;
    assert_eq!((refusal.code, refusal.nearest.len()), (Code::NoSuchMount, 0));
    assert!(!refusal.message.contains("nearest"), "{refusal}");

    let (server, (_runtime, bus, log)) = (a.serve(), probe::start().await);
    Probe::at(&bus, "order.9", &log).await.unwrap();
    let remote = Remote::connect(&server.url, &server.token).await.unwrap();
    assert_error(&remote.offer(&bus, "order.9").await.unwrap_err(), Code::AlreadyMounted, &["on demand"]);
}

#[tokio::test]
async fn policy_holds_a_mount_back_under_its_nodes_name_too() {
    let nats = Nats::start().await;
    let (a, mounts) = (Chat::with(&nats.node("a", &[MOUNTS])).await, "nodes.a.system.mounts");
    until_mounted(&a, mounts, true).await;
    let prompt = json!({"text": "what is there?", "target": mounts});
    let list = || Script::calls(&[("nodes_a_system_mounts__list", json!({}))]);

    a.set("approvals.ask", MOUNTS).await;
    a.provider.will(list());
    assert_eq!(a.prompt(prompt.clone()).await.next_of("approval").await["mount"], mounts);

    a.set("approvals.never", MOUNTS).await;
    a.provider.will(list());
    assert!(a.prompt(prompt).await.next_of("tool_result").await["error"].is_object());
}
