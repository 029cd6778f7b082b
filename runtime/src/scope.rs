use std::sync::Arc;

use mountbus_protocol::{Mount, UserId, mounts::ChangeKind};
use serde::Serialize;

use crate::{Actor, Bus, Mounting, cell::Cell, events::Audience};

/// An actor's handle on its own mount. A factory given to [`Bus::mount_with`] receives it.
#[derive(Clone)]
pub struct Scope {
    pub(crate) bus: Bus,
    pub(crate) cell: Arc<Cell>,
    /// An earlier actor at this mount may have left children.
    pub(crate) keeps_children: bool,
}

impl Scope {
    pub fn mount(&self) -> &Mount {
        &self.cell.mount
    }

    /// The bus, acting as whoever mounted the actor.
    pub fn bus(&self) -> &Bus {
        &self.bus
    }

    /// Sends an event to every subscriber of this mount.
    pub fn publish(&self, event: impl Serialize + Send + Sync + 'static) {
        self.cell.events.publish(Audience::Everyone, event);
    }

    /// Sends an event to one user's subscriptions only.
    pub fn publish_to(&self, user: &UserId, event: impl Serialize + Send + Sync + 'static) {
        self.cell.events.publish(Audience::User(user.clone()), event);
    }

    /// As [`publish_to`](Self::publish_to), but only to subscribers whose rights reach what the event is about.
    pub fn publish_about(&self, user: &UserId, about: &Mount, event: impl Serialize + Send + Sync + 'static) {
        self.cell.events.publish(Audience::UserReaching(user.clone(), about.clone()), event);
    }

    /// Mounts an actor beneath this one. A child outlives its parent's restarts: when the factory runs again and
    /// mounts it again, the child that is there stays.
    pub fn mount_child<A: Actor>(&self, name: &str, factory: impl Fn() -> A + Send + 'static) -> Mounting {
        self.bus.mount(&format!("{}.{name}", self.mount()), factory).keep_existing(self.keeps_children)
    }

    pub(crate) fn announce(&self, change: ChangeKind) {
        self.bus.core.registry.announce(&self.cell, change);
    }
}
