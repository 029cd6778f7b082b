//! Which agents have their messages sorted into topics.

use mountbus_protocol::{Mount, agents};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::forms::list;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Topics {
    #[serde(deserialize_with = "only_agents")]
    pub agents: Vec<Mount>,
}

fn only_agents<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Mount>, D::Error> {
    let mounts: Vec<Mount> = list(deserializer)?;
    match mounts.iter().find(|mount| !crate::agents::history::is_agent(mount)) {
        Some(other) => {
            Err(de::Error::custom(format_args!("{other} is no agent; name {} or agents.NAME", agents::MOUNT)))
        }
        None => Ok(mounts),
    }
}
