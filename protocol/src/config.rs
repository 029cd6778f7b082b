//! `system.config` holds the settings. Its events are [`Changed`].

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Op};

pub const MOUNT: &str = "system.config";

pub const GET: Op<Get, Value> = Op::new("get");
pub const SET: Op<Set, Changed> = Op::new("set");
pub const LIST: Op<(), Listing> = Op::new("list");

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Get {
    /// A dotted key, such as `providers.work.base_url`. Without it, every setting.
    pub key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Set {
    pub key: String,
    /// Null removes the key from the file.
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Changed {
    /// The keys whose value in force has changed.
    pub keys: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Listing {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub settings: Vec<Setting>,
    /// What is wrong with the file as it is now. The last good settings stay in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Error>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Setting {
    pub key: String,
    pub value: Value,
    pub source: Source,
    /// The environment variable that it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
}

/// Where a value came from. Each overrides those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Default,
    /// A provider's usual key variable, used because no setting names a provider.
    Detected,
    /// The host program's code.
    Host,
    File,
    Environment,
}
