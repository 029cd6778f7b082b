//! A token's patterns and highest effect, on a host's mounts and in a chat.

use mountbus::Code;
use mountbus_tests::{AGENTS, Chat, Link, MOUNTS, Received, Script, assert_error, column};
use serde_json::{Value, json};

use super::{APPROVALS, Till, token, with_tills};

fn offered(request: &Received) -> Vec<Value> {
    request.body["tools"].as_array().unwrap().iter().map(|tool| tool["function"]["name"].clone()).collect()
}

#[tokio::test]
async fn an_op_needs_both_a_pattern_and_the_effect() {
    let (chat, server) = with_tills(Chat::start().await).await;
    for (pattern, effect, allowed, sees_state) in [
        ("shop.*", "read", vec!["count"], true),
        ("shop.*", "write", vec!["count", "ring"], true),
        ("*", "dangerous", vec!["count", "ring", "empty"], true),
        ("shop.till:ring", "dangerous", vec!["ring"], false),
    ] {
        let link = Link::socket(&token(&chat, &server, "ann", &[pattern], effect).await).await;
        assert_eq!(
            column(&link.ask("shop.till", "$introspect", json!(null)).await["ops"], "name"),
            json!(allowed)
        );
        for op in ["count", "ring", "empty"] {
            match allowed.contains(&op) {
                true => _ = link.ask("shop.till", op, json!(null)).await,
                false => {
                    assert_error(&link.refusal("shop.till", op, json!(null)).await, Code::Forbidden, &[op])
                }
            }
        }
        let snapshot = link.ask("shop.till", "$snapshot", json!(null)).await;
        assert_eq!(snapshot["snapshotTree"]["state"].is_object(), sees_state, "{pattern}");
    }
}

#[tokio::test]
async fn a_mount_out_of_reach_is_as_one_that_is_not_there() {
    let (chat, server) = with_tills(Chat::start().await).await;
    let link = Link::socket(&token(&chat, &server, "ann", &["shop.till", "shop.late"], "read").await).await;
    let mut changes = link.send(MOUNTS, "$subscribe", json!(null)).await.acknowledged().await;
    let refusals = async || {
        let prompt = link.refusal(AGENTS, "$prompt", json!({"text": "hi", "target": "shop.till.safe"})).await;
        let mut refusals = vec![prompt];
        for op in ["$ping", "$introspect", "$snapshot", "$subscribe", "$cancel", "count", "nonsense"] {
            refusals.push(link.refusal("shop.till.safe", op, json!(null)).await);
        }
        let tree =
            link.ask(MOUNTS, "children", json!({"of": "shop"})).await["nodes"][0]["hasChildren"].take();
        (refusals, tree, link.ask("shop.till", "$snapshot", json!(null)).await)
    };
    let absent = refusals().await;
    chat.bus().mount("shop.till.safe", Till::default).await.unwrap();
    assert_eq!(refusals().await, absent);
    assert_error(&absent.0[1], Code::NoSuchMount, &["nearest are shop.till"]);

    chat.bus().mount("shop.late", Till::default).await.unwrap();
    assert_eq!(changes.item().await["mount"], "shop.late");
    assert_eq!(
        column(&link.ask(MOUNTS, "children", json!({})).await["nodes"], "mount"),
        json!(["shop", "system"])
    );
    assert_error(&link.refusal(AGENTS, "$prompt", json!({"text": "hi"})).await, Code::Forbidden, &["target"]);
}

#[tokio::test]
async fn an_agent_has_its_users_rights_at_most_even_after_a_restart() {
    let (chat, server) = with_tills(Chat::on_disk().await).await;
    chat.set("tools.mounts", json!(["vault.*"])).await;
    let (anns, wider) = (
        token(&chat, &server, "ann", &["shop.*"], "write").await,
        token(&chat, &server, "ann", &["*"], "dangerous").await,
    );
    chat.provider.will(Script::calls(&[("shop_till__ring", json!({}))]));
    let link = Link::socket(&anns).await;
    let mut turn = link.prompt(json!({"text": "go", "target": "shop.till"})).await;
    let card = turn.next_of("approval").await;
    assert_eq!(offered(&chat.provider.last()), ["shop_till__count", "shop_till__ring"]);
    let answer = json!({"approvalId": card["approvalId"], "decision": "once"});
    let reader = Link::socket(&token(&chat, &server, "ann", &["*"], "read").await).await;
    assert_error(&reader.refusal(APPROVALS, "answer", answer.clone()).await, Code::NoSuchCard, &[]);

    let (chat, server) = with_tills(chat.restart().await).await;
    let link = Link::socket(&mountbus::Announcement { token: wider.token, ..server }).await;
    link.ask(APPROVALS, "answer", answer).await;
    let outcome = link.send(AGENTS, "$resume", json!({"turnId": turn.turn()})).await.outcome().await;
    assert_eq!(outcome.reason, "complete");
    assert_eq!(offered(&chat.provider.last()), ["shop_till__count", "shop_till__ring"]);
}

#[tokio::test]
async fn a_narrow_tokens_page_opens_on_a_mount_that_it_reaches_and_can_leave_the_first_run() {
    let (chat, server) = with_tills(Chat::start().await).await;
    for (patterns, target) in [(&["vault.*"][..], "vault.plum"), (&["shop.*", AGENTS][..], AGENTS)] {
        let link = Link::socket(&token(&chat, &server, "ann", patterns, "read").await).await;
        assert_eq!(link.ask("system.config", "get", json!({})).await["chat"]["target"], target);
        assert_eq!(link.ask("system.identity", "skip", json!({})).await["stage"], "skipped");
    }
}

#[tokio::test]
async fn a_token_learns_no_grant_beyond_its_reach_and_one_without_patterns_uses_no_model() {
    let (chat, server) = with_tills(Chat::with("agents.clerk.mounts = ['shop.*', 'vault.plum']").await).await;
    let link = Link::socket(&token(&chat, &server, "ann", &["agents.*", "shop.*"], "read").await).await;
    assert_eq!(
        link.ask("system.roster", "list", json!(null)).await["agents"][0]["mayUse"],
        json!(["shop.*"])
    );
    link.turn(json!({"text": "hi", "target": "agents.clerk"})).await;
    assert!(!chat.provider.last().body.to_string().contains("plum"));

    let link = Link::socket(&token(&chat, &server, "bob", &[], "write").await).await;
    let completion = json!({"messages": [{"role": "user", "text": "hi"}]});
    assert_error(
        &link.refusal("system.inference", "complete", completion).await,
        Code::Forbidden,
        &["no mount"],
    );
}
