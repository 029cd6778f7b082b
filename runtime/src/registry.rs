//! Which actor is at which mount.

use std::{collections::BTreeMap, sync::Arc};

use dashmap::DashMap;
use mountbus_protocol::{
    Code, Error, Mount, Result, UserId,
    mounts::{self, Change, ChangeKind},
};
use parking_lot::RwLock;

use crate::{
    catalog::Descriptions,
    cell::{Cell, Residence},
    declared::Starting,
    events::Audience,
    remote::watch::Watches,
    totals::History,
};

#[derive(Default)]
pub(crate) struct Registry {
    cells: DashMap<Mount, Arc<Cell>, foldhash::fast::RandomState>,
    /// Held for every change, and never on the path of a call.
    pub tree: RwLock<Tree>,
    pub starting: Starting,
    pub descriptions: Descriptions,
    pub watches: Watches,
    pub history: History,
}

#[derive(Default)]
pub(crate) struct Tree {
    /// Each mount, with its place in the order of mounting.
    pub mounts: BTreeMap<Mount, u64>,
    mounted: u64,
    pub closed: bool,
}

impl Registry {
    pub fn get(&self, canonical: &str) -> Option<Arc<Cell>> {
        self.cells.get(canonical).map(|cell| cell.clone())
    }

    pub fn all(&self) -> Vec<Arc<Cell>> {
        self.cells.iter().map(|cell| cell.clone()).collect()
    }

    /// Returns the cell that was there, which is an error unless `replace` is set.
    pub fn insert(&self, cell: &Arc<Cell>, replace: bool) -> Result<Option<Arc<Cell>>> {
        let mut tree = self.tree.write();
        if tree.closed {
            return Err(shutting_down());
        }
        match self.get(&cell.mount) {
            Some(replaced) if replace => cell.events.inherit(&replaced.events),
            // Another node's mount gives way to one of this node's own.
            Some(other)
                if other.policy.residence == Residence::Node && !cell.policy.residence.is_elsewhere() => {}
            Some(_) => {
                let message = format!(
                    "{} is already mounted; unmount it first, or mount with `.replace()`",
                    cell.mount
                );
                return Err(Error::new(Code::AlreadyMounted, message));
            }
            None => {
                tree.mounted += 1;
                let place = tree.mounted;
                tree.mounts.insert(cell.mount.clone(), place);
            }
        }
        let replaced = self.cells.insert(cell.mount.clone(), cell.clone());
        replaced.iter().chain([cell]).for_each(|cell| self.review_starting(cell));
        replaced.iter().for_each(|replaced| self.history.retire(replaced));
        Ok(replaced)
    }

    /// Returns whether that very cell was still there.
    pub fn remove(&self, cell: &Arc<Cell>) -> bool {
        let mut tree = self.tree.write();
        let removed = self.cells.remove_if(&cell.mount, |_, mounted| Arc::ptr_eq(mounted, cell)).is_some();
        if removed {
            tree.mounts.remove(&cell.mount);
            self.history.retire(cell);
            self.review_starting(cell);
        }
        removed
    }

    /// Takes no more mounts. Returns those there are in the order to stop them: newest first, system actors last.
    pub fn close(&self) -> Vec<Arc<Cell>> {
        let mut tree = self.tree.write();
        tree.closed = true;
        let mut cells: Vec<_> =
            tree.mounts.iter().filter_map(|(mount, &place)| Some((self.get(mount)?, place))).collect();
        cells.sort_by_key(|(cell, place)| (cell.policy.system, std::cmp::Reverse(*place)));
        cells.into_iter().map(|(cell, _)| cell).collect()
    }

    pub fn announce(&self, cell: &Cell, change: ChangeKind) {
        self.watches.note(&cell.mount);
        if let Some(tree) = self.get(mounts::MOUNT) {
            let audience = match &cell.private_to {
                Some(user) => Audience::UserReaching(UserId::clone(user), cell.mount.clone()),
                None => Audience::Reaching(cell.mount.clone()),
            };
            tree.events.publish(audience, Change { mount: cell.mount.clone(), change });
        }
    }
}

pub(crate) fn shutting_down() -> Error {
    Error::new(Code::Unavailable, "the runtime is shutting down").retryable()
}
