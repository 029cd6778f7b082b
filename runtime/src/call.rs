use mountbus_protocol::RequestId;
use tokio_util::sync::CancellationToken;

use crate::{Bus, Caller, declared::Resolved};

/// The call that an op is answering. An op gets it by taking `&Call`.
#[derive(Clone)]
pub struct Call {
    pub(crate) bus: Bus,
    pub(crate) op: Resolved,
    pub(crate) request_id: Option<RequestId>,
    pub(crate) cancel: CancellationToken,
}

impl Call {
    /// The name of the op that was called.
    pub fn op(&self) -> &str {
        self.op.name()
    }

    pub fn caller(&self) -> &Caller {
        self.bus.caller()
    }

    /// The bus, acting as this call's caller.
    pub fn bus(&self) -> &Bus {
        &self.bus
    }

    /// The id of the frame, if the call came over a link.
    pub fn request_id(&self) -> Option<&RequestId> {
        self.request_id.as_ref()
    }

    /// Whether the caller has cancelled, left, or run out of time.
    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// Completes when [`is_cancelled`](Self::is_cancelled) turns true.
    pub async fn cancelled(&self) {
        self.cancel.cancelled().await;
    }
}
