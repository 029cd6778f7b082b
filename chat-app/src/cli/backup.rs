//! `backup` and `restore`. They work on the home's files, and so need no server.

use std::path::PathBuf;

use clap::Args;
use mountbus::{Home, Manifest, Result};

use super::output::{local_time, note};

#[derive(Args)]
pub struct Backup {
    /// The folder to make
    folder: PathBuf,
}

#[derive(Args)]
pub struct Restore {
    /// A folder that `mountbus backup` has made
    folder: PathBuf,
}

impl Backup {
    pub fn run(self, home: &Home) -> Result<()> {
        let manifest = home.back_up(&self.folder)?;
        note(format_args!("Backed up {} in {}.", home.path().display(), self.folder.display()));
        say_what_it_lacks(&manifest);
        Ok(())
    }
}

impl Restore {
    pub fn run(self, home: &Home) -> Result<()> {
        let manifest = home.restore(&self.folder)?;
        note(format_args!(
            "Restored {} as it was at {}.",
            home.path().display(),
            local_time(manifest.made_at)
        ));
        say_what_it_lacks(&manifest);
        if manifest.sha256.contains_key("runs") {
            note(
                "Runs that were under way are paused, since they may have gone on after the backup: see `mountbus runs`.",
            );
        }
        if manifest.sha256.contains_key("tokens") {
            note("A token that was revoked after the backup works again: see `mountbus token list`.");
        }
        Ok(())
    }
}

fn say_what_it_lacks(Manifest { redacted, left_out, damage, .. }: &Manifest) {
    if !redacted.is_empty() || !left_out.is_empty() {
        note("Not in the backup:");
    }
    for key in redacted {
        note(format_args!("  the secret in `{key}`: after a restore, set it again in config.toml"));
    }
    for name in left_out {
        let advice = match name.as_str() {
            "keys.json" => ": after a restore, give each key again with `mountbus model connect`",
            "mcp-tokens" => ": after a restore, sign in again with `mountbus mcp login`",
            "browsers.json" => ": after a restore, sign each browser in again with `mountbus`",
            "models" => ": after a restore, get each again with `mountbus model pull`",
            _ => "",
        };
        note(format_args!("  {name}{advice}"));
    }
    damage.iter().for_each(|sentence| note(format_args!("warning: {sentence}.")));
}
