//! A turn's one log of activity, which each watcher reads at its own pace. Every token passes through here.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use futures::Stream;
use mountbus_protocol::{Activity, Ending, Error, Numbered};
use parking_lot::Mutex;
use slab::Slab;

use crate::{
    reply::{Reply, Run},
    steps,
};

#[derive(Clone, Default)]
pub struct Feed(Arc<Mutex<Log>>);

#[derive(Default)]
struct Log {
    /// Shared only once it has ended.
    reply: Arc<Reply>,
    is_sealed: bool,
    /// Activity after this `seq` is kept from the watchers until it is on disk.
    held_after: Option<usize>,
    watchers: Slab<Waker>,
}

impl Log {
    fn push(&mut self, activity: Activity) {
        Arc::get_mut(&mut self.reply).expect("a reply that has ended is not added to").push(activity);
        self.wake();
    }

    fn wake(&self) {
        self.watchers.iter().for_each(|(_, watcher)| watcher.wake_by_ref());
    }
}

impl Feed {
    /// Returns the size of the text so far.
    pub fn add(&self, activity: Activity) -> usize {
        let mut log = self.0.lock();
        if !log.is_sealed {
            log.push(activity);
        }
        log.reply.text_bytes()
    }

    /// Watchers see it only after [`release`](Self::release), or the ending.
    pub fn add_held(&self, activity: Activity) {
        let mut log = self.0.lock();
        if !log.is_sealed {
            log.held_after = Some(log.reply.len());
            log.push(activity);
        }
    }

    pub fn release(&self) {
        let mut log = self.0.lock();
        log.held_after = None;
        log.wake();
    }

    /// Nothing more is added but the ending, so what watchers see is exactly what is stored.
    pub fn seal(&self, close_calls: bool) {
        let mut log = self.0.lock();
        if close_calls && !log.is_sealed && log.reply.has_calls() {
            let results = steps::last(log.reply.runs_after(0)).loose_ends();
            results.into_iter().for_each(|result| log.push(Activity::ToolResult(result.into())));
        }
        log.is_sealed = true;
    }

    /// Only the first ending counts, and that is returned.
    pub fn end(&self, ending: Ending) -> Ending {
        let mut log = self.0.lock();
        (log.is_sealed, log.held_after) = (true, None);
        log.reply.ending().cloned().unwrap_or_else(|| {
            log.push(Activity::Done(ending.clone()));
            ending
        })
    }

    pub fn failure(&self) -> Option<Error> {
        self.0.lock().reply.ending()?.error.clone()
    }

    pub fn restore(&self, reply: Arc<Reply>) {
        self.0.lock().reply = reply;
    }

    pub fn len(&self) -> usize {
        self.0.lock().reply.len()
    }

    pub fn runs_after(&self, seq: usize) -> Vec<Run> {
        self.0.lock().reply.runs_after(seq)
    }

    pub fn watch(&self, after: usize) -> Watcher {
        Watcher {
            key: self.0.lock().watchers.insert(Waker::noop().clone()),
            feed: self.clone(),
            seen: Some(after),
        }
    }
}

pub struct Watcher {
    feed: Feed,
    key: usize,
    /// The last `seq` that it has had; `None` once that was the `done`.
    seen: Option<usize>,
}

impl Stream for Watcher {
    type Item = Numbered;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Numbered>> {
        let Self { feed, key, seen } = self.get_mut();
        let Some(last) = *seen else { return Poll::Ready(None) };
        let mut log = feed.0.lock();
        // After a crash, a client may have seen more than was stored. It is still owed its `done`.
        let Some(activity) = log
            .reply
            .after(last)
            .filter(|_| log.held_after.is_none_or(|shown| last < shown))
            .or_else(|| log.reply.ending().cloned().map(Activity::Done))
        else {
            log.watchers[*key].clone_from(cx.waker());
            return Poll::Pending;
        };
        *seen = (!matches!(activity, Activity::Done(_))).then_some(last + 1);
        Poll::Ready(Some(Numbered { seq: last as u64 + 1, activity }))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.feed.0.lock().watchers.remove(self.key);
    }
}
