use clap::Subcommand;
use mountbus::{
    Client, Code, Error, Result,
    protocol::plans::{self, ApprovePlan, ChangePlan, EditPlan, MOUNT, NamedPlan},
};

use super::{
    input::read_if_dash,
    output::{local_time, print, print_json, print_table},
    parsing::Family,
};

pub type Plans = Family<Action>;

#[derive(Subcommand)]
pub enum Action {
    /// Show each of its changes as a diff
    Show {
        /// The plan's id, which `mountbus plans` lists
        plan: String,
    },
    /// Apply it, whole or not at all
    Approve {
        /// The plan's id, which `mountbus plans` lists
        plan: String,
    },
    /// Settle it without applying it
    Reject {
        /// The plan's id, which `mountbus plans` lists
        plan: String,
    },
    /// Replace its changes with a JSON list of {"key", "value"}; without one, print its own
    Edit {
        /// The plan's id, which `mountbus plans` lists
        plan: String,
        /// `-` reads it from standard input
        changes: Option<String>,
    },
}

impl Plans {
    pub fn read_input(&mut self) -> Result<()> {
        match &mut self.action {
            Some(Action::Edit { changes: Some(changes), .. }) => read_if_dash(changes),
            _ => Ok(()),
        }
    }

    pub async fn run(self, client: &Client) -> Result<()> {
        let plan = match self.action {
            None => return list(client, self.json).await,
            Some(Action::Edit { plan, changes: None }) => {
                return print_json(
                    &client.ask(MOUNT, plans::GET, NamedPlan { plan_id: plan }).await?.edits(),
                );
            }
            Some(Action::Edit { plan, changes: Some(changes) }) => {
                let changes = serde_json::from_str(&changes).map_err(|cause| {
                    Error::new(
                        Code::BadPayload,
                        format_args!("the changes are not a JSON list of keys and values: {cause}"),
                    )
                })?;
                client.ask(MOUNT, plans::EDIT, EditPlan { plan_id: plan, changes }).await
            }
            Some(Action::Show { plan }) => client.ask(MOUNT, plans::GET, NamedPlan { plan_id: plan }).await,
            Some(Action::Reject { plan }) => {
                client.ask(MOUNT, plans::REJECT, NamedPlan { plan_id: plan }).await
            }
            Some(Action::Approve { plan }) => {
                client.ask(MOUNT, plans::APPROVE, ApprovePlan { plan_id: plan, revision: None }).await
            }
        }?;
        if self.json {
            return print_json(&plan);
        }
        let diffs: Vec<_> = plan.changes.into_iter().map(|change| change.diff).collect();
        print(&format!("{} ({})\n\n{}", plan.title, plan.state, diffs.join("\n")))
    }
}

async fn list(client: &Client, json: bool) -> Result<()> {
    let plans = client.ask(MOUNT, plans::LIST, ()).await?.plans;
    if json {
        return print_json(&plans);
    }
    let row =
        |ChangePlan { plan_id, state, at, title, .. }| [plan_id, state.to_string(), local_time(at), title];
    print_table(["PLAN", "STATE", "PROPOSED", "TITLE"], plans.into_iter().map(row))
}
