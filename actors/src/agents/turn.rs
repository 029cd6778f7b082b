//! A turn in memory: its activity, and how far it has come.

use std::sync::Arc;

use futures::StreamExt;
use mountbus_protocol::{Ending, Numbered, Reason, RequestId, TurnId, UserId, agents::Ack};
use mountbus_runtime::{Code, Error, Result, Streamed};
use tokio::sync::watch;

use super::{card::Slot, feed::Feed};
use crate::{reply::Reply, session_state::ops::Digest};

pub struct Turn {
    pub user: UserId,
    /// Of the token that sent its prompt.
    pub token_id: Option<Arc<str>>,
    /// The id of its frame, and the digest of the payload.
    pub request: Option<(RequestId, Digest)>,
    pub feed: Feed,
    pub card: Slot,
    /// No prompt asked for it, and it lasts only as long as one write.
    pub is_unprompted: bool,
    milestones: watch::Sender<Milestones>,
}

/// None of them ever goes back.
#[derive(Default)]
struct Milestones {
    /// Whether the prompt was stored.
    admission: Option<Result<TurnId>>,
    asked_to_stop: Option<Reason>,
    ended: Option<Reason>,
    /// The `seq` up to which someone waits for the activity to be on disk, and that up to which it is.
    asked_to_save: usize,
    saved: usize,
}

impl Turn {
    pub fn new(user: UserId, request: Option<(RequestId, Digest)>) -> Self {
        Self {
            user,
            token_id: None,
            request,
            feed: Feed::default(),
            card: Slot::default(),
            is_unprompted: false,
            milestones: watch::Sender::default(),
        }
    }

    pub fn unprompted(user: UserId) -> Self {
        Self { is_unprompted: true, ..Self::new(user, None) }
    }

    pub fn prompted(user: UserId, token_id: Option<Arc<str>>, request: Option<(RequestId, Digest)>) -> Self {
        Self { token_id, ..Self::new(user, request) }
    }

    pub fn id(&self) -> Option<TurnId> {
        self.milestones.borrow().admission.clone()?.ok()
    }

    pub fn admit(&self, admission: Result<TurnId>) {
        self.milestones.send_modify(|reached| _ = reached.admission.get_or_insert(admission));
    }

    /// Makes this the turn that was stored, which is no longer running.
    pub fn restore(&self, id: TurnId, reply: Arc<Reply>) {
        self.feed.restore(reply);
        self.end(Reason::Interrupted.into());
        self.admit(Ok(id));
    }

    pub fn stop(&self, reason: Reason) {
        self.milestones.send_modify(|reached| _ = reached.asked_to_stop.get_or_insert(reason));
    }

    pub fn end(&self, ending: Ending) {
        let reason = self.feed.end(ending).reason;
        self.milestones.send_modify(|reached| reached.ended = Some(reason));
    }

    pub fn is_stopping(&self) -> bool {
        self.milestones.borrow().asked_to_stop.is_some()
    }

    /// What the recorder is to do next: stop for this reason, or else save.
    pub async fn next_duty(&self) -> Option<Reason> {
        self.wait_for(|reached| {
            (reached.asked_to_stop.is_some() || reached.asked_to_save > reached.saved)
                .then_some(reached.asked_to_stop)
        })
        .await
    }

    pub fn saved(&self) -> usize {
        self.milestones.borrow().saved
    }

    pub fn note_saved(&self, seq: usize) {
        self.milestones.send_modify(|reached| reached.saved = seq);
    }

    /// Completes once all the activity so far is on disk.
    pub async fn stored(&self) -> Result<()> {
        let seq = self.feed.len();
        self.milestones.send_modify(|reached| reached.asked_to_save = reached.asked_to_save.max(seq));
        let is_stored = self.wait_for(|reached| {
            (reached.saved >= seq || reached.ended.is_some()).then_some(reached.saved >= seq)
        });
        is_stored.await.then_some(()).ok_or_else(|| {
            let cause = self.feed.failure().map(|cause| format!(": {cause}")).unwrap_or_default();
            Error::new(Code::Storage, format_args!("the turn ended before this could be stored{cause}"))
        })
    }

    pub fn is_at_work(&self) -> bool {
        let has_ended = self.milestones.borrow().ended.is_some();
        !has_ended && !self.card.is_shown()
    }

    /// Completes once it has ended, or waits on a card.
    pub async fn at_rest(&self) {
        self.wait_for(|reached| (reached.ended.is_some() || self.card.is_shown()).then_some(())).await;
    }

    pub async fn ended(&self) -> Reason {
        self.wait_for(|reached| reached.ended).await
    }

    pub async fn unwatched(&self) {
        self.milestones.closed().await;
    }

    async fn wait_for<T>(&self, find: impl Fn(&Milestones) -> Option<T>) -> T {
        let mut milestones = self.milestones.subscribe();
        let reached = milestones.wait_for(|reached| find(reached).is_some()).await;
        reached.ok().and_then(|reached| find(&reached)).expect("the sender lives as long as the turn")
    }

    pub async fn admitted(&self) -> Result<TurnId> {
        self.wait_for(|reached| reached.admission.clone()).await
    }

    /// Waits until the prompt is stored, then follows the activity after number `after`.
    pub async fn watch(&self, after: u32) -> Result<Streamed<Ack, Numbered>> {
        let id = self.admitted().await?;
        let watching = self.milestones.subscribe();
        let activity = self.feed.watch(after as usize).map(move |next| {
            let _counted_by_unwatched = &watching;
            Ok(next)
        });
        Ok(Streamed::new(id.into(), activity))
    }
}
