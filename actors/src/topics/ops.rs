//! The op through which a prompt finds its topic. No link can call it.

use std::sync::Arc;

use mountbus_protocol::{
    Mount, Op, SessionId,
    topics::{Routed, Topic},
};
use serde::{Deserialize, Serialize};

/// Within the caller's project. It gives nothing for an ephemeral session, which has no topic.
pub const ROUTE: Op<Route, Option<Routing>> = Op::new("route");

#[derive(Serialize, Deserialize)]
pub struct Route {
    pub text: Arc<str>,
    pub agent: Mount,
    /// Where the user is.
    pub session: Option<SessionId>,
    pub liberty: Liberty,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Liberty {
    /// It goes where the user is.
    None,
    /// It may go anywhere, and may be a follow-up to where the user is.
    Free,
    /// The client does not know where the user is, so that is taken to be their latest topic.
    FromLatest,
}

#[derive(Serialize, Deserialize)]
pub struct Routing {
    /// None for a new topic.
    pub session: Option<SessionId>,
    pub routed: Routed,
    /// The user's latest other topics.
    pub others: Vec<Topic>,
}
