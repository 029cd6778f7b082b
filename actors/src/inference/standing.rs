//! What has been learnt of each provider by asking it for replies.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use url::Url;

use super::request::Concession;
use crate::config::Provider;

#[derive(Default)]
pub struct Standings(Mutex<HashMap<String, Standing>>);

#[derive(Default)]
pub struct Standing {
    settings: Weak<Provider>,
    base_url: Option<Url>,
    /// Whether it took our key the last time. It holds only while the settings are the very same.
    pub accepted: Option<bool>,
    /// What each model at this address has had to do without.
    pub concessions: HashMap<String, Vec<Concession>>,
}

impl Standings {
    pub fn with<T>(&self, name: &str, provider: &Arc<Provider>, visit: impl FnOnce(&mut Standing) -> T) -> T {
        let mut standings = self.0.lock();
        let standing = standings.entry(name.into()).or_default();
        if standing.settings.as_ptr() != Arc::as_ptr(provider) {
            (standing.settings, standing.accepted) = (Arc::downgrade(provider), None);
            if standing
                .base_url
                .replace(provider.base_url.clone())
                .is_some_and(|before| before != provider.base_url)
            {
                standing.concessions.clear();
            }
        }
        visit(standing)
    }
}
