//! `$cancel` of a turn.

use mountbus::Code;
use mountbus_tests::{AGENTS, Chat, End, Link, Outcome, SESSIONS, Script, assert_error, eventually};
use serde_json::{Value, json};

async fn cancel(link: &Link, select: Value) -> Value {
    link.ask(AGENTS, "$cancel", select).await["cancelled"].clone()
}

#[tokio::test]
async fn cancelling_closes_the_providers_connection_and_keeps_the_text_that_was_seen() {
    for field in ["turnId", "requestId", "sessionId"] {
        let chat = Chat::on_disk().await;
        chat.provider.will(Script::stream().token("so far").hang());
        let mut turn = chat.send_as("b", AGENTS, "$prompt", json!({"text": "hi"})).await;
        turn.until_text("so far").await;
        let names = json!({"turnId": turn.turn(), "requestId": "b", "sessionId": turn.session()});

        assert_eq!(cancel(&chat, json!({field: names[field]})).await, true);
        assert_eq!(turn.outcome().await, Outcome::ended("cancelled", "so far"));
        assert_eq!(chat.provider.end_of(0).await, End::ClosedByClient);
        assert_eq!(cancel(&chat, json!({field: names[field]})).await, false);
        assert_eq!(chat.restart().await.dialogue(&turn.session()).await, ["user: hi", "cancelled: so far"]);
    }
}

#[tokio::test]
async fn a_silent_provider_can_be_cancelled() {
    let chat = Chat::start().await;
    chat.provider.will(Script::stream().hang());
    let mut turn = chat.prompt(json!({"text": "hi"})).await;
    eventually("the request", async || chat.provider.requests().len() == 1).await;
    assert_eq!(cancel(&chat, json!({"turnId": turn.turn()})).await, true);
    assert_eq!(turn.outcome().await.reason, "cancelled");
    assert_eq!(chat.provider.end_of(0).await, End::ClosedByClient);
}

#[tokio::test]
async fn what_is_stored_is_what_was_shown_however_fast_the_tokens_come() {
    let mut chat = Chat::start().await;
    let link = Link::socket(&chat.serve()).await;
    chat.provider
        .improvise(|_| (0..2000).fold(Script::stream(), |script, n| script.token(&format!("{n} "))).hang());
    for _ in 0..10 {
        let mut turn = link.prompt(json!({"text": "count"})).await;
        turn.until(|so_far| !so_far.text.is_empty()).await;
        cancel(&link, json!({"turnId": turn.turn()})).await;
        let shown = turn.outcome().await.text;
        assert_eq!(link.dialogue(&turn.session()).await, ["user: count", &format!("cancelled: {shown}")]);
    }
}

#[tokio::test]
async fn a_cancel_that_follows_its_prompt_at_once_stops_it() {
    let mut chat = Chat::on_disk().await;
    let link = Link::socket(&chat.serve()).await;
    chat.provider.improvise(|_| Script::stream().hang());
    for round in 0..50 {
        let id = format!("hasty-{round}");
        let mut turn = link.send_as(&id, AGENTS, "$prompt", json!({"text": "hi"})).await;
        assert_eq!(cancel(&link, json!({"requestId": id})).await, true);
        // It is refused if it was still in the mailbox, and otherwise ends as a turn.
        match turn.next().await.unwrap()["op"].as_str() {
            Some("$error") => assert_error(&turn.refusal().await, Code::Cancelled, &[]),
            _ => assert_eq!(turn.outcome().await, Outcome::ended("cancelled", "")),
        }
    }
}

#[tokio::test]
async fn a_request_id_that_two_turns_share_is_ambiguous() {
    let chat = Chat::start().await;
    chat.provider.improvise(|prompt| Script::stream().token(prompt).hang());
    let mut turns = Vec::new();
    for text in ["one", "two"] {
        turns.push(chat.send_as("1", AGENTS, "$prompt", json!({"text": text})).await.acknowledged().await);
    }
    for op in ["$cancel", "$resume"] {
        assert_error(
            &chat.refusal(AGENTS, op, json!({"requestId": "1"})).await,
            Code::Ambiguous,
            &["turnId"],
        );
    }
    assert_eq!(cancel(&chat, json!({"requestId": "1", "sessionId": turns[0].session()})).await, true);
    assert_eq!(cancel(&chat, json!({"turnId": turns[1].turn()})).await, true);
    assert_error(&chat.refusal(AGENTS, "$resume", json!({"requestId": "1"})).await, Code::Ambiguous, &[]);
}

#[tokio::test]
async fn a_late_cancel_leaves_the_next_turn_running() {
    let chat = Chat::start().await;
    let mut first = chat.prompt(json!({"text": "one"})).await;
    first.outcome().await;
    chat.provider.will(Script::stream().hang());
    let second = chat.prompt(json!({"text": "two", "sessionId": first.session()})).await;
    assert_eq!(cancel(&chat, json!({"turnId": first.turn()})).await, false);
    assert_eq!(cancel(&chat, json!({"turnId": second.turn()})).await, true);
}

#[tokio::test]
async fn deleting_a_session_ends_its_running_turn() {
    let chat = Chat::on_disk().await;
    chat.provider.will(Script::stream().token("doomed").hang());
    let mut turn = chat.prompt(json!({"text": "hi"})).await;
    // Once it has stored that it is waiting, a silent provider gives the turn no more cause to write.
    let seq = async || chat.transcript(&turn.session()).await["messages"][1]["seq"].take();
    eventually("the token and the wait to be stored", async || seq().await == 2).await;
    chat.ask(SESSIONS, "delete", json!({"sessionId": turn.session()})).await;

    turn.outcome().await.assert_failed("doomed", Code::NoSuchSession, &[]);
    assert_eq!(chat.provider.end_of(0).await, End::ClosedByClient);
    assert_eq!(chat.folder().files_holding("doomed"), [""; 0]);
}

#[tokio::test]
async fn a_late_cancel_from_one_client_leaves_anothers_turn_of_the_same_id_running() {
    let chat = Chat::start().await;
    chat.send_as("1", AGENTS, "$prompt", json!({"text": "mine"})).await.outcome().await;
    chat.provider.will(Script::stream().token("so far").hang());
    let mut theirs = chat.send_as("1", AGENTS, "$prompt", json!({"text": "theirs"})).await;
    theirs.until_text("so far").await;

    assert_eq!(chat.refusal(AGENTS, "$cancel", json!({"requestId": "1"})).await.code, Code::Ambiguous);
    assert_eq!(cancel(&chat, json!({"turnId": theirs.turn()})).await, true);
}
