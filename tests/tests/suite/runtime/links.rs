//! Calls that come over `/ws` and `/frames`.

use mountbus::Code;
use mountbus_tests::{Chat, Link, assert_error, eventually};
use serde_json::json;

use super::probe::{Log, Probe, counters};

#[tokio::test]
async fn a_client_that_leaves_cancels_its_calls() {
    let mut chat = Chat::start().await;
    let server = chat.serve();
    for link in [Link::socket(&server).await, Link::post(&server)] {
        let log = Log::default();
        Probe::at(&chat.bus(), "probe", &log).replace().await.unwrap();
        // Past this test's patience, so that only the leaving can end the call.
        let frame = json!({"id": 1, "to": "probe", "op": "read_forever", "deadlineMs": 600_000});
        tokio::select! {
            answer = async { link.raw(1, frame.to_string()).await.reply().await } => panic!("{answer}"),
            () = log.until("reading") => {}
        }
        drop(link);
        log.until("dropped").await;
    }
}

#[tokio::test]
async fn a_socket_with_too_many_open_requests_takes_only_ping_and_cancel() {
    const LIMIT: u32 = 8192;
    let mut chat = Chat::start().await;
    let (bus, link) = (chat.bus(), Link::socket(&chat.serve()).await);
    Probe::at(&bus, "probe", &Log::default()).mailbox(2 * LIMIT).await.unwrap();
    for id in 0..LIMIT {
        link.raw(
            id,
            json!({"id": id, "to": "probe", "op": "read_forever", "deadlineMs": 600_000}).to_string(),
        )
        .await;
    }
    let refused = link.refusal("probe", "caller", json!(null)).await;
    assert_error(&refused, Code::Overloaded, &[&LIMIT.to_string()]);
    assert_eq!(link.ask("system.agents", "$ping", json!(null)).await, json!({"status": "ok"}));
    assert_eq!(link.ask("probe", "$cancel", json!({"requestId": 0})).await, json!({"cancelled": true}));

    drop(link);
    eventually("the calls to end", async || counters(&bus, "probe").calls == u64::from(LIMIT)).await;
}
