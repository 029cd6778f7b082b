//! `ask` and `tell`.

use futures::future::join_all;
use mountbus::{Caller, Code};
use mountbus_tests::{Link, assert_error, eventually};
use serde_json::json;

use super::start;
use crate::runtime::probe::{Probe, add, call, counters};

#[tokio::test]
async fn asks_and_tells_are_handled_in_the_order_of_sending() {
    let (_site, bus, _) = start().await;
    let asked: Vec<_> = (0..300)
        .map(|_| {
            bus.tell("probe", "add", 10u64).unwrap();
            bus.ask("probe", "add", 1u64)
        })
        .collect();
    assert_eq!(join_all(asked).await, (1..=300u64).map(|n| Ok(n * 11)).collect::<Vec<_>>());
}

#[tokio::test]
async fn types_that_differ_are_converted_and_types_that_cannot_be_are_refused() {
    let (_site, bus, _) = start().await;
    assert_eq!(bus.ask("probe", "add", json!(2)).await, Ok(2.0));
    let wrong_payload: mountbus::Result<u64> = bus.ask("probe", "add", "two").await;
    assert_error(&wrong_payload.unwrap_err(), Code::BadPayload, &["payload", "expected u64"]);
    let wrong_reply: mountbus::Result<String> = bus.ask("probe", "add", 0u64).await;
    assert_error(&wrong_reply.unwrap_err(), Code::BadPayload, &["answer", "expected a string"]);
}

#[tokio::test]
async fn an_ops_own_error_is_quoted_and_costs_no_restart() {
    let (site, bus, _) = start().await;
    add(&bus, "probe", 5).await.unwrap();
    let parsed: mountbus::Result<u8> = bus.ask("probe", "parse", "x".to_owned()).await;
    assert_eq!(parsed, Err(mountbus::Error::failed("invalid digit found in string")));
    assert_eq!(add(&bus, "probe", 0).await, Ok(5));
    let counters = counters(&site.bus, "probe");
    assert_eq!((counters.calls, counters.errors, counters.restarts), (3, 1, 0));
}

#[tokio::test]
async fn the_link_stamps_the_caller_and_the_stamp_travels_with_onward_calls() {
    let (site, bus, log) = start().await;
    Probe::at(&site.bus, "other", &log).await.unwrap();
    assert_eq!(call(&bus, "caller").await, Ok(json!("local")));

    let link = Link::direct(bus.with_caller(Caller::user("ann")));
    let claim = json!({"id": 1, "to": "probe", "op": "caller", "user": "bob", "caller": {"user": "bob"}});
    assert_eq!(link.raw(1, claim.to_string()).await.reply().await, "ann");
    assert_eq!(link.ask("probe", "caller_seen_by", json!("other")).await, "ann");
}

#[tokio::test]
async fn async_ops_that_only_read_the_actor_run_side_by_side() {
    let (_site, bus, log) = start().await;
    let _reads = [call(&bus, "read_forever"), call(&bus, "read_forever")];
    eventually("both to run", async || log.lines() == ["reading", "reading"]).await;
    assert_eq!(call(&bus, "caller").await, Ok(json!("local")));
}

#[tokio::test]
async fn a_result_under_an_alias_is_still_a_result() {
    let (_site, bus, _) = start().await;
    let parse = |text| bus.ask::<_, u8, _>("probe", "parse_under_an_alias", text);
    assert_eq!((parse("7").await, parse("x").await), (Ok(7), Err(mountbus::Error::failed("no number"))));
}

#[tokio::test]
async fn a_full_mailbox_refuses_and_loses_nothing_that_it_took() {
    let (site, bus, log) = start().await;
    Probe::at(&site.bus, "probe", &log).mailbox(3).replace().await.unwrap();
    let writing = call(&bus, "write_slowly");
    log.until("writing").await;
    let taken = [bus.ask("probe", "add", 1u64), bus.ask("probe", "add", 1u64)];
    let refused = add(&bus, "probe", 100).await.unwrap_err();
    assert_eq!((refused.code, refused.retryable), (Code::Overloaded, true));
    log.gate.open();
    writing.await.unwrap();
    assert_eq!(join_all(taken).await, [Ok(1u64), Ok(2)]);
}

#[tokio::test]
async fn a_mount_is_described_and_shown_as_it_is_where_it_runs() {
    let (site, bus, _) = start().await;
    add(&bus, "probe", 7).await.unwrap();
    let (here, there) = (call(&bus, "$introspect").await.unwrap(), call(&site.bus, "$introspect").await.unwrap());
    assert_eq!([&here["componentClass"], &here["description"]], ["Probe", "Misbehaves on request."]);
    let (here, there) = (here["ops"].as_array().unwrap(), there["ops"].as_array().unwrap());
    assert!(here.len() == there.len() && here.iter().all(|op| there.contains(op)), "{here:#?}");
    assert_eq!(call(&bus, "$snapshot").await, call(&site.bus, "$snapshot").await);
    assert_eq!(call(&bus, "$snapshot").await.unwrap()["snapshotTree"]["state"], json!({"total": 7}));
    assert_error(&call(&bus, "subtract").await.unwrap_err(), Code::NoSuchOp, &["subtract", "add"]);
}
