//! Actors that another node mounts on demand. A call to an address that one of its factories serves pings it there,
//! and goes on once the actor has been offered.

use futures::{FutureExt, StreamExt, future::ready};
use mountbus_protocol::{Answer, Mount, Request, RequestId, builtin::PING};

use super::{Node, directory::conflict, exports::is_per_node};
use crate::{
    Bus,
    on_demand::{Started, fits},
    remote::peer::Peer,
};

/// Tells a node the patterns of the sender's exported factories.
pub(super) const SERVES: &str = "$serves";

pub(super) async fn advertise(node: Node, peer: Peer) {
    let factories = &node.0.bus.core.factories;
    let mut changed = factories.changed.subscribe();
    let is_exported = |pattern: &String| {
        Mount::parse(&pattern.replace('*', "_"))
            .is_ok_and(|any| node.0.exports.names(&any) && !is_per_node(&any))
    };
    loop {
        let patterns: Vec<_> = factories.patterns().into_iter().filter(is_exported).collect();
        _ = peer.ask(node.name(), SERVES, patterns).await;
        tokio::select! {
            _ = changed.changed() => {}
            () = peer.lost() => return,
        }
    }
}

/// The address, or one above it, fits.
pub(super) fn serves(patterns: &[String], mount: &Mount) -> bool {
    let mut addresses = mount.match_indices('.').map(|(dot, _)| &mount[..dot]).chain([&**mount]);
    addresses.any(|address| patterns.iter().any(|pattern| fits(pattern, address)))
}

impl Node {
    pub(crate) fn is_served_elsewhere(&self, mount: &Mount) -> bool {
        self.0.members.borrow().values().any(|member| serves(&member.factories, mount))
    }

    pub(crate) fn summon(&self, bus: &Bus, mount: &Mount) -> Option<Started> {
        if bus.core.registry.get(mount).is_some() || !bus.caller.reaches(mount) {
            return None;
        }
        let members = self.0.members.borrow();
        let serving: Vec<_> = members.values().filter(|member| serves(&member.factories, mount)).collect();
        let member = match serving[..] {
            [] => return None,
            [member] => member,
            _ => {
                let error = conflict(mount, serving.iter().map(|member| member.name.as_str()).collect());
                return Some(ready(Err(error)).boxed().shared());
            }
        };
        let (id, to, op) = (RequestId::Number(0), mount.to_string(), PING.name.into());
        let mut pong =
            member.call(&bus.caller, &Request { id, to, op, payload: None, deadline_ms: None }, true);
        let (core, mount) = (bus.core.clone(), mount.clone());
        let started = async move {
            if let Some(Answer::Error(refusal)) = pong.next().await {
                return Err(refusal);
            }
            let awaited = mount.clone();
            let watch = core.registry.watches.add(move |changed| *changed == awaited);
            while core.registry.get(&mount).is_none_or(|cell| cell.is_yet_to_declare()) {
                watch.next().await;
            }
            Ok(())
        };
        Some(started.boxed().shared())
    }
}
