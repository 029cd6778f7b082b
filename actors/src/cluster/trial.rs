//! Stands at `system.cluster` in a rehearsal. Joining would put a node in the others' rosters.

use mountbus_protocol::cluster::{MOUNT, Status};
use mountbus_runtime::{Bus, Call, Result, actor};

use crate::config::settings_in_force;

struct Trial;

pub async fn mount(bus: &Bus) -> Result<()> {
    bus.mount(MOUNT, || Trial).system().await
}

/// A node that has not joined its cluster.
#[actor]
impl Trial {
    /// Whether NATS would let it in.
    #[op(read)]
    async fn status(&self, call: &Call) -> Result<Status> {
        let settings = settings_in_force(call.bus()).await?;
        Ok(Status {
            node: settings.cluster.node.as_ref().map(|name| name.0.clone()).unwrap_or_default(),
            problem: super::server(&settings).check().await.err().map(|error| error.message),
            up: Vec::new(),
            down: Vec::new(),
        })
    }
}
