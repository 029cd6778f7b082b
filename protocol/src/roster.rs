//! `system.roster` says who does what. Each named agent is also a mount, `agents.NAME`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Mount, Op, Pattern, Result};

pub const MOUNT: &str = "system.roster";

pub const LIST: Op<(), Roster> = Op::new("list");
/// An op of `agents.NAME`.
pub const PROFILE: Op<(), Profile> = Op::new("profile");

pub fn mount_of(name: &str) -> Result<Mount> {
    Mount::parse("agents")?.child(name)
}

pub fn name_of(agent: &Mount) -> Option<&str> {
    agent.strip_prefix("agents.")
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Roster {
    pub agents: Vec<Member>,
    pub teams: Vec<Team>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "RosterMember")]
pub struct Member {
    pub name: String,
    pub mount: Mount,
    pub roles: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// Without it, `default_model` answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// All that is granted to it, to its roles, to its team and to everyone.
    pub may_use: Vec<Pattern>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Team {
    pub name: String,
    pub description: String,
    pub members: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "AgentProfile")]
pub struct Profile {
    #[serde(flatten)]
    pub member: Member,
    pub persona: String,
}
