//! The ops through which a turn has its calls reviewed and audited. No link can call them.

use mountbus_protocol::{
    Effect, Mount, Op, SessionId, TurnId,
    approvals::{Audited, Card, Decision},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub const REVIEW: Op<Review, Verdict> = Op::new("review");
/// Adds to the audit log.
pub const NOTE: Op<(Subject, Audited), ()> = Op::new("note");
/// Drops a deleted session's grants.
pub const FORGET: Op<SessionId, ()> = Op::new("forget");

/// The call that an entry of the audit log is about.
#[derive(Clone, Serialize, Deserialize)]
pub struct Subject {
    pub turn: TurnId,
    pub call_id: String,
    pub mount: Mount,
    pub op: String,
    pub arguments_sha256: String,
    /// Its card, if it had one.
    pub approval_id: Option<String>,
}

impl From<&Card> for Subject {
    fn from(card: &Card) -> Self {
        let Card { turn_id, call_id, mount, op, arguments, .. } = card;
        Self {
            turn: turn_id.clone(),
            call_id: call_id.clone(),
            mount: mount.clone(),
            op: op.clone(),
            arguments_sha256: sha256(arguments),
            approval_id: Some(card.approval_id.clone()),
        }
    }
}

pub fn sha256(arguments: &Value) -> String {
    hex::encode(Sha256::digest(arguments.to_string()))
}

#[derive(Serialize, Deserialize)]
pub struct Review {
    pub subject: Subject,
    pub effect: Effect,
    /// The op is outside the target, and sends its arguments out of the process.
    pub may_leak: bool,
    /// Who is behind the mount, if it lives in another process.
    pub owner: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Verdict {
    Allow(Audited),
    Ask { why: String, choices: Vec<Decision> },
    Refuse,
}
