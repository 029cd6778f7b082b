//! Which nodes claim each address, and what follows from that here: a stand-in, a pool, or a conflict.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use mountbus_protocol::{Code, Error, Mount, Result, mounts::ChangeKind};

use super::{
    ANY, Node,
    exports::{Export, is_per_node},
    pool,
};
use crate::{
    cell::{Cell, Residence},
    remote::{peer::Peer, stand_in::always},
};

#[derive(Default)]
pub(super) struct Directory(HashMap<Mount, Address>);

#[derive(Default)]
struct Address {
    /// By the id of the process.
    claims: BTreeMap<u64, Claim>,
    stand_in: Option<Arc<Cell>>,
}

#[derive(Clone)]
pub(super) struct Claim {
    pub node: String,
    pub peer: Peer,
    /// Its address on that node.
    pub mount: Mount,
    pub export: Export,
}

impl Directory {
    /// Takes a process's claim on one of its mounts, or with `None` withdraws it.
    pub fn set(
        &mut self,
        node: &Node,
        id: u64,
        name: &str,
        mount: &Mount,
        claim: Option<Claim>,
    ) -> Result<()> {
        let mut addresses = vec![(mount.clone(), claim.clone())];
        if is_per_node(mount) {
            let under = |name| Mount::parse(&format!("nodes.{name}.{mount}"));
            let pooled = claim.clone().filter(|claim| claim.export.stateless);
            addresses = vec![(under(name)?, claim), (under(ANY)?, pooled)];
        }
        for (address, claim) in addresses {
            let claims = &mut self.0.entry(address.clone()).or_default().claims;
            match claim {
                Some(claim) => claims.insert(id, claim),
                None => claims.remove(&id),
            };
            self.settle(node, &address, true);
        }
        Ok(())
    }

    pub fn forget(&mut self, node: &Node, id: u64) {
        let claimed = self
            .0
            .iter_mut()
            .filter_map(|(mount, address)| address.claims.remove(&id).map(|_| mount.clone()));
        for mount in claimed.collect::<Vec<_>>() {
            self.settle(node, &mount, true);
        }
    }

    /// It changes nothing that is right already, since every change is reported back to it.
    fn settle(&mut self, node: &Node, mount: &Mount, claims_have_changed: bool) {
        let Some(address) = self.0.get_mut(mount) else { return };
        let (bus, mounted) = (&node.0.bus, node.0.bus.core.registry.get(mount));
        let is_external = address.claims.values().any(|claim| claim.export.external);
        let is_stale = |stand_in: &mut Arc<Cell>| {
            address.claims.is_empty()
                || stand_in.policy.external != is_external
                || mounted.as_ref().is_none_or(|mounted| !Arc::ptr_eq(mounted, stand_in))
        };
        if let Some(stale) = address.stand_in.take_if(is_stale) {
            bus.retire(stale);
        }
        if let Some(local) = mounted.filter(|cell| cell.policy.residence != Residence::Node) {
            let own = (node.name(), node.0.exports.is_stateless(&local));
            let conflict = address.conflict(mount, Some(own)).filter(|_| node.exports(&local));
            set_conflict(node, &local, conflict);
        } else if !address.claims.is_empty() && (claims_have_changed || address.stand_in.is_none()) {
            let mount_one =
                || bus.mount_stand_in(mount, Residence::Node, is_external).ok().map(|(cell, _)| cell);
            address.stand_in = address.stand_in.take().or_else(mount_one);
            address.stand_in.iter().for_each(|stand_in| address.describe(node, stand_in));
        }
        if address.claims.is_empty() {
            self.0.remove(mount);
        }
    }
}

impl Address {
    fn describe(&self, node: &Node, stand_in: &Cell) {
        let claims = || self.claims.values();
        let is_well = |claim: &&Claim| claim.export.offer.trouble.is_none();
        let Some(Claim { node: name, peer, mount, export }) = claims().find(is_well).or(claims().next())
        else {
            return;
        };
        let route = match self.claims.len() {
            1 => always(peer.clone(), mount.clone()),
            _ => pool::route(
                node,
                mount,
                self.claims.iter().map(|(&id, claim)| (id, claim.peer.clone())).collect(),
            ),
        };
        // Workers come and go, and a grant should outlast them.
        let place = if export.stateless { "the cluster".into() } else { format!("node {name}") };
        let users: BTreeSet<_> = claims().filter_map(|claim| claim.export.user.as_deref()).collect();
        let owner =
            if users.is_empty() { place } else { format!("{} on {place}", Vec::from_iter(users).join(", ")) };
        let nodes: BTreeSet<_> = claims().map(|claim| claim.node.clone()).collect();
        set_conflict(node, stand_in, self.conflict(&stand_in.mount, None));
        node.0.bus.stand_for(stand_in, export.offer.clone(), owner, nodes.into_iter().collect(), route);
    }

    /// `own` is this node's name, and whether its own actor there is stateless.
    fn conflict(&self, mount: &Mount, own: Option<(&str, bool)>) -> Option<Error> {
        let others = self.claims.values().map(|claim| (claim.node.as_str(), claim.export.stateless));
        let (names, stateless): (Vec<_>, Vec<_>) = others.chain(own).unzip();
        (names.len() > 1 && stateless.contains(&false)).then(|| conflict(mount, names))
    }
}

pub(super) fn conflict(mount: &Mount, mut nodes: Vec<&str>) -> Error {
    nodes.sort();
    let message = format!(
        "{mount} is exported by the nodes {} and is not stateless, so none of them takes its calls; \
         leave it in `cluster.export` on one node only",
        nodes.join(" and ")
    );
    Error::new(Code::Conflict, message).retryable()
}

fn set_conflict(node: &Node, cell: &Cell, conflict: Option<Error>) {
    let mut mailbox = cell.mailbox.lock();
    if mailbox.conflict() != conflict.as_ref() {
        conflict.iter().for_each(|conflict| tracing::warn!("{conflict}"));
        mailbox.declared.get_or_insert_default().conflict = conflict;
        drop(mailbox);
        node.0.bus.core.registry.announce(cell, ChangeKind::Changed);
    }
}

/// A mount of this node's own takes the place of a stand-in, and gives it back.
pub(super) async fn follow_local_mounts(node: Node) {
    let watch = node.0.bus.core.registry.watch(|_| true);
    loop {
        let mount = watch.next().await;
        node.0.directory.lock().settle(&node, &mount, false);
        tokio::task::coop::consume_budget().await;
    }
}
