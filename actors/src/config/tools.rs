//! What a model may reach, and what needs a person.

use std::num::NonZeroU32;

use mountbus_protocol::Pattern;
use serde::{Deserialize, Serialize};

use super::forms::{list, spelled};

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tools {
    /// Offered in every turn, beside the target's ops.
    #[serde(deserialize_with = "list")]
    pub mounts: Vec<Pattern>,
    #[serde(deserialize_with = "spelled")]
    pub max_steps: NonZeroU32,
    /// How much of one result the model is shown.
    #[serde(deserialize_with = "spelled")]
    pub max_output_bytes: NonZeroU32,
}

impl Default for Tools {
    fn default() -> Self {
        Self {
            // Nothing is mounted at these until a person sets it up for the agent.
            mounts: ["mcp.*", "host.files", "host.shell"]
                .map(|pattern| pattern.parse().expect("a valid pattern"))
                .into(),
            max_steps: NonZeroU32::new(24).expect("not zero"),
            max_output_bytes: NonZeroU32::new(32 << 10).expect("not zero"),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    #[serde(deserialize_with = "list")]
    pub allow: Vec<Pattern>,
    #[serde(deserialize_with = "list")]
    pub ask: Vec<Pattern>,
    #[serde(deserialize_with = "list")]
    pub never: Vec<Pattern>,
}
