//! The store of the home, and beside it the stores in memory that hold ephemeral sessions.

use std::cell::RefCell;

use mountbus_protocol::SessionId;
use mountbus_runtime::{Code, Error, Result};

use crate::store::Store;

/// A store's journal cannot shrink, so memory is given back a whole store at a time.
const FULL_BYTES: u64 = 4 << 20;
const MOST_BYTES: u64 = 128 << 20;

pub struct Stores {
    pub lasting: Store,
    /// The one that was written last comes last.
    ephemeral: RefCell<Vec<Store>>,
}

impl Stores {
    pub fn new(lasting: Store) -> Self {
        Self { lasting, ephemeral: RefCell::default() }
    }

    /// For an unknown session, the lasting store, which refuses to write to it.
    pub fn of(&self, session: &SessionId) -> Store {
        let holds = |store: &&Store| session.uuid().is_some_and(|session| store.has(session) == Ok(true));
        self.ephemeral.borrow().iter().find(holds).unwrap_or(&self.lasting).clone()
    }

    pub fn all(&self) -> Vec<Store> {
        self.ephemeral.borrow().iter().chain([&self.lasting]).cloned().collect()
    }

    pub fn for_new_session(&self, is_ephemeral: bool) -> Result<Store> {
        if !is_ephemeral {
            return Ok(self.lasting.clone());
        }
        let mut stores = self.ephemeral.borrow_mut();
        match stores.iter().find(|store| store.bytes() < FULL_BYTES) {
            Some(store) => Ok(store.clone()),
            None => Ok(stores.push_mut(Store::ephemeral()?).clone()),
        }
    }

    pub fn drop_deserted(&self) {
        self.ephemeral.borrow_mut().retain(|store| !store.is_deserted());
    }

    /// Before a write. It forgets the sessions that were written longest ago, if that is needed.
    pub fn make_room_in(&self, store: &Store) -> Result<()> {
        if !store.is_ephemeral {
            return Ok(());
        }
        let mut stores = self.ephemeral.borrow_mut();
        stores.sort_by_key(|other| other.is(store));
        while stores.len() > 1 && stores.iter().map(Store::bytes).sum::<u64>() > MOST_BYTES {
            stores.remove(0);
        }
        if store.bytes() > MOST_BYTES {
            let message = format_args!(
                "this ephemeral session has filled its {} MiB; start a new one",
                MOST_BYTES >> 20
            );
            return Err(Error::new(Code::TooLarge, message));
        }
        Ok(())
    }
}
