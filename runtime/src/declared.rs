//! Ops that an actor declares while it runs, and the health that it reports.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use mountbus_protocol::{
    Effect, Error, Mount,
    builtin::{OpDescription, Pong},
    mounts::ChangeKind,
};
use tokio::{sync::watch, time::timeout};

use crate::{Bus, Scope, cell::Cell, class::OpSpec, registry::Registry, remote::stand_in::Elsewhere};

/// The name that `#[declared_ops]` gives its method in the class. No frame reaches it by that name.
pub(crate) const HANDLER: &str = "$declared";

#[derive(Default)]
pub(crate) struct Declared {
    /// Sorted by name.
    pub ops: Arc<[Arc<DeclaredOp>]>,
    pub trouble: Option<Pong>,
    pub elsewhere: Option<Arc<Elsewhere>>,
    /// Several nodes claim the mount. Every call gets this error.
    pub conflict: Option<Error>,
}

pub(crate) struct DeclaredOp {
    pub described: Arc<OpDescription>,
    deadline: Duration,
}

impl DeclaredOp {
    /// Each op comes with its deadline. A repeated name is left out.
    pub fn sorted(ops: impl Iterator<Item = (OpDescription, Duration)>) -> Arc<[Arc<Self>]> {
        let mut ops: Vec<_> = ops.collect();
        ops.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
        ops.dedup_by(|(a, _), (b, _)| a.name == b.name);
        ops.into_iter().map(|(op, deadline)| Arc::new(Self { described: Arc::new(op), deadline })).collect()
    }
}

/// The op that a call is for.
#[derive(Clone)]
pub(crate) struct Resolved {
    /// The place of its handler in the class.
    pub index: u16,
    pub spec: &'static OpSpec,
    pub declared: Option<Arc<DeclaredOp>>,
}

impl Resolved {
    pub fn name(&self) -> &str {
        self.declared.as_ref().map_or(self.spec.name, |op| &op.described.name)
    }

    pub fn effect(&self) -> Effect {
        self.declared.as_ref().map_or(self.spec.effect, |op| op.described.effect)
    }

    pub fn deadline(&self) -> Duration {
        self.declared.as_ref().map_or(self.spec.deadline, |op| op.deadline)
    }

    pub fn is_people_only(&self) -> bool {
        self.declared.as_ref().map_or(self.spec.people_only, |op| op.described.people_only)
    }

    pub fn is_internal(&self) -> bool {
        self.declared.is_none() && self.spec.is_internal()
    }
}

impl Scope {
    /// Replaces the ops that the actor's `#[declared_ops]` method answers. Calls that are under way go on.
    ///
    /// Left out are a name that starts with `$`, the name of one of the actor's own ops, and a repeated name.
    pub fn declare(&self, ops: impl IntoIterator<Item = OpDescription>, deadline: Duration) {
        let class = self.cell.class;
        assert!(class.op(HANDLER).is_some(), "{} has no `#[declared_ops]` method", class.name);
        let free = |op: &OpDescription| !op.name.starts_with('$') && class.op(&op.name).is_none();
        let ops = DeclaredOp::sorted(ops.into_iter().filter(free).map(|op| (op, deadline)));
        self.bus.amend(&self.cell, |declared| declared.ops = ops);
    }

    /// Says that what lies behind the mount is in trouble, or with `None` that it no longer is. `$ping` shows it.
    pub fn report(&self, trouble: Option<Pong>) {
        self.bus.amend(&self.cell, |declared| declared.trouble = trouble);
    }
}

impl Cell {
    pub fn resolve(&self, name: &str) -> Option<Resolved> {
        match self.class.op(name) {
            Some(own) => (name != HANDLER).then_some(own),
            None => {
                let ops = self.declared_ops()?;
                let found = ops.binary_search_by(|op| op.described.name.as_str().cmp(name)).ok()?;
                Some(Resolved { declared: Some(ops[found].clone()), ..self.class.op(HANDLER)? })
            }
        }
    }

    /// The actor's own ops, and then those that it has declared. None is internal.
    pub fn public_ops(&self) -> impl Iterator<Item = Resolved> + use<> {
        let declared = self.class.op(HANDLER).and_then(|handler| Some((handler, self.declared_ops()?)));
        let declared = declared.into_iter().flat_map(|(handler, ops)| {
            (0..ops.len()).map(move |at| Resolved { declared: Some(ops[at].clone()), ..handler.clone() })
        });
        self.class.own_ops().filter(|op| !op.is_internal()).chain(declared)
    }

    fn declared_ops(&self) -> Option<Arc<[Arc<DeclaredOp>]>> {
        Some(self.mailbox.lock().declared.as_ref()?.ops.clone())
    }

    pub fn declares_ops(&self) -> bool {
        self.class.op(HANDLER).is_some()
    }

    /// It will declare ops, and has neither done so nor reported why it cannot.
    pub fn is_yet_to_declare(&self) -> bool {
        self.declares_ops() && self.mailbox.lock().is_yet_to_declare()
    }
}

/// The mounts that are yet to declare their ops.
pub(crate) type Starting = watch::Sender<BTreeSet<Mount>>;

impl Registry {
    /// Call it when `cell` has come, gone, failed or declared.
    pub fn review_starting(&self, cell: &Cell) {
        if cell.declares_ops() {
            self.starting.send_if_modified(|starting| {
                match self.get(&cell.mount).is_some_and(|mounted| mounted.is_yet_to_declare()) {
                    true => starting.insert(cell.mount.clone()),
                    false => starting.remove(&cell.mount),
                }
            });
        }
    }
}

impl Bus {
    pub(crate) fn amend(&self, cell: &Cell, change: impl FnOnce(&mut Declared)) {
        change(cell.mailbox.lock().declared.get_or_insert_default());
        self.core.registry.review_starting(cell);
        self.core.registry.announce(cell, ChangeKind::Changed);
    }

    /// Waits until each `wanted` mount that declares its ops has done so, or has reported that it cannot. Returns
    /// those that are still starting after `patience`. Where none is starting, it costs next to nothing.
    pub async fn until_declared(
        &self,
        wanted: impl Fn(&Mount) -> bool + Send + Sync + 'static,
        patience: Duration,
    ) -> Vec<Mount> {
        let (mut starting, caller) = (self.core.registry.starting.subscribe(), self.caller.clone());
        let wanted = move |mount: &Mount| wanted(mount) && caller.reaches(mount);
        if !starting.borrow().iter().any(&wanted) {
            return Vec::new();
        }
        let waiting = async move {
            _ = timeout(patience, starting.wait_for(|starting| !starting.iter().any(&wanted))).await;
            Ok(starting.borrow().iter().filter(|mount| wanted(mount)).cloned().collect())
        };
        self.core.run(waiting).await.unwrap_or_default()
    }
}
