//! The engine's handle, and the queue behind it.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    thread,
};

use parking_lot::{Condvar, Mutex};

use crate::{
    Error, Event, Request, Result,
    worker::{self, MAX_RUNNING},
};

pub const MAX_WAITING: usize = 64;

/// It has threads and a model only while it is in use, and for a while after.
#[derive(Default)]
pub struct Engine(Arc<Shared>);

#[derive(Default)]
pub struct Shared {
    pub state: Mutex<State>,
    pub changed: Condvar,
}

#[derive(Default)]
pub struct State {
    pub waiting: VecDeque<Job>,
    pub running: usize,
    pub loaded: Option<PathBuf>,
    /// The loaded model is to leave as soon as it is idle.
    pub is_released: bool,
    pub has_worker: bool,
}

pub struct Status {
    pub loaded: Option<PathBuf>,
    pub running: usize,
    pub waiting: usize,
}

/// Dropping it cancels the reply.
pub struct Ticket {
    _wanted: Arc<()>,
}

pub struct Job {
    pub request: Request,
    wanted: Weak<()>,
    listener: Box<dyn Fn(Event) + Send + Sync>,
}

impl Job {
    pub fn is_cancelled(&self) -> bool {
        self.wanted.strong_count() == 0
    }

    pub fn report(&self, event: Event) {
        (self.listener)(event);
    }
}

impl Engine {
    /// Replies start in the order that they were asked for. `listener` must not block.
    pub fn submit(
        &self,
        request: Request,
        listener: impl Fn(Event) + Send + Sync + 'static,
    ) -> Result<Ticket> {
        let mut state = self.0.state.lock();
        state.waiting.retain(|job| !job.is_cancelled());
        if state.waiting.len() >= MAX_WAITING {
            return Err(Error::QueueFull);
        }
        if !state.has_worker {
            let shared = self.0.clone();
            thread::Builder::new().name("mountbus-model".into()).spawn(move || worker::work(&shared))?;
            state.has_worker = true;
        }
        let ahead = state.running + state.waiting.len();
        if ahead >= MAX_RUNNING || (state.running > 0 && state.loaded.as_ref() != Some(&request.model)) {
            listener(Event::Waiting { ahead });
        }
        let wanted = Arc::new(());
        state.waiting.push_back(Job {
            request,
            wanted: Arc::downgrade(&wanted),
            listener: Box::new(listener),
        });
        self.0.changed.notify_one();
        Ok(Ticket { _wanted: wanted })
    }

    /// If this model is in memory, it leaves once its replies have ended.
    pub fn release(&self, model: &Path) {
        let mut state = self.0.state.lock();
        state.is_released |= state.loaded.as_deref() == Some(model);
        self.0.changed.notify_one();
    }

    pub fn status(&self) -> Status {
        let state = self.0.state.lock();
        let waiting = state.waiting.iter().filter(|job| !job.is_cancelled()).count();
        Status { loaded: state.loaded.clone(), running: state.running, waiting }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        if let Some(model) = self.status().loaded {
            self.release(&model);
        }
    }
}
