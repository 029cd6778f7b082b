//! `ask` and `tell`.

use futures::{StreamExt, future::join_all};
use mountbus::{Caller, Code, Streamed, actor};
use mountbus_tests::{Link, assert_error, eventually};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::{Value, json};

use super::probe::{Probe, add, call, counters, start};

#[tokio::test]
async fn asks_and_tells_are_handled_in_the_order_of_sending() {
    let (_runtime, bus, _) = start().await;
    let asked: Vec<_> = (0..300)
        .map(|_| {
            bus.tell("probe", "add", 10u64).unwrap();
            bus.ask("probe", "add", 1u64)
        })
        .collect();
    assert_eq!(join_all(asked).await, (1..=300u64).map(|n| Ok(n * 11)).collect::<Vec<_>>());
}

#[derive(Debug, PartialEq, JsonSchema)]
struct NeverJson(u8);

impl Serialize for NeverJson {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(ser::Error::custom("it was serialised"))
    }
}

impl<'de> Deserialize<'de> for NeverJson {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(de::Error::custom("it was deserialised"))
    }
}

struct Mirror;

#[actor]
impl Mirror {
    #[op(read)]
    fn reflect(&self, value: NeverJson) -> NeverJson {
        value
    }

    #[op(read)]
    fn repeat(&self, value: NeverJson) -> Streamed<NeverJson, NeverJson> {
        Streamed::new(NeverJson(value.0), futures::stream::iter([Ok(value)]))
    }

    #[op(read, internal)]
    fn inside(&self) -> bool {
        true
    }
}

#[tokio::test]
async fn typed_calls_never_pass_through_json() {
    let (_runtime, bus, _) = start().await;
    bus.mount("mirror", || Mirror).await.unwrap();
    assert_eq!(bus.ask("mirror", "reflect", NeverJson(7)).await, Ok(NeverJson(7)));
    let mut stream: Streamed<NeverJson, NeverJson> =
        bus.stream("mirror", "repeat", NeverJson(8)).await.unwrap();
    assert_eq!(stream.next().await, Some(Ok(NeverJson(8))));
    assert_eq!(stream.ack, NeverJson(8));

    let as_json: mountbus::Result<Value> = bus.ask("mirror", "reflect", NeverJson(7)).await;
    assert_error(&as_json.unwrap_err(), Code::Failed, &["it was serialised"]);
}

#[tokio::test]
async fn types_that_differ_are_converted_and_types_that_cannot_be_are_refused() {
    let (_runtime, bus, _) = start().await;
    assert_eq!(bus.ask("probe", "add", json!(2)).await, Ok(2.0));
    let wrong_payload: mountbus::Result<u64> = bus.ask("probe", "add", "two").await;
    assert_error(&wrong_payload.unwrap_err(), Code::BadPayload, &["payload", "expected u64"]);
    let wrong_reply: mountbus::Result<String> = bus.ask("probe", "add", 0u64).await;
    assert_error(&wrong_reply.unwrap_err(), Code::BadPayload, &["answer", "expected a string"]);
}

#[tokio::test]
async fn an_ops_own_error_is_quoted_and_costs_no_restart() {
    let (_runtime, bus, _) = start().await;
    add(&bus, "probe", 5).await.unwrap();
    let parsed: mountbus::Result<u8> = bus.ask("probe", "parse", "x".to_owned()).await;
    assert_eq!(parsed, Err(mountbus::Error::failed("invalid digit found in string")));
    assert_eq!(add(&bus, "probe", 0).await, Ok(5));
    let counters = counters(&bus, "probe");
    assert_eq!((counters.calls, counters.errors, counters.restarts), (3, 1, 0));
}

#[tokio::test]
async fn an_internal_op_is_out_of_every_links_reach() {
    let (_runtime, bus, _) = start().await;
    bus.mount("mirror", || Mirror).await.unwrap();
    assert_eq!(bus.ask("mirror", "inside", ()).await, Ok(true));
    assert_eq!(Link::direct(bus).refusal("mirror", "inside", json!(null)).await.code, Code::NoSuchOp);
}

#[tokio::test]
async fn the_link_stamps_the_caller_and_the_stamp_travels_with_onward_calls() {
    let (_runtime, bus, log) = start().await;
    Probe::at(&bus, "other", &log).await.unwrap();
    assert_eq!(call(&bus, "caller").await, Ok(json!("local")));

    let link = Link::direct(bus.with_caller(Caller::user("ann")));
    let claim = json!({"id": 1, "to": "probe", "op": "caller", "user": "bob", "caller": {"user": "bob"}});
    assert_eq!(link.raw(1, claim.to_string()).await.reply().await, "ann");
    assert_eq!(link.ask("probe", "caller_seen_by", json!("other")).await, "ann");
}

#[tokio::test]
async fn async_ops_that_only_read_the_actor_run_side_by_side() {
    let (_runtime, bus, log) = start().await;
    let _reads = [call(&bus, "read_forever"), call(&bus, "read_forever")];
    eventually("both to run", async || log.lines() == ["reading", "reading"]).await;
    assert_eq!(call(&bus, "caller").await, Ok(json!("local")));
}

#[tokio::test]
async fn a_full_mailbox_refuses_at_once_and_loses_nothing_that_it_took() {
    let (_runtime, bus, log) = start().await;
    Probe::at(&bus, "probe", &log).mailbox(4).replace().await.unwrap();
    let writing = call(&bus, "write_slowly");
    log.until("writing").await;
    for _ in 0..3 {
        bus.tell("probe", "add", 1u64).unwrap();
    }
    for refused in [bus.tell("probe", "add", 100u64).unwrap_err(), add(&bus, "probe", 100).await.unwrap_err()]
    {
        assert_eq!((refused.code, refused.retryable), (Code::Overloaded, true));
    }
    let load = counters(&bus, "probe");
    assert_eq!((load.queued, load.active, load.errors), (3, 1, 2));
    assert_eq!(call(&bus, "$introspect").await.unwrap()["mount"], "probe");

    log.gate.open();
    writing.await.unwrap();
    assert_eq!(add(&bus, "probe", 0).await, Ok(3));
}

#[tokio::test]
async fn a_result_under_an_alias_is_still_a_result() {
    let (_runtime, bus, _) = start().await;
    let parse = |text| bus.ask::<_, u8, _>("probe", "parse_under_an_alias", text);
    assert_eq!((parse("7").await, parse("x").await), (Ok(7), Err(mountbus::Error::failed("no number"))));
}
