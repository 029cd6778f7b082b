//! A mount's events, and subscriptions to them.

use std::{any::Any, sync::Arc};

use futures::stream;
use mountbus_protocol::{Code, Effect, Error, Mount, RequestId, Result, UserId, builtin::SUBSCRIBE};
use parking_lot::Mutex;
use serde::{Serialize, Serializer, de::DeserializeOwned, ser};
use slab::Slab;
use tokio::sync::{
    broadcast::{self, error::RecvError},
    oneshot,
};

use crate::{
    Caller, Streamed,
    packet::{AnyValue, from_json},
};

/// How far a subscriber may fall behind.
const BACKLOG: usize = 1024;
const MAX_SUBSCRIPTIONS: usize = 4096;
/// So that no user but the owner can take them all.
const MAX_SUBSCRIPTIONS_OF_ONE: usize = 1024;

/// Empty until someone subscribes.
#[derive(Default)]
pub(crate) struct Events(Mutex<Option<Arc<Channel>>>);

struct Channel {
    sender: broadcast::Sender<Event>,
    subscribers: Arc<Mutex<Slab<Subscriber>>>,
}

struct Subscriber {
    user: UserId,
    request_id: Option<RequestId>,
    /// Dropping it ends the subscription.
    cancel: Option<oneshot::Sender<()>>,
}

struct Subscription {
    mount: Mount,
    caller: Arc<Caller>,
    events: broadcast::Receiver<Event>,
    cancelled: oneshot::Receiver<()>,
    subscribers: Arc<Mutex<Slab<Subscriber>>>,
    key: usize,
}

#[derive(Clone)]
pub(crate) struct Event {
    audience: Audience,
    value: Arc<dyn AnyValue + Sync>,
}

#[derive(Clone)]
pub(crate) enum Audience {
    Everyone,
    User(UserId),
    Reaching(Mount),
    UserReaching(UserId, Mount),
}

impl Audience {
    fn has(&self, caller: &Caller, publisher: &Mount) -> bool {
        match self {
            Self::Everyone => caller.may(publisher, SUBSCRIBE, Effect::Read),
            Self::User(user) => *user == caller.user,
            Self::Reaching(mount) => caller.reaches(mount),
            Self::UserReaching(user, mount) => *user == caller.user && caller.reaches(mount),
        }
    }
}

impl Events {
    pub fn publish(&self, audience: Audience, value: impl Serialize + Send + Sync + 'static) {
        if let Some(channel) = &*self.0.lock() {
            _ = channel.sender.send(Event { audience, value: Arc::new(value) });
        }
    }

    pub fn subscribe(
        &self,
        mount: Mount,
        caller: Arc<Caller>,
        request_id: Option<RequestId>,
    ) -> Result<Streamed<(), Event>> {
        let open =
            || Arc::new(Channel { sender: broadcast::Sender::new(BACKLOG), subscribers: Arc::default() });
        let channel = self.0.lock().get_or_insert_with(open).clone();
        let mut subscribers = channel.subscribers.lock();
        if subscribers.len() >= MAX_SUBSCRIPTIONS {
            return Err(Error::new(
                Code::Overloaded,
                format_args!("{mount} has {MAX_SUBSCRIPTIONS} subscriptions already"),
            )
            .retryable());
        }
        let theirs = subscribers.iter().filter(|(_, subscriber)| subscriber.user == caller.user);
        if !caller.is_owner() && theirs.count() >= MAX_SUBSCRIPTIONS_OF_ONE {
            let message =
                format_args!("you have {MAX_SUBSCRIPTIONS_OF_ONE} subscriptions to {mount} already");
            return Err(Error::new(Code::Overloaded, message).retryable());
        }
        let (cancel, cancelled) = oneshot::channel();
        let key =
            subscribers.insert(Subscriber { user: caller.user.clone(), request_id, cancel: Some(cancel) });
        let (events, subscribers) = (channel.sender.subscribe(), channel.subscribers.clone());
        let subscription = Subscription { mount, caller, events, cancelled, subscribers, key };
        let events = stream::try_unfold(subscription, |mut subscription| async {
            Ok(Some((subscription.next().await?, subscription)))
        });
        Ok(Streamed::new((), events))
    }

    /// Returns whether the user had a subscription with that id.
    pub fn cancel(&self, user: &UserId, id: &RequestId) -> Result<bool> {
        let Some(channel) = self.0.lock().clone() else { return Ok(false) };
        let mut subscribers = channel.subscribers.lock();
        let mut open = subscribers.iter_mut().map(|(_, subscriber)| subscriber).filter(|subscriber| {
            subscriber.cancel.is_some()
                && subscriber.user == *user
                && subscriber.request_id.as_ref() == Some(id)
        });
        match (open.next(), open.next()) {
            (Some(_), Some(_)) => Err(Error::new(
                Code::Ambiguous,
                format_args!("several of your subscriptions have the id {id}"),
            )),
            (found, _) => Ok(found.and_then(|subscriber| subscriber.cancel.take()).is_some()),
        }
    }

    pub fn has_subscribers(&self) -> bool {
        self.0.lock().as_ref().is_some_and(|channel| channel.sender.receiver_count() > 0)
    }

    /// Subscriptions follow a mount from one actor to its replacement.
    pub fn inherit(&self, replaced: &Self) {
        *self.0.lock() = replaced.0.lock().clone();
    }

    pub fn close(&self) {
        self.0.lock().take();
    }
}

impl Subscription {
    async fn next(&mut self) -> Result<Event> {
        let mount = &self.mount;
        loop {
            let received = tokio::select! {
                biased;
                _ = &mut self.cancelled => return Err(Error::new(Code::Cancelled, "the subscription was cancelled")),
                received = self.events.recv() => received,
            };
            match received {
                Ok(event) if !event.audience.has(&self.caller, mount) => {}
                Ok(event) => return Ok(event),
                Err(RecvError::Closed) => {
                    return Err(Error::new(Code::Unavailable, format_args!("{mount} was unmounted")));
                }
                Err(RecvError::Lagged(missed)) => {
                    let message = format!(
                        "this subscription to {mount} fell behind and missed {missed} events; subscribe again"
                    );
                    return Err(Error::new(Code::Overloaded, message).retryable());
                }
            }
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.subscribers.lock().remove(self.key);
    }
}

impl Event {
    pub fn of(value: serde_json::Value) -> Self {
        Self { audience: Audience::Everyone, value: Arc::new(value) }
    }

    pub fn into_typed<T: Clone + DeserializeOwned + 'static>(self) -> Result<T> {
        match (&*self.value as &dyn Any).downcast_ref::<T>() {
            Some(value) => Ok(value.clone()),
            None => from_json((*self.value).to_json()?.get(), "the event does not fit the subscriber's type"),
        }
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (*self.value).to_json().map_err(ser::Error::custom)?.serialize(serializer)
    }
}
