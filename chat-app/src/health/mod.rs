//! `system.health`: whether the server should be sent work, and its metrics.

mod metrics;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use mountbus_actors::{CENSUS, CONDITION, Condition};
use mountbus_protocol::{
    Op, agents,
    health::{MOUNT, Readiness, State},
    sessions,
};
use mountbus_runtime::{Bus, Code, Error, Result, actor};
use tokio::{runtime::Handle, sync::Mutex, task::spawn_blocking};
use tokio_util::task::TaskTracker;

use self::metrics::Figures;

/// An answer shows that the system actors' thread is running.
pub const ALIVE: Op<(), ()> = Op::new("alive");

/// What only the server knows.
#[derive(Default)]
pub struct Vitals {
    pub is_draining: AtomicBool,
    pub workers: parking_lot::Mutex<Vec<Handle>>,
}

struct Health {
    bus: Bus,
    vitals: Arc<Vitals>,
    links: TaskTracker,
    /// Anyone may ask whether it is ready, so the store is asked for one of them at a time.
    probing: Mutex<()>,
    gathering: Mutex<()>,
}

pub async fn mount(bus: &Bus, vitals: Arc<Vitals>, links: TaskTracker) -> Result<()> {
    let own = bus.clone();
    let factory = move || Health {
        bus: own.clone(),
        vitals: vitals.clone(),
        links: links.clone(),
        probing: Mutex::default(),
        gathering: Mutex::default(),
    };
    bus.mount(MOUNT, factory).system().await
}

/// The server's readiness, and its metrics.
#[actor]
impl Health {
    /// Whether the server should be sent prompts.
    #[op(read, name = "status.get", deadline_secs = 10)]
    async fn status(&self) -> Readiness {
        self.readiness(self.store().await.as_ref())
    }

    /// Turns, calls, errors, links, memory and the store's size, as Prometheus reads them.
    #[op(read, name = "metrics.get")]
    async fn metrics(&self) -> Result<String> {
        let _alone = self.gathering.lock().await;
        let store = self.store().await;
        let figures = Figures {
            is_ready: self.readiness(store.as_ref()).state == State::Ready,
            turns: self.bus.ask(agents::MOUNT, CENSUS, ()).await.ok(),
            links: self.links.len(),
            worker_tasks: self
                .vitals
                .workers
                .lock()
                .iter()
                .map(|worker| worker.metrics().num_alive_tasks())
                .sum(),
            store,
        };
        let bus = self.bus.clone();
        spawn_blocking(move || figures.with(&bus.totals())).await.map_err(Error::failed)
    }

    #[op(read, internal)]
    fn alive(&self) {}

    #[snapshot]
    async fn overview(&self) -> Readiness {
        self.status().await
    }

    /// `None` if a host has put a store of its own in its place.
    async fn store(&self) -> Option<Result<Condition>> {
        let _alone = self.probing.lock().await;
        match self.bus.ask(sessions::MOUNT, CONDITION, ()).await {
            Err(error) if error.code == Code::NoSuchOp => None,
            condition => Some(condition),
        }
    }

    fn readiness(&self, store: Option<&Result<Condition>>) -> Readiness {
        let problem = match store {
            Some(Err(error) | Ok(Condition { can_write: Err(error), .. })) => Some(error.message.clone()),
            _ => None,
        };
        let state = match problem {
            _ if self.vitals.is_draining.load(Relaxed) => State::Draining,
            Some(_) => State::StoreFailing,
            None => State::Ready,
        };
        Readiness { state, problem }
    }
}
