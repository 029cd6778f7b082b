//! What holds only when the caller and the actor share a process. The rest is in `routing`.

use futures::StreamExt;
use mountbus::{Code, Streamed, actor};
use mountbus_tests::{Link, assert_error};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::{Value, json};

use super::probe::{Probe, add, call, counters, start};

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
async fn an_internal_op_is_out_of_every_links_reach() {
    let (_runtime, bus, _) = start().await;
    bus.mount("mirror", || Mirror).await.unwrap();
    assert_eq!(bus.ask("mirror", "inside", ()).await, Ok(true));
    assert_eq!(Link::direct(bus).refusal("mirror", "inside", json!(null)).await.code, Code::NoSuchOp);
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
async fn a_subscriber_that_falls_behind_is_told_and_holds_nobody_up() {
    let (_runtime, bus, _) = start().await;
    let mut events = bus.subscribe::<u64>("probe").await.unwrap();
    for event in 0..2000u64 {
        bus.ask::<_, (), _>("probe", "publish", event).await.unwrap();
    }
    assert_eq!(events.next().await.unwrap().unwrap_err().code, Code::Overloaded);
    assert_eq!(events.next().await, None);
}
