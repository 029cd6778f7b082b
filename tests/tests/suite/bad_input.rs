//! Frames that are wrong get an error that names the cause, and the link lives on.

use mountbus::{
    Code,
    protocol::{MAX_FRAME_BYTES, MAX_FRAME_DEPTH},
};
use mountbus_tests::{AGENTS, CONFIG, Chat, Link, Outcome, SESSIONS, Script, assert_error};
use serde_json::{Value, json};

/// Sends each frame over both transports, while a turn is streaming on the same link.
async fn check(cases: Vec<(Value, Vec<u8>, Code, &str)>) {
    let mut chat = Chat::start().await;
    let server = chat.serve();
    for link in [Link::socket(&server).await, Link::post(&server)] {
        let gate = mountbus_tests::Gate::default();
        chat.provider.will(Script::stream().wait(&gate).token("undisturbed").finish());
        let mut turn = link.prompt(json!({"text": "hi"})).await;
        for (id, frame, code, fact) in &cases {
            let error = link.raw(id.clone(), frame.clone()).await.refusal().await;
            assert_error(&error, *code, &[fact]);
            assert!(error.message.len() < 1000, "the error repeats the frame: {error:.1000}");
            assert_eq!(link.ask(AGENTS, "$ping", json!(null)).await, json!({"status": "ok"}));
        }
        gate.open();
        assert_eq!(turn.outcome().await.text, "undisturbed");
    }
    assert_eq!(chat.titles(json!({})).await, ["hi", "hi"]);
}

fn frame(to: &str, op: &str, payload: Value) -> Vec<u8> {
    json!({"id": "x", "to": to, "op": op, "payload": payload}).to_string().into()
}

fn ping_of_size(bytes: usize) -> Vec<u8> {
    let head = r#"{"id":"x","to":"system.agents","op":"$ping","payload":""#;
    format!("{head}{}\"}}", "a".repeat(bytes - head.len() - 2)).into()
}

fn ping_of_depth(levels: usize) -> Vec<u8> {
    let (open, close) = ("[".repeat(levels - 1), "]".repeat(levels - 1));
    format!(r#"{{"id":"x","to":"system.agents","op":"$ping","payload":{open}{close}}}"#).into()
}

#[tokio::test]
async fn text_that_is_no_frame_is_refused_under_its_id_if_it_has_one() {
    let long_id = json!({"id": "i".repeat(257), "to": AGENTS, "op": "$ping"}).to_string();
    let cases: [(Value, &[u8], &str); 10] = [
        (json!(null), b"", "not valid JSON"),
        (json!(null), br#"{"id":"x","to":"#, "not valid JSON"),
        (json!(null), b"{\"id\":\"\xff\"}", "not valid JSON"),
        (json!(null), br#"{"id":1,"to":"a","op":"b"}{}"#, "not valid JSON"),
        (json!(null), b"42", "`id`, `to` and `op`"),
        (json!(null), br#"{"to":"system.agents","op":"$ping"}"#, "`id`"),
        (json!(null), long_id.as_bytes(), "256 bytes"),
        (json!(7), br#"{"id":7,"op":"$ping"}"#, "`to`"),
        (json!("x"), br#"{"id":"x","to":"a","op":5}"#, "expected a string"),
        (json!("x"), br#"{"id":"x","to":"a","op":"b","deadlineMs":-1}"#, "-1"),
    ];
    check(cases.map(|(id, text, fact)| (id, text.into(), Code::BadFrame, fact)).into()).await;
}

#[tokio::test]
async fn a_frame_that_names_or_carries_the_wrong_thing_is_told_which() {
    let prompt = |payload| frame(AGENTS, "$prompt", payload);
    let cases = [
        (frame("system.confg", "get", json!({})), Code::NoSuchMount, "nearest are system.config"),
        (frame("a b", "get", json!({})), Code::BadMount, "' '"),
        (frame(&"a".repeat(9000), "get", json!({})), Code::BadMount, "255 bytes"),
        (frame(CONFIG, "gte", json!({})), Code::NoSuchOp, "it has get"),
        (frame(CONFIG, &"$".repeat(9000), json!({})), Code::NoSuchOp, "it has get"),
        (frame(CONFIG, "in_force", json!(null)), Code::NoSuchOp, "in_force"),
        (frame(SESSIONS, "begin", json!({})), Code::NoSuchOp, "begin"),
        (frame(CONFIG, "get", json!({"key": 5})), Code::BadPayload, "key"),
        (frame(SESSIONS, "read", json!({"sessionId": "nope"})), Code::NoSuchSession, "nope"),
        (frame(SESSIONS, "read", json!({"sessionId": "s", "key": "diary"})), Code::BadPayload, "transcript"),
        (frame(SESSIONS, "list", json!({"cursor": "later"})), Code::BadPayload, "cursor"),
        (prompt(json!(null)), Code::BadPayload, "text"),
        (prompt(json!({"text": 5})), Code::BadPayload, "text"),
        (prompt(json!({"text": " \n"})), Code::BadPayload, "blank"),
        (prompt(json!({"text": "hi", "project": " "})), Code::BadPayload, "project"),
        (prompt(json!({"text": "hi", "target": "shop"})), Code::NoSuchMount, "shop"),
        (prompt(json!({"text": "hi", "target": "agents.nobody"})), Code::NoSuchMount, "agents.nobody"),
        (prompt(json!({"text": "hi", "target": "a..b"})), Code::BadMount, "a..b"),
        (prompt(json!({"text": "hi", "sessionId": "../x"})), Code::NoSuchSession, "../x"),
    ];
    check(cases.map(|(frame, code, fact)| (json!("x"), frame, code, fact)).into()).await;
}

#[tokio::test]
async fn a_frame_past_the_size_or_the_depth_is_refused() {
    check(vec![
        (json!("x"), ping_of_depth(MAX_FRAME_DEPTH + 1), Code::TooLarge, "64 levels"),
        (json!("x"), ping_of_depth(200_000), Code::TooLarge, "64 levels"),
        (json!("x"), ping_of_size(MAX_FRAME_BYTES + 1), Code::TooLarge, "16 MiB"),
        // Too large to be read at all, so its id is never seen.
        (json!(null), ping_of_size(2 * MAX_FRAME_BYTES + 1), Code::TooLarge, "16 MiB"),
    ])
    .await;
}

#[tokio::test]
async fn a_frame_at_the_limits_or_with_unknown_fields_is_answered() {
    let mut chat = Chat::start().await;
    let server = chat.serve();
    let marked = "\u{feff}{\"id\":\"x\",\r\n\"to\":\" /System/Agents \",\"op\":\"$ping\",\"later\":1}\n";
    for link in [Link::socket(&server).await, Link::post(&server)] {
        for frame in [ping_of_depth(MAX_FRAME_DEPTH), ping_of_size(MAX_FRAME_BYTES), marked.into()] {
            assert_eq!(link.raw("x", frame).await.reply().await, json!({"status": "ok"}));
        }
        assert_eq!(link.turn(json!({"text": "hi", "mood": "good"})).await, Outcome::complete("re: hi"));
    }
}
