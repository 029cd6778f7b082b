//! Which ops there are, and what they take.

use std::{borrow::Cow, ptr, sync::Arc};

use dashmap::DashMap;
use mountbus_protocol::{
    Effect, Mount, Result,
    builtin::{Introspection, OpDescription},
};

use crate::{Bus, cell::Cell, declared::Resolved};

/// An op, without its schemas.
#[derive(Clone, Debug, PartialEq)]
pub struct OpSummary {
    pub mount: Mount,
    pub name: Cow<'static, str>,
    pub description: Cow<'static, str>,
    pub effect: Effect,
    /// Its arguments leave this process.
    pub external: bool,
}

/// The descriptions of actors' own ops, by the address of their spec. Each is generated when first asked for.
pub(crate) type Descriptions = DashMap<usize, Arc<OpDescription>>;

impl Bus {
    /// The `wanted` ops that an agent may be offered, at and beneath a mount, in the order of the addresses.
    ///
    /// The tree is locked while `wanted` runs, so it must not use the bus.
    pub fn ops(
        &self,
        under: Option<&Mount>,
        wanted: impl Fn(&Mount, &str) -> bool,
        limit: usize,
    ) -> Vec<OpSummary> {
        // An actor may be evicted in the middle of a chat that is aimed at it.
        _ = under.map(|mount| self.summon(mount));
        let (registry, wanted) = (&self.core.registry, &wanted);
        let tree = registry.tree.read();
        let cells = tree.within(under, None).filter_map(|mount| self.seen(mount));
        let ops = cells.flat_map(|cell| {
            cell.public_ops().filter_map(move |op| {
                let offered =
                    !op.is_people_only() && !op.name().starts_with('$') && self.caller.may_call(&cell, &op);
                (offered && wanted(&cell.mount, op.name())).then(|| summarise(&cell, &op))
            })
        });
        ops.take(limit).collect()
    }

    /// One op, with its schemas.
    pub fn describe(&self, mount: &str, op: &str) -> Result<Arc<OpDescription>> {
        let cell = self.find(mount)?;
        let found = cell.resolve(op).filter(|op| self.caller.may_call(&cell, op));
        found.and_then(|op| self.description(&op)).ok_or_else(|| self.no_such_op(&cell, op))
    }

    pub(crate) fn callable_ops(&self, cell: &Cell) -> impl Iterator<Item = Resolved> {
        cell.public_ops().filter(move |op| self.caller.may_call(cell, op))
    }

    pub(crate) fn introspect(&self, cell: &Cell) -> Introspection {
        let (component_class, description) = cell.title();
        Introspection {
            mount: cell.mount.clone(),
            component_class,
            description,
            external: cell.policy.external,
            ops: self
                .callable_ops(cell)
                .filter_map(|op| self.description(&op))
                .map(Arc::unwrap_or_clone)
                .collect(),
        }
    }

    pub(crate) fn description(&self, op: &Resolved) -> Option<Arc<OpDescription>> {
        if let Some(declared) = &op.declared {
            return Some(declared.described.clone());
        }
        let known = self.core.registry.descriptions.entry(ptr::from_ref(op.spec).addr());
        known
            .or_try_insert_with(|| op.spec.describe().map(Arc::new).ok_or(()))
            .ok()
            .map(|known| known.clone())
    }
}

fn summarise(cell: &Cell, op: &Resolved) -> OpSummary {
    let (name, description) = match op.declared.as_ref().map(|declared| &declared.described) {
        Some(described) => (described.name.clone().into(), described.description.clone().into()),
        None => (op.spec.name.into(), op.spec.description.into()),
    };
    OpSummary {
        mount: cell.mount.clone(),
        name,
        description,
        effect: op.effect(),
        external: cell.policy.external,
    }
}
