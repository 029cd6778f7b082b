//! An actor that does whatever a test needs, and writes down what happened to it.

use std::{
    future::pending,
    sync::{Arc, mpsc},
};

use futures::{StreamExt, stream};
use mountbus::{
    Bus, Call, Error, Mounting, Result, Runtime, Scope, Streamed, actor,
    protocol::builtin::{Counters, PING, Status},
};
use mountbus_tests::{Gate, eventually, soon};
use parking_lot::Mutex;
use serde_json::{Value, json};

/// What outlives a probe's restarts.
#[derive(Clone, Default)]
pub struct Log {
    lines: Arc<Mutex<Vec<String>>>,
    /// Holds up `write_slowly`.
    pub gate: Gate,
    /// `write_slowly` has been told of a cancel.
    pub signalled: Gate,
    /// `block` holds its thread until these are dropped.
    blocked: Arc<Mutex<Vec<mpsc::Sender<()>>>>,
}

impl Log {
    pub fn note(&self, line: impl Into<String>) {
        self.lines.lock().push(line.into());
    }

    pub fn lines(&self) -> Vec<String> {
        self.lines.lock().clone()
    }

    pub async fn until(&self, line: &str) {
        eventually(line, async || self.lines().iter().any(|noted| noted == line)).await;
    }

    pub fn block(&self) {
        let (sender, receiver) = mpsc::channel();
        self.blocked.lock().push(sender);
        self.note("blocking");
        // A test that fails must still be able to end.
        _ = receiver.recv_timeout(std::time::Duration::from_secs(120));
    }

    pub fn unblock(&self) {
        self.blocked.lock().clear();
    }

    /// Notes `line` when the value that is returned is dropped.
    fn when_dropped(&self, line: &'static str) -> impl Drop + use<> {
        struct Witness(Log, &'static str);
        impl Drop for Witness {
            fn drop(&mut self) {
                self.0.note(self.1);
            }
        }
        Witness(self.clone(), line)
    }
}

/// Its error could be serialised, so it could be taken for a plain reply.
type Parsed = Result<u8, String>;

pub struct Probe {
    scope: Scope,
    log: Log,
    total: u64,
}

/// Misbehaves on request.
#[actor]
impl Probe {
    pub fn at(bus: &Bus, mount: &str, log: &Log) -> Mounting {
        let log = log.clone();
        bus.mount_with(mount, move |scope| std::future::ready(Ok(Self::new(scope, &log))))
    }

    pub fn new(scope: Scope, log: &Log) -> Self {
        Self { scope, log: log.clone(), total: 0 }
    }

    #[op(write)]
    fn add(&mut self, amount: u64) -> u64 {
        self.total += amount;
        self.total
    }

    #[op(write)]
    fn note(&self, line: String) {
        self.log.note(line);
    }

    #[op(write)]
    fn publish(&self, event: u64) {
        self.scope.publish(event);
    }

    #[op(read)]
    fn caller(&self, call: &Call) -> String {
        tracing::info!("in the handler");
        call.caller().user.to_string()
    }

    #[op(read)]
    async fn caller_seen_by(&self, other: String, call: &Call) -> Result<String> {
        call.bus().ask(&other, "caller", ()).await
    }

    #[op(read)]
    fn parse(&self, text: String) -> Result<u8, std::num::ParseIntError> {
        text.parse()
    }

    #[op(read)]
    fn parse_under_an_alias(&self, text: String) -> Parsed {
        text.parse().map_err(|_| "no number".into())
    }

    #[op(read)]
    fn panic(&self) {
        panic!("as asked");
    }

    #[op(write)]
    async fn panic_later(&mut self) {
        tokio::task::yield_now().await;
        panic!("as asked");
    }

    #[op(read)]
    async fn panic_while_shared(&self) {
        tokio::task::yield_now().await;
        panic!("as asked");
    }

    #[op(read)]
    async fn read_forever(&self) {
        let _witness = self.log.when_dropped("dropped");
        self.log.note("reading");
        pending().await
    }

    #[op(write, deadline_secs = 1)]
    async fn write_forever(&mut self) {
        let _witness = self.log.when_dropped("dropped");
        pending().await
    }

    #[op(write, deadline_secs = 600)]
    async fn write_slowly(&mut self, call: &Call) -> bool {
        self.log.note("writing");
        tokio::select! {
            () = self.log.gate.opened() => {}
            () = call.cancelled() => self.log.signalled.open(),
        }
        self.log.gate.opened().await;
        self.log.note(if call.is_cancelled() { "written, though cancelled" } else { "written" });
        true
    }

    #[op(write, deadline_secs = 600)]
    fn block(&self) {
        self.log.block();
    }

    /// Counts to two, and then does as it is told.
    #[op(read)]
    fn count(&self, then: String) -> Streamed<String, u64> {
        let witness = self.log.when_dropped("stream dropped");
        let ending = stream::once(async move {
            let _witness = witness;
            match &*then {
                "end" => Ok(3),
                "fail" => Err(Error::failed("out of numbers")),
                "panic" => panic!("as asked"),
                _ => pending().await,
            }
        });
        Streamed::new("counting".into(), stream::iter([Ok(1), Ok(2)]).chain(ending))
    }

    #[op(read)]
    fn count_forever(&self) -> Streamed<(), u64> {
        Streamed::new((), stream::iter(0..).map(Ok))
    }

    #[snapshot]
    fn state(&self) -> Value {
        json!({"total": self.total})
    }

    #[on_stop]
    fn stop(&mut self) {
        self.log.note(format!("{} stopped at {}", self.scope.mount(), self.total));
    }
}

/// A runtime with one probe, at `probe`.
pub async fn start() -> (Runtime, Bus, Log) {
    let (runtime, log) = (Runtime::start().unwrap(), Log::default());
    let bus = runtime.bus();
    Probe::at(&bus, "probe", &log).await.unwrap();
    (runtime, bus, log)
}

pub async fn add(bus: &Bus, mount: &str, amount: u64) -> Result<u64> {
    soon("a sum", bus.ask(mount, "add", amount)).await
}

/// Posts an op that takes nothing.
pub fn call(bus: &Bus, op: &'static str) -> impl Future<Output = Result<Value>> + use<> {
    soon("an answer", bus.ask("probe", op, ()))
}

pub async fn status(bus: &Bus, mount: &str) -> Status {
    bus.ask(mount, PING, ()).await.unwrap().status
}

pub fn counters(bus: &Bus, mount: &str) -> Counters {
    bus.mounts(<_>::default()).mounts.into_iter().find(|entry| *entry.mount == *mount).unwrap().counters
}

pub fn mounts(bus: &Bus) -> Vec<String> {
    bus.mounts(<_>::default()).mounts.iter().map(|entry| entry.mount.to_string()).collect()
}
