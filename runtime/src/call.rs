use std::sync::Arc;

use mountbus_protocol::{Mount, RequestId, UserId};
use tokio_util::sync::CancellationToken;

use crate::{Bus, declared::Resolved};

/// Who sent a frame. A link or the host stamps it; a payload never does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caller {
    pub user: UserId,
    /// The agent that acts for the user, if one does.
    pub agent: Option<Mount>,
    pub project: Option<String>,
    /// The frame came from a signed-in browser, and not from the holder of the token.
    pub in_browser: bool,
}

impl Caller {
    pub fn user(name: &str) -> Self {
        Self { user: UserId(Arc::from(name)), agent: None, project: None, in_browser: false }
    }
}

impl Default for Caller {
    /// `local`: the host program, and whoever holds its token.
    fn default() -> Self {
        Self::user("local")
    }
}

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
