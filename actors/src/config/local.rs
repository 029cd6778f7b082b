//! The settings of the built-in models.

use std::num::NonZeroU32;

use serde::{Deserialize, Deserializer, Serialize, de};
use url::Url;

use super::{
    Secret,
    forms::{base_url, spelled},
};

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Local {
    /// 0 stands for one on each core.
    #[serde(deserialize_with = "spelled")]
    pub threads: usize,
    #[serde(deserialize_with = "spelled")]
    pub context_tokens: NonZeroU32,
    #[serde(deserialize_with = "spelled")]
    pub max_reply_tokens: NonZeroU32,
    #[serde(deserialize_with = "temperature")]
    pub temperature: f64,
    #[serde(deserialize_with = "spelled")]
    pub thinking: bool,
    /// 0 stands for all that is free.
    #[serde(deserialize_with = "spelled")]
    pub max_memory_mb: u32,
    #[serde(deserialize_with = "spelled")]
    pub idle_secs: u32,
    #[serde(deserialize_with = "base_url")]
    pub hub: Url,
    pub hub_token: Option<Secret>,
}

impl Default for Local {
    fn default() -> Self {
        Self {
            threads: 0,
            context_tokens: NonZeroU32::new(32_768).expect("not zero"),
            max_reply_tokens: NonZeroU32::new(8192).expect("not zero"),
            temperature: 0.6,
            thinking: true,
            max_memory_mb: 0,
            idle_secs: 300,
            hub: Url::parse("https://huggingface.co").expect("a valid address"),
            hub_token: None,
        }
    }
}

fn temperature<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Some(spelled(deserializer)?)
        .filter(|value| (0.0..=2.0).contains(value))
        .ok_or_else(|| de::Error::custom("it must be from 0 to 2"))
}
