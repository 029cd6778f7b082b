//! `system.agents` runs turns.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Numbered, Op, SessionId, StreamOp, TurnId, builtin::Select, inference::Image};

pub const MOUNT: &str = "system.agents";

pub const PROMPT: StreamOp<Prompt, Ack, Numbered> = Op::new("$prompt");
pub const RESUME: StreamOp<Resume, Ack, Numbered> = Op::new("$resume");

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Prompt {
    pub text: Arc<str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// The mount to ask about. A session keeps its first; a new one defaults to the setting `chat.target`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The session to continue. Without it, a new one starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
    /// `provider/model`. The session keeps it until a prompt names another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// What to show the model, in place of the target's own snapshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_tree: Option<serde_json::Value>,
    /// A new session is kept in memory only. A session that is on disk refuses it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ephemeral: bool,
    /// With topics on for the agent, whether the message may go to another session than `sessionId`. By default it
    /// may if it names none. The `$ack` says where it went.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an attachment has a `name`, and either `text` or `mediaType` and `data`")]
pub enum Attachment {
    Text {
        name: String,
        text: Arc<str>,
    },
    Image {
        name: String,
        #[serde(flatten)]
        image: Image,
    },
}

/// The prompt is on disk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ack {
    pub session_id: SessionId,
    pub turn_id: TurnId,
}

impl From<TurnId> for Ack {
    fn from(turn_id: TurnId) -> Self {
        Self { session_id: turn_id.session.clone(), turn_id }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Resume {
    #[serde(flatten)]
    pub turn: Select,
    /// The last `seq` that the client has.
    #[serde(default)]
    pub after: u32,
}
