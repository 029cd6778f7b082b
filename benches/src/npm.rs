//! The scripts of the repository's package.json.

use anyhow::Result;
use tokio::process::Command;

use crate::process::{output_of, repository};

pub fn is_installed() -> bool {
    repository().join("node_modules").exists()
}

/// Installs the packages first, if they are missing.
pub async fn script(name: &str) -> Result<Command> {
    if !is_installed() {
        output_of(&mut npm(&["ci", "--no-audit", "--no-fund"])).await?;
    }
    Ok(npm(&["run", "--silent", name]))
}

fn npm(arguments: &[&str]) -> Command {
    let mut npm = Command::new("npm");
    npm.current_dir(repository()).args(arguments);
    npm
}
