//! `system.inference` reaches the models.

use std::{fmt, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Activity, Error, Op, StreamOp};

pub const MOUNT: &str = "system.inference";

pub const COMPLETE: StreamOp<Completion, Chosen, Activity> = Op::new("complete");
pub const STATUS: Op<CheckModel, ModelStatus> = Op::new("status.get");
pub const MODELS: Op<(), Models> = Op::new("models.list");

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Completion {
    /// `provider/model`; without it, the `default_model` setting.
    pub model: Option<String>,
    pub messages: Vec<Message>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    pub role: Role,
    pub text: Arc<str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

impl Message {
    pub fn new(role: Role, text: impl Into<Arc<str>>) -> Self {
        Self { role, text: text.into(), images: Vec::new() }
    }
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
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Chosen {
    /// `provider/model`.
    pub model: String,
    /// How the model was chosen, when no setting named it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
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
