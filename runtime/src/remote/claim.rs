//! What a link may mount.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use futures::{
    FutureExt,
    future::{BoxFuture, ready},
};
use mountbus_protocol::{Code, Error, Mount, Result, remote::Offer};

use super::{peer::Peer, stand_in::always};
use crate::{
    Bus,
    cell::{Cell, Residence},
    packet::from_json,
};

const RESERVED: [&str; 6] = ["system", "agents", "host", "mcp", "nodes", "programs"];
const MAX_MOUNTS: usize = 1024;
const MAX_OPS: usize = 256;
const MAX_OFFER_BYTES: usize = 256 << 10;
const MAX_LINK_BYTES: usize = 8 << 20;
const MAX_NAME_BYTES: usize = 128;
const MAX_DESCRIPTION_BYTES: usize = 8 << 10;

/// One link's stand-ins, each with the size of its offer.
#[derive(Default)]
pub(super) struct Claims(HashMap<Mount, (Arc<Cell>, usize)>);

impl Claims {
    pub fn any(&self) -> Option<&Mount> {
        self.0.keys().next()
    }

    /// The future says when the mount answers calls.
    pub fn mount(
        &mut self,
        bus: &Bus,
        peer: &Peer,
        at: &str,
        json: &str,
    ) -> Result<BoxFuture<'static, Result<()>>> {
        let mount = Mount::parse(at)?;
        check_rights(bus, &mount)?;
        self.check_room(&mount, json.len())?;
        let offer = from_json(json, "this is not an offer of a mount")?;
        check_offer(&offer)?;

        // Two links must not each find the other's place free.
        let _one_at_a_time = bus.core.claiming.lock();
        let (cell, started) = match bus.core.registry.get(&mount).filter(|cell| self.holds(cell)) {
            Some(cell) => (cell, ready(Ok(())).boxed()),
            None => {
                self.check_free(bus, &mount)?;
                // What a model sends to it leaves this process.
                bus.mount_stand_in(&mount, Residence::Link, true)?
            }
        };
        bus.stand_for(
            &cell,
            offer,
            bus.caller.user.to_string(),
            Vec::new(),
            always(peer.clone(), mount.clone()),
        );
        self.0.insert(mount, (cell, json.len()));
        Ok(started)
    }

    pub fn unmount(&mut self, bus: &Bus, at: &str) -> Result<()> {
        let mount = Mount::parse(at)?;
        let not_ours =
            || Error::new(Code::NoSuchMount, format_args!("this link has mounted nothing at {mount}"));
        bus.retire(self.0.remove(&mount).ok_or_else(not_ours)?.0);
        Ok(())
    }

    pub fn release(&mut self, bus: &Bus) {
        self.0.drain().for_each(|(_, (cell, _))| bus.retire(cell));
    }

    fn holds(&self, cell: &Arc<Cell>) -> bool {
        self.0.get(&cell.mount).is_some_and(|(ours, _)| Arc::ptr_eq(ours, cell))
    }

    fn check_room(&self, mount: &Mount, bytes: usize) -> Result<()> {
        let others = self.0.iter().filter(|(other, _)| *other != mount);
        let (count, used) = others.fold((0, 0), |(count, used), (_, (_, bytes))| (count + 1, used + bytes));
        let limit = match () {
            () if bytes > MAX_OFFER_BYTES => {
                format!("a mount's offer is at most {} KiB", MAX_OFFER_BYTES >> 10)
            }
            () if count >= MAX_MOUNTS => format!("a link has at most {MAX_MOUNTS} mounts"),
            () if used + bytes > MAX_LINK_BYTES => {
                format!("a link's offers are at most {} MiB", MAX_LINK_BYTES >> 20)
            }
            () => return Ok(()),
        };
        Err(Error::new(Code::TooLarge, format_args!("cannot mount {mount}: {limit}")))
    }

    fn check_free(&self, bus: &Bus, mount: &Mount) -> Result<()> {
        let is_served = bus.is_served(mount);
        #[cfg(feature = "nats")]
        let is_served =
            is_served || crate::nats::Node::of(&bus.core).is_some_and(|node| node.is_served_elsewhere(mount));
        if is_served {
            return Err(Error::new(
                Code::AlreadyMounted,
                format_args!("cannot mount {mount}: the host mounts there on demand"),
            ));
        }
        let registry = &bus.core.registry;
        let above = mount.match_indices('.').filter_map(|(dot, _)| registry.get(&mount[..dot]));
        let within = registry.list(Some(mount), None, MAX_MOUNTS + 1, |_| true);
        let Some(other) = above.chain(within).find(|cell| !self.holds(cell)) else { return Ok(()) };
        let place = match other.mount.len().cmp(&mount.len()) {
            std::cmp::Ordering::Less => "above it",
            std::cmp::Ordering::Equal => "there",
            std::cmp::Ordering::Greater => "beneath it",
        };
        let message =
            format_args!("cannot mount {mount}: another's actor is mounted {place}; choose another address");
        // It may be this client's own, from a link that has died unnoticed.
        Err(Error {
            retryable: other.policy.residence.is_elsewhere(),
            ..Error::new(Code::AlreadyMounted, message)
        })
    }
}

fn check_rights(bus: &Bus, mount: &Mount) -> Result<()> {
    let why = match (RESERVED.iter().find(|root| mount.is_within(root)), &bus.caller.rights) {
        (Some(root), _) => format!("`{root}` is reserved; choose another address"),
        (None, Some(rights)) if !rights.may_mount.iter().any(|pattern| pattern.matches_mount(mount)) => {
            "this token may not mount there; create one with `mountbus token create --may-mount PATTERN`"
                .into()
        }
        (None, _) => return Ok(()),
    };
    Err(Error::new(Code::Forbidden, format_args!("cannot mount {mount}: {why}")))
}

fn check_offer(Offer { component_class, description, ops, trouble }: &Offer) -> Result<()> {
    let is_name = |name: &str| name.len() <= MAX_NAME_BYTES && !name.contains(char::is_control);
    let detail = trouble.iter().flat_map(|pong| &pong.detail);
    let mut texts = ops.iter().map(|op| &op.description).chain([description]).chain(detail);
    let mut names = HashSet::new();
    let mut odd_names = ops.iter().map(|op| &op.name).filter(|name| {
        !is_name(name)
            || name.is_empty()
            || name.starts_with('$')
            || name.contains(char::is_whitespace)
            || !names.insert(*name)
    });
    Err(if ops.len() > MAX_OPS {
        Error::new(Code::TooLarge, format_args!("a mount has at most {MAX_OPS} ops"))
    } else if texts.any(|text| text.len() > MAX_DESCRIPTION_BYTES) {
        Error::new(
            Code::TooLarge,
            format_args!("a description is at most {} KiB", MAX_DESCRIPTION_BYTES >> 10),
        )
    } else if !is_name(component_class) {
        Error::new(
            Code::BadPayload,
            format_args!("`componentClass` is one line of at most {MAX_NAME_BYTES} bytes"),
        )
    } else if let Some(name) = odd_names.next() {
        let rule = format!(
            "each has its own, a word of at most {MAX_NAME_BYTES} bytes that does not start with `$`"
        );
        Error::new(
            Code::BadPayload,
            format_args!("{:?} cannot be an op's name: {rule}", format!("{name:.80}")),
        )
    } else {
        return Ok(());
    })
}
