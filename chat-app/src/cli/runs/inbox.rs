use clap::{Args, Subcommand};
use mountbus::{
    Client, Result,
    protocol::{
        inbox::{self, Acknowledge, Escalation},
        runs::short_id,
    },
};

use super::Scope;
use crate::cli::output::{local_time, print_table};

#[derive(Args)]
pub struct Inbox {
    #[command(flatten)]
    scope: Scope,
    #[command(subcommand)]
    action: Option<InboxAction>,
}

#[derive(Subcommand)]
enum InboxAction {
    /// Mark an escalation as seen. It resumes nothing
    Ack {
        /// The escalation's id, which `mountbus inbox` lists
        escalation: String,
    },
}

impl Inbox {
    pub async fn run(self, client: &Client) -> Result<()> {
        let heading = ["ESCALATION", "TIME", "PROJECT", "STATE", "ABOUT"];
        if let Some(InboxAction::Ack { escalation }) = self.action {
            let seen = client
                .ask(inbox::MOUNT, inbox::ACKNOWLEDGE, Acknowledge { escalation_id: escalation })
                .await?;
            return self.scope.show(&seen, || print_table(heading, [escalation_row(&seen)]));
        }
        let list =
            inbox::List { project: self.scope.project.clone(), cursor: None, limit: Some(self.scope.limit) };
        let page = client.ask(inbox::MOUNT, inbox::LIST, list).await?;
        self.scope.show(&page, || print_table(heading, page.escalations.iter().map(escalation_row)))
    }
}

fn escalation_row(Escalation { escalation_id, about, at, acknowledged_at }: &Escalation) -> [String; 5] {
    let state = if acknowledged_at.is_some() { "seen" } else { "open" };
    let text = about
        .detail
        .lines()
        .next()
        .map_or_else(|| about.title.clone(), |why| format!("{}: {why}", about.title));
    [
        short_id(escalation_id).into(),
        local_time(*at),
        about.project.clone().unwrap_or_default(),
        state.into(),
        text,
    ]
}
