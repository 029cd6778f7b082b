use mountbus_protocol::mounts::{Children, Frames, Level, List, MOUNT, Page, RecentFrames};
use mountbus_runtime::{Bus, Call, Result, actor};

struct Mounts;

pub async fn mount(bus: &Bus) -> Result<()> {
    bus.mount(MOUNT, || Mounts).system().await
}

/// The live tree of mounts, with each one's health and counters.
#[actor]
impl Mounts {
    /// A page of the tree, in the order of the addresses.
    #[op(read, open)]
    fn list(&self, query: List, call: &Call) -> Page {
        call.bus().mounts(query)
    }

    /// One level of the tree.
    #[op(read, open)]
    fn children(&self, query: Children, call: &Call) -> Level {
        call.bus().children(query)
    }

    /// The latest calls that a mount has answered.
    #[op(read, open)]
    fn frames(&self, Frames { mount }: Frames, call: &Call) -> Result<RecentFrames> {
        Ok(RecentFrames { frames: call.bus().recent_frames(&mount)? })
    }

    #[snapshot]
    fn tree(&self, call: &Call) -> Page {
        call.bus().mounts(List::default())
    }
}
