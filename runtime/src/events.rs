//! A mount's events, and subscriptions to them.

use std::{any::Any, sync::Arc};

use futures::stream;
use mountbus_protocol::{Code, Error, Mount, Result, UserId};
use parking_lot::Mutex;
use serde::{Serialize, Serializer, de::DeserializeOwned, ser};
use tokio::sync::broadcast::{self, error::RecvError};

use crate::{
    Streamed,
    packet::{AnyValue, from_json},
};

/// How far a subscriber may fall behind.
const BACKLOG: usize = 1024;

/// The channel exists only once someone has subscribed.
#[derive(Default)]
pub(crate) struct Events(Mutex<Option<broadcast::Sender<Event>>>);

#[derive(Clone)]
pub(crate) struct Event {
    audience: Option<UserId>,
    value: Arc<dyn AnyValue + Sync>,
}

impl Events {
    pub fn publish(&self, audience: Option<&UserId>, value: impl Serialize + Send + Sync + 'static) {
        if let Some(sender) = &*self.0.lock() {
            _ = sender.send(Event { audience: audience.cloned(), value: Arc::new(value) });
        }
    }

    pub fn subscribe(&self, mount: Mount, user: UserId) -> Streamed<(), Event> {
        let receiver = self.0.lock().get_or_insert_with(|| broadcast::Sender::new(BACKLOG)).subscribe();
        let events = stream::try_unfold((receiver, mount, user), |(mut receiver, mount, user)| async move {
            loop {
                match receiver.recv().await {
                    Ok(event) if event.audience.as_ref().is_some_and(|audience| *audience != user) => {}
                    Ok(event) => return Ok(Some((event, (receiver, mount, user)))),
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
        });
        Streamed::new((), events)
    }

    /// Subscriptions follow a mount from one actor to its replacement.
    pub fn inherit(&self, replaced: &Self) {
        *self.0.lock() = replaced.0.lock().clone();
    }

    pub fn close(&self) {
        self.0.lock().take();
    }
}

impl Event {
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
