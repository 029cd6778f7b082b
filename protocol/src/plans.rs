//! `system.plans` holds proposed changes to agents, teams and tasks. Its events are the [`NamedPlan`] that has changed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Mount, Op, config::Changed, display::display_as_serialised};

pub const MOUNT: &str = "system.plans";

pub const DEFINITIONS: Op<(), Value> = Op::new("definitions");
pub const CHANGE: Op<Edit, Changed> = Op::new("change");
pub const PROPOSE: Op<ProposePlan, ProposedPlan> = Op::new("propose");
pub const GET: Op<NamedPlan, ChangePlan> = Op::new("get");
pub const LIST: Op<(), Plans> = Op::new("list");
pub const EDIT: Op<EditPlan, ChangePlan> = Op::new("edit");
pub const APPROVE: Op<ApprovePlan, ChangePlan> = Op::new("approve");
pub const REJECT: Op<NamedPlan, ChangePlan> = Op::new("reject");

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    /// `agents.NAME`, `teams.NAME`, `tasks.NAME` or `grants`, or one setting in it, such as `agents.NAME.persona`.
    pub key: String,
    /// It replaces all that is at the key. Null removes that.
    pub value: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ProposePlan {
    /// What the changes are for, in a line.
    pub title: String,
    pub changes: Vec<Edit>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProposedPlan {
    pub plan_id: String,
    pub status: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangePlan {
    pub plan_id: String,
    pub title: String,
    pub state: PlanState,
    /// It counts up with each edit.
    pub revision: u32,
    /// The agent that proposed it, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<Mount>,
    pub at: u64,
    pub changes: Vec<PlannedChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlanState {
    Waiting,
    Applied,
    Rejected,
}

/// To one agent, team or task, or to the grants. Null is none.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PlannedChange {
    pub key: String,
    pub before: Value,
    pub after: Value,
    /// All of both, as TOML. Each line starts with `+`, `-` or a space, and invisible characters are escaped.
    pub diff: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Plans {
    /// The newest first.
    pub plans: Vec<ChangePlan>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NamedPlan {
    pub plan_id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EditPlan {
    pub plan_id: String,
    /// In place of all its changes.
    pub changes: Vec<Edit>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApprovePlan {
    pub plan_id: String,
    /// The one that was read. If the plan has been edited since, it is not applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<u32>,
}

impl ChangePlan {
    /// What an edit that changes nothing would send.
    pub fn edits(&self) -> Vec<Edit> {
        self.changes
            .iter()
            .map(|change| Edit { key: change.key.clone(), value: change.after.clone() })
            .collect()
    }
}

display_as_serialised!(PlanState);
