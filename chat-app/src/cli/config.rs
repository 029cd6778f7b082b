use clap::Subcommand;
use mountbus::{
    Client, Result,
    protocol::config::{GET, Get, LIST, MOUNT, SET, Set, Setting},
};
use serde_json::Value;

use super::{
    input::read_if_dash,
    output::{note, print, print_json, print_table},
    parsing::Family,
};

pub type Config = Family<Action>;

#[derive(Subcommand)]
pub enum Action {
    /// Show every setting, and where its value came from (the default)
    List,
    /// Print one setting
    Get {
        /// A dotted name, such as default_model or providers.work.base_url
        key: String,
    },
    /// Write one setting to config.toml
    Set {
        /// A dotted name, such as default_model or providers.work.base_url
        key: String,
        /// Text, or JSON. A - stands for standard input, which keeps a key out of the shell's history
        value: String,
    },
    /// Remove a setting, or a whole table, from config.toml
    Unset {
        /// A dotted name, such as default_model or providers.work.base_url
        key: String,
    },
}

impl Config {
    pub fn read_input(&mut self) -> Result<()> {
        match &mut self.action {
            Some(Action::Set { value, .. }) => read_if_dash(value),
            _ => Ok(()),
        }
    }

    pub async fn run(self, client: &Client) -> Result<()> {
        let (key, value) = match self.action.unwrap_or(Action::List) {
            Action::List => return list(client, self.json).await,
            Action::Get { key } => {
                return match client.ask(MOUNT, GET, Get { key: Some(key) }).await? {
                    Value::String(text) if !self.json => print(&(text + "\n")),
                    value => print_json(&value),
                };
            }
            // A key may be all digits.
            Action::Set { key, value } if holds_text(&key) => (key, value.into()),
            Action::Set { key, value } => (key, serde_json::from_str(&value).unwrap_or(Value::String(value))),
            Action::Unset { key } => (key, Value::Null),
        };
        client.ask(MOUNT, SET, Set { key, value }).await.map(drop)
    }
}

fn holds_text(key: &str) -> bool {
    let key = key.to_lowercase();
    key.ends_with("api_key") || [".env.", ".headers.", ".oauth.client_"].iter().any(|part| key.contains(part))
}

async fn list(client: &Client, json: bool) -> Result<()> {
    let listing = client.ask(MOUNT, LIST, ()).await?;
    if json {
        print_json(&listing)?;
    } else {
        let row = |Setting { key, value, source, variable }| {
            let source = format!("{source:?} {}", variable.unwrap_or_default());
            [
                key,
                source[..1].to_lowercase() + &source[1..],
                if value.is_null() { "(not set)".into() } else { value.to_string() },
            ]
        };
        print_table(["KEY", "FROM", "VALUE"], listing.settings.into_iter().map(row))?;
        note(format_args!(
            "The file is {}. The environment overrides it.",
            listing.file.as_deref().unwrap_or("in memory")
        ));
    }
    listing.problem.map_or(Ok(()), Err)
}
