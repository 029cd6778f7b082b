mod files;
mod pull;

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
    /// Download a model that runs on this machine
    Pull(pull::Pull),
    /// Use a model whose files are on this machine already
    Add(files::Add),
    /// Delete a model that was pulled, or forget one that was added
    Remove(files::Remove),
}

impl Model {
    pub async fn run(self, client: &mut Client, interrupts: &mut Interrupts) -> Result<()> {
        match self.action {
            Action::Pull(pull) => pull.run(client, interrupts).await,
            Action::Add(add) => interrupts.unless(add.run(client)).await,
            Action::Remove(remove) => interrupts.unless(remove.run(client)).await,
        }
    }
}
