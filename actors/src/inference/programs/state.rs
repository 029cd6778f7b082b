//! A process, as the tree shows it.

use std::{sync::Arc, time::Instant};

use mountbus_protocol::builtin::{Pong, Status};
use mountbus_runtime::{Bus, Mount, Result, Scope, actor};
use parking_lot::Mutex;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

#[derive(Clone, Default, PartialEq, Serialize)]
#[serde(tag = "state", content = "cause", rename_all = "snake_case")]
pub enum State {
    Active,
    #[default]
    Busy,
    Dead(String),
    Teardown,
}

#[derive(Clone, Default, Serialize)]
pub struct Seen {
    #[serde(flatten)]
    pub state: State,
    pub pid: Option<u32>,
    #[serde(skip)]
    pub since: Option<Instant>,
}

#[derive(Clone, Default)]
pub struct Shown {
    pub seen: Arc<Mutex<Seen>>,
    pub stop: CancellationToken,
    scope: Arc<Mutex<Option<Scope>>>,
}

impl Shown {
    pub async fn mount(&self, bus: &Bus, at: &Mount) -> Result<()> {
        let shown = self.clone();
        let factory = move |scope| {
            *shown.scope.lock() = Some(scope);
            std::future::ready(Ok(ProgramProcess(shown.clone())))
        };
        bus.mount_with(at, factory).private_to(&bus.caller().user).system().await
    }

    pub fn set(&self, state: State) {
        let (status, detail) = match &state {
            State::Active => (Status::Ok, "active".into()),
            State::Busy => (Status::Ok, "busy".into()),
            State::Dead(cause) => (Status::Failed, format!("dead: {cause}")),
            State::Teardown => (Status::Stopping, "teardown".into()),
        };
        let mut seen = self.seen.lock();
        (seen.state, seen.since) = (state, Some(Instant::now()));
        self.scope
            .lock()
            .iter()
            .for_each(|scope| scope.report(Some(Pong { status, detail: Some(detail.clone()) })));
    }

    pub async fn unmount(&self, bus: &Bus, at: &Mount) {
        *self.scope.lock() = None;
        _ = bus.unmount(at).await;
    }
}

struct ProgramProcess(Shown);

/// An agent program's process, for one role in one session.
#[actor]
impl ProgramProcess {
    /// Ends it. The session's next turn starts another.
    #[op(write)]
    fn stop(&self) {
        self.0.stop.cancel();
    }

    #[snapshot]
    fn state(&self) -> Seen {
        self.0.seen.lock().clone()
    }
}
