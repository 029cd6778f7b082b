//! `system.cluster` says how a node stands with NATS and with the others. It is mounted only in a cluster.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Mount, Op};

pub const MOUNT: &str = "system.cluster";
/// The built-in models of whichever nodes export theirs.
pub const INFERENCE: &str = "nodes.any.system.inference.local";

pub const STATUS: Op<(), Status> = Op::new("status");
pub const FORGET: Op<Forget, Status> = Op::new("forget");

/// The address that a mount under `nodes.NAME` has on that node.
pub fn on_its_node(mount: &Mount) -> Option<Mount> {
    Mount::parse(mount.strip_prefix("nodes.")?.split_once('.')?.1).ok()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ClusterStatus")]
pub struct Status {
    /// This node.
    pub node: String,
    /// Why NATS is out of reach.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// The other nodes that it has a link to.
    pub up: Vec<String>,
    /// Nodes that it has known to hold sessions, and has no link to.
    pub down: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ForgetNode")]
pub struct Forget {
    pub node: String,
}
