//! The command line. Each command that does not serve is a client that speaks only frames.

pub mod agents;
mod approvals;
pub mod attach;
mod backup;
mod call;
mod cards;
#[cfg(feature = "terminal")]
mod chat;
pub mod completions;
mod config;
#[cfg(feature = "terminal")]
pub mod dock;
mod doctor;
mod environment;
mod export;
pub mod follow;
#[cfg(feature = "gateways")]
mod gateway;
mod identity;
mod import;
pub mod input;
mod interrupts;
pub mod logging;
mod ls;
mod man;
#[cfg(feature = "mcp")]
mod mcp;
mod memory;
mod model;
#[cfg(any(feature = "terminal", feature = "gateways"))]
pub mod on_demand;
mod open;
pub mod output;
pub mod pane;
mod parsing;
mod plans;
pub mod projects;
mod runs;
mod send;
mod serve;
mod sessions;
mod token;
pub mod topics;
mod usage;
mod view;

use std::{path::PathBuf, process::ExitCode};

use clap::{Parser, Subcommand};
use mountbus::{Client, Code, Error, Home, Result};

use self::{attach::Attachment, interrupts::Interrupts};

/// What shells report for a command that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

const FIRST_STEPS: &str = "\
Begin with one of these. Each offers a choice of models:
  mountbus                Chat in the browser
  mountbus chat           Chat in the terminal
  mountbus send Hello     Ask once";

/// Mount any part of a program, then talk to it.
///
/// With no command, it serves the chat page and opens it in the browser.
#[derive(Parser)]
#[command(name = "mountbus", version, after_help = FIRST_STEPS)]
pub struct Arguments {
    /// The folder for settings and sessions [default: $MOUNTBUS_HOME, or the platform's folder for data]
    #[arg(long, global = true, value_name = "DIR")]
    home: Option<PathBuf>,
    #[command(flatten)]
    open: open::Open,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server, which other commands then attach to
    Serve(serve::Serve),
    /// Chat in the terminal
    #[cfg(feature = "terminal")]
    Chat(chat::Chat),
    /// Be an editor's agent, speaking ACP on standard input and output
    #[cfg(feature = "gateways")]
    Acp(gateway::Gateway),
    #[cfg(any(feature = "terminal", feature = "gateways"))]
    #[command(hide = true)]
    ServeOnDemand,
    #[command(flatten)]
    Client(ClientCommand),
    /// Check the home, the settings, the model, MCP servers and the cluster, and say how to fix each fault
    Doctor(doctor::Doctor),
    /// Copy the home's records, without any secret, into a new folder. A server may be running
    Backup(backup::Backup),
    /// Check a backup, and copy it into a home that is new or empty
    Restore(backup::Restore),
    /// Print the script that completes commands, mounts and sessions in a shell
    Completions(completions::Completions),
    /// Print the man page
    Man(man::Man),
}

#[derive(Subcommand)]
enum ClientCommand {
    /// Send a prompt, and stream the answer
    Send(send::Send),
    /// Call an op of any mount
    Call(call::Call),
    /// List or answer the cards that wait, revoke grants, and read the audit log
    Approvals(approvals::Approvals),
    /// List, start or control the runs of tasks
    Runs(runs::Runs),
    /// List or decide the gates at which runs wait
    Gates(runs::Gates),
    /// List or acknowledge escalations
    Inbox(runs::Inbox),
    /// List the mounts, with their health and counters
    Ls(ls::Ls),
    /// List, search or change stored sessions
    Sessions(sessions::Sessions),
    /// List, make or change named agents, and grant them mounts
    Agents(agents::Agents),
    /// List, create, switch or archive projects
    Projects(projects::Projects),
    /// Show or set your name, and the default agent's name and personality
    Identity(identity::Identity),
    /// List, add, edit or export the notes that messages recall
    Memory(memory::Memory),
    /// List an agent's topics, switch them on or off, or move a message
    Topics(topics::Topics),
    /// Write a session as a document
    Export(export::Export),
    /// Store a JSON export as a session, and print its id
    Import(import::Import),
    /// Get, list or choose models
    Model(model::Model),
    /// Show or change the settings
    Config(config::Config),
    /// Show the tokens used, and their cost
    Usage(usage::Usage),
    /// Make, list or revoke tokens for other users and programs
    Token(token::Token),
    /// Read, edit, approve or reject the changes that agents propose
    Plans(plans::Plans),
    /// List, add or sign in to MCP servers, or be one
    #[cfg(feature = "mcp")]
    Mcp(mcp::Mcp),
}

pub async fn run(Arguments { home, open, command }: Arguments) -> Result<ExitCode> {
    let home = home.map_or_else(Home::usual, |folder| Ok(Home::at(folder)))?;
    let mut command = match command {
        None => return open.run(&home).await.map(|()| ExitCode::SUCCESS),
        Some(_) if open != open::Open::default() => {
            return Err(Error::new(
                Code::BadPayload,
                "put `--mount` and `--listen` after the command that they are for",
            ));
        }
        Some(Command::Serve(serve)) => return serve.run(&home, |_| Ok(())).await.map(|()| ExitCode::SUCCESS),
        #[cfg(feature = "terminal")]
        Some(Command::Chat(chat)) => return chat.run(&home).await,
        #[cfg(feature = "gateways")]
        Some(Command::Acp(gateway)) => gateway::exit(gateway.acp(&home).await),
        #[cfg(feature = "gateways")]
        Some(Command::Client(ClientCommand::Mcp(ref mcp))) if let Some(gateway) = mcp.gateway() => {
            gateway::exit(gateway.mcp(&home).await)
        }
        #[cfg(any(feature = "terminal", feature = "gateways"))]
        Some(Command::ServeOnDemand) => return on_demand::serve(&home).await.map(|()| ExitCode::SUCCESS),
        Some(Command::Doctor(doctor)) => return doctor.run(&home).await,
        Some(Command::Completions(completions)) => return completions.run().map(|()| ExitCode::SUCCESS),
        Some(Command::Backup(backup)) => return backup.run(&home).map(|()| ExitCode::SUCCESS),
        Some(Command::Restore(restore)) => return restore.run(&home).map(|()| ExitCode::SUCCESS),
        Some(Command::Man(man)) => return man.run().map(|()| ExitCode::SUCCESS),
        Some(Command::Client(command)) => command,
    };
    // Before the home is taken: whatever feeds the pipe may be another mountbus command.
    command.read_input()?;
    let mut interrupts = Interrupts::listen()?;
    let calls_tools = command.calls_tools();
    let Attachment { client, standalone } = interrupts.unless(Attachment::open(&home, calls_tools)).await?;
    let code = command.run(&client, &mut interrupts).await.unwrap_or_else(|error| fail(&error));
    drop(client);
    if let Some(app) = standalone {
        attach::see_out(app, &mut interrupts).await;
    }
    Ok(code)
}

impl ClientCommand {
    fn calls_tools(&self) -> bool {
        match self {
            Self::Send(_) => true,
            Self::Topics(topics) => topics.calls_tools(),
            Self::Call(call) => call.may_reach_a_server(),
            Self::Runs(runs) => runs.may_move_a_run(),
            Self::Gates(gates) => gates.may_move_a_run(),
            _ => false,
        }
    }

    fn read_input(&mut self) -> Result<()> {
        match self {
            Self::Send(send) => send.read_input(),
            Self::Call(call) => call.read_input(),
            Self::Agents(agents) => agents.read_input(),
            Self::Projects(projects) => projects.read_input(),
            Self::Import(import) => import.read_input(),
            Self::Memory(memory) => memory.read_input(),
            Self::Config(config) => config.read_input(),
            Self::Model(model) => model.read_input(),
            Self::Plans(plans) => plans.read_input(),
            #[cfg(feature = "mcp")]
            Self::Mcp(mcp) => mcp.read_input(),
            _ => Ok(()),
        }
    }

    async fn run(self, client: &Client, interrupts: &mut Interrupts) -> Result<ExitCode> {
        match self {
            Self::Send(send) => return send.run(client, interrupts).await,
            Self::Call(call) => return call.run(client, interrupts).await,
            Self::Model(model) => model.run(client, interrupts).await?,
            Self::Approvals(approvals) => return approvals.run(client, interrupts).await,
            Self::Memory(memory) => memory.run(client, interrupts).await?,
            Self::Topics(topics) => return topics.run(client, interrupts).await,
            Self::Runs(runs) => interrupts.unless(runs.run(client)).await?,
            Self::Gates(gates) => interrupts.unless(gates.run(client)).await?,
            Self::Inbox(inbox) => interrupts.unless(inbox.run(client)).await?,
            Self::Ls(ls) => interrupts.unless(ls.run(client)).await?,
            Self::Sessions(sessions) => interrupts.unless(sessions.run(client)).await?,
            Self::Agents(agents) => interrupts.unless(agents.run(client)).await?,
            Self::Projects(projects) => interrupts.unless(projects.run(client)).await?,
            Self::Identity(identity) => interrupts.unless(identity.run(client)).await?,
            Self::Export(export) => interrupts.unless(export.run(client)).await?,
            Self::Import(import) => interrupts.unless(import.run(client)).await?,
            Self::Config(config) => interrupts.unless(config.run(client)).await?,
            Self::Usage(usage) => interrupts.unless(usage.run(client)).await?,
            Self::Token(token) => interrupts.unless(token.run(client)).await?,
            Self::Plans(plans) => interrupts.unless(plans.run(client)).await?,
            #[cfg(feature = "mcp")]
            Self::Mcp(mcp) => interrupts.unless(mcp.run(client)).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

pub fn fail(error: &Error) -> ExitCode {
    if error.code == Code::Cancelled {
        return INTERRUPTED.into();
    }
    logging::fatal(error);
    ExitCode::FAILURE
}
