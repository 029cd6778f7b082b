//! How a handler that has started is told to stop.

use std::time::Instant;

use futures::future::{AbortHandle, AbortRegistration};
use mountbus_protocol::Effect;
use tokio_util::sync::CancellationToken;

use crate::declared::Resolved;

pub(super) struct Signals {
    /// Only for a handler that takes its `Call`.
    pub cancel: Option<CancellationToken>,
    /// Only for a handler that awaits.
    abort: Option<AbortHandle>,
    /// When to drop it.
    pub limit: Instant,
}

impl Signals {
    /// A handler that neither awaits nor takes its `Call` could not notice a signal, and has none.
    pub fn new(op: &Resolved, deadline: Option<Instant>) -> (Option<Self>, Option<AbortRegistration>) {
        let (abort, aborted) = op.spec.awaits.then(AbortHandle::new_pair).unzip();
        let signals = (op.spec.awaits || op.spec.takes_call).then(|| {
            // However impatient its caller, a handler that has started gets the op's whole deadline.
            let limit = deadline.into_iter().fold(Instant::now() + op.deadline(), Instant::max);
            Self { cancel: op.spec.takes_call.then(CancellationToken::new), abort, limit }
        });
        (signals, aborted)
    }

    /// Drops a handler that only reads, and asks any other to stop.
    pub fn cancel(&self, effect: Effect) {
        self.abort.iter().filter(|_| effect == Effect::Read).for_each(AbortHandle::abort);
        self.cancel.iter().for_each(CancellationToken::cancel);
    }

    pub fn abort(&self) {
        self.cancel(Effect::Read);
    }

    /// Whether the handler will end by itself, or else at its limit.
    pub fn runs_to_limit(&self) -> bool {
        self.abort.as_ref().is_some_and(|abort| !abort.is_aborted())
    }
}
