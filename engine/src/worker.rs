//! The thread that loads one model at a time, and gives each running reply a step in turn.

use std::{
    num::NonZeroUsize,
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    thread,
    time::Duration,
};

use rayon::ThreadPoolBuilder;
use sysinfo::System;

use crate::{
    Error, Event, Request,
    memory::Budget,
    model::Model,
    queue::{Job, Shared},
    turn::Turn,
};

pub const MAX_RUNNING: usize = 4;

/// What replies must have in common to share a loaded model.
#[derive(PartialEq)]
struct Setup {
    model: PathBuf,
    threads: Option<NonZeroUsize>,
    max_memory_bytes: Option<u64>,
}

impl Setup {
    fn of(Request { model, options, .. }: &Request) -> Self {
        Self { model: model.clone(), threads: options.threads, max_memory_bytes: options.max_memory_bytes }
    }

    /// Two threads on one core only compete for its vector units.
    fn threads(&self) -> usize {
        let allowed = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.threads
            .map_or_else(|| System::physical_core_count().unwrap_or(allowed), NonZeroUsize::get)
            .min(allowed)
    }
}

/// Returns once nothing is waiting and no model is loaded.
pub fn work(shared: &Shared) {
    loop {
        let mut state = shared.state.lock();
        let first = state.waiting.pop_front();
        state.loaded = first.as_ref().map(|job| job.request.model.clone());
        (state.has_worker, state.running, state.is_released) = (first.is_some(), first.iter().len(), false);
        drop(state);
        let Some(first) = first else { return };
        // After a panic, the listeners of the running replies are dropped, which tells them.
        _ = catch_unwind(AssertUnwindSafe(|| load_and_serve(shared, first)));
    }
}

fn load_and_serve(shared: &Shared, first: Job) {
    let setup = Setup::of(&first.request);
    let pool = ThreadPoolBuilder::new()
        .num_threads(setup.threads())
        .thread_name(|index| format!("mountbus-model-{index}"));
    match pool.build() {
        Err(cause) => first.report(Event::Failed(Error::Unreadable(cause.to_string()))),
        Ok(pool) => pool.install(|| {
            match Model::load(&setup.model, Budget::new(setup.max_memory_bytes), || first.is_cancelled()) {
                Ok(model) => serve(shared, &setup, model, first),
                Err(error) => first.report(Event::Failed(error)),
            }
        }),
    }
}

fn serve(shared: &Shared, setup: &Setup, mut model: Model, first: Job) {
    let (mut running, mut admitted, mut keep_for) = (Vec::new(), vec![first], Duration::ZERO);
    while !(running.is_empty() && admitted.is_empty()) {
        for job in admitted {
            keep_for = job.request.options.keep_for;
            match Turn::start(&job, &mut model) {
                Ok(turn) => running.push((job, turn)),
                Err(error) => job.report(Event::Failed(error)),
            }
        }
        running.retain_mut(|(job, turn)| {
            let Some(outcome) = turn.step(job, &mut model).transpose() else { return true };
            job.report(outcome.map_or_else(Event::Failed, Event::Finished));
            model.keep(std::mem::take(&mut turn.cache));
            false
        });
        admitted = admit(shared, setup, running.len(), keep_for);
    }
}

/// The next in the queue, as far as they can run now. With nothing running, it waits for them.
fn admit(shared: &Shared, setup: &Setup, running: usize, keep_for: Duration) -> Vec<Job> {
    let mut state = shared.state.lock();
    state.running = running;
    state.waiting.retain(|job| !job.is_cancelled());
    if running == 0 {
        shared.changed.wait_while_for(
            &mut state,
            |state| state.waiting.is_empty() && !state.is_released,
            keep_for,
        );
    }
    let room = if state.is_released { 0 } else { MAX_RUNNING - running };
    let count = state.waiting.iter().take(room).take_while(|job| Setup::of(&job.request) == *setup).count();
    state.running += count;
    state.waiting.drain(..count).collect()
}
