use std::sync::Arc;

use mountbus_protocol::{Mount, UserId, mounts::Entry};
use parking_lot::Mutex;

use crate::{alarms::Alarms, class::Class, events::Events, lanes::Lane, mailbox::Mailbox};

/// The part of a mounted actor that other threads share. The actor itself lives in its [`Host`](crate::host::Host).
pub(crate) struct Cell {
    pub mount: Mount,
    pub class: &'static Class,
    pub policy: Policy,
    pub private_to: Option<Box<UserId>>,
    pub lane: Arc<Lane>,
    pub alarms: Alarms,
    pub mailbox: Mutex<Mailbox>,
    pub events: Events,
}

#[derive(Clone, Copy)]
pub(crate) struct Policy {
    pub capacity: u32,
    /// Per minute.
    pub restarts: u32,
    pub stuck_after_ms: u32,
    pub system: bool,
    pub external: bool,
    pub residence: Residence,
}

/// Where the actor behind a mount runs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Residence {
    Here,
    /// Here, and any other node's actor at that mount would do as well.
    Stateless,
    /// In a client's process.
    Link,
    /// On another node.
    Node,
}

impl Residence {
    pub fn is_elsewhere(self) -> bool {
        matches!(self, Self::Link | Self::Node)
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            capacity: 1024,
            restarts: 10,
            stuck_after_ms: 3000,
            system: false,
            external: false,
            residence: Residence::Here,
        }
    }
}

impl Cell {
    pub fn entry(&self) -> Entry {
        let ((component_class, description), elsewhere) = (self.title(), self.elsewhere());
        Entry {
            mount: self.mount.clone(),
            component_class,
            description,
            owner: elsewhere.as_ref().map(|it| it.owner.clone()),
            nodes: elsewhere.map(|it| it.nodes.clone()).unwrap_or_default(),
            health: self.ping(),
            counters: self.counters(),
        }
    }
}
