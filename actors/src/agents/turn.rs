//! A turn in memory. It has one log of activity, which each watcher reads at its own pace.

use std::sync::OnceLock;

use futures::stream;
use mountbus_protocol::{Activity, Ending, Numbered, Reason, RequestId, TurnId, UserId, agents::Ack};
use mountbus_runtime::{Result, Streamed};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{
    reply::{Reply, Run},
    session_state::ops::{Digest, Stored},
};

pub struct Turn {
    pub user: UserId,
    /// The id of its frame, and the digest of the payload.
    pub request: Option<(RequestId, Digest)>,
    progress: watch::Sender<Progress>,
    stop_reason: OnceLock<Reason>,
    stopped: CancellationToken,
}

#[derive(Default)]
struct Progress {
    /// Whether the prompt was stored.
    admission: Option<Result<TurnId>>,
    reply: Reply,
}

impl Turn {
    pub fn new(user: UserId, request: Option<(RequestId, Digest)>) -> Self {
        Self {
            user,
            request,
            progress: watch::Sender::default(),
            stop_reason: OnceLock::new(),
            stopped: CancellationToken::new(),
        }
    }

    pub fn id(&self) -> Option<TurnId> {
        self.progress.borrow().admission.clone()?.ok()
    }

    /// Only the first verdict counts.
    pub fn admit(&self, admission: Result<TurnId>) {
        self.progress.send_modify(|progress| _ = progress.admission.get_or_insert(admission));
    }

    /// Makes this the turn that was stored, which is no longer running.
    pub fn restore(&self, Stored { turn, runs }: Stored) {
        self.progress.send_replace(Progress { admission: Some(Ok(turn)), reply: runs.into_iter().collect() });
        self.end(Reason::Interrupted.into());
    }

    /// Returns the size of the text so far. Once the turn is stopped nothing is added, so what watchers saw is
    /// exactly what is stored.
    pub fn add(&self, activity: Activity) -> usize {
        let mut bytes = 0;
        self.progress.send_modify(|Progress { reply, .. }| {
            if self.stop_reason.get().is_none() {
                reply.push(activity);
            }
            bytes = reply.text_bytes();
        });
        bytes
    }

    pub fn runs_after(&self, seq: usize) -> Vec<Run> {
        self.progress.borrow().reply.runs_after(seq)
    }

    /// Only the first ending counts.
    pub fn end(&self, ending: Ending) {
        self.progress.send_if_modified(|Progress { reply, .. }| {
            let is_first = reply.ending().is_none();
            if is_first {
                reply.push(Activity::Done(ending));
            }
            is_first
        });
    }

    pub fn stop(&self, reason: Reason) {
        _ = self.stop_reason.set(reason);
        self.stopped.cancel();
    }

    pub async fn stopped(&self) -> Reason {
        self.stopped.cancelled().await;
        *self.stop_reason.get().expect("the reason is set first")
    }

    pub async fn ended(&self) -> Reason {
        self.wait_for(|progress| Some(progress.reply.ending()?.reason)).await
    }

    pub async fn unwatched(&self) {
        self.progress.closed().await;
    }

    async fn wait_for<T>(&self, find: impl Fn(&Progress) -> Option<T>) -> T {
        let mut progress = self.progress.subscribe();
        let found = progress.wait_for(|progress| find(progress).is_some()).await;
        found.ok().and_then(|progress| find(&progress)).expect("the sender lives as long as the turn")
    }

    /// Waits until the prompt is stored, then follows the activity after number `after`.
    pub async fn watch(&self, after: u32) -> Result<Streamed<Ack, Numbered>> {
        let id = self.wait_for(|progress| progress.admission.clone()).await?;
        let activity =
            stream::unfold(Some((self.progress.subscribe(), after as usize)), |watcher| async move {
                let (mut progress, seen) = watcher?;
                let activity = loop {
                    // After a crash, a client may have seen more than was stored. It is still owed its `done`.
                    let next = |reply: &Reply| {
                        reply.after(seen).or_else(|| reply.ending().cloned().map(Activity::Done))
                    };
                    if let Some(activity) = next(&progress.borrow_and_update().reply) {
                        break activity;
                    }
                    progress.changed().await.ok()?;
                };
                let watcher = (!matches!(activity, Activity::Done(_))).then_some((progress, seen + 1));
                Some((Ok(Numbered { seq: seen as u64 + 1, activity }), watcher))
            });
        Ok(Streamed::new(id.into(), activity))
    }
}
