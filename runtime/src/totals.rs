//! The mounts' counters, summed by class. A program has few classes, however many mounts it has.

use std::collections::BTreeMap;

use mountbus_protocol::builtin::{Counters, Status};
use parking_lot::Mutex;

use crate::{Bus, cell::Cell};

/// What the whole runtime has done, and is doing.
pub struct Totals {
    /// By the name of the actors' type.
    pub classes: BTreeMap<&'static str, ClassTotals>,
    /// Those that `tokio::spawn` has started on the runtime's threads, and that have not ended.
    pub tasks: usize,
}

#[derive(Default)]
pub struct ClassTotals {
    /// How many mounts have each status.
    pub mounts: Vec<(Status, usize)>,
    /// Mounts that have gone count too, so none of the totals ever falls.
    pub counters: Counters,
}

type ByClass = Mutex<BTreeMap<&'static str, Counters>>;

#[derive(Default)]
pub(crate) struct History {
    of_unmounted: ByClass,
    last_reported: ByClass,
}

impl History {
    /// Call it once the cell has left the registry, so that it is never counted twice.
    pub fn retire(&self, cell: &Cell) {
        let counters = Counters { queued: 0, active: 0, ..cell.counters() };
        add(self.of_unmounted.lock().entry(cell.class.name).or_default(), counters);
    }
}

impl Bus {
    /// It covers every mount, whoever the caller is, and looks at each. With many, keep it off an executor's thread.
    pub fn totals(&self) -> Totals {
        let (registry, mut classes) = (&self.core.registry, BTreeMap::<_, ClassTotals>::new());
        for (&class, &counters) in registry.history.of_unmounted.lock().iter() {
            classes.entry(class).or_default().counters = counters;
        }
        for cell in registry.all() {
            let (class, status) = (classes.entry(cell.class.name).or_default(), cell.ping().status);
            add(&mut class.counters, cell.counters());
            match class.mounts.iter_mut().find(|(other, _)| *other == status) {
                Some((_, count)) => *count += 1,
                None => class.mounts.push((status, 1)),
            }
        }
        // A mount that left in between is in neither sum, and a dip would read as a restart of the process.
        let mut reported = registry.history.last_reported.lock();
        for (&class, ClassTotals { counters, .. }) in &mut classes {
            let last = reported.entry(class).or_default();
            *last = Counters {
                calls: counters.calls.max(last.calls),
                errors: counters.errors.max(last.errors),
                latency_micros: counters.latency_micros.max(last.latency_micros),
                restarts: counters.restarts.max(last.restarts),
                ..*counters
            };
            *counters = *last;
        }
        Totals { classes, tasks: self.core.system.tasks() + self.core.lanes.tasks() }
    }
}

fn add(sum: &mut Counters, part: Counters) {
    sum.calls += part.calls;
    sum.errors += part.errors;
    sum.latency_micros += part.latency_micros;
    sum.restarts = sum.restarts.saturating_add(part.restarts);
    sum.queued += part.queued;
    sum.active += part.active;
}
