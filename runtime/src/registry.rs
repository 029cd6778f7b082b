//! Which actor is at which mount.

use std::{
    collections::BTreeMap,
    ops::Bound::{Excluded, Included, Unbounded},
    sync::Arc,
};

use dashmap::DashMap;
use mountbus_protocol::{
    Code, Error, Mount, Result,
    mounts::{self, Change, ChangeKind},
};
use parking_lot::RwLock;

use crate::cell::Cell;

/// How many mounts on either side of an unknown one are weighed as suggestions.
const NEIGHBOURS: usize = 500;

#[derive(Default)]
pub(crate) struct Registry {
    cells: DashMap<Mount, Arc<Cell>, foldhash::fast::RandomState>,
    /// Held for every change, and never on the path of a call.
    tree: RwLock<Tree>,
}

#[derive(Default)]
struct Tree {
    /// Each mount, with its place in the order of mounting.
    mounts: BTreeMap<Mount, u64>,
    mounted: u64,
    closed: bool,
}

impl Registry {
    pub fn get(&self, canonical: &str) -> Option<Arc<Cell>> {
        self.cells.get(canonical).map(|cell| cell.clone())
    }

    pub fn find(&self, typed: &str) -> Result<Arc<Cell>> {
        self.get(typed).map_or_else(
            || Mount::parse(typed).and_then(|mount| self.get(&mount).ok_or_else(|| self.unknown(&mount))),
            Ok,
        )
    }

    /// Returns the cell that was there, which is an error unless `replace` is set.
    pub fn insert(&self, cell: &Arc<Cell>, replace: bool) -> Result<Option<Arc<Cell>>> {
        let mut tree = self.tree.write();
        if tree.closed {
            return Err(shutting_down());
        }
        match self.get(&cell.mount) {
            Some(replaced) if replace => cell.events.inherit(&replaced.events),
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
        Ok(self.cells.insert(cell.mount.clone(), cell.clone()))
    }

    /// Returns whether that very cell was still there.
    pub fn remove(&self, cell: &Arc<Cell>) -> bool {
        let mut tree = self.tree.write();
        let removed = self.cells.remove_if(&cell.mount, |_, mounted| Arc::ptr_eq(mounted, cell)).is_some();
        if removed {
            tree.mounts.remove(&cell.mount);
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

    /// Mounts in order, from `root` down if it is given, that come after `after` and are `wanted`.
    pub fn list(
        &self,
        root: Option<&Mount>,
        after: Option<&Mount>,
        limit: usize,
        wanted: impl Fn(&Mount) -> bool,
    ) -> Vec<Arc<Cell>> {
        let start = match after.filter(|&after| Some(after) >= root) {
            Some(after) => Excluded(after),
            None => root.map_or(Unbounded, Included),
        };
        let tree = self.tree.read();
        let near = tree.mounts.range::<Mount, _>((start, Unbounded)).map(|(mount, _)| mount);
        near.take_while(|mount| root.is_none_or(|root| mount.starts_with(&**root)))
            .filter(|mount| root.is_none_or(|root| mount.is_within(root)) && wanted(mount))
            .filter_map(|mount| self.get(mount))
            .take(limit)
            .collect()
    }

    /// The mounts beneath `parent` with no other between.
    pub fn children(&self, parent: &Mount, limit: usize) -> Vec<Arc<Cell>> {
        let tree = self.tree.read();
        let (mut from, mut children) = (format!("{parent}."), Vec::new());
        while children.len() < limit
            && let Some((next, _)) = tree.mounts.range::<str, _>((Excluded(&*from), Unbounded)).next()
            && next.is_within(parent)
        {
            let between = next
                .match_indices('.')
                .map(|(dot, _)| &next[..dot])
                .filter(|ancestor| ancestor.len() > parent.len());
            from = match between.into_iter().find(|&ancestor| tree.mounts.contains_key(ancestor)) {
                // `/` sorts just after `.`, so this skips all that lies beneath that child.
                Some(child) => format!("{child}/"),
                None => {
                    children.extend(self.get(next));
                    next.to_string()
                }
            };
        }
        children
    }

    pub fn announce(&self, mount: &Mount, change: ChangeKind) {
        if let Some(tree) = self.get(mounts::MOUNT) {
            tree.events.publish(None, Change { mount: mount.clone(), change });
        }
    }

    pub fn unknown(&self, wanted: &Mount) -> Error {
        let tree = self.tree.read();
        if tree.closed {
            return shutting_down();
        }
        let before = tree.mounts.range::<Mount, _>(..wanted).rev().take(NEIGHBOURS);
        let after = tree.mounts.range::<Mount, _>(wanted..).take(NEIGHBOURS);
        let mut nearest: Vec<&str> = before.chain(after).map(|(mount, _)| &**mount).collect();
        nearest.sort_by_cached_key(|&mount| {
            (!mount.contains(&**wanted), strsim::levenshtein(mount, wanted), mount)
        });
        nearest.truncate(3);
        let hint = if nearest.is_empty() {
            String::new()
        } else {
            format!("; the nearest are {}", nearest.join(", "))
        };
        Error::new(Code::NoSuchMount, format_args!("nothing is mounted at {wanted}{hint}"))
    }
}

pub(crate) fn shutting_down() -> Error {
    Error::new(Code::Unavailable, "the runtime is shutting down").retryable()
}
