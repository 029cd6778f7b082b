//! What a model is shown of a pane.

use mountbus_protocol::terminal::View;
use mountbus_runtime::Result;

use super::{
    remote,
    tmux::{Capture, Tmux},
};
use crate::redaction::Redactor;

const SCROLLBACK_LINES: usize = 200;
/// More is read than is shown: lines wrap, and a private key is known by its first line.
const ROWS_READ: usize = 1000;
/// As JSON. A larger snapshot would be abridged, which cuts off the latest lines.
const ROOM: usize = 22 << 10;

pub async fn of(name: &str, tmux: &Tmux, redactor: &Redactor) -> Result<View> {
    let Capture { program, tty, folder, text, screen_lines } = tmux.capture(ROWS_READ).await?;
    let remote_host = remote::host(&program, &tty).await.map(|host| redactor.text(&host).into());
    // Before it is cut, so that no secret is split.
    let text = redactor.text(&text);
    let mut room = ROOM;
    let fitting =
        text.lines().rev().take(screen_lines + SCROLLBACK_LINES).map(str::trim_end).map_while(|line| {
            let line = &line[line.ceil_char_boundary(line.len().saturating_sub(ROOM / 4))..];
            room = room.checked_sub(serde_json::to_string(line).ok()?.len())?;
            Some(line)
        });
    let mut lines: Vec<_> = fitting.collect();
    lines.reverse();
    let (scrollback, screen) = lines.split_at(lines.len().saturating_sub(screen_lines));
    Ok(View {
        pane: name.into(),
        program,
        folder: remote_host.is_none().then_some(folder),
        remote_host,
        scrollback: scrollback.join("\n"),
        screen: screen.join("\n").trim_end().into(),
    })
}
