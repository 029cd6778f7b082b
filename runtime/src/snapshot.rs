//! `$snapshot`: a mount's state and its children's, bounded in size and in time.

use std::{sync::Arc, time::Duration};

use futures::{
    FutureExt,
    future::{BoxFuture, join, join_all},
};
use mountbus_protocol::{
    Effect, Result,
    builtin::{SNAPSHOT, Snapshot, SnapshotTree},
};
use serde::Serialize;

use crate::{
    Bus,
    abridge::{Abridged, abridge},
    cell::Cell,
    class::Reply,
    packet::{Output, Packet},
    router::{Pending, Via},
};

/// For the mount's own state, and again for all its descendants' together.
const STATE_BYTES: usize = 24 << 10;
const MAX_DESCENDANTS: usize = 32;
const MAX_DEPTH: usize = 3;
const CHILD_PATIENCE: Duration = Duration::from_secs(1);

/// Answers for an actor's `#[snapshot]` method. The payload is the room that its state has.
pub fn snapshot(room: Packet, state: &impl Serialize) -> Result<Output> {
    Ok(abridge(state, room.into_payload()?)?.into_output())
}

struct Node {
    cell: Arc<Cell>,
    children: Vec<Node>,
    more_children: bool,
}

pub(crate) fn gather(bus: &Bus, root: Arc<Cell>) -> BoxFuture<'static, Result<Output>> {
    let mut room = MAX_DESCENDANTS;
    let root = plan(bus, root, MAX_DEPTH, &mut room);
    let child_bytes = STATE_BYTES / (MAX_DESCENDANTS - room).max(1);
    let tree = fill(bus, root, STATE_BYTES, child_bytes);
    tree.map(|snapshot_tree| Ok(Snapshot { snapshot_tree }.into_output())).boxed()
}

/// The mount's own state, as an [`Abridged`]. Where there is none to show, the answer is null.
pub(crate) fn state(bus: &Bus, cell: Arc<Cell>, bytes: usize) -> Result<Pending> {
    match cell.class.op(SNAPSHOT.name).filter(|_| bus.caller.may(&cell.mount, SNAPSHOT.name, Effect::Read)) {
        Some(op) => bus.post_once(cell, op, Packet::new(bytes), &Via::Ask),
        None => Ok(Pending::reply(())),
    }
}

fn plan(bus: &Bus, cell: Arc<Cell>, depth: usize, room: &mut usize) -> Node {
    let allowed = if depth == 0 { 0 } else { *room };
    let mut children = bus.actors_beneath(&cell.mount, allowed + 1);
    let more_children = children.len() > allowed;
    children.truncate(allowed);
    *room -= children.len();
    Node {
        cell,
        children: children.into_iter().map(|child| plan(bus, child, depth - 1, room)).collect(),
        more_children,
    }
}

fn fill(
    bus: &Bus,
    Node { cell, children, more_children }: Node,
    bytes: usize,
    child_bytes: usize,
) -> BoxFuture<'static, SnapshotTree> {
    let asked = Pending::from(state(bus, cell.clone(), bytes));
    let hurried = bus.within(bus.patience.map_or(CHILD_PATIENCE, |patience| patience.min(CHILD_PATIENCE)));
    let children =
        join_all(children.into_iter().map(|child| fill(&hurried, child, child_bytes, child_bytes)));
    async move {
        let state = asked.map(|asked| match asked? {
            Output::Value(state) => Ok(state.downcast::<Abridged>().ok()),
            Output::Stream(_) => unreachable!("a snapshot is one value"),
        });
        let (state, children): (Result<_>, _) = join(state, children).await;
        let (state, unavailable) =
            state.map_or_else(|error| (None, Some(error.message)), |state| (state, None));
        let (component_class, description) = cell.title();
        SnapshotTree {
            mount: cell.mount.clone(),
            component_class,
            description,
            abridged: state.as_ref().is_some_and(|state| state.was_cut),
            state: state.map(|state| state.json),
            counters: unavailable.is_some().then(|| cell.counters()),
            unavailable,
            children,
            more_children,
        }
    }
    .boxed()
}
