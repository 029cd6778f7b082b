//! `model add` and `model remove`.

use std::path::{PathBuf, absolute};

use clap::Args;
use indicatif::DecimalBytes;
use mountbus::{
    Client, Error, Result,
    protocol::local::{self, ADD, MOUNT, REMOVE, Removed},
};

use super::default;
use crate::cli::output::{note, print};

#[derive(Args)]
pub struct Add {
    /// A GGUF file, or a folder of safetensors. It stays where it is
    path: PathBuf,
    /// The model will be local/NAME [default: the name of the file or folder]
    #[arg(long)]
    name: Option<String>,
}

#[derive(Args)]
pub struct Remove {
    /// Its name, which `mountbus model list` shows
    model: String,
}

impl Add {
    pub async fn run(self, client: &Client) -> Result<()> {
        let path = absolute(self.path).map_err(Error::failed)?.display().to_string();
        let installed = client.ask(MOUNT, ADD, local::Add { path, name: self.name }).await?;
        announce(client, &installed.model).await
    }
}

impl Remove {
    pub async fn run(self, client: &Client) -> Result<()> {
        match client.ask(MOUNT, REMOVE, local::Remove { model: self.model }).await? {
            Removed { model, freed_bytes: 0 } => {
                note(format_args!("{model} is forgotten. No file of it was deleted."))
            }
            Removed { model, freed_bytes } => {
                note(format_args!("{model} is deleted, which frees {}.", DecimalBytes(freed_bytes)))
            }
        }
        Ok(())
    }
}

/// Prints a new model's name, and says how to use it.
pub async fn announce(client: &Client, model: &str) -> Result<()> {
    let default = default::get(client).await?;
    print(&format!("{model}\n"))?;
    match default.as_str().is_some_and(|default| default.eq_ignore_ascii_case(model)) {
        true => note("It is ready, and is the default model."),
        false => note(format_args!("It is ready. `mountbus model default {model}` makes it the default.")),
    }
    Ok(())
}
