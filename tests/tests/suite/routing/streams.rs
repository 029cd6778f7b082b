//! Streamed answers and subscriptions.

use futures::StreamExt;
use mountbus::{Bus, Code, Streamed};
use mountbus_tests::{Link, eventually, soon};
use serde_json::json;

use super::start;
use crate::runtime::probe::{Probe, call, counters};

async fn count(bus: &Bus, then: &str) -> Streamed<String, u64> {
    bus.stream("probe", "count", then.to_owned()).await.unwrap()
}

async fn rest<A>(stream: Streamed<A, u64>) -> Vec<Result<u64, Code>> {
    soon("the stream to end", stream.map(|item| item.map_err(|error| error.code)).collect()).await
}

async fn publish(bus: &Bus, event: u64) {
    bus.ask::<_, (), _>("probe", "publish", event).await.unwrap();
}

#[tokio::test]
async fn a_stream_ends_once_whether_it_finishes_fails_or_panics() {
    let (site, bus, _) = start().await;
    for (then, last) in [("end", Ok(3)), ("fail", Err(Code::Failed)), ("panic", Err(Code::Panicked))] {
        let stream = count(&bus, then).await;
        assert_eq!(stream.ack, "counting");
        assert_eq!(rest(stream).await, [Ok(1), Ok(2), last]);

        let mut frames = Link::direct(bus.clone()).send("probe", "count", json!(then)).await;
        assert_eq!([frames.item().await, frames.item().await], [1, 2]);
        assert_eq!(frames.outcome().await.error.map(|error| error.code), last.err());
    }
    eventually("the mailbox to be free", async || counters(&site.bus, "probe").active == 0).await;
}

#[tokio::test]
async fn dropping_a_stream_stops_its_producer() {
    let (site, bus, log) = start().await;
    drop(count(&bus, "hang").await);
    log.until("stream dropped").await;
    eventually("the mailbox to be free", async || counters(&site.bus, "probe").active == 0).await;
}

#[tokio::test]
async fn cancel_ends_a_stream_or_a_subscription() {
    let (_site, bus, _) = start().await;
    let link = Link::direct(bus);
    for op in ["count", "$subscribe"] {
        let mut stream = link.send_as("s", "probe", op, json!("hang")).await.acknowledged().await;
        assert_eq!(
            link.ask("probe", "$cancel", json!({"requestId": "s"})).await,
            json!({"cancelled": true}),
            "{op}"
        );
        assert_eq!(stream.outcome().await.reason, "cancelled");
    }
}

#[tokio::test]
async fn unmounting_ends_an_open_stream_with_an_error() {
    let (site, bus, _) = start().await;
    let mut stream = count(&bus, "hang").await;
    assert_eq!([stream.next().await, stream.next().await], [Some(Ok(1)), Some(Ok(2))]);
    site.bus.unmount("probe").await.unwrap();
    assert_eq!(rest(stream).await, [Err(Code::Unavailable)]);
}

#[tokio::test]
async fn a_subscription_lasts_through_a_restart_and_a_replacement_until_the_unmount() {
    let (site, bus, log) = start().await;
    publish(&bus, 0).await;
    let events = bus.subscribe("probe").await.unwrap();
    publish(&bus, 1).await;
    call(&bus, "panic").await.unwrap_err();
    publish(&bus, 2).await;
    Probe::at(&site.bus, "probe", &log).replace().await.unwrap();
    publish(&bus, 3).await;
    site.bus.unmount("probe").await.unwrap();
    assert_eq!(rest(events).await, [Ok(1), Ok(2), Ok(3), Err(Code::Unavailable)]);
}

#[tokio::test]
async fn a_mount_takes_only_so_many_subscriptions_and_one_that_ends_makes_room() {
    let (_site, bus, _) = start().await;
    let mut open = Vec::new();
    for _ in 0..4096 {
        open.push(bus.subscribe::<u64>("probe").await.unwrap());
    }
    let refusal = async || bus.subscribe::<u64>("probe").await.err().map(|error| error.code);
    assert_eq!(refusal().await, Some(Code::Overloaded));
    open.pop();
    eventually("room", async || refusal().await.is_none()).await;
}

#[tokio::test]
async fn a_stream_with_no_end_goes_at_its_readers_pace_and_loses_nothing() {
    let (_site, bus, _) = start().await;
    let numbers: Streamed<(), u64> = bus.stream("probe", "count_forever", ()).await.unwrap();
    assert_eq!(rest(Streamed::new((), numbers.take(5000))).await, (0..5000).map(Ok).collect::<Vec<_>>());
}
