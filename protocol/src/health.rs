//! `system.health` says whether the server should be sent work, and what it is doing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Op;

pub const MOUNT: &str = "system.health";

pub const STATUS: Op<(), Readiness> = Op::new("status.get");
/// In the text format of Prometheus.
pub const METRICS: Op<(), String> = Op::new("metrics.get");

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Readiness {
    pub state: State,
    /// Why the store is failing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ReadinessState")]
pub enum State {
    Ready,
    /// It is finishing its turns, and takes no new one.
    Draining,
    /// The store cannot write, or does not answer.
    StoreFailing,
}
