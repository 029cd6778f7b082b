use futures::StreamExt;
use mountbus_protocol::config::{Changed, MOUNT};
use mountbus_runtime::Bus;
use tokio_util::task::AbortOnDropHandle;

/// Tells an op of an actor after each change of the settings, for as long as that actor keeps the handle.
pub fn follow(bus: Bus, mount: &'static str, op: &'static str) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::task::spawn_local(async move {
        // A subscription that falls behind ends, and a new one starts by catching up.
        while let Ok(mut changes) = bus.subscribe::<Changed>(MOUNT).await {
            while bus.tell(mount, op, ()).is_ok() && matches!(changes.next().await, Some(Ok(_))) {}
        }
    }))
}
