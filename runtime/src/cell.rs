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
}

impl Default for Policy {
    fn default() -> Self {
        Self { capacity: 1024, restarts: 10, stuck_after_ms: 3000, system: false, external: false }
    }
}

impl Cell {
    pub fn entry(&self) -> Entry {
        Entry {
            mount: self.mount.clone(),
            component_class: self.class.name.into(),
            description: self.class.description.into(),
            health: self.ping(),
            counters: self.counters(),
        }
    }
}
