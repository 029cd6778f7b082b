//! `system.approvals` keeps a person in charge of what a model does. Its events are [`Change`]s.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Code, Effect, Mount, Op, SessionId, TurnId, UserId};

pub const MOUNT: &str = "system.approvals";

pub const ANSWER: Op<Answer, Answer> = Op::new("answer");
pub const WAITING: Op<(), Waiting> = Op::new("waiting");
pub const GRANTS: Op<(), Grants> = Op::new("grants");
pub const REVOKE: Op<Revoke, Grant> = Op::new("revoke");
pub const AUDIT: Op<ReadAudit, Audit> = Op::new("audit");

/// A call that waits for a person. It shows what will really run, whatever the model has said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Card {
    pub approval_id: String,
    pub session_id: SessionId,
    pub turn_id: TurnId,
    pub call_id: String,
    pub mount: Mount,
    /// Who is behind the mount, if it lives in another process. The card holds for them alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    pub op: String,
    pub arguments: Value,
    pub effect: Effect,
    /// Why it asks, as a sentence.
    pub why: String,
    /// The decisions that it takes. One that asks every time has only `once` and `deny`.
    pub choices: Vec<Decision>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Once,
    /// This tool, for the rest of this session.
    Chat,
    /// This tool, for this user and this agent, until it is revoked.
    Always,
    Deny,
}

/// Settles a card. A card that is not waiting, or is another user's, is `no_such_card`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "CardAnswer")]
pub struct Answer {
    pub approval_id: String,
    pub decision: Decision,
    /// The arguments to run with, in place of the card's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Waiting {
    /// The caller's, the oldest first.
    pub cards: Vec<Card>,
}

/// A standing permission.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub grant_id: String,
    pub user: UserId,
    pub agent: Mount,
    pub mount: Mount,
    pub op: String,
    /// Who was behind the mount, if it lived in another process. The grant lapses when that changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// It holds in this session only. Without it, always.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
    pub at: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Grants {
    /// The caller's, the oldest first.
    pub grants: Vec<Grant>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Revoke {
    pub grant_id: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ReadAudit {
    /// The `next` of the page before.
    pub cursor: Option<u64>,
    /// At most 1,000; by default 50.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    /// The caller's, the newest first.
    pub entries: Vec<AuditEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<u64>,
}

/// It holds no arguments and no output. Those are in the session, and are erased with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditEntry {
    pub at: u64,
    pub user: UserId,
    pub agent: Mount,
    pub mount: Mount,
    pub op: String,
    pub event: Audited,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    /// The SHA-256 of the arguments' JSON, in hex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments_sha256: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Audited {
    /// It only reads, so it ran without a card.
    AllowedAsRead,
    AllowedByPolicy,
    AllowedByGrant,
    RefusedByPolicy,
    Asked,
    Answered(Decision),
    /// A new message or a `$cancel` took its card away.
    Declined,
    Succeeded,
    Failed(Code),
    Revoked,
}

/// Sent only to the user whose cards or grants have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "change", rename_all = "snake_case")]
#[schemars(rename = "ApprovalsChange")]
pub enum Change {
    Cards,
    Grants,
}
