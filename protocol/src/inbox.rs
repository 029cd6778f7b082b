//! `system.inbox` holds what needs a person's attention. Its events are [`Change`]s.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Mount, Op};

pub const MOUNT: &str = "system.inbox";

pub const RAISE: Op<Raise, Escalation> = Op::new("raise");
pub const LIST: Op<List, Page> = Op::new("list");
pub const ACKNOWLEDGE: Op<Acknowledge, Escalation> = Op::new("acknowledge");
pub const POST: Op<Post, Posted> = Op::new("post");

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Raise {
    /// One line.
    pub title: String,
    /// The evidence. It is redacted, and cut to 4 KiB.
    #[serde(default)]
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The mount that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Mount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// An earlier escalation with this key is opened again, in place of a new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Escalation {
    /// Its mount is `system.inbox.ID`.
    pub escalation_id: String,
    #[serde(flatten)]
    pub about: Raise,
    pub at: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub acknowledged_at: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ListEscalations")]
pub struct List {
    /// Only this project's. Empty text stands for those that have none.
    pub project: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<usize>,
    /// At most 1,000; by default 50.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "EscalationPage")]
pub struct Page {
    /// The open ones first, and then the newest.
    pub escalations: Vec<Escalation>,
    /// How many are not acknowledged, on all pages.
    pub open: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Acknowledge {
    /// The id, or its last 8 characters.
    pub escalation_id: String,
}

/// What an outside channel says to an agent.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Post {
    pub agent: Mount,
    /// Where it was said, and by whom.
    pub from: String,
    pub text: String,
    #[serde(default)]
    pub urgent: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Posted {
    pub forwarded: bool,
}

/// Sent only to the escalation's user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "InboxChange")]
pub struct Change {
    pub escalation_id: String,
}
