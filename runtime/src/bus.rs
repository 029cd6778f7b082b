use std::{any::Any, sync::Arc, time::Duration};

use futures::{FutureExt, StreamExt};
use mountbus_protocol::{Op, Result, StreamOp, builtin::SUBSCRIBE};
use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::Value;

use crate::{
    Caller, Streamed,
    events::Event,
    packet::{Output, Packet},
    router::{Pending, Via},
    runtime::Core,
    streamed,
};

/// A cheap handle on a runtime, which acts as one caller. It works from any thread and any executor.
#[derive(Clone)]
pub struct Bus {
    pub(crate) core: Arc<Core>,
    pub(crate) caller: Arc<Caller>,
    pub(crate) patience: Option<Duration>,
}

impl Bus {
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// A handle whose calls are stamped with `caller`.
    #[must_use]
    pub fn with_caller(&self, caller: Caller) -> Self {
        Self { patience: self.patience, ..self.with_shared_caller(Arc::new(caller)) }
    }

    pub(crate) fn with_shared_caller(&self, caller: Arc<Caller>) -> Self {
        Self { core: self.core.clone(), caller, patience: None }
    }

    /// A handle whose calls wait this long, in place of each op's own deadline.
    #[must_use]
    pub fn within(&self, patience: Duration) -> Self {
        Self { patience: Some(patience), ..self.clone() }
    }

    /// Calls an op. The call is posted at once, in order; dropping the future cancels it.
    ///
    /// Where the types are the op's own, the values are moved. Otherwise they are converted through JSON.
    pub fn ask<'a, I, O, N>(
        &self,
        to: &str,
        op: N,
        input: I,
    ) -> impl Future<Output = Result<O>> + Send + Unpin + use<I, O, N>
    where
        N: Into<Op<'a, I, O>>,
        I: Serialize + Send + 'static,
        O: DeserializeOwned + 'static,
    {
        Pending::from(self.route(to, op.into().name, Packet::new(input), &Via::Ask))
            .map(|output| output?.into_reply())
    }

    /// Calls an op that answers with a stream. The deadline covers its acknowledgement, not its items.
    pub fn stream<'a, I, A, T, N>(
        &self,
        to: &str,
        op: N,
        input: I,
    ) -> impl Future<Output = Result<Streamed<A, T>>> + Send + Unpin + use<I, A, T, N>
    where
        N: Into<StreamOp<'a, I, A, T>>,
        I: Serialize + Send + 'static,
        A: DeserializeOwned + 'static,
        T: DeserializeOwned + Send + 'static,
    {
        Pending::from(self.route(to, op.into().name, Packet::new(input), &Via::Ask))
            .map(|output| output?.into_stream())
    }

    /// Calls an op without waiting. `Ok` means that it is in the mailbox; a later failure is logged.
    pub fn tell(&self, to: &str, op: &str, input: impl Serialize + Send + 'static) -> Result<()> {
        self.route(to, op, Packet::new(input), &Via::Tell).map(drop)
    }

    /// The mount's events from now on, across restarts and replacement. A subscriber that falls too far behind
    /// gets `overloaded`, never a silent gap.
    pub async fn subscribe<T: Clone + DeserializeOwned + 'static>(
        &self,
        to: &str,
    ) -> Result<Streamed<(), T>> {
        let Output::Stream(events) = self.route(to, SUBSCRIBE, Packet::new(()), &Via::Ask)?.await? else {
            unreachable!("the router answers `$subscribe` with a stream");
        };
        let events: Streamed<(), Event> = match (&*events as &dyn Any).is::<Streamed<(), Event>>() {
            true => *(events as Box<dyn Any>).downcast().expect("the type was just checked"),
            false => {
                let from_elsewhere = streamed::typed::<IgnoredAny, Value>(events)?;
                Streamed::new((), from_elsewhere.map(|event| event.map(Event::of)))
            }
        };
        Ok(Streamed::new((), events.map(|event| event?.into_typed())))
    }
}
