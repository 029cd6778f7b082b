//! `system.mounts` shows the live tree. Its events are [`Change`]s.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Code, Mount, Op, RequestId, UserId,
    builtin::{Counters, Pong},
};

pub const MOUNT: &str = "system.mounts";

pub const LIST: Op<List, Page> = Op::new("list");
pub const CHILDREN: Op<Children, Level> = Op::new("children");
pub const FRAMES: Op<Frames, RecentFrames> = Op::new("frames");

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
    /// Who is behind it, if it lives in another process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The nodes of a cluster that export it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<String>,
}

impl Entry {
    /// Where it runs, in a few words, unless that is simply here.
    pub fn place(&self) -> Option<String> {
        match &self.nodes[..] {
            [] => self.owner.as_ref().map(|user| format!("{user}'s link")),
            [node] => Some(format!("node {node}")),
            nodes => Some(format!("nodes {}", nodes.join(", "))),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Children {
    /// Without it, the top of the tree.
    pub of: Option<Mount>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// At most 1,000; by default 200.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Level {
    pub nodes: Vec<Node>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub mount: Mount,
    /// Absent where no actor is mounted, and the address only leads to others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<Entry>,
    pub has_children: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Frames {
    pub mount: Mount,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RecentFrames {
    /// The newest first.
    pub frames: Vec<RecentFrame>,
}

/// A call that was answered. Payloads are not kept.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RecentFrame {
    /// When it was sent, in milliseconds since 1970.
    pub at: u64,
    pub op: String,
    /// Shown only to its own user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<RequestId>,
    pub user: UserId,
    pub micros: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Code>,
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
    /// It has declared other ops, or reported on its health.
    Changed,
}
