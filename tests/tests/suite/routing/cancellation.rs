//! Deadlines, `$cancel`, and callers that leave.

use std::time::Duration;

use mountbus::{Caller, Code};
use mountbus_tests::{Link, assert_error, eventually, soon};
use serde_json::{Value, json};

use super::start;
use crate::runtime::probe::{add, call, counters};

async fn cancel(link: &Link, id: &str) -> Value {
    link.ask("probe", "$cancel", json!({"requestId": id})).await["cancelled"].clone()
}

#[tokio::test]
async fn cancelling_drops_a_read_handler() {
    let (site, bus, log) = start().await;
    let link = Link::direct(bus.clone());
    let reading = link.send_as("r", "probe", "read_forever", json!(null)).await;
    log.until("reading").await;
    assert_eq!(cancel(&Link::direct(bus.with_caller(Caller::user("bob"))), "r").await, false);
    assert_eq!(cancel(&link, "r").await, true);
    assert_eq!(reading.refusal().await.code, Code::Cancelled);
    eventually("the call to end", async || counters(&site.bus, "probe").active == 0).await;
    assert_eq!(log.lines(), ["reading", "dropped"]);
    assert_eq!(cancel(&link, "r").await, false);
}

#[tokio::test]
async fn a_cancelled_write_is_signalled_runs_to_its_end_and_says_how_it_ended() {
    let (_site, bus, log) = start().await;
    let link = Link::direct(bus);
    let writing = link.send_as("w", "probe", "write_slowly", json!(null)).await;
    log.until("writing").await;
    assert_eq!(cancel(&link, "w").await, true);
soon("the signal", log.signalled.opened()).await;
    log.gate.open();
    assert_eq!(writing.reply().await, true);
    assert_eq!(log.lines(), ["writing", "written, though cancelled"]);
}

#[tokio::test]
async fn a_caller_that_leaves_ends_a_read_but_not_a_write() {
    let (_site, bus, log) = start().await;
    for (op, started) in [("read_forever", "reading"), ("write_slowly", "writing")] {
        let _asked = call(&bus, op);
        log.until(started).await; }
soon("the signal", log.signalled.opened()).await;
    log.gate.open();
    add(&bus, "probe", 0).await.unwrap();
    assert_eq!(log.lines(), ["reading", "dropped", "writing", "written, though cancelled"]);
}

#[tokio::test]
async fn a_call_that_ends_while_it_waits_in_the_mailbox_never_runs() {
    let (_site, bus, log) = start().await;
    let link = Link::direct(bus.clone());
    let _writing = call(&bus, "write_slowly");
    log.until("writing").await;

    let cancelled = link.send_as("a", "probe", "add", json!(1)).await;
    assert_eq!(cancel(&link, "a").await, true);
    assert_eq!(cancelled.refusal().await.code, Code::Cancelled);
    drop(link.send("probe", "add", json!(10)).await);
    let hurried = json!({"id": 1, "to": "probe", "op": "add", "payload": 100, "deadlineMs": 20});
    let late = link.raw(1, hurried.to_string()).await.refusal().await;
    assert_error(&late, Code::Timeout, &["probe", "`add`", "never ran"]);
    assert!(late.retryable);

    log.gate.open();
    assert_eq!(add(&bus, "probe", 0).await, Ok(0));
}

#[tokio::test]
async fn a_read_that_outlasts_its_caller_times_out_and_is_dropped() {
    let (_site, bus, log) = start().await;
    let error = call(&bus.within(Duration::from_secs(2)), "read_forever").await.unwrap_err();
    assert_eq!((error.code, error.retryable), (Code::Timeout, true));
    log.until("dropped").await;
}

#[tokio::test]
async fn a_write_that_outlasts_its_caller_runs_on_and_is_not_safe_to_send_again() {
    let (_site, bus, log) = start().await;
    let error = call(&bus.within(Duration::from_secs(2)), "write_slowly").await.unwrap_err();
    assert_error(&error, Code::Timeout, &["outcome is unknown"]);
    assert!(!error.retryable);
    log.gate.open();
    log.until("written, though cancelled").await;
}

#[tokio::test]
async fn a_write_is_dropped_at_its_own_deadline_and_the_actor_goes_on() {
    let (_site, bus, log) = start().await;
    add(&bus, "probe", 5).await.unwrap();
    assert_eq!(call(&bus, "write_forever").await.unwrap_err().code, Code::Timeout);
    assert_eq!(add(&bus, "probe", 0).await, Ok(5));
    assert_eq!(log.lines(), ["dropped"]);
}

#[tokio::test]
async fn two_calls_with_one_id_are_ambiguous() {
    let (_site, bus, _) = start().await;
    let link = Link::direct(bus);
    let read = async || link.send_as("r", "probe", "read_forever", json!(null)).await;
    let _reads = [read().await, read().await];
    assert_eq!(link.refusal("probe", "$cancel", json!({"requestId": "r"})).await.code, Code::Ambiguous);
}
