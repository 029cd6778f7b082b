//! The ops that every mount answers.

use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Effect, Mount, Op, RequestId, SessionId, TurnId};

pub const PING: Op<(), Pong> = Op::new("$ping");
pub const INTROSPECT: Op<(), Introspection> = Op::new("$introspect");
pub const SNAPSHOT: Op<(), Snapshot> = Op::new("$snapshot");
pub const CANCEL: Op<Select, Cancelled> = Op::new("$cancel");
/// Streams the mount's events, whose type is the mount's own.
pub const SUBSCRIBE: &str = "$subscribe";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pong {
    pub status: Status,
    /// Why the status is not `ok`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Starting,
    Ok,
    /// A call has gone unanswered for too long.
    Stuck,
    Restarting,
    /// It has spent its restarts, or what lies behind it is down.
    Failed,
    Stopping,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Introspection {
    pub mount: Mount,
    pub component_class: String,
    pub description: String,
    /// Its ops send their arguments out of the process that it is mounted in.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub external: bool,
    pub ops: Vec<OpDescription>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpDescription {
    pub name: String,
    pub description: String,
    pub effect: Effect,
    /// No agent may call it, and it is never offered as a tool.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub people_only: bool,
    pub input_schema: Schema,
    /// The schema of the `$reply`, or of a stream's `$ack`.
    pub output_schema: Schema,
    /// Present when the op answers with a stream.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item_schema: Option<Schema>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    pub snapshot_tree: SnapshotTree,
}

/// A mount as it is now: the state that its author chose to show, and its children's.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotTree {
    pub mount: Mount,
    pub component_class: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<Box<RawValue>>,
    /// Long lists and strings in `state` were cut to fit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub abridged: bool,
    /// Why there is no `state`. The counters stand in for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counters: Option<Counters>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<SnapshotTree>,
    /// It has children that did not fit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub more_children: bool,
}

/// Totals since the actor was mounted, and its load now.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Counters {
    /// Calls whose handler has ended, not counting `$snapshot`.
    pub calls: u64,
    /// Calls that failed, timed out or were refused as `overloaded`.
    pub errors: u64,
    /// The time from sending to the handler's end, summed over `calls`.
    pub latency_micros: u64,
    pub restarts: u32,
    /// Calls that wait in the mailbox.
    pub queued: u32,
    /// Handlers that are running, and streams that are open.
    pub active: u32,
}

/// Picks one of the caller's own turns or calls: by `turnId`, by `requestId`, or a session's latest turn.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Select {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<RequestId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Cancelled {
    /// False when it had already ended.
    pub cancelled: bool,
}
