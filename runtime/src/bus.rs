use std::{any::Any, sync::Arc, time::Duration};

use futures::{FutureExt, StreamExt};
use mountbus_protocol::{Code, Error, Op, Result, StreamOp, builtin::SUBSCRIBE};
use serde::{Serialize, de::DeserializeOwned};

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
        Pending::from(self.route(to, op.into().name, Packet::new(input), &Via::Ask)).map(|output| {
            match output? {
                Output::Value(value) => value.into_reply(),
                Output::Stream(_) => {
                    Err(Error::new(Code::BadPayload, "the op answers with a stream; call it with `stream`"))
                }
            }
        })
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
        Pending::from(self.route(to, op.into().name, Packet::new(input), &Via::Ask)).map(|output| {
            match output? {
                Output::Stream(stream) => streamed::typed(stream),
                Output::Value(_) => {
                    Err(Error::new(Code::BadPayload, "the op answers with one value; call it with `ask`"))
                }
            }
        })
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
        let events = (events as Box<dyn Any>)
            .downcast::<Streamed<(), Event>>()
            .expect("a subscription streams events");
        Ok(Streamed::new((), events.map(|event| event?.into_typed())))
    }
}
