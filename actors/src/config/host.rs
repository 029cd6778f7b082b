//! The tools that act on this machine. Each is off until it is enabled.

use std::{num::NonZeroU32, path::PathBuf};

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::forms::{full_path, spelled};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Host {
    pub files: Files,
    pub shell: Shell,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    #[serde(deserialize_with = "spelled")]
    pub enabled: bool,
    #[serde(deserialize_with = "folders")]
    pub roots: Vec<PathBuf>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shell {
    #[serde(deserialize_with = "spelled")]
    pub enabled: bool,
    pub program: String,
    #[serde(deserialize_with = "folder")]
    pub cwd: Option<PathBuf>,
    #[serde(deserialize_with = "spelled")]
    pub timeout_secs: NonZeroU32,
}

impl Default for Shell {
    fn default() -> Self {
        let timeout_secs = NonZeroU32::new(120).expect("not zero");
        Self { enabled: false, program: "bash".into(), cwd: None, timeout_secs }
    }
}

pub fn folder<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PathBuf>, D::Error> {
    full_path(&String::deserialize(deserializer)?).map(Some).map_err(de::Error::custom)
}

/// A list, or just one.
fn folders<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    let typed = match Value::deserialize(deserializer)? {
        Value::String(one) => vec![one],
        list => Vec::deserialize(list).map_err(de::Error::custom)?,
    };
    typed.iter().map(|typed| full_path(typed).map_err(de::Error::custom)).collect()
}
