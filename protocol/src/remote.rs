//! Mounts that live in another process. That process offers them over its link, and is then sent their calls.

use schemars::{JsonSchema, Schema, json_schema};
use serde::{Deserialize, Serialize};

use crate::{
    Effect, Op,
    builtin::{OpDescription, Pong, Select},
};

/// Sent to the address to be taken. Sent again, it replaces the link's own offer.
pub const MOUNT: Op<Offer, ()> = Op::new("$mount");
pub const UNMOUNT: Op<(), ()> = Op::new("$unmount");
/// Answered once the caller has read all that was sent so far in the stream `requestId`.
pub const DRAINED: Op<Select, ()> = Op::new("$drained");

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[schemars(rename = "MountOffer")]
pub struct Offer {
    pub component_class: String,
    pub description: String,
    pub ops: Vec<OfferedOp>,
    /// What `$ping` answers while the actor is in trouble.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trouble: Option<Pong>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OfferedOp {
    pub name: String,
    pub effect: Effect,
    #[serde(default)]
    pub description: String,
    /// No agent may call it, and it is never offered as a tool.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub people_only: bool,
    /// By default, any object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_schema: Option<Schema>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Schema>,
    /// Present when the op answers with a stream.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item_schema: Option<Schema>,
    /// By default 30,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline_ms: Option<u32>,
}

impl OfferedOp {
    pub fn new(op: OpDescription, deadline_ms: u32) -> Self {
        Self {
            name: op.name,
            effect: op.effect,
            description: op.description,
            people_only: op.people_only,
            input_schema: Some(op.input_schema),
            output_schema: Some(op.output_schema),
            item_schema: op.item_schema,
            deadline_ms: Some(deadline_ms),
        }
    }
}

impl From<OfferedOp> for OpDescription {
    fn from(op: OfferedOp) -> Self {
        Self {
            name: op.name,
            effect: op.effect,
            description: op.description,
            people_only: op.people_only,
            input_schema: op.input_schema.unwrap_or_else(|| json_schema!({"type": "object"})),
            output_schema: op.output_schema.unwrap_or_default(),
            item_schema: op.item_schema,
        }
    }
}
