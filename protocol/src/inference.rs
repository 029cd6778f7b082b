//! `system.inference` reaches the models.

use std::{fmt, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Activity, Error, Op, SessionId, StreamOp,
    display::display_as_serialised,
    tools::{Tool, ToolCall},
};

pub const MOUNT: &str = "system.inference";
/// Serves the providers that are agent programs.
pub const PROGRAMS: &str = "system.inference.programs";

pub const COMPLETE: StreamOp<Completion, Chosen, Activity> = Op::new("complete");
pub const STATUS: Op<CheckModel, ModelStatus> = Op::new("status.get");
pub const MODELS: Op<(), Models> = Op::new("models.list");

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Completion {
    /// `provider/model`; without it, the one that the settings give the role.
    pub model: Option<String>,
    #[serde(default)]
    pub role: ModelRole,
    pub messages: Vec<Message>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<Arc<Tool>>,
    /// The model must answer in words. The tools are still declared, as some providers demand once any was called.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_more_calls: bool,
    /// The most that the model may write, its thinking included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_output_tokens: Option<u32>,
    /// The session that it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub role: Role,
    /// It may be blank only beside `toolCalls`.
    pub text: Arc<str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// The assistant's. One `tool` message follows for each, in the same order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<Arc<ToolCall>>,
    /// The assistant's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<Arc<Reasoning>>,
    /// The call that a `tool` message answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<Arc<ToolCall>>,
}

impl Message {
    pub fn new(role: Role, text: impl Into<Arc<str>>) -> Self {
        Self {
            role,
            text: text.into(),
            images: Vec::new(),
            tool_calls: Vec::new(),
            reasoning: None,
            answers: None,
        }
    }
}

/// What a model is asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ModelRole {
    #[default]
    Chat,
    /// The program's own upkeep, such as a summary.
    System,
    /// A piece of work with an end.
    Task,
}

display_as_serialised!(ModelRole);

/// What lay behind one step of a model. It is sent back only to the model that made it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reasoning {
    /// `provider/model`.
    pub model: String,
    pub text: String,
    /// The value of the step's `seal` activity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seal: Option<Arc<serde_json::Value>>,
}

/// A PNG, JPEG, GIF or WebP image.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub media_type: String,
    /// In base64.
    pub data: Arc<str>,
}

/// As a `data:` URL.
impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "data:{};base64,{}", self.media_type, self.data)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Chosen {
    /// `provider/model`.
    pub model: String,
    /// How the model was chosen, when no setting named it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The host that the messages go to, unless they stay on this machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// How much it takes at once, if a setting or a refusal has said so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_tokens: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CheckModel {
    /// `provider/model`; without it, the `default_model` setting.
    pub model: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ModelStatus {
    /// The provider answered just now, and has the model.
    pub ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Models {
    /// Each as `provider/model`.
    pub models: Vec<String>,
    /// One for each provider that could not be asked.
    pub errors: Vec<Error>,
}
