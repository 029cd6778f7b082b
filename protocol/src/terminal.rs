//! `host.terminal` shows a model a tmux pane, and types into it when a person allows that.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Op;

pub const MOUNT: &str = "host.terminal";

pub const WATCH: Op<Pane, View> = Op::new("watch");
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
pub struct Look {
    /// The whole `pane` of the snapshot.
    pub pane: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Typing {
    /// The whole `pane` of the snapshot.
    pub pane: String,
    /// The `program` that is to get the text. Nothing is typed if another is in the foreground.
    pub program: String,
    /// The `remoteHost` that is to get it, if the pane has one.
    pub remote_host: Option<String>,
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
    /// What the ops call it: its id, `@` and a tag.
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
