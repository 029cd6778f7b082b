//! Ops that an actor declares while it runs.

use std::{future::ready, time::Duration};

use futures::poll;
use mountbus::{
    Bus, Call, Caller, Code, Mount, Runtime, Scope, actor,
    protocol::{
        Effect,
        builtin::{INTROSPECT, OpDescription, PING, Pong, Status},
    },
};
use mountbus_tests::soon;
use serde_json::{Value, json};

use super::probe::{Log, Probe, counters, status};

struct Proxy {
    scope: Scope,
    log: Log,
}

#[actor]
impl Proxy {
    /// A name says what its op is: `get…` reads, and `own…` is for people only.
    #[op(write)]
    fn offer(&self, names: Vec<String>) {
        let describe = |name: String| OpDescription {
            description: format!("About {name}."),
            effect: if name.starts_with("get") { Effect::Read } else { Effect::Write },
            people_only: name.starts_with("own"),
            input_schema: json!({"title": name}).try_into().unwrap(),
            output_schema: true.into(),
            item_schema: None,
            name,
        };
        self.scope.declare(names.into_iter().map(describe), Duration::from_secs(60));
    }

    #[op(write, people_only)]
    fn report(&self, detail: Option<String>) {
        self.scope.report(detail.map(|detail| Pong { status: Status::Failed, detail: Some(detail) }));
    }

    #[declared_ops]
    async fn forward(&self, payload: Value, call: &Call) -> Value {
        if payload == "wait" {
            self.log.note(format!("{} waits", call.op()));
            call.cancelled().await;
            self.log.note(format!("{} was signalled", call.op()));
        }
        json!([call.op(), payload])
    }
}

async fn start() -> (Runtime, Bus, Log) {
    let (runtime, log) = (Runtime::start().unwrap(), Log::default());
    let (bus, kept) = (runtime.bus(), log.clone());
    bus.mount_with("proxy", move |scope| ready(Ok(Proxy { scope, log: kept.clone() })))
        .external()
        .await
        .unwrap();
    (runtime, bus, log)
}

async fn offer(bus: &Bus, names: &[&str]) {
    bus.ask::<_, (), _>("proxy", "offer", json!(names)).await.unwrap();
}

async fn call(bus: &Bus, op: &str) -> Result<Value, Code> {
    soon("an answer", bus.ask("proxy", op, 1)).await.map_err(|error| error.code)
}

#[tokio::test]
async fn declared_ops_are_called_described_counted_and_replaced() {
    let (_runtime, bus, _) = start().await;
    offer(&bus, &["Set It", "get/x", "get/x", "offer", "$ping"]).await;
    assert_eq!(call(&bus, "Set It").await, Ok(json!(["Set It", 1])));
    assert_eq!(call(&bus, "$declared").await, Err(Code::NoSuchOp));
    assert_eq!(bus.recent_frames("proxy").unwrap()[0].op, "Set It");
    assert_eq!(counters(&bus, "proxy").calls, 2);

    let introspection = bus.ask("proxy", INTROSPECT, ()).await.unwrap();
    let names: Vec<_> = introspection.ops.iter().map(|op| &*op.name).collect();
    assert_eq!((names, introspection.external), (vec!["offer", "report", "Set It", "get/x"], true));
    assert_eq!(bus.describe("proxy", "get/x").unwrap().input_schema, json!({"title": "get/x"}));

    offer(&bus, &["other"]).await;
    assert_eq!(call(&bus, "Set It").await, Err(Code::NoSuchOp));
    assert_eq!(call(&bus, "other").await, Ok(json!(["other", 1])));
}

#[tokio::test]
async fn cancelling_drops_a_declared_read_and_signals_a_declared_write() {
    let (_runtime, bus, log) = start().await;
    offer(&bus, &["get", "set"]).await;
    for op in ["get", "set"] {
        let _dropped = bus.ask::<_, Value, _>("proxy", op, "wait");
        log.until(&format!("{op} waits")).await;
    }
    log.until("set was signalled").await;
    assert_eq!(log.lines(), ["get waits", "set waits", "set was signalled"]);
}

#[tokio::test]
async fn an_agent_can_neither_call_nor_list_what_is_for_people_only() {
    let (_runtime, bus, _) = start().await;
    offer(&bus, &["own", "set"]).await;
    let agent = bus.with_caller(Caller { agent: Mount::parse("agents.a").ok(), ..Caller::default() });
    assert_eq!(call(&agent, "own").await, Err(Code::Forbidden));
    assert_eq!(call(&agent, "report").await, Err(Code::Forbidden));
    assert!(call(&agent, "set").await.is_ok() && call(&bus, "own").await.is_ok());
    let listed: Vec<_> = bus.ops(None, |_, _| true, 10).into_iter().map(|op| op.name).collect();
    assert_eq!(listed, ["offer", "set"]);
}

#[tokio::test]
async fn a_listing_keeps_to_its_mount_its_filter_and_its_limit() {
    let (_runtime, bus, log) = start().await;
    for mount in ["a.b", "a", "a-z", "a.c"] {
        Probe::at(&bus, mount, &log).await.unwrap();
    }
    let list = |limit| {
        let ops = bus.ops(Mount::parse("a").ok().as_ref(), |_, op| op == "add" || op == "$snapshot", limit);
        ops.iter().map(|op| format!("{} {} {}", op.mount, op.name, op.external)).collect::<Vec<_>>()
    };
    assert_eq!(list(9), ["a add false", "a.b add false", "a.c add false"]);
    assert_eq!(list(2), list(9)[..2]);
    assert_eq!(bus.describe("a", "add").unwrap().input_schema.get("type").unwrap(), "integer");
    assert_eq!(bus.describe("a", "$snapshot").unwrap_err().code, Code::NoSuchOp);
}

#[tokio::test]
async fn a_call_waits_for_the_first_declaration() {
    let (_runtime, bus, _) = start().await;
    assert_eq!(status(&bus, "proxy").await, Status::Starting);
    assert_eq!(bus.until_declared(|_| true, Duration::ZERO).await, [Mount::parse("proxy").unwrap()]);
    assert_eq!(call(&bus.within(Duration::from_millis(1)), "get").await, Err(Code::Timeout));

    let mut early = bus.ask::<_, Value, _>("proxy", "get", 1);
    assert!(poll!(&mut early).is_pending());
    offer(&bus, &["get"]).await;
    assert_eq!(soon("the answer", early).await.unwrap(), json!(["get", 1]));
    assert_eq!(status(&bus, "proxy").await, Status::Ok);
}

#[tokio::test]
async fn reported_trouble_ends_the_wait_and_shows_in_health() {
    let (_runtime, bus, _) = start().await;
    let early = bus.ask::<_, Value, _>("proxy", "get", 1);
    bus.ask::<_, (), _>("proxy", "report", "it is down").await.unwrap();
    let error = soon("the refusal", early).await.unwrap_err();
    assert_eq!((error.code, &*error.message), (Code::Unavailable, "it is down"));
    assert_eq!(bus.ask("proxy", PING, ()).await.unwrap().detail.unwrap(), "it is down");
    assert!(bus.until_declared(|_| true, Duration::MAX).await.is_empty());
}
