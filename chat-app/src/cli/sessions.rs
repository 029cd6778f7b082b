use clap::{Args, Subcommand};
use jiff::{Timestamp, tz::TimeZone};
use mountbus::{
    Client, Mount, Result,
    protocol::{
        SessionId,
        sessions::{self, Delete, Fork, List, MOUNT, Rename, Session},
    },
};

use super::output::{note, print, print_json, print_table};

#[derive(Args)]
pub struct Sessions {
    /// Only sessions aimed at this mount
    #[arg(long, short, value_name = "M")]
    mount: Option<Mount>,
    /// How many to list, the most recent first
    #[arg(long, short = 'n', default_value_t = 50)]
    limit: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Give a session another title
    Rename { session: SessionId, title: String },
    /// Copy a session, and print the copy's id
    Fork {
        session: SessionId,
        /// Keep only the first turns
        #[arg(long, value_name = "N")]
        turns: Option<u32>,
    },
    /// Erase a session from the disk for good
    Delete { session: SessionId },
}

impl Sessions {
    pub async fn run(self, client: &mut Client) -> Result<()> {
        match self.action {
            None => self.list(client).await,
            Some(Action::Rename { session, title }) => {
                client.ask(MOUNT, sessions::RENAME, Rename { session_id: session, title }).await.map(drop)
            }
            Some(Action::Delete { session }) => {
                client.ask(MOUNT, sessions::DELETE, Delete { session_id: session }).await.map(drop)
            }
            Some(Action::Fork { session, turns }) => {
                let fork = client.ask(MOUNT, sessions::FORK, Fork { session_id: session, turns }).await?;
                print(&format!("{}\n", fork.session_id))
            }
        }
    }

    async fn list(self, client: &mut Client) -> Result<()> {
        let (mut query, mut listed) = (List { target_key: self.mount, ..List::default() }, Vec::new());
        while listed.len() < self.limit {
            let page = client
                .ask(MOUNT, sessions::LIST, List { limit: Some(self.limit - listed.len()), ..query.clone() })
                .await?;
            listed.extend(page.sessions);
            query.cursor = page.next;
            if query.cursor.is_none() {
                break;
            }
        }
        let zone = TimeZone::system();
        let row = |Session { session_id, updated_at, turns, target_key, title, .. }| {
            let updated =
                zone.to_datetime(Timestamp::from_millisecond(updated_at as i64).unwrap_or_default());
            [
                session_id.to_string(),
                updated.strftime("%Y-%m-%d %H:%M").to_string(),
                turns.to_string(),
                target_key.to_string(),
                title,
            ]
        };
        if self.json {
            print_json(&listed)?;
        } else {
            print_table(["SESSION", "UPDATED", "TURNS", "TARGET", "TITLE"], listed.into_iter().map(row))?;
        }
        if query.cursor.is_some() {
            note("There are more; raise --limit.");
        }
        Ok(())
    }
}
