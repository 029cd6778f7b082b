//! `host.terminal` shows a model a tmux pane, and types into it when a person allows that.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Op;

pub const MOUNT: &str = "host.terminal";

pub const WATCH: Op<Pane, Watched> = Op::new("watch");
pub const READ: Op<Look, View> = Op::new("read");
pub const TYPE: Op<Typing, View> = Op::new("type");

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Pane {
    /// The path of the tmux server's socket: `$TMUX`, up to its first comma.
    pub socket: String,
    /// Such as `%3`.
    pub id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Watched {
    /// What the other ops call it: its id, with `@` and its server's pid if another server's pane has that id.
    pub pane: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Look {
    /// Without it, the pane that was watched last.
    pub pane: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Typing {
    /// The `pane` of the snapshot, such as `%3`.
    pub pane: String,
    /// What to type, such as a command.
    pub text: String,
    /// Whether to press Enter after it.
    pub enter: bool,
}

/// A pane as it is now, redacted.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "PaneView")]
pub struct View {
    pub pane: String,
    /// The program in the foreground.
    pub program: String,
    /// It is absent while the pane is logged in to another machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote_host: Option<String>,
    /// The last 200 lines above the screen, or as many as fit in a snapshot.
    pub scrollback: String,
    pub screen: String,
}
