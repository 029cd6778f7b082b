//! Keeps a peer's stand-ins in step with the mounts here.

use std::{collections::HashSet, sync::Arc};

use mountbus_protocol::{
    Mount, Result,
    builtin::Status,
    remote::{MOUNT, Offer, OfferedOp, UNMOUNT},
};
use serde::Serialize;
use serde_json::value::RawValue;

use super::{frame::millis, peer::Peer, watch::Watch};
use crate::{Bus, cell::Cell};

pub(crate) struct Offering<Describe> {
    bus: Bus,
    peer: Peer,
    watch: Arc<Watch>,
    /// The payload of a mount's `$mount`, unless it is to be kept from the peer.
    describe: Describe,
    offered: HashSet<Mount>,
}

impl<Describe: Fn(&Cell) -> Option<O>, O: Serialize> Offering<Describe> {
    pub fn new(
        bus: Bus,
        peer: Peer,
        wanted: impl Fn(&Mount) -> bool + Send + Sync + 'static,
        describe: Describe,
    ) -> Self {
        Self { watch: bus.core.registry.watch(wanted), bus, peer, describe, offered: HashSet::new() }
    }

    /// Offers all that is there now, or nothing.
    pub async fn begin(&mut self) -> Result<()> {
        while let Some(mount) = self.watch.try_next() {
            if let Err(refusal) = self.update(mount).await {
                self.offered.drain().for_each(|mount| self.peer.notify(&mount, UNMOUNT.name, RawValue::NULL));
                return Err(refusal);
            }
        }
        Ok(())
    }

    /// Completes when the link is lost.
    pub async fn follow(mut self) {
        loop {
            let mount = tokio::select! {
                biased;
                () = self.peer.lost() => return,
                mount = self.watch.next() => mount,
            };
            if let Err(error) = self.update(mount.clone()).await
                && !self.peer.is_lost()
            {
                tracing::warn!(%mount, %error, "a mount could not be offered to {}", self.peer.name());
            }
        }
    }

    async fn update(&mut self, mount: Mount) -> Result<()> {
        let cell = self.bus.core.registry.get(&mount).filter(|cell| cell.private_to.is_none());
        if cell.as_ref().is_some_and(|cell| cell.is_yet_to_declare()) {
            // Its ops will be a change of their own.
            return Ok(());
        }
        match cell.and_then(|cell| (self.describe)(&cell)) {
            Some(offer) => {
                self.peer.ask(&mount, MOUNT.name, offer).await?;
                self.offered.insert(mount);
            }
            None if self.offered.remove(&mount) => self.peer.ask(&mount, UNMOUNT.name, ()).await?,
            None => {}
        }
        Ok(())
    }
}

impl Bus {
    /// The mount, with its `wanted` ops.
    pub(crate) fn offer(&self, cell: &Cell, wanted: impl Fn(&str) -> bool) -> Offer {
        let (component_class, description) = cell.title();
        let ops = cell.public_ops().filter(|op| wanted(op.name())).filter_map(|op| {
            Some(OfferedOp::new(Arc::unwrap_or_clone(self.description(&op)?), millis(op.deadline())))
        });
        // A stand-in sees for itself when calls are stuck.
        let trouble = Some(cell.ping()).filter(|pong| !matches!(pong.status, Status::Ok | Status::Stuck));
        Offer { component_class, description, ops: ops.collect(), trouble }
    }
}
