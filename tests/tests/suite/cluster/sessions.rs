//! Sessions through any node.

use mountbus::{Announcement, Code};
use mountbus_tests::{
    AGENTS, Chat, Gate, Link, Nats, Outcome, SESSIONS, Script, assert_error, column, eventually,
};
use serde_json::{Value, json};

use super::until_up;

async fn pair(nats: &Nats) -> (Chat, Chat) {
    let [a, b] = ["a", "b"].map(|name| nats.node(name, &[]));
    let (a, b) = tokio::join!(Chat::with(&a), Chat::with(&b));
    tokio::join!(until_up(&a, &["b"]), until_up(&b, &["a"]));
    (a, b)
}

#[tokio::test]
async fn a_session_is_continued_resumed_and_cancelled_through_another_node() {
    let nats = Nats::start().await;
    let (a, b) = pair(&nats).await;
    let session = a.begin("one").await;
    assert_eq!(
        b.as_user("eve").refusal(SESSIONS, "read", json!({"sessionId": session})).await.code,
        Code::NoSuchSession
    );

    let (gate, prompt) = (Gate::default(), json!({"text": "two", "sessionId": session}));
    a.provider.will(Script::stream().token("half ").wait(&gate).token("more").hang());
    let mut turn = b.send_as("p", AGENTS, "$prompt", prompt.clone()).await;
    turn.until_text("half ").await;
    let (id, seq) = (turn.turn(), turn.seq());
    drop(turn);
    gate.open();

    let mut resumed = b.send_as("r", AGENTS, "$resume", json!({"turnId": id, "after": seq})).await;
    resumed.until_text("more").await;
    assert_eq!(resumed.frames[1]["seq"], seq + 1);
    assert_eq!(b.ask(AGENTS, "$cancel", json!({"requestId": "r"})).await["cancelled"], true);
    assert_eq!(resumed.outcome().await.reason, "cancelled");

    let mut again = b.send_as("p", AGENTS, "$prompt", prompt).await;
    again.until_text("half more").await;
    assert_eq!(b.ask(AGENTS, "$cancel", json!({"requestId": "p"})).await["cancelled"], true);
    assert_eq!(again.outcome().await, Outcome::ended("cancelled", "half more"));
    assert_eq!(
        b.dialogue(&session).await,
        ["user: one", "complete: re: one", "user: two", "cancelled: half more"]
    );

    b.ask(SESSIONS, "delete", json!({"sessionId": session})).await;
    for node in [&a, &b] {
        assert_eq!(
            node.refusal(SESSIONS, "read", json!({"sessionId": session})).await.code,
            Code::NoSuchSession
        );
    }
}

#[tokio::test]
async fn lists_searches_counts_and_events_span_the_nodes() {
    let nats = Nats::start().await;
    let (a, b) = pair(&nats).await;
    let mut events = b.send(SESSIONS, "$subscribe", json!(null)).await.acknowledged().await;
    b.titles(json!({})).await;
    let mut expected = Vec::new();
    for (n, node) in "aabaaabba".chars().enumerate() {
        let session = if node == 'a' { &a } else { &b }.begin(&format!("tea {n}")).await;
        assert_eq!(
            [events.item().await, events.item().await].map(|event| event["sessionId"] == session),
            [true; 2]
        );
        expected.insert(0, json!([format!("tea {n}"), node]));
        // Sessions are ordered by the millisecond.
        tokio::time::sleep(std::time::Duration::from_millis(2)).await;
    }
    for (op, field) in [("list", "sessions"), ("search", "hits")] {
        for limit in [1, 2, 4, 50] {
            let (mut query, mut found) = (json!({"query": "tea", "limit": limit}), Vec::new());
            while found.is_empty() || !query["cursor"].is_null() {
                let mut page = b.ask(SESSIONS, op, query.clone()).await;
                let items =
                    page[field].as_array().unwrap().iter().map(|item| item.get("session").unwrap_or(item));
                assert!(items.len() <= limit && page["down"].is_null());
                found.extend(items.map(|session: &Value| json!([session["title"], session["node"]])));
                query["cursor"] = page["next"].take();
            }
            assert_eq!(found, expected, "{op}, {limit} to a page");
        }
    }
    assert_eq!(a.ask(SESSIONS, "unread", json!(null)).await["targets"], json!({AGENTS: 9}));
    assert_eq!(b.as_user("eve").titles(json!({})).await, [""; 0]);
    assert_error(&b.refusal(SESSIONS, "list", json!({"cursor": "x"})).await, Code::BadPayload, &["cursor"]);
    for unfit in [json!({"limit": "x"}), json!("x")] {
        assert_eq!(b.refusal(SESSIONS, "list", unfit).await.code, Code::BadPayload);
    }

    let latecomer = async {
        let c = Chat::with(&nats.node("c", &[])).await;
        until_up(&b, &["a", "c"]).await;
        b.titles(json!({})).await;
        (c.begin("a latecomer's").await, c)
    };
    let (event, (session, _c)) = tokio::join!(events.item(), latecomer);
    assert_eq!(event["sessionId"], session);
}

#[tokio::test]
async fn one_request_id_on_two_nodes_is_ambiguous_and_a_node_may_keep_its_sessions_to_itself() {
    let nats = Nats::start().await;
    let (a, b) = pair(&nats).await;
    let c = Chat::with(&nats.node("c", &[])).await;
    let apart = Chat::with(&(nats.node("apart", &[]) + "cluster.sessions = false")).await;
    until_up(&c, &["a", "apart", "b"]).await;
    for node in [&a, &b, &apart] {
        node.send_as("1", AGENTS, "$prompt", json!({"text": "hi"})).await.outcome().await;
    }
    assert_eq!(c.refusal(AGENTS, "$cancel", json!({"requestId": "1"})).await.code, Code::Ambiguous);
    assert_eq!(column(&c.ask(SESSIONS, "list", json!({})).await["sessions"], "node"), json!(["b", "a"]));
    assert_eq!(apart.titles(json!({})).await, ["hi"]);
}

#[tokio::test]
async fn revoking_a_token_stops_its_turn_on_another_node() {
    let nats = Nats::start().await;
    let (a, mut b) = pair(&nats).await;
    let session = a.begin("one").await;
    let created =
        b.ask("system.tokens", "create", json!({"user": "local", "mounts": ["*"], "effect": "write"})).await;
    let holder = Announcement { token: created["token"].as_str().unwrap().into(), ..b.serve() };
    a.provider.will(Script::stream().token("half").hang());
    let link = Link::socket(&holder).await;
    link.prompt(json!({"text": "two", "sessionId": session})).await.until_text("half").await;
    b.ask("system.tokens", "revoke", json!({"tokenId": created["tokenId"]})).await;
    let is_cancelled = async || a.dialogue(&session).await[3] == "cancelled: half";
    eventually("the turn to end", is_cancelled).await;
}
