//! The threads that actors run on.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    thread::{self, ThreadId},
};

use actix::{ArbiterHandle, System};
use mountbus_protocol::{Code, Error, Result};
use parking_lot::Mutex;

/// Up to this many mounts each have a thread to themselves, so that one that blocks holds up no other.
const MAX_LANES: usize = 32;

/// A thread with an actix System of its own, which a host's System or tokio runtime cannot disturb.
pub(crate) struct Lane {
    pub arbiter: ArbiterHandle,
    executor: tokio::runtime::Handle,
    thread: ThreadId,
    actors: AtomicUsize,
    in_handler: OwnLine<AtomicBool>,
}

/// What one thread writes on every call, kept off the cache lines that others read on every call.
#[derive(Default)]
#[repr(align(128))]
struct OwnLine<T>(T);

impl Lane {
    pub fn start(name: String) -> Result<Arc<Self>> {
        let (sender, receiver) = mpsc::sync_channel(1);
        let cannot = |cause: &dyn std::fmt::Display| {
            Error::new(Code::Unavailable, format_args!("cannot start a thread: {cause}"))
        };
        let run = move || {
            let system = System::new();
            let executor = system.runtime().tokio_runtime().handle().clone();
            _ = sender.send((System::current().arbiter().clone(), executor));
            system.run()
        };
        let thread =
            thread::Builder::new().name(name).spawn(run).map_err(|cause| cannot(&cause))?.thread().id();
        let (arbiter, executor) = receiver.recv().map_err(|cause| cannot(&cause))?;
        Ok(Arc::new(Self {
            arbiter,
            executor,
            thread,
            actors: AtomicUsize::new(0),
            in_handler: OwnLine::default(),
        }))
    }

    pub fn tasks(&self) -> usize {
        self.executor.metrics().num_alive_tasks()
    }

    pub fn is_running_handler_here(&self) -> bool {
        thread_local!(static CURRENT: ThreadId = thread::current().id());
        CURRENT.with(|current| *current == self.thread) && self.in_handler.0.load(Relaxed)
    }

    pub fn stop(&self) {
        self.arbiter.spawn_fn(|| System::current().stop());
    }

    /// Runs an author's code, which might never return. New actors avoid the lane meanwhile.
    pub fn occupy<T>(&self, code: impl FnOnce() -> T) -> T {
        let was_in_handler = self.in_handler.0.load(Relaxed);
        self.in_handler.0.store(true, Relaxed);
        let value = code();
        self.in_handler.0.store(was_in_handler, Relaxed);
        value
    }
}

/// An actor's place on a lane.
pub(crate) struct Seat(pub Arc<Lane>);

impl Seat {
    pub fn on(lane: &Arc<Lane>) -> Self {
        lane.actors.fetch_add(1, Relaxed);
        Self(lane.clone())
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.actors.fetch_sub(1, Relaxed);
    }
}

/// Every lane but the system's.
#[derive(Default)]
pub(crate) struct Lanes {
    hosts: Mutex<Vec<Arc<Lane>>>,
    links: Mutex<Option<Arc<Lane>>>,
}

impl Lanes {
    /// The thread of the stand-ins, on which no author's handler runs. It starts when it is first needed.
    pub fn links(&self) -> Result<Arc<Lane>> {
        let mut links = self.links.lock();
        let lane = links.take().map_or_else(|| Lane::start("mountbus-links".into()), Ok)?;
        Ok(links.insert(lane).clone())
    }

    pub fn seat(&self) -> Result<Seat> {
        let mut lanes = self.hosts.lock();
        let best =
            lanes.iter().min_by_key(|lane| (lane.in_handler.0.load(Relaxed), lane.actors.load(Relaxed)));
        if let Some(lane) = best.filter(|lane| lane.actors.load(Relaxed) == 0 || lanes.len() == MAX_LANES) {
            return Ok(Seat::on(lane));
        }
        let lane = Lane::start(format!("mountbus-{}", lanes.len() + 1))?;
        lanes.push(lane.clone());
        Ok(Seat::on(&lane))
    }

    pub fn tasks(&self) -> usize {
        self.hosts.lock().iter().chain(&self.links.lock().clone()).map(|lane| lane.tasks()).sum()
    }

    pub fn stop(&self) {
        self.hosts.lock().drain(..).chain(self.links.lock().clone()).for_each(|lane| lane.stop());
    }
}
