use clap::{Args, Subcommand};

use mountbus::{
    Client, Mount, Result,
    protocol::{
        SessionId,
        sessions::{self, Close, Fork, Hit, List, MOUNT, Named, Rename, Search, Session},
    },
};

use super::output::{local_time, note, print, print_json, print_table};

#[derive(Args)]
pub struct Sessions {
    /// Only sessions aimed at this mount
    #[arg(long, short, value_name = "M", global = true)]
    mount: Option<Mount>,
    /// Only sessions in this project; with "", only scratch threads
    #[arg(long, short, global = true)]
    project: Option<String>,
    /// How many to list, the most recent first
    #[arg(long, short = 'n', default_value_t = 50, global = true)]
    limit: usize,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the sessions that hold all these words, and then those that are close in meaning
    Search {
        /// The words, in any letter case
        #[arg(required = true)]
        words: Vec<String>,
    },
    /// Give a session another title
    Rename {
        /// The session's id, which `mountbus sessions` lists
        session: SessionId,
        /// The new title
        title: String,
    },
    /// Copy a session, and print the copy's id
    Fork {
        /// The session's id, which `mountbus sessions` lists
        session: SessionId,
        /// Keep only the first turns
        #[arg(long, value_name = "N")]
        turns: Option<u32>,
    },
    /// Stop a session from taking prompts
    Close {
        /// The session's id, which `mountbus sessions` lists
        session: SessionId,
    },
    /// Let a closed session take prompts again
    Reopen {
        /// The session's id, which `mountbus sessions` lists
        session: SessionId,
    },
    /// Erase a session from the disk for good
    Delete {
        /// The session's id, which `mountbus sessions` lists
        session: SessionId,
    },
}

impl Sessions {
    pub async fn run(mut self, client: &Client) -> Result<()> {
        match self.action.take() {
            None => self.list(client, None).await,
            Some(Action::Search { words }) => self.list(client, Some(words.join(" "))).await,
            Some(Action::Rename { session, title }) => {
                client.ask(MOUNT, sessions::RENAME, Rename { session_id: session, title }).await.map(drop)
            }
            Some(Action::Close { session }) => client
                .ask(MOUNT, sessions::CLOSE, Close { session_id: session, closed: true })
                .await
                .map(drop),
            Some(Action::Reopen { session }) => client
                .ask(MOUNT, sessions::CLOSE, Close { session_id: session, closed: false })
                .await
                .map(drop),
            Some(Action::Delete { session }) => {
                client.ask(MOUNT, sessions::DELETE, Named { session_id: session }).await.map(drop)
            }
            Some(Action::Fork { session, turns }) => {
                let fork = client
                    .ask(MOUNT, sessions::FORK, Fork { session_id: session, turns, ephemeral: false })
                    .await?;
                print(&format!("{}\n", fork.session_id))
            }
        }
    }

    /// Each row ends in the session's title, or in a search, the text that was found.
    async fn list(self, client: &Client, query: Option<String>) -> Result<()> {
        let (mut cursor, mut rows) = (None, Vec::new());
        while rows.len() < self.limit {
            let (target_key, project) = (self.mount.clone(), self.project.clone());
            let among = List { target_key, project, cursor, limit: Some(self.limit - rows.len()) };
            cursor = if let Some(query) = query.clone() {
                let found = client.ask(MOUNT, sessions::SEARCH, Search { query, among }).await?;
                rows.extend(found.hits.into_iter().map(|Hit { session, snippet, .. }| (snippet, session)));
                let related = found.related.into_iter().take(self.limit.saturating_sub(rows.len()));
                rows.extend(
                    related.map(|Hit { session, snippet, .. }| (format!("(by meaning) {snippet}"), session)),
                );
                if found.is_behind {
                    note(
                        "Some conversations cannot be found by meaning yet. They are read while mountbus runs.",
                    );
                }
                found.next
            } else {
                let page = client.ask(MOUNT, sessions::LIST, among).await?;
                if rows.is_empty() && !page.down.is_empty() {
                    note(format_args!(
                        "Some may be missing, on nodes that are down: {}.",
                        page.down.join(", ")
                    ));
                }
                rows.extend(page.sessions.into_iter().map(|session| (session.title.clone(), session)));
                page.next
            };
            if cursor.is_none() {
                break;
            }
        }

        let row = |(text, Session { session_id, updated_at, turns, target_key, .. })| {
            [session_id.to_string(), local_time(updated_at), turns.to_string(), target_key.to_string(), text]
        };
        if self.json {
            print_json(&rows.iter().map(|(_, session)| session).collect::<Vec<_>>())?;
        } else {
            let last = if query.is_some() { "FOUND" } else { "TITLE" };
            print_table(["SESSION", "UPDATED", "TURNS", "TARGET", last], rows.into_iter().map(row))?;
        }
        if cursor.is_some() {
            note("There may be more; raise --limit.");
        }
        Ok(())
    }
}
