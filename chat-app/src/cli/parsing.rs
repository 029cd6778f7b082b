//! The parts of the command line that several commands have.

use clap::{Args, Subcommand};
use serde::de::DeserializeOwned;

// A command with subcommands, which shows how things stand when it is given none. clap would print a doc comment.
#[derive(Args)]
pub struct Family<Action: Subcommand> {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,

    #[command(subcommand)]
    pub action: Option<Action>,
}

/// A variant of one of the protocol's enums, in any letter case.
pub fn named<T: DeserializeOwned>(typed: &str) -> serde_json::Result<T> {
    serde_json::from_value(typed.trim().to_lowercase().into())
}
