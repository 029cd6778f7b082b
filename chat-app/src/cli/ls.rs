use clap::Args;
use mountbus::{
    Client, Mount, Result,
    protocol::{
        builtin::PING,
        mounts::{self, Entry, List},
    },
};

use super::output::{print_json, print_table};

#[derive(Args)]
pub struct Ls {
    /// Only this mount and those beneath it
    mount: Option<Mount>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Ls {
    pub async fn run(self, client: &Client) -> Result<()> {
        let (mut query, mut entries) =
            (List { under: self.mount, limit: Some(usize::MAX), ..List::default() }, Vec::new());
        loop {
            let page = client.ask(mounts::MOUNT, mounts::LIST, query.clone()).await?;
            entries.extend(page.mounts);
            query.cursor = page.next;
            if query.cursor.is_none() {
                break;
            }
        }
        if let Some(unknown) = query.under.filter(|_| entries.is_empty()) {
            // Its error names the nearest mounts.
            client.ask(&unknown, PING, ()).await?;
        }
        if self.json {
            return print_json(&entries);
        }
        let row = |entry: Entry| {
            let place = entry.place().unwrap_or_else(|| "here".into());
            let Entry { mount, component_class, description, health, counters, .. } = entry;
            let [calls, errors, restarts] =
                [counters.calls, counters.errors, counters.restarts.into()].map(|count| count.to_string());
            let about = health.detail.unwrap_or(description).lines().next().unwrap_or_default().into();
            [
                mount.to_string(),
                component_class,
                format!("{:?}", health.status).to_lowercase(),
                calls,
                errors,
                restarts,
                place,
                about,
            ]
        };
        print_table(
            ["MOUNT", "CLASS", "STATUS", "CALLS", "ERRORS", "RESTARTS", "WHERE", "ABOUT"],
            entries.into_iter().map(row),
        )
    }
}
