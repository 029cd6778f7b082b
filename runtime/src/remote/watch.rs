//! Which mounts have come, gone or changed. A mount that changes often is still named once, so nobody falls behind.

use std::{
    collections::BTreeSet,
    sync::{Arc, Weak},
};

use mountbus_protocol::Mount;
use parking_lot::{Mutex, RwLock};
use tokio::sync::Notify;

use crate::registry::Registry;

#[derive(Default)]
pub(crate) struct Watches(RwLock<Vec<Weak<Watch>>>);

pub(crate) struct Watch {
    wanted: Box<dyn Fn(&Mount) -> bool + Send + Sync>,
    changed: Mutex<BTreeSet<Mount>>,
    news: Notify,
}

impl Registry {
    /// The `wanted` mounts that are there now count as changed.
    pub fn watch(&self, wanted: impl Fn(&Mount) -> bool + Send + Sync + 'static) -> Arc<Watch> {
        let watch = self.watches.add(wanted);
        self.tree.read().mounts.keys().for_each(|mount| watch.note(mount));
        watch
    }
}

impl Watches {
    pub fn add(&self, wanted: impl Fn(&Mount) -> bool + Send + Sync + 'static) -> Arc<Watch> {
        let watch =
            Arc::new(Watch { wanted: Box::new(wanted), changed: <_>::default(), news: Notify::new() });
        let mut watches = self.0.write();
        watches.retain(|watch| watch.strong_count() > 0);
        watches.push(Arc::downgrade(&watch));
        watch
    }

    pub fn note(&self, mount: &Mount) {
        self.0.read().iter().filter_map(Weak::upgrade).for_each(|watch| watch.note(mount));
    }
}

impl Watch {
    fn note(&self, mount: &Mount) {
        if (self.wanted)(mount) {
            self.changed.lock().insert(mount.clone());
            self.news.notify_one();
        }
    }

    pub fn try_next(&self) -> Option<Mount> {
        self.changed.lock().pop_first()
    }

    pub async fn next(&self) -> Mount {
        loop {
            match self.try_next() {
                Some(mount) => return mount,
                None => self.news.notified().await,
            }
        }
    }
}
