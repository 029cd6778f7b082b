//! Keys that a person has typed into the picker. Each is kept with its address, and is given out for no other.

mod file;
#[cfg_attr(not(feature = "keychain"), path = "no_keychain.rs")]
mod keychain;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use mountbus_protocol::{config::MOUNT as CONFIG, picker::KeyStore};
use mountbus_runtime::{Bus, Code, Error, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::config::{HOLD, Secret};

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    address: Url,
    key: String,
}

pub struct Keys {
    bus: Bus,
    home: Option<PathBuf>,
    /// By the provider's name. The keychain is asked only when a key is first needed, because it may ask the person.
    known: Mutex<HashMap<String, Stored>>,
    /// One use of a store at a time: one prompt to unlock it, and no lost write.
    turn: tokio::sync::Mutex<()>,
}

impl Keys {
    pub fn new(bus: &Bus, home: Option<&Path>) -> Self {
        let keys = Self {
            bus: bus.clone(),
            home: home.map(Into::into),
            known: <_>::default(),
            turn: <_>::default(),
        };
        // A tool could read the file before any of its keys has been used.
        let in_file = home.and_then(|home| file::read(home).ok()).unwrap_or_default();
        in_file.values().for_each(|stored| keys.hide(stored));
        keys
    }

    pub async fn get(&self, name: &str, address: &Url, store: KeyStore) -> Result<Secret> {
        let known = || self.known.lock().get(name).cloned();
        let mut stored = known();
        if stored.is_none() {
            let _turn = self.turn.lock().await;
            stored = match known() {
                None => self
                    .load(name, store)
                    .await
                    .map_err(|cause| unusable(name, &format!("has a key that cannot be read ({cause})")))?,
                known => known,
            };
        }
        match stored {
            Some(stored) if stored.address == *address => Ok(Secret::new(&stored.key)),
            Some(stored) => Err(unusable(
                name,
                &format!("has a key for {}, which is not sent to {address}", stored.address),
            )),
            None => Err(unusable(name, "has no stored key")),
        }
    }

    async fn load(&self, name: &str, store: KeyStore) -> Result<Option<Stored>, String> {
        let stored = match (store, &self.home) {
            (KeyStore::Keychain, Some(home)) => keychain::get(home, name).await?,
            (KeyStore::File, Some(home)) => file::read(home)?.remove(name),
            _ => None,
        };
        Ok(stored.inspect(|stored| self.remember(name, stored)))
    }

    /// Returns where it went, and a warning if that is a file.
    pub async fn put(
        &self,
        name: &str,
        address: &Url,
        key: &Secret,
        use_keychain: bool,
    ) -> Result<(KeyStore, Option<String>)> {
        let (stored, _turn) =
            (Stored { address: address.clone(), key: key.expose().into() }, self.turn.lock().await);
        let kept = match &self.home {
            None => (KeyStore::Memory, None),
            Some(home) => {
                let tried = if use_keychain {
                    keychain::set(home, name, &stored).await
                } else {
                    Err("`picker.keychain` is off".into())
                };
                file::set(home, name, tried.is_err().then(|| stored.clone())).await.map_err(unwritable)?;
                match tried {
                    Ok(()) => (KeyStore::Keychain, None),
                    Err(cause) => (
                        KeyStore::File,
                        Some(format!(
                            "The key is stored unencrypted in {}, which only you can read. The keychain was not used: {cause}.",
                            file::path(home).display()
                        )),
                    ),
                }
            }
        };
        self.remember(name, &stored);
        Ok(kept)
    }

    pub async fn forget(&self, name: &str, store: KeyStore) -> Result<()> {
        let _turn = self.turn.lock().await;
        match (store, &self.home) {
            (KeyStore::Keychain, Some(home)) => keychain::delete(home, name).await.map_err(unwritable)?,
            (KeyStore::File, Some(home)) => file::set(home, name, None).await.map_err(unwritable)?,
            _ => {}
        }
        self.known.lock().remove(name);
        Ok(())
    }

    fn remember(&self, name: &str, stored: &Stored) {
        self.hide(stored);
        self.known.lock().insert(name.into(), stored.clone());
    }

    fn hide(&self, stored: &Stored) {
        _ = self.bus.tell(CONFIG, HOLD.name, stored.key.clone());
    }
}

fn unusable(name: &str, what: &str) -> Error {
    Error::new(
        Code::KeyRefused,
        format_args!("the provider `{name}` {what}; enter its key with `mountbus model connect {name}`"),
    )
}

fn unwritable(cause: String) -> Error {
    Error::new(Code::Storage, format_args!("cannot change the stored keys: {cause}"))
}
