mod ask;
mod connect;
mod default;
mod files;
mod list;
pub mod picker;
pub mod pull;

use clap::{Args, Subcommand};
use mountbus::{Client, Result};

use super::Interrupts;

#[derive(Args)]
pub struct Model {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Choose a model from a menu, or connect a provider
    Connect(connect::Connect),
    /// Remove a provider, and its stored key
    Disconnect(connect::Disconnect),
    /// List the models that can be used
    List(list::List),
    /// Show or change the default model
    Default(default::DefaultModel),
    /// Download a model that runs on this machine
    Pull(pull::Pull),
    /// Use a model whose files are on this machine already
    Add(files::Add),
    /// Delete a model that was pulled, or forget one that was added
    Remove(files::Remove),
}

impl Model {
    pub fn read_input(&mut self) -> Result<()> {
        if let Action::Connect(connect) = &mut self.action { connect.read_input() } else { Ok(()) }
    }

    pub async fn run(self, client: &Client, interrupts: &mut Interrupts) -> Result<()> {
        match self.action {
            Action::Connect(connect) => connect.run(client, interrupts).await,
            Action::Disconnect(disconnect) => interrupts.unless(disconnect.run(client)).await,
            Action::List(list) => interrupts.unless(list.run(client)).await,
            Action::Default(default) => interrupts.unless(default.run(client)).await,
            Action::Pull(pull) => pull.run(client, interrupts).await,
            Action::Add(add) => interrupts.unless(add.run(client)).await,
            Action::Remove(remove) => interrupts.unless(remove.run(client)).await,
        }
    }
}
