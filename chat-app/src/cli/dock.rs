//! A chat beside the tmux pane that it watches.

use std::{env, process::Command};

use mountbus::{Error, Home, Result, protocol::terminal::Pane};

use super::pane::{needs_tmux, own_pane};

/// A narrower pane is split into rows.
const NARROWEST_FOR_COLUMNS: u16 = 120;

/// Opens `mountbus chat`, with these arguments too, in a split of this pane.
pub fn split(home: &Home, arguments: Vec<String>) -> Result<()> {
    let Pane { id, .. } = own_pane().ok_or_else(needs_tmux)?;
    let is_wide = crossterm::terminal::size().is_ok_and(|(columns, _)| columns >= NARROWEST_FOR_COLUMNS);
    let mut tmux = Command::new("tmux");
    tmux.args(["split-window", if is_wide { "-h" } else { "-v" }, "-t", &id]);
    tmux.args(env::var("NO_COLOR").map(|value| format!("-eNO_COLOR={value}")));
    tmux.arg(env::current_exe().map_err(Error::failed)?).arg("--home").arg(home.path());
    let output = tmux.args(["chat", "--pane", &id]).args(arguments).output();
    match output.map_err(|cause| Error::failed(format_args!("cannot run tmux: {cause}")))? {
        output if output.status.success() => Ok(()),
        output => Err(Error::failed(format_args!(
            "tmux cannot split this pane: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        ))),
    }
}

/// The pane with this id, or else the one that was in use before this one.
pub fn watched_pane(id: Option<String>) -> Option<Pane> {
    let own = own_pane()?;
    let last = || {
        let listing = Command::new("tmux")
            .args(["list-panes", "-t", &own.id, "-F", "#{pane_last} #{pane_id}"])
            .output()
            .ok()?;
        let listing = String::from_utf8(listing.stdout).ok()?;
        Some(listing.lines().filter(|pane| pane.get(2..) != Some(&own.id)).max()?.get(2..)?.to_owned())
    };
    Some(Pane { id: id.or_else(last)?, socket: own.socket })
}
