use std::sync::Arc;

use futures::{FutureExt, future::BoxFuture};
use mountbus_protocol::Result;
use tokio::sync::oneshot;

use crate::{
    Bus,
    alarms::Alarms,
    lanes::{Lane, Lanes},
    on_demand::Factories,
    registry::{Registry, shutting_down},
    unmount::Patience,
};

/// Owns the actors' threads. It needs no executor, so it starts anywhere, and several can share a process.
///
/// Dropping it does what [`shutdown`](Self::shutdown) does, and blocks meanwhile.
pub struct Runtime {
    bus: Bus,
}

pub(crate) struct Core {
    pub registry: Registry,
    /// The thread of the system actors, the deadlines, and mounting and unmounting.
    pub system: Arc<Lane>,
    pub lanes: Lanes,
    pub alarms: Alarms,
    pub factories: Factories,
    /// Held while a link takes an address.
    pub claiming: parking_lot::Mutex<()>,
    #[cfg(feature = "nats")]
    pub node: std::sync::OnceLock<std::sync::Weak<crate::nats::Shared>>,
}

impl Runtime {
    pub fn start() -> Result<Self> {
        let system = Lane::start("mountbus-system".into())?;
        let core = Core {
            registry: Registry::default(),
            alarms: Alarms::start(&system),
            system,
            lanes: Lanes::default(),
            factories: Factories::default(),
            claiming: <_>::default(),
            #[cfg(feature = "nats")]
            node: <_>::default(),
        };
        Ok(Self { bus: Bus { core: Arc::new(core), caller: Arc::default(), patience: None } })
    }

    pub fn bus(&self) -> Bus {
        self.bus.clone()
    }

    /// Runs a future on this thread, for a program that has no executor of its own.
    pub fn block_on<F: IntoFuture>(&self, future: F) -> F::Output {
        futures::executor::block_on(future.into_future())
    }

    /// Drains and stops every actor: the newest first, and the system actors last.
    pub async fn shutdown(self) {
        _ = self.drain().await;
    }

    fn drain(&self) -> BoxFuture<'static, Result<()>> {
        let core = self.bus.core.clone();
        self.bus.core.run(async move {
            core.factories.close().await;
            for cell in core.registry.close() {
                core.take_down(&cell, Patience::Final).await;
            }
            #[cfg(feature = "nats")]
            if let Some(node) = crate::nats::Node::of(&core) {
                node.leave().await;
            }
            Ok(())
        })
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        let (drained, (sender, receiver)) = (self.drain(), std::sync::mpsc::channel());
        // A channel can be waited on inside any executor; `block_on` cannot.
        self.bus.core.system.arbiter.spawn(drained.map(move |_| _ = sender.send(())));
        _ = receiver.recv();
        self.bus.core.lanes.stop();
        self.bus.core.system.stop();
    }
}

impl Core {
    /// Runs a task on the system thread, to its end even if the future that is returned is dropped.
    pub fn run<T: Send + 'static>(
        &self,
        task: impl Future<Output = Result<T>> + Send + 'static,
    ) -> BoxFuture<'static, Result<T>> {
        let (sender, receiver) = oneshot::channel();
        self.system.arbiter.spawn(task.map(|result| _ = sender.send(result)));
        receiver.map(|result| result.unwrap_or_else(|_| Err(shutting_down()))).boxed()
    }
}
