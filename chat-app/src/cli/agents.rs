use clap::{Args, Subcommand};
use mountbus::{
    Client, Code, Error, Mount, Result,
    protocol::{
        Pattern,
        config::{self, Get, Set},
        roster::{self, MOUNT, Member},
    },
};
use serde_json::{Value, json};

use super::{
    input::read_if_dash,
    output::{note, print_json, print_table},
    parsing::Family,
};

pub type Agents = Family<Action>;

#[derive(Subcommand)]
pub enum Action {
    /// Make an agent, or change one. A blank value removes that setting
    Set {
        /// It will be mounted at agents.NAME
        name: String,
        /// What it does; several are separated by commas
        #[arg(long)]
        role: Option<String>,
        /// Who it is, and how it speaks. A - stands for standard input
        #[arg(long, value_name = "TEXT")]
        persona: Option<String>,
        /// Its model, in place of the default one
        #[arg(long, value_name = "PROVIDER/MODEL")]
        model: Option<String>,
        /// Its team, whose grants it shares
        #[arg(long)]
        team: Option<String>,
    },
    /// Print an agent's profile, as JSON
    Show {
        /// The agent's name, which `mountbus agents` lists
        name: String,
    },
    /// Remove an agent; its chats stay readable
    Remove {
        /// The agent's name, which `mountbus agents` lists
        name: String,
    },
    /// Let agents use mounts
    Grant(Grant),
    /// Take a grant back
    Revoke(Grant),
}

#[derive(Args)]
pub struct Grant {
    /// Such as `shop.*` or `shop.orders:backlog`
    #[arg(required = true, value_name = "PATTERN", value_delimiter = ',')]
    patterns: Vec<Pattern>,
    #[command(flatten)]
    to: Grantee,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Grantee {
    /// To one agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// To each agent with this role
    #[arg(long)]
    role: Option<String>,
    /// To each agent in this team
    #[arg(long)]
    team: Option<String>,
    /// To every agent, the default one too
    #[arg(long)]
    everyone: bool,
}

impl Agents {
    pub fn read_input(&mut self) -> Result<()> {
        match &mut self.action {
            Some(Action::Set { persona: Some(persona), .. }) => read_if_dash(persona),
            _ => Ok(()),
        }
    }

    pub async fn run(self, client: &Client) -> Result<()> {
        let change = match self.action {
            None => return list(client, self.json).await,
            Some(Action::Show { name }) => {
                return print_json(&client.ask(&mount(&name)?, roster::PROFILE, ()).await?);
            }
            Some(Action::Set { name, role, persona, model, team }) => {
                let given = [("role", role), ("persona", persona), ("model", model), ("team", team)];
                let mut fields: Vec<_> =
                    given.into_iter().filter_map(|(key, text)| Some((key, text?))).collect();
                let (agent, roster) = (mount(&name)?, client.ask(MOUNT, roster::LIST, ()).await?);
                if !roster.agents.iter().any(|known| known.mount == agent) {
                    fields.push(("mounts", String::new()));
                }
                edit(&agent, fields)
            }
            Some(Action::Remove { name }) => Set { key: mount(&name)?.to_string(), value: Value::Null },
            Some(Action::Grant(grant)) => grant.change(client, true).await?,
            Some(Action::Revoke(grant)) => grant.change(client, false).await?,
        };
        client.ask(config::MOUNT, config::SET, change).await.map(drop)
    }
}

/// From its name, or its whole mount. That is also the key of its settings.
pub fn mount(typed: &str) -> Result<Mount> {
    let typed = Mount::parse(typed)?;
    let name = roster::name_of(&typed).unwrap_or(&typed);
    if name.contains('.') {
        return Err(Error::new(Code::BadMount, "an agent's name has only letters a-z, digits, _ and -"));
    }
    roster::mount_of(name)
}

/// A blank field is removed from the file. Blank `mounts` stay, so that even a bare agent has its table.
pub fn edit<'a>(agent: &Mount, fields: impl IntoIterator<Item = (&'a str, String)>) -> Set {
    let field = |(key, text): (&'a str, String)| match text.trim() {
        text if key == "mounts" => {
            (key, text.split(',').map(str::trim).filter(|pattern| !pattern.is_empty()).collect())
        }
        "" => (key, Value::Null),
        text => (key, json!(text)),
    };
    Set { key: agent.to_string(), value: fields.into_iter().map(field).collect() }
}

impl Grant {
    async fn change(self, client: &Client, is_granting: bool) -> Result<Set> {
        let key = match self.to {
            Grantee { agent: Some(name), .. } => {
                format!("{}.mounts", client.ask(&mount(&name)?, roster::PROFILE, ()).await?.member.mount)
            }
            Grantee { role: Some(role), .. } => format!("grants.roles.{}", role.trim()),
            Grantee { team: Some(team), .. } => format!("teams.{}.mounts", team.trim()),
            Grantee { .. } => "grants.everyone".into(),
        };
        let mut granted: Vec<Pattern> =
            match client.ask(config::MOUNT, config::GET, Get { key: Some(key.clone()) }).await {
                Err(unset) if unset.code == Code::BadPayload => Vec::new(),
                listed => serde_json::from_value(listed?).map_err(Error::failed)?,
            };
        if let Some(missing) = self.patterns.iter().find(|pattern| !is_granting && !granted.contains(pattern))
        {
            let message = format!("`{key}` does not hold `{missing}`; `mountbus config` shows every grant");
            return Err(Error::new(Code::BadPayload, message));
        }
        granted.retain(|pattern| !self.patterns.contains(pattern));
        granted.extend(self.patterns.into_iter().filter(|_| is_granting));
        Ok(Set { key, value: json!(granted) })
    }
}

async fn list(client: &Client, json: bool) -> Result<()> {
    let roster = client.ask(MOUNT, roster::LIST, ()).await?;
    if json {
        return print_json(&roster);
    }
    if roster.agents.is_empty() {
        note("There are no named agents. `mountbus agents set NAME --role ROLE` makes one.");
        return Ok(());
    }
    let row = |Member { mount, roles, team, model, may_use, .. }| {
        let may_use = may_use.iter().map(Pattern::to_string).collect::<Vec<_>>().join(", ");
        [mount.to_string(), roles.join(", "), team.unwrap_or_default(), model.unwrap_or_default(), may_use]
    };
    print_table(["AGENT", "ROLE", "TEAM", "MODEL", "MAY USE"], roster.agents.into_iter().map(row))
}
