//! The frames of a link between two nodes: each offers its exports, and answers the other's calls.

use futures::StreamExt;
use mountbus_protocol::{
    Code, Error, Mount, Result,
    remote::{MOUNT, UNMOUNT},
};

use super::{
    Member, Node,
    directory::Claim,
    exports::is_per_node,
    factories::{SERVES, advertise, serves},
    packet::Beacon,
};
use crate::{
    Bus,
    cell::Cell,
    remote::{Frame, Outbox, offering::Offering, peer::Peer, serving::Serving},
};

/// Dropping it takes the other node's mounts away, and ends the calls in both directions.
pub(super) struct Conversation {
    node: Node,
    id: u64,
    name: String,
    peer: Peer,
    serving: Serving,
    pub outbox: Outbox,
}

impl Conversation {
    pub fn begin(node: &Node, id: u64, Beacon { node: name, shares }: &Beacon) -> Self {
        let (peer, outbox) = Peer::new(format!("node {name}"));
        let (is_itself, watcher, exporter) = (id == node.0.id, node.clone(), node.clone());
        let wanted =
            move |mount: &Mount| watcher.0.exports.names(mount) && (!is_itself || is_per_node(mount));
        let describe = move |cell: &Cell| exporter.0.exports.describe(&exporter.0.bus, cell);
        tokio::spawn(Offering::new(node.0.bus.clone(), peer.clone(), wanted, describe).follow());
        if !is_itself {
            let member =
                Member { name: name.clone(), shares: *shares, peer: peer.clone(), factories: Vec::new() };
            tokio::spawn(advertise(node.clone(), peer.clone()));
            node.0.members.send_modify(|members| _ = members.insert(id, member));
        }
        Self {
            node: node.clone(),
            id,
            name: name.clone(),
            serving: Serving::new(peer.clone(), usize::MAX),
            peer,
            outbox,
        }
    }

    pub fn receive(&self, text: &[u8]) {
        let Some(request) = Frame::parse(text).filter(|frame| !self.peer.take(frame, text.len())) else {
            return;
        };
        let outcome = match &*request.op {
            op if request.caller.is_none() && (op == MOUNT.name || op == UNMOUNT.name) => {
                self.claim(&request)
            }
            SERVES if request.caller.is_none() => {
                request.read().map(|patterns| self.note_factories(patterns))
            }
            _ => return self.serving.take(request, |to, op| self.admit(to, op)),
        };
        self.peer.reply(request.id.as_ref(), outcome);
    }

    fn note_factories(&self, patterns: Vec<String>) {
        self.node.0.members.send_if_modified(|members| {
            if let Some(member) = members.get_mut(&self.id) {
                member.factories = patterns;
            }
            false
        });
    }

    fn claim(&self, request: &Frame) -> Result<()> {
        let mount = Mount::parse(request.to.as_deref().unwrap_or_default())?;
        let claim = (request.op == MOUNT.name).then(|| request.read()).transpose()?.map(|export| Claim {
            node: self.name.clone(),
            peer: self.peer.clone(),
            mount: mount.clone(),
            export,
        });
        self.node.0.news.notify_one();
        self.node.0.directory.lock().set(&self.node, self.id, &self.name, &mount, claim)
    }

    fn admit(&self, to: &str, op: &str) -> Result<Bus> {
        let (node, mount) = (&self.node.0, Mount::parse(to)?);
        let is_exported = || match node.bus.core.registry.get(&mount) {
            Some(cell) => node.exports.has(&cell) && node.exports.names_op(&mount, op),
            None => node.exports.names_op(&mount, op) && serves(&node.bus.core.factories.patterns(), &mount),
        };
        if is_exported() || node.sharing.as_ref().is_some_and(|sharing| sharing.shares(&mount, op)) {
            return Ok(node.bus.clone());
        }
        Err(Error::new(
            Code::NoSuchMount,
            format_args!("node {} exports no `{op:.80}` at {mount}", node.name),
        ))
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        self.peer.lose();
        self.node.0.members.send_if_modified(|members| members.remove(&self.id).is_some());
        self.node.0.directory.lock().forget(&self.node, self.id);
    }
}

/// So that `nodes.NAME` is the same on every node, its own included. These frames never reach NATS.
pub(super) async fn with_itself(node: Node) {
    let mut conversation =
        Conversation::begin(&node, node.0.id, &Beacon { node: node.0.name.clone(), shares: false });
    while let Some(frame) = conversation.outbox.next().await {
        conversation.receive(frame.as_bytes());
    }
}
