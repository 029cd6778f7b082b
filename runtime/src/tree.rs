//! The registry read as a tree, as far as the caller sees it. `/` sorts just after `.`, so all that is beneath `a`
//! lies between `a.` and `a/`.

use std::{
    ops::Bound::{Excluded, Included, Unbounded},
    sync::Arc,
};

use mountbus_protocol::{
    Code, Error, Mount, Result,
    mounts::{Children, Entry, Level, List, Node, Page, RecentFrame},
};

use crate::{
    Bus,
    cell::Cell,
    registry::{Registry, Tree, shutting_down},
};

/// How many mounts on either side of an unknown one are weighed as suggestions.
const NEIGHBOURS: usize = 500;
const NEAREST: &str = "; the nearest are ";

impl Bus {
    /// A page of the live tree, in the order of the addresses.
    pub fn mounts(&self, List { under, search, cursor, limit }: List) -> Page {
        let limit = page_size(limit);
        let search = search.unwrap_or_default().trim().to_ascii_lowercase().replace('/', ".");
        let cells = self.core.registry.list(under.as_ref(), cursor.as_ref(), limit + 1, |mount| {
            mount.contains(&search) && self.seen(mount).is_some()
        });
        let next = (cells.len() > limit).then(|| cells[limit - 1].mount.clone());
        Page { mounts: cells.iter().take(limit).map(|cell| self.entry(cell)).collect(), next }
    }

    /// A page of one level of the tree.
    pub fn children(&self, Children { of, cursor, limit }: Children) -> Level {
        let (tree, limit) = (self.core.registry.tree.read(), page_size(limit));
        let prefix = of.map_or_else(String::new, |parent| format!("{parent}."));
        let (mut from, mut nodes) = (cursor.unwrap_or_else(|| prefix.clone()), Vec::new());
        while let Some(next) = self.first_after(&tree, &from, &prefix) {
            let address =
                &next[..next[prefix.len()..].find('.').map_or(next.len(), |dot| prefix.len() + dot)];
            let (is_beneath, cell) = (address.len() < next.len(), self.seen(address));
            // An actor at this address has been listed already, before those beneath it.
            if !(is_beneath && cell.is_some()) {
                if nodes.len() == limit {
                    return Level { nodes, next: Some(from) };
                }
                let beneath = format!("{address}.");
                let (entry, has_children) = (
                    cell.map(|cell| self.entry(&cell)),
                    self.first_after(&tree, &beneath, &beneath).is_some(),
                );
                nodes.extend(Mount::parse(address).map(|mount| Node { mount, entry, has_children }));
            }
            from = if is_beneath { format!("{address}/") } else { address.into() };
        }
        Level { nodes, next: None }
    }

    fn entry(&self, cell: &Cell) -> Entry {
        #[cfg(feature = "nats")]
        if let Some(node) = crate::nats::Node::of(&self.core).filter(|node| node.exports(cell)) {
            return Entry { nodes: vec![node.name().into()], ..cell.entry() };
        }
        cell.entry()
    }

    /// The latest calls that a mount has answered, the newest first.
    pub fn recent_frames(&self, mount: &str) -> Result<Vec<RecentFrame>> {
        let mut frames = self.find(mount)?.recent_frames(&self.caller.user);
        frames.retain(|frame| self.caller.is_owner() || frame.user == self.caller.user);
        Ok(frames)
    }

    /// The actors beneath `parent` with no other between.
    pub(crate) fn actors_beneath(&self, parent: &Mount, limit: usize) -> Vec<Arc<Cell>> {
        let (tree, prefix) = (self.core.registry.tree.read(), format!("{parent}."));
        let (mut from, mut children) = (prefix.clone(), Vec::new());
        while children.len() < limit
            && let Some(next) = self.first_after(&tree, &from, &prefix)
        {
            let mut between = next.match_indices('.').map(|(dot, _)| &next[..dot]);
            from = match between
                .find(|&ancestor| ancestor.len() > parent.len() && self.seen(ancestor).is_some())
            {
                Some(child) => format!("{child}/"),
                None => {
                    children.extend(self.seen(next));
                    next.to_string()
                }
            };
        }
        children
    }

    fn first_after<'a>(&self, tree: &'a Tree, from: &str, prefix: &str) -> Option<&'a Mount> {
        let later = tree.mounts.range::<str, _>((Excluded(from), Unbounded)).map(|(mount, _)| mount);
        later.take_while(|mount| mount.starts_with(prefix)).find(|mount| self.seen(mount).is_some())
    }

    pub(crate) fn unknown(&self, wanted: &Mount) -> Error {
        if self.core.registry.tree.read().closed {
            return shutting_down();
        }
        let nothing = if self.caller.is_owner() { "nothing" } else { "nothing that you may reach" };
        self.suggest(Error::new(Code::NoSuchMount, format_args!("{nothing} is mounted at {wanted}")), wanted)
    }

    /// Adds the mounts that are most like what was typed.
    pub(crate) fn suggest(&self, mut error: Error, typed: &str) -> Error {
        let (tree, typed) = (self.core.registry.tree.read(), format!("{:.255}", typed.trim()).to_lowercase());
        let before = tree.mounts.range::<str, _>((Unbounded, Excluded(&*typed))).rev().take(NEIGHBOURS);
        let after = tree.mounts.range::<str, _>((Included(&*typed), Unbounded)).take(NEIGHBOURS);
        let mut nearest: Vec<&Mount> =
            before.chain(after).map(|(mount, _)| mount).filter(|mount| self.seen(mount).is_some()).collect();
        nearest.sort_by_cached_key(|&mount| {
            (!mount.contains(&typed), strsim::levenshtein(mount, &typed), mount)
        });
        error.nearest = nearest.into_iter().take(3).cloned().collect();
        if !error.nearest.is_empty() {
            let names: Vec<&str> = error.nearest.iter().map(|mount| &**mount).collect();
            error.message += &format!("{NEAREST}{}", names.join(", "));
        }
        error
    }
}

/// For a peer, which is to know only of the mounts that it is offered.
pub(crate) fn without_suggestions(mut error: Error) -> Error {
    if !std::mem::take(&mut error.nearest).is_empty() {
        error.message.truncate(error.message.rfind(NEAREST).unwrap_or(error.message.len()));
    }
    error
}

fn page_size(limit: Option<usize>) -> usize {
    limit.unwrap_or(200).clamp(1, 1000)
}

impl Tree {
    /// Mounts in order, from `root` down if it is given, that come after `after`.
    pub fn within(&self, root: Option<&Mount>, after: Option<&Mount>) -> impl Iterator<Item = &Mount> {
        let start = match after.filter(|&after| Some(after) >= root) {
            Some(after) => Excluded(after),
            None => root.map_or(Unbounded, Included),
        };
        let near = self.mounts.range::<Mount, _>((start, Unbounded)).map(|(mount, _)| mount);
        near.take_while(move |mount| root.is_none_or(|root| mount.starts_with(&**root)))
            .filter(move |mount| root.is_none_or(|root| mount.is_within(root)))
    }
}

impl Registry {
    /// The first `wanted` actors of [`Tree::within`].
    pub fn list(
        &self,
        root: Option<&Mount>,
        after: Option<&Mount>,
        limit: usize,
        wanted: impl Fn(&Mount) -> bool,
    ) -> Vec<Arc<Cell>> {
        let tree = self.tree.read();
        tree.within(root, after)
            .filter(|mount| wanted(mount))
            .filter_map(|mount| self.get(mount))
            .take(limit)
            .collect()
    }

    /// What has been mounted beneath this very actor since it was itself.
    pub fn mounted_beneath_since(&self, parent: &Arc<Cell>) -> Vec<Arc<Cell>> {
        let mut cells = self.list(Some(&parent.mount), None, usize::MAX, |_| true);
        let is_mounted = cells.first().is_some_and(|first| Arc::ptr_eq(first, parent));
        let places = &self.tree.read().mounts;
        cells.retain(|cell| is_mounted && places.get(&cell.mount) > places.get(&parent.mount));
        cells
    }
}
