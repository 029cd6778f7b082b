use mountbus_protocol::mounts::{List, MOUNT, Page};
use mountbus_runtime::{Bus, Call, Result, actor};

struct Mounts;

pub async fn mount(bus: &Bus) -> Result<()> {
    bus.mount(MOUNT, || Mounts).system().await
}

/// The live tree of mounts, with each one's health and counters.
#[actor]
impl Mounts {
    /// A page of the tree, in the order of the addresses.
    #[op(read)]
    fn list(&self, query: List, call: &Call) -> Page {
        call.bus().mounts(query)
    }

    #[snapshot]
    fn tree(&self, call: &Call) -> Page {
        call.bus().mounts(List::default())
    }
}
