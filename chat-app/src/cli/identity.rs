use clap::Subcommand;
use mountbus::{
    Client, Result,
    protocol::{
        identity::{self, Greet, Level, MOUNT, Preset, Standing, Trait},
        sessions::{self, Named, Read},
    },
};

use super::{
    environment::own_model,
    output::{note, print, print_json, print_table},
    parsing::{Family, named},
    projects::for_new_chat,
};

pub type Identity = Family<Action>;

#[derive(Subcommand)]
pub enum Action {
    /// Take the first-run step, or change some of its answers
    Set {
        /// The default agent's name
        #[arg(long, value_name = "NAME")]
        agent_name: Option<String>,
        /// balanced, friendly, direct, mentor or professional. It drops the earlier overrides
        #[arg(long, value_parser = named::<Preset>)]
        preset: Option<Preset>,
        /// Overrides the preset: warmth, formality, detail or humour, at low, medium or high
        #[arg(long = "trait", value_name = "TRAIT=LEVEL", value_delimiter = ',', value_parser = leveled)]
        overrides: Vec<(Trait, Level)>,
        /// What the agents call you
        #[arg(long, value_name = "NAME")]
        user_name: Option<String>,
        /// What you know, such as "expert in SQL, new to Rust"
        #[arg(long, value_name = "TEXT")]
        expertise: Option<String>,
    },
    /// Print the agent's greeting, if it has not greeted you yet
    Greet,
    /// Clear the identity, so that the first run and the greeting come again
    Reset,
}

fn leveled(typed: &str) -> serde_json::Result<(Trait, Level)> {
    let (name, level) = typed.split_once('=').unwrap_or((typed, ""));
    Ok((named(name)?, named(level)?))
}

impl Identity {
    pub async fn run(self, client: &Client) -> Result<()> {
        let standing = match self.action {
            None => client.ask(MOUNT, identity::GET, ()).await?,
            Some(Action::Greet) => return greet(client).await,
            Some(Action::Reset) => client.ask(MOUNT, identity::RESET, ()).await?,
            Some(Action::Set { agent_name, preset, overrides, user_name, expertise }) => {
                let old = client.ask(MOUNT, identity::GET, ()).await?.identity.unwrap_or_default();
                let new = identity::Identity {
                    agent_name: agent_name.unwrap_or(old.agent_name),
                    preset: preset.unwrap_or(old.preset),
                    overrides: old
                        .overrides
                        .into_iter()
                        .filter(|_| preset.is_none())
                        .chain(overrides)
                        .collect(),
                    user_name: user_name.unwrap_or(old.user_name),
                    expertise: expertise.unwrap_or(old.expertise),
                };
                client.ask(MOUNT, identity::SET, new).await?
            }
        };
        if self.json { print_json(&standing) } else { show(standing) }
    }
}

fn show(Standing { stage, identity }: Standing) -> Result<()> {
    let Some(identity) = identity else {
        note("No identity is set. `mountbus identity set --help` shows how to set one.");
        return Ok(());
    };
    let traits: Vec<_> = identity.traits().iter().map(|(name, level)| format!("{name}={level}")).collect();
    let rows = [
        ("agent name", identity.agent_name),
        ("preset", identity.preset.to_string()),
        ("traits", traits.join(", ")),
        ("user name", identity.user_name),
        ("expertise", identity.expertise),
        ("first run", stage.to_string()),
    ];
    print_table(["IDENTITY", ""], rows.map(|(name, value)| [name.to_owned(), value]))
}

async fn greet(client: &Client) -> Result<()> {
    let greet = Greet { project: for_new_chat(client, None).await?, model: own_model(client).await? };
    let Some(session_id) = client.ask(MOUNT, identity::GREET, greet).await?.session_id else {
        note("No greeting is due. It comes once, after `mountbus identity set`.");
        return Ok(());
    };
    let read = Read::whole(session_id.clone());
    let messages = client.ask(sessions::MOUNT, sessions::TRANSCRIPT, read).await?.messages;
    messages.first().map_or(Ok(()), |greeting| print(&format!("{}\n", greeting.text.trim_end())))?;
    note(format_args!("session {session_id}"));
    client.ask(sessions::MOUNT, sessions::MARK_READ, Named { session_id }).await.map(drop)
}
