//! Whether each provider took our key the last time that it was really asked for a reply.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;

use crate::config::Provider;

/// An entry holds only while the provider's settings are the very same.
#[derive(Default)]
pub struct Standings(Mutex<HashMap<String, (Weak<Provider>, bool)>>);

impl Standings {
    pub fn note(&self, name: &str, provider: &Arc<Provider>, accepted: bool) {
        self.0.lock().insert(name.into(), (Arc::downgrade(provider), accepted));
    }

    pub fn was_accepted(&self, name: &str, provider: &Arc<Provider>) -> Option<bool> {
        self.0
            .lock()
            .get(name)
            .filter(|(known, _)| known.as_ptr() == Arc::as_ptr(provider))
            .map(|&(_, accepted)| accepted)
    }
}
