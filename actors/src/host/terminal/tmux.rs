//! One pane of one tmux server.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    process::Stdio,
};

use mountbus_protocol::terminal::Pane;
use mountbus_runtime::{Code, Error, Result};
use tokio::{io::AsyncWriteExt, process::Command};
use uuid::Uuid;

pub struct Tmux {
    pane: Pane,
    /// Its pid. A new server on the same socket gives out the same ids again.
    server: String,
}

pub struct Capture {
    pub program: String,
    pub tty: String,
    pub folder: String,
    /// The scrollback and the screen, with wrapped lines joined.
    pub text: String,
    pub screen_lines: usize,
}

impl Tmux {
    pub async fn find(pane: Pane) -> Result<Self> {
        if pane.id.strip_prefix('%').is_none_or(|number| number.parse::<u32>().is_err()) {
            return Err(Error::new(Code::BadPayload, "a pane's id looks like %3, as in $TMUX_PANE"));
        }
        let ask = ["has-session", "-t", &pane.id, ";", "display-message", "-p", "#{pid}"];
        Ok(Self { server: run(&pane, &ask, "").await?.trim().into(), pane })
    }

    /// Its tag keeps a model from guessing another chat's pane, and is the same after the runtime restarts.
    pub fn name(&self) -> String {
        let mut tag = DefaultHasher::new();
        (&self.pane.socket, &self.server, &self.pane.id).hash(&mut tag);
        format!("{}@{:08x}", self.pane.id, tag.finish() as u32)
    }

    pub async fn capture(&self, scrollback_rows: usize) -> Result<Capture> {
        let (id, from, mark) = (&*self.pane.id, format!("-{scrollback_rows}"), Uuid::new_v4().to_string());
        let facts =
            ["", "#{pid}", "#{pane_current_command}", "#{pane_tty}", "#{pane_current_path}", ""].join(&mark);
        let commands: [&[&str]; 3] = [
            &["capture-pane", "-p", "-J", "-t", id, ";"],
            &["display-message", "-p", "-t", id, &facts, ";"],
            &["capture-pane", "-p", "-J", "-t", id, "-S", &from],
        ];
        match run(&self.pane, &commands.concat(), "").await?.split(&mark).collect::<Vec<_>>()[..] {
            [screen, server, program, tty, folder, text] if server == self.server => Ok(Capture {
                program: program.into(),
                tty: tty.into(),
                folder: folder.into(),
                text: text.strip_prefix('\n').unwrap_or(text).into(),
                screen_lines: screen.lines().count(),
            }),
            _ => Err(self.gone()),
        }
    }

    /// The text goes through a buffer, because tmux reads some arguments as key names or separators.
    pub async fn type_text(&self, text: &str) -> Result<()> {
        let buffer = Uuid::new_v4().to_string();
        let paste = [
            "load-buffer",
            "-b",
            &buffer,
            "-",
            ";",
            "paste-buffer",
            "-d",
            "-b",
            &buffer,
            "-t",
            &self.pane.id,
        ];
        if text.is_empty() { Ok(()) } else { run(&self.pane, &paste, text).await.map(drop) }
    }

    fn gone(&self) -> Error {
        Error::new(
            Code::Unavailable,
            format_args!("the pane {} is gone; run `mountbus chat --dock` again", self.pane.id),
        )
    }
}

async fn run(pane: &Pane, arguments: &[&str], input: &str) -> Result<String> {
    let unreachable = |cause: &dyn std::fmt::Display| {
        Error::new(Code::Unavailable, format_args!("cannot reach the tmux pane {}: {cause}", pane.id))
    };
    let mut tmux = Command::new("tmux");
    tmux.args(["-u", "-S", &pane.socket]).args(arguments).kill_on_drop(true);
    tmux.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut tmux =
        tmux.spawn().map_err(|cause| unreachable(&format_args!("tmux does not start: {cause}")))?;
    if let Some(mut stdin) = tmux.stdin.take() {
        // If it has stopped reading, its own complaint says more.
        _ = stdin.write_all(input.as_bytes()).await;
    }
    let output = tmux.wait_with_output().await.map_err(|cause| unreachable(&cause))?;
    if !output.status.success() {
        return Err(unreachable(&String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
