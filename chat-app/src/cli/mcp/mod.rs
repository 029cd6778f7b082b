//! `mountbus mcp`: the MCP servers in the settings.

mod import;
mod login;

use std::{
    collections::BTreeMap,
    path::{self, Path, PathBuf},
};

use clap::{Args, Subcommand};
use mountbus::{
    Client, Code, Error, Result,
    protocol::{
        config::{self, GET, Get, SET, Set},
        mcp::{self, CONNECT, LOG_OUT, Overview, REFRESH, SOURCES},
    },
};
use serde_json::{Map, Value, json};

use super::{
    output::{note, print_json, print_table},
    parsing::Family,
};

pub type Mcp = Family<Action>;

#[derive(Subcommand)]
pub enum Action {
    /// Connect to each server, and show how it stands (the default)
    List,
    /// Add a server, and try it
    #[command(
        after_help = "Examples:\n  mountbus mcp add notes -e NOTES_DIR=/srv/notes -- npx -y notes-server\n  \
        mountbus mcp add search https://example.com/mcp -H 'Authorization: Bearer ${SEARCH_KEY}'"
    )]
    Add(Add),
    /// Remove a server, and forget its tokens
    Remove {
        /// The server's name, which `mountbus mcp` lists
        name: String,
    },
    /// Add the servers in another program's `mcpServers` JSON
    Import(import::Import),
    /// Sign in to a server, in the browser
    Login(login::Login),
    /// Forget a server's tokens
    Logout {
        /// The server's name, which `mountbus mcp` lists
        name: String,
    },
    /// Be an MCP server, on standard input and output
    #[cfg(feature = "gateways")]
    Serve(super::gateway::Gateway),
}

#[derive(Args)]
pub struct Add {
    /// It will be mounted at mcp.NAME
    name: String,
    /// A variable for the command
    #[arg(long, short, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// A header for the address
    #[arg(long, short = 'H', value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// The folder to run the command in
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// An address, or a command with its arguments. Put -- before a command that has options
    #[arg(required = true, value_name = "URL | COMMAND")]
    target: Vec<String>,
}

impl Mcp {
    #[cfg(feature = "gateways")]
    pub fn gateway(&self) -> Option<&super::gateway::Gateway> {
        if let Some(Action::Serve(gateway)) = &self.action { Some(gateway) } else { None }
    }

    pub fn read_input(&mut self) -> Result<()> {
        match &mut self.action {
            Some(Action::Import(import)) => import.read_input(),
            _ => Ok(()),
        }
    }

    pub async fn run(self, client: &Client) -> Result<()> {
        let servers = Servers::read(client).await?;
        match self.action.unwrap_or(Action::List) {
            Action::List => list(client, &servers, self.json).await,
            #[cfg(feature = "gateways")]
            Action::Serve(_) => unreachable!("it makes its own connection"),
            Action::Add(add) => add.run(client, &servers).await,
            Action::Import(import) => import.run(client, &servers).await,
            Action::Login(login) => login.run(client, &servers).await,
            Action::Logout { name } => client.ask(&mcp::mount(servers.find(&name)?.0), LOG_OUT, ()).await,
            Action::Remove { name } => {
                let (name, settings) = servers.find(&name)?;
                if settings["url"].is_string() {
                    // Its tokens are its mount's to forget, and a disabled server has no mount.
                    set(client, name, json!({"enabled": true})).await?;
                }
                _ = client.ask(&mcp::mount(name), LOG_OUT, ()).await;
                set(client, name, Value::Null).await
            }
        }
    }
}

/// Their settings, by their names there.
pub struct Servers(BTreeMap<String, Value>);

impl Servers {
    async fn read(client: &Client) -> Result<Self> {
        let table = client.ask(config::MOUNT, GET, Get { key: Some("mcp".into()) }).await?;
        client.ask(SOURCES, REFRESH, ()).await?;
        serde_json::from_value(table).map(Self).map_err(Error::failed)
    }

    /// By its name or its mount.
    fn find(&self, typed: &str) -> Result<(&String, &Value)> {
        let wanted = mcp::segment(typed.trim().to_lowercase().trim_start_matches("mcp."));
        self.0.iter().find(|(name, _)| mcp::segment(name) == wanted).ok_or_else(|| {
            let known: Vec<_> = self.0.keys().map(|name| mcp::segment(name)).collect();
            Error::new(
                Code::NoSuchMount,
                format_args!("there is no server `{wanted}` among [{}]", known.join(", ")),
            )
        })
    }
}

async fn set(client: &Client, name: &str, value: Value) -> Result<()> {
    let mut names =
        ["env", "headers"].into_iter().filter_map(|table| value[table].as_object()).flat_map(Map::keys);
    if let Some(unfit) = names.find(|name| name.is_empty() || name.contains(['.', '/'])) {
        let message = format!(
            "the settings cannot hold a variable or header named `{unfit}`: a name is not empty, and has \
        no dot or slash. For a variable, use the command `env NAME=VALUE COMMAND`"
        );
        return Err(Error::new(Code::BadConfig, message));
    }
    client.ask(config::MOUNT, SET, Set { key: format!("mcp.{name}"), value }).await?;
    client.ask(SOURCES, REFRESH, ()).await
}

/// Waits for the server, and says how many tools it has.
async fn try_out(client: &Client, name: &str) -> Result<()> {
    let mount = mcp::mount(name);
    match client.ask(&mount, CONNECT, ()).await? {
        Overview { problem: Some(problem), .. } => return Err(Error::new(Code::Unavailable, problem)),
        Overview { tools, .. } => note(format_args!("{mount} is connected. Tools: {}.", tools.len())),
    }
    Ok(())
}

impl Add {
    async fn run(self, client: &Client, servers: &Servers) -> Result<()> {
        let name = mcp::segment(&self.name);
        if servers.find(&name).is_ok() {
            let message =
                format!("there is a server `{name}` already; `mountbus mcp remove {name}` removes it");
            return Err(Error::new(Code::BadConfig, message));
        }
        let mut server = json!({"env": pairs(&self.env, '=')?, "headers": pairs(&self.header, ':')?});
        let (first, arguments) = self.target.split_first().expect("clap requires one");
        // The server will be started from other folders than this one.
        let whole = |path: &Path| path::absolute(path).map_err(Error::failed);
        match first {
            url if url.contains("://") => server["url"] = json!(url),
            path if path.contains('/') && !path.starts_with(['~', '$']) => {
                server["command"] = json!(whole(path.as_ref())?)
            }
            program => server["command"] = json!(program),
        }
        if !arguments.is_empty() {
            server["args"] = json!(arguments);
        }
        let names_a_file_here =
            |argument: &String| !argument.starts_with('/') && Path::new(argument).exists();
        if let Some(folder) = self.cwd.or_else(|| arguments.iter().any(names_a_file_here).then(|| ".".into()))
        {
            let is_rooted = folder.to_string_lossy().starts_with(['~', '$']);
            server["cwd"] = json!(if is_rooted { folder } else { whole(&folder)? });
        }
        set(client, &name, server).await?;
        note(format_args!("Added mcp.{name}. Connecting…"));
        // It stays added: a login, or a missing program, is soon seen to.
        try_out(client, &name).await.unwrap_or_else(note);
        Ok(())
    }
}

fn pairs(typed: &[String], separator: char) -> Result<Map<String, Value>> {
    let pair = |typed: &String| match typed.split_once(separator) {
        Some((name, value)) => Ok((name.trim().into(), value.into())),
        None => {
            Err(Error::new(Code::BadPayload, format_args!("put `{separator}` between a name and its value")))
        }
    };
    typed.iter().map(pair).collect()
}

async fn list(client: &Client, servers: &Servers, json: bool) -> Result<()> {
    let mut found = BTreeMap::new();
    for (name, settings) in &servers.0 {
        let overview = match settings["enabled"] == true {
            true => Some(client.ask(&mcp::mount(name), CONNECT, ()).await?),
            false => None,
        };
        found.insert(mcp::mount(name), (overview, settings));
    }
    if json {
        return print_json(
            &found.iter().map(|(mount, (overview, _))| (mount, overview)).collect::<BTreeMap<_, _>>(),
        );
    }
    if found.is_empty() {
        note("There are no MCP servers yet. See `mountbus mcp add --help`, or `mountbus mcp import FILE`.");
        return Ok(());
    }
    let rows = found.iter().map(|(mount, (overview, settings))| {
        let (status, tools) = match overview {
            Some(overview) if overview.connected => ("ok", overview.tools.len().to_string()),
            Some(_) => ("failed", String::new()),
            None => ("disabled", String::new()),
        };
        let source = settings["url"].as_str().or(settings["command"].as_str()).unwrap_or_default();
        [mount.to_string(), status.into(), tools, source.into()]
    });
    print_table(["MOUNT", "STATUS", "TOOLS", "FROM"], rows)?;
    found.values().filter_map(|(overview, _)| overview.as_ref()?.problem.as_ref()).for_each(note);
    Ok(())
}
