//! Each function mounts a probe at `probe`, and returns where it runs, the caller's bus, and its log.

use std::any::Any;

use mountbus::{Bus, Remote};
use mountbus_tests::{Chat, Nats};

use crate::{
    linked::until_mounted,
    runtime::probe::{self, Log, Probe},
};

pub struct Site {
    pub bus: Bus,
    _running: Box<dyn Any>,
}

pub async fn in_process() -> (Site, Bus, Log) {
    let (runtime, bus, log) = probe::start().await;
    (Site { bus: bus.clone(), _running: Box::new(runtime) }, bus, log)
}

/// The test's own executor stands still while a runtime is dropped, so the client has another.
struct Executor(Option<tokio::runtime::Runtime>);

impl Drop for Executor {
    fn drop(&mut self) {
        self.0.take().unwrap().shutdown_background();
    }
}

pub async fn over_a_socket() -> (Site, Bus, Log) {
    let (mut chat, (runtime, bus, log)) = (Chat::start().await, probe::start().await);
    let executor =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let (server, offered) = (chat.serve(), bus.clone());
    let connected = executor.spawn(async move {
        let remote = Remote::connect(&server.url, &server.token).await?;
        remote.offer(&offered, "probe").await.map(|()| remote)
    });
    let (executor, caller) = (Executor(Some(executor)), chat.bus());
    let remote = connected.await.unwrap().unwrap();
    (Site { bus, _running: Box::new((remote, executor, chat, runtime)) }, caller, log)
}

pub async fn over_nats() -> (Site, Bus, Log) {
    let (nats, log) = (Nats::start().await, Log::default());
    let (a, b) = (nats.node("a", &[]), nats.node("b", &["probe"]));
    let (a, b) = tokio::join!(Chat::with(&a), Chat::with(&b));
    Probe::at(&b.bus(), "probe", &log).await.unwrap();
    until_mounted(&a, "probe", true).await;
    let (bus, caller) = (b.bus(), a.bus());
    (Site { bus, _running: Box::new((a, b, nats)) }, caller, log)
}
