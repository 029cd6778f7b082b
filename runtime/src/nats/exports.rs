//! What a node lets the others see and call.

use mountbus_protocol::{Mount, Pattern, builtin::PING, remote::Offer};
use serde::{Deserialize, Serialize};

use crate::{
    Bus,
    cell::{Cell, Residence},
};

/// Every node has its own of these, so they are exported under `nodes`.
const PER_NODE: [&str; 4] = ["system", "host", "agents", "programs"];

pub(super) struct Exports {
    pub patterns: Vec<Pattern>,
    pub stateless: Vec<Pattern>,
}

/// The payload of a node's `$mount`.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Export {
    pub offer: Offer,
    pub stateless: bool,
    pub external: bool,
    /// The user whose link has mounted it on that node.
    pub user: Option<String>,
}

pub(super) fn is_per_node(mount: &Mount) -> bool {
    PER_NODE.iter().any(|root| mount.is_within(root))
}

impl Exports {
    pub fn names(&self, mount: &Mount) -> bool {
        !mount.is_within("nodes") && self.patterns.iter().any(|pattern| pattern.matches_mount(mount))
    }

    /// What it has from another node, it never passes on.
    pub fn has(&self, cell: &Cell) -> bool {
        cell.policy.residence != Residence::Node && cell.private_to.is_none() && self.names(&cell.mount)
    }

    pub fn names_op(&self, mount: &Mount, op: &str) -> bool {
        self.names(mount)
            && (op == PING.name || self.patterns.iter().any(|pattern| pattern.matches(mount, op)))
    }

    pub fn is_stateless(&self, cell: &Cell) -> bool {
        cell.policy.residence == Residence::Stateless
            || self.stateless.iter().any(|pattern| pattern.matches_mount(&cell.mount))
    }

    pub fn describe(&self, bus: &Bus, cell: &Cell) -> Option<Export> {
        self.has(cell).then(|| Export {
            offer: bus.offer(cell, |op| self.names_op(&cell.mount, op)),
            stateless: self.is_stateless(cell),
            external: cell.policy.external,
            user: cell.elsewhere().map(|it| it.owner.clone()),
        })
    }
}
