//! What a caller may do, and `system.tokens`, which hands that out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Effect, Op, Pattern, UserId, builtin::Cancelled};

pub const MOUNT: &str = "system.tokens";

pub const CREATE: Op<NewToken, CreatedToken> = Op::new("create");
pub const LIST: Op<(), Tokens> = Op::new("list");
pub const REVOKE: Op<RevokeToken, Token> = Op::new("revoke");
/// An op of `system.agents`. As a frame, it reaches every node of a cluster.
pub const CANCEL_TURNS: Op<RevokeToken, Cancelled> = Op::new("token.cancel");

/// The limits of a caller who is not the owner.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rights {
    /// What it may see, call and chat with.
    pub mounts: Vec<Pattern>,
    /// The highest effect of an op that it may call.
    pub effect: Effect,
    /// Where it may mount actors of its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub may_mount: Vec<Pattern>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NewToken {
    /// Tokens of one user share its sessions, cards and memory.
    pub user: String,
    #[serde(flatten)]
    pub rights: Rights,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    pub token_id: String,
    pub user: UserId,
    #[serde(flatten)]
    pub rights: Rights,
    pub created_at: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CreatedToken {
    /// It is shown this once.
    pub token: String,
    #[serde(flatten)]
    pub about: Token,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    pub tokens: Vec<Token>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RevokeToken {
    pub token_id: String,
}
