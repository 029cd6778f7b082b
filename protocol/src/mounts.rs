//! `system.mounts` shows the live tree. Its events are [`Change`]s.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Mount, Op,
    builtin::{Counters, Pong},
};

pub const MOUNT: &str = "system.mounts";

pub const LIST: Op<List, Page> = Op::new("list");

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ListMounts")]
pub struct List {
    /// Only this mount and those beneath it.
    pub under: Option<Mount>,
    /// Only mounts whose address holds this text.
    pub search: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<Mount>,
    /// At most 1,000; by default 200.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "MountPage")]
pub struct Page {
    pub mounts: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Mount>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "MountEntry")]
pub struct Entry {
    pub mount: Mount,
    pub component_class: String,
    pub description: String,
    #[serde(flatten)]
    pub health: Pong,
    pub counters: Counters,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "MountChange")]
pub struct Change {
    pub mount: Mount,
    pub change: ChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "MountChangeKind")]
pub enum ChangeKind {
    Mounted,
    Unmounted,
    Restarted,
    Failed,
}
