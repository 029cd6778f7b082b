use std::env;

use mountbus::{Code, Error, protocol::terminal::Pane};

/// The tmux pane that this process runs in.
pub fn own_pane() -> Option<Pane> {
    let server = env::var("TMUX").ok()?;
    // The socket's path is followed by a pid and a session's number.
    Some(Pane { socket: server.rsplitn(3, ',').last()?.into(), id: env::var("TMUX_PANE").ok()? })
}

pub fn needs_tmux() -> Error {
    let advice = "start `tmux`, and run `mountbus chat --dock` in the pane that the chat should see";
    Error::new(Code::Unavailable, format_args!("host.terminal needs a tmux pane to watch: {advice}"))
}
