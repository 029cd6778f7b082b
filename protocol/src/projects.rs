//! `system.projects` keeps each user's projects. Its events are [`Change`]s.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op, SessionId,
    sessions::{Session, yes},
};

pub const MOUNT: &str = "system.projects";

pub const LIST: Op<(), Projects> = Op::new("list");
pub const GET: Op<Named, Project> = Op::new("get");
pub const CREATE: Op<Instructed, Project> = Op::new("create");
pub const INSTRUCT: Op<Instructed, Project> = Op::new("instruct");
pub const SWITCH: Op<Switch, Projects> = Op::new("switch");
pub const ARCHIVE: Op<Archive, Project> = Op::new("archive");
pub const PAUSE: Op<Pause, Project> = Op::new("pause");
pub const BIND: Op<Bind, Session> = Op::new("bind");

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    /// As it was first typed. It matches in any letter case.
    pub name: String,
    /// Part of the system prompt of each of its sessions.
    pub instructions: String,
    /// Its sessions can be read, and take no prompt.
    pub archived: bool,
    /// Its runs are held. Its chats go on.
    pub paused: bool,
    pub created_at: u64,
}

/// What two spellings of one project's name have in common.
pub fn folded(name: &str) -> String {
    name.trim().to_lowercase()
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Projects {
    /// In the order of their names.
    pub projects: Vec<Project>,
    /// The one that the user has switched to, in which their clients start new chats.
    pub current: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "NamedProject")]
pub struct Named {
    pub name: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "InstructedProject")]
pub struct Instructed {
    pub name: String,
    #[serde(default)]
    pub instructions: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "SwitchProject")]
pub struct Switch {
    /// Without it, new chats are scratch threads.
    pub name: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ArchiveProject")]
pub struct Archive {
    pub name: String,
    /// False restores it.
    #[serde(default = "yes")]
    pub archived: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "PauseProject")]
pub struct Pause {
    pub name: String,
    /// False resumes it.
    #[serde(default = "yes")]
    pub paused: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "BindSession")]
pub struct Bind {
    pub name: String,
    pub session_id: SessionId,
}

/// Sent only to the project's user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProjectChange")]
pub struct Change {
    /// Absent when only the current project has changed.
    pub name: Option<String>,
}
