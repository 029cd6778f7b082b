use std::env;

use mountbus::{
    Code, Error,
    protocol::terminal::{self, Pane, View},
};
use serde_json::{Value, json};

/// The tmux pane that this process runs in.
pub fn own_pane() -> Option<Pane> {
    let server = env::var("TMUX").ok()?;
    // The socket's path is followed by a pid and a session's number.
    Some(Pane { socket: server.rsplitn(3, ',').last()?.into(), id: env::var("TMUX_PANE").ok()? })
}

/// The `snapshotTree` of a prompt. Only the client knows which pane is its chat's.
pub fn snapshot_of(pane: View) -> Value {
    json!({"mount": terminal::MOUNT, "description": "The user's tmux pane.", "state": pane})
}

pub fn needs_tmux() -> Error {
    let advice = "start `tmux`, and run `mountbus chat --dock` in the pane that the chat should see";
    Error::new(Code::Unavailable, format_args!("host.terminal needs a tmux pane to watch: {advice}"))
}
