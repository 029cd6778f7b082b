//! Chats aimed at a linked mount, and what they may do there without asking.

use mountbus_tests::{Chat, Exchange, Script, assert_mentions};
use serde_json::{Value, json};

use super::{Guest, token, until_mounted};

const APPROVALS: &str = "system.approvals";

/// Starts a turn at `guest` in which the model calls `add`.
async fn adding(chat: &Chat, guest: &mut Guest) -> Exchange {
    chat.provider.will(Script::calls(&[("guest__add", json!({"n": 1}))]));
    let prompted = chat.prompt(json!({"text": "add one", "target": "guest"}));
    tokio::join!(prompted, guest.serve("$snapshot", json!({"state": {"count": 41}}))).0
}

async fn answer(chat: &Chat, turn: &mut Exchange, decision: &str) -> Value {
    let card = turn.next_of("approval").await;
    chat.ask(APPROVALS, "answer", json!({"approvalId": card["approvalId"], "decision": decision})).await;
    card
}

async fn leave(chat: &Chat, guest: Guest) {
    drop(guest);
    until_mounted(chat, "guest", false).await;
}

#[tokio::test]
async fn always_allow_holds_for_one_owner_and_lapses_for_another_even_across_a_restart() {
    let mut chat = Chat::on_disk().await;
    let server = chat.serve();
    let ann = token(&chat, &server, "ann", &["guest"]).await;
    let mut guest = Guest::counting(&ann).await;
    let mut turn = adding(&chat, &mut guest).await;
    assert_eq!(answer(&chat, &mut turn, "always").await["owner"], "ann");
    assert_eq!(chat.provider.last().snapshot()["state"], json!({"count": 41}));
    assert_eq!(guest.serve("add", json!(42)).await["caller"]["agent"], "system.agents");
    assert_eq!(turn.next_of("tool_result").await["output"], "42");
    turn.outcome().await;

    leave(&chat, guest).await;
    let mut guest = Guest::counting(&ann).await;
    let mut turn = adding(&chat, &mut guest).await;
    guest.serve("add", json!(43)).await;
    turn.outcome().await;
    assert_eq!(turn.all_of("approval"), [Value::Null; 0]);

    drop(guest);
    let mut chat = chat.restart().await;
    let server = chat.serve();
    assert_eq!(chat.ask(APPROVALS, "grants", json!(null)).await["grants"][0]["owner"], "ann");
    for user in ["bob", "ann"] {
        let mut guest = Guest::counting(&token(&chat, &server, user, &["guest"]).await).await;
        assert_eq!(chat.ask(APPROVALS, "grants", json!(null)).await["grants"], json!([]));
        let mut turn = adding(&chat, &mut guest).await;
        assert_eq!(answer(&chat, &mut turn, "deny").await["owner"], user);
        turn.outcome().await;
        leave(&chat, guest).await;
    }
}

#[tokio::test]
async fn a_card_does_not_run_its_call_for_a_new_owner() {
    let mut chat = Chat::start().await;
    let server = chat.serve();
    let mut ann = Guest::counting(&token(&chat, &server, "ann", &["guest"]).await).await;
    let mut turn = adding(&chat, &mut ann).await;
    let card = turn.next_of("approval").await;
    leave(&chat, ann).await;
    let _bob = Guest::counting(&token(&chat, &server, "bob", &["guest"]).await).await;
    chat.ask(APPROVALS, "answer", json!({"approvalId": card["approvalId"], "decision": "always"})).await;
    assert_mentions(&turn.next_of("tool_result").await["error"].to_string(), &["denied", "changed hands"]);
    assert_eq!(chat.ask(APPROVALS, "grants", json!(null)).await["grants"], json!([]));
}
