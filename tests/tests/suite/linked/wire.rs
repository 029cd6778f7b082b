//! The frames that a mounting client is sent, and what it may send back.

use mountbus::Code;
use mountbus_tests::{Link, MOUNTS, assert_error};
use serde_json::json;

use super::{Guest, counter, served, until_mounted};

#[tokio::test]
async fn a_call_comes_with_its_caller_and_the_mount_is_in_the_tree() {
    let (chat, server) = served().await;
    let mut guest = Guest::counting(&server).await;
    let asked = chat.as_user("ann").send(" /Guest ", "add", json!({"n": 2})).await;
    let call = guest.serve("add", json!(2)).await;
    assert_eq!(
        json!([call["to"], call["payload"], call["caller"], call["deadlineMs"]]),
        json!(["guest", {"n": 2}, {"user": "ann"}, 30_000])
    );
    assert_eq!(asked.reply().await, 2);

    let entry = &chat.ask(MOUNTS, "list", json!({"under": "guest"})).await["mounts"][0];
    assert_eq!(
        json!([entry["componentClass"], entry["owner"], entry["status"], entry["counters"]["calls"]]),
        json!(["Counter", "local", "ok", 1])
    );
    guest.mount("guest", json!({"ops": [{"name": "reset", "effect": "write"}]})).await.unwrap();
    assert_error(&chat.refusal("guest", "add", json!({})).await, Code::NoSuchOp, &["reset"]);
    guest.ask("guest", "$unmount", json!(null)).await.unwrap();
    assert_eq!(chat.refusal("guest", "reset", json!({})).await.code, Code::NoSuchMount);
    assert_error(&Link::post(&server).refusal("guest", "$mount", counter()).await, Code::NoSuchOp, &["/ws"]);
}

#[tokio::test]
async fn a_short_or_faulty_answer_still_ends_its_call_once() {
    let (chat, server) = served().await;
    let mut guest = Guest::counting(&server).await;
    for (op, payload, facts) in [
        ("$error", json!({"message": "too many"}), &["too many"][..]),
        ("$error", json!({}), &["faulty", "message"]),
        ("$reply", (0..70).fold(json!(1), |inner, _| json!([inner])), &["faulty", "64 levels"]),
        ("$activity", json!({"kind": "item", "value": 1}), &["faulty", "$ack"]),
    ] {
        let asked = chat.send("guest", "add", json!({})).await;
        let call = guest.expect("add").await;
        guest.answer(&call, op, payload).await;
        guest.answer(&call, "$reply", json!("late")).await;
        assert_error(&asked.refusal().await, Code::Failed, facts);
        if facts[0] == "faulty" {
            assert_eq!(guest.expect("$cancel").await["payload"], json!({"requestId": call["id"]}));
        }
    }

    let mut stream = chat.send("guest", "each", json!({})).await;
    let call = guest.expect("each").await;
    guest.send(json!({"id": call["id"], "op": "$ack"})).await;
    guest.answer(&call, "$activity", json!({"kind": "item", "value": "a"})).await;
    guest
        .send(
            json!({"id": call["id"], "op": "$activity", "seq": 9, "payload": {"kind": "item", "value": "b"}}),
        )
        .await;
    guest.answer(&call, "$error", json!({"message": "no more"})).await;
    assert_eq!([stream.item().await, stream.item().await], ["a", "b"]);
    stream.outcome().await.assert_failed("", Code::Failed, &["no more"]);
}

#[tokio::test]
async fn a_link_that_closes_takes_its_mounts_and_fails_what_was_in_flight() {
    let (chat, server) = served().await;
    let mut guest = Guest::counting(&server).await;
    let (write, read) =
        (chat.send("guest", "add", json!({})).await, chat.send("guest", "each", json!({})).await);
    let mut events = chat.send("guest", "$subscribe", json!(null)).await;
    guest.expect("add").await;
    guest.expect("each").await;
    let subscription = guest.expect("$subscribe").await;
    guest.answer(&subscription, "$ack", json!(null)).await;
    guest.answer(&subscription, "$activity", json!({"kind": "item", "value": "last words"})).await;
    guest.ask("guest", "$ping", json!(null)).await.unwrap();
    drop(guest);

    until_mounted(&chat, "guest", false).await;
    let (write, read) = (write.refusal().await, read.refusal().await);
    assert_error(&write, Code::Unavailable, &["guest", "outcome is unknown"]);
    assert_eq!((write.retryable, read.code, read.retryable), (false, Code::Unavailable, true));
    assert_eq!(events.item().await, "last words");
    events.outcome().await.assert_failed("", Code::Unavailable, &["guest"]);
}

#[tokio::test]
async fn a_silent_link_is_closed_and_one_that_answers_pings_is_not() {
    let (chat, server) = served().await;
    let mut quiet = Guest::connect(&server).await;
    quiet.mount("quiet", counter()).await.unwrap();
    let _dead = Guest::counting(&server).await;
    let refused = Guest::connect(&server).await.mount("guest", counter()).await.unwrap_err();
    assert_eq!((refused.code, refused.retryable), (Code::AlreadyMounted, true));

    let frame = json!({"id": 1, "to": "guest", "op": "add", "deadlineMs": 600_000});
    let asks = async {
        assert_error(&chat.raw(1, frame.to_string()).await.refusal().await, Code::Unavailable, &["lost"]);
        until_mounted(&chat, "guest", false).await;
        chat.ask("quiet", "add", json!({})).await
    };
    assert_eq!(tokio::join!(asks, quiet.serve("add", json!(1))).0, 1);
}

#[tokio::test]
async fn a_stream_that_nobody_reads_is_ended_and_holds_up_no_other_call() {
    let (chat, server) = served().await;
    let mut guest = Guest::counting(&server).await;
    let unread = chat.send("guest", "each", json!({})).await;
    let call = guest.expect("each").await;
    guest.answer(&call, "$ack", json!(null)).await;
    let mut unread = unread.acknowledged().await;
    guest
        .send(json!({"id": "pace", "to": "guest", "op": "$drained", "payload": {"requestId": call["id"]}}))
        .await;
    let item = format!(
        r#"{{"id":{},"op":"$activity","payload":{{"kind":"item","value":"{}"}}}}"#,
        call["id"],
        "x".repeat(1 << 20)
    );
    for _ in 0..66 {
        futures::SinkExt::send(&mut guest.0, item.as_str().into()).await.unwrap();
    }
    assert_eq!(guest.expect("$error").await["id"], "pace");
    let other = chat.send("guest", "add", json!({})).await;
    guest.serve("add", json!(1)).await;
    assert_eq!(other.reply().await, 1);
    unread.outcome().await.assert_failed("", Code::Overloaded, &["faster"]);
    assert_eq!(guest.expect("$cancel").await["payload"]["requestId"], call["id"]);
}

#[tokio::test]
async fn drained_is_answered_when_the_caller_has_read_that_far_or_has_left() {
    let (chat, server) = served().await;
    let mut guest = Guest::counting(&server).await;
    let mut stream = chat.send("guest", "each", json!({})).await;
    let call = guest.expect("each").await;
    guest.answer(&call, "$ack", json!(null)).await;
    for n in 1..=2 {
        guest
            .send(json!({"id": n, "to": "guest", "op": "$drained", "payload": {"requestId": call["id"]}}))
            .await;
        guest.answer(&call, "$activity", json!({"kind": "item", "value": n})).await;
    }
    guest.ask("guest", "$ping", json!(null)).await.unwrap();
    assert_eq!(stream.item().await, 1);
    assert_eq!(guest.expect("$reply").await["id"], 1);
    drop(stream);
    guest.expect("$cancel").await;
    assert_eq!(guest.expect("$error").await["id"], 2);
}

#[tokio::test]
async fn an_answer_too_large_to_be_read_fails_its_call_at_once() {
    let (chat, server) = served().await;
    let mut guest = Guest::counting(&server).await;
    let frame = json!({"id": 1, "to": "guest", "op": "add", "deadlineMs": 600_000});
    let asked = chat.raw(1, frame.to_string()).await;
    let call = guest.expect("add").await;
    let answer = format!(r#"{{"id":{},"op":"$reply","payload":"{}"}}"#, call["id"], "x".repeat(32 << 20));
    _ = futures::SinkExt::send(&mut guest.0, answer.into()).await;
    assert_error(&asked.refusal().await, Code::Unavailable, &["lost", "outcome is unknown"]);
    assert_eq!(guest.expect("$error").await["payload"]["code"], "too_large");
}
