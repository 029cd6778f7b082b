//! Panics.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use mountbus::{Code, Error, actor, protocol::builtin::Status};
use mountbus_tests::{Chat, Gate, MOUNTS, assert_error, eventually, soon};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::Semaphore;

use super::probe::{Log, Probe, add, call, counters, mounts, start, status};

#[tokio::test]
async fn a_panic_answers_its_caller_and_restarts_that_actor_alone() {
    for op in ["panic", "panic_later", "panic_while_shared"] {
        let (_runtime, bus, log) = start().await;
        Probe::at(&bus, "neighbour", &log).beside("probe").await.unwrap();
        Probe::at(&bus, "probe.child", &log).await.unwrap();
        for mount in mounts(&bus) {
            add(&bus, &mount, 5).await.unwrap();
        }
        let (panicking, behind_it) = (call(&bus, op), bus.ask("probe", "add", 1u64));
        assert_error(&panicking.await.unwrap_err(), Code::Panicked, &["probe", op, "as asked"]);
        assert_eq!(behind_it.await, Ok(1u64), "{op}");
        for (mount, total, restarts) in [("probe", 1, 1), ("neighbour", 5, 0), ("probe.child", 5, 0)] {
            assert_eq!((add(&bus, mount, 0).await, counters(&bus, mount).restarts), (Ok(total), restarts));
        }
    }
}

#[tokio::test]
async fn an_actor_that_spends_its_restarts_stays_down_until_it_is_replaced() {
    let (chat, log) = (Chat::start().await, Log::default());
    let mut changes = chat.send(MOUNTS, "$subscribe", json!(null)).await.acknowledged().await;
    let bus = chat.bus();
    Probe::at(&bus, "probe", &log).restarts(2).await.unwrap();
    for _ in 0..3 {
        assert_eq!(call(&bus, "panic").await.unwrap_err().code, Code::Panicked);
    }
    assert_error(&add(&bus, "probe", 1).await.unwrap_err(), Code::Unavailable, &["restarts", "as asked"]);
    assert_eq!(status(&bus, "probe").await, Status::Failed);

    Probe::at(&bus, "probe", &log).replace().await.unwrap();
    assert_eq!(add(&bus, "probe", 1).await, Ok(1));
    bus.unmount("probe").await.unwrap();
    for change in ["mounted", "restarted", "restarted", "failed", "mounted", "unmounted"] {
        assert_eq!(changes.item().await, json!({"mount": "probe", "change": change}));
    }
}

#[tokio::test]
async fn each_restart_that_fails_waits_longer_than_the_last() {
    let (_runtime, bus, log) = start().await;
    let starts = Arc::new(Mutex::new(Vec::new()));
    let noted = starts.clone();
    let only_once = move |scope| {
        let mut starts = noted.lock();
        starts.push(Instant::now());
        std::future::ready(if starts.len() == 1 {
            Ok(Probe::new(scope, &log))
        } else {
            Err(Error::failed("no database"))
        })
    };
    bus.mount_with("probe", only_once).restarts(5).replace().await.unwrap();
    call(&bus, "panic").await.unwrap_err();
    eventually("it to give up", async || status(&bus, "probe").await == Status::Failed).await;
    assert_error(&add(&bus, "probe", 1).await.unwrap_err(), Code::Unavailable, &["no database"]);

    // Only the least of each wait is checked, which no load can make false.
    let waits: Vec<_> = starts.lock().windows(2).map(|pair| pair[1] - pair[0]).collect();
    let at_least = [10, 20, 40, 80, 160].map(Duration::from_millis);
    assert!(waits.len() == 5 && waits.iter().zip(at_least).all(|(wait, least)| *wait >= least), "{waits:?}");
}

#[tokio::test]
async fn a_factory_that_fails_or_panics_mounts_nothing() {
    let (_runtime, bus, _) = start().await;
    let failed = bus.mount_with::<Probe, _>("broken", async |_| Err(Error::failed("no database"))).await;
    assert_eq!(failed, Err(Error::failed("no database")));
    let panicked = bus.mount::<Probe>("broken", || panic!("no disk")).await;
    assert_error(&panicked.unwrap_err(), Code::Panicked, &["broken", "no disk"]);
    assert_eq!(mounts(&bus), ["probe"]);
}

/// Panics when it is dropped.
struct Brittle;

impl Drop for Brittle {
    fn drop(&mut self) {
        panic!("in a drop");
    }
}

/// It has one connection, which its factory needs too.
struct Pool {
    connection: Arc<Semaphore>,
    gate: Gate,
    broken: Option<Brittle>,
}

#[actor]
impl Pool {
    #[op(write)]
    fn spoil(&mut self) {
        self.broken = Some(Brittle);
    }

    #[op(read)]
    async fn query(&self) {
        let _taken = self.connection.acquire().await;
        self.gate.opened().await;
    }

    #[op(read)]
    async fn guard(&self) {
        let _held = (self.connection.acquire().await, Brittle);
        self.gate.opened().await;
    }

    #[op(read)]
    fn panic(&self) {
        panic!("as asked");
    }

    #[op(read)]
    fn is_spoilt(&self) -> bool {
        self.broken.is_some()
    }
}

#[tokio::test]
async fn an_actor_is_rebuilt_whatever_its_old_ops_hold_or_drop() {
    let (_runtime, bus, _) = start().await;
    let (connection, gate) = (Arc::new(Semaphore::new(1)), Gate::default());
    let parts = (connection.clone(), gate.clone());
    let connect = move |_| {
        let (connection, gate) = parts.clone();
        async move {
            drop(connection.acquire().await);
            Ok(Pool { connection, gate, broken: None })
        }
    };
    bus.mount_with("pool", connect).await.unwrap();
    let ask = |op: &'static str| bus.ask::<_, (), _>("pool", op, ());
    let taken = async || eventually("the op to begin", async || connection.available_permits() == 0).await;

    let cancelled = ask("guard");
    taken().await;
    drop(cancelled);
    eventually("a restart", async || counters(&bus, "pool").restarts == 1).await;

    ask("spoil").await.unwrap();
    let query = ask("query");
    taken().await;
    assert_eq!(ask("panic").await.unwrap_err().code, Code::Panicked);
    // Longer than the backoff, so that the factory waits for the query.
    tokio::time::sleep(Duration::from_millis(200)).await;
    gate.open();
    soon("the query", query).await.unwrap();
    assert_eq!(soon("the new actor", bus.ask("pool", "is_spoilt", ())).await, Ok(false));
}
