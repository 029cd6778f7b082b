//! All that is on screen.

use std::{collections::BTreeMap, fmt::Display};

use mountbus::{Mount, protocol::roster::Roster};
use ratatui::{layout::Rect, style::Style};
use serde::Deserialize;

use super::{
    chat::Chat,
    composer::History,
    dialog::Dialog,
    keys::{Action, Keymap},
    row::{Click, Row},
};

#[derive(Default)]
pub struct State {
    /// There is one at least, from before the first draw.
    pub chats: Vec<Chat>,
    pub current: usize,
    pub dialog: Option<Dialog>,
    /// A line for the person, until their next key.
    pub message: Option<Row>,
    /// The action that has asked to be pressed again.
    pub armed: Option<Action>,
    pub history: History,
    pub keymap: Keymap,
    pub settings: Settings,
    /// The model that answers unless a chat has its own.
    pub default_model: Option<String>,
    pub roster: Roster,
    /// The default agent's, or blank.
    pub agent_name: String,
    /// New chats start in it.
    pub project: Option<String>,
    /// What can be clicked in the last frame, the topmost last.
    pub clickable: Vec<(Rect, Click)>,
    pub is_offline: bool,
    pub leaving: Option<Leaving>,
    /// The id of the tmux pane that `host.terminal` is to watch.
    pub pane: Option<String>,
    /// It was asked for, or the chat opened on a session that is.
    pub ephemeral: bool,
}

pub enum Leaving {
    ForGood,
    ForNow,
}

/// Those of the server's settings that the chat heeds.
#[derive(Default, Deserialize)]
pub struct Settings {
    pub chat: ChatSettings,
    pub features: Features,
    pub export: BTreeMap<String, bool>,
    pub terminal: TerminalSettings,
}

#[derive(Default, Deserialize)]
pub struct ChatSettings {
    pub target: Option<Mount>,
    pub transcripts: bool,
    pub first_run: bool,
}

#[derive(Default, Deserialize)]
pub struct Features {
    pub retargeting: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TerminalSettings {
    pub theme: String,
    pub keys: BTreeMap<String, String>,
}

impl State {
    pub fn new(opening: &super::Opening) -> Self {
        Self {
            ephemeral: opening.ephemeral,
            pane: opening.pane.clone(),
            project: opening.project.clone(),
            ..Self::default()
        }
    }

    pub fn chat(&mut self) -> &mut Chat {
        &mut self.chats[self.current]
    }

    /// The model that answers at a mount, unless the chat has its own.
    pub fn model_at(&self, mount: &Mount) -> Option<&String> {
        let agent = self.roster.agents.iter().find(|agent| agent.mount == *mount);
        agent.and_then(|agent| agent.model.as_ref()).or(self.default_model.as_ref())
    }

    /// Whether nothing could answer the chat on screen.
    pub fn lacks_model(&self) -> bool {
        let chat = &self.chats[self.current];
        chat.own_model().or_else(|| self.model_at(&chat.mount)).is_none()
    }

    /// Whether new conversations are kept off the disk.
    pub fn is_ephemeral(&self) -> bool {
        self.ephemeral || !self.settings.chat.transcripts
    }

    /// A dialog is shut once its task has stopped listening.
    pub fn dialog(&mut self) -> Option<&mut Dialog> {
        self.dialog.take_if(|dialog| dialog.is_abandoned());
        self.dialog.as_mut()
    }

    pub fn say(&mut self, text: impl Display, style: Style) {
        self.message = Some(Row::of(text.to_string(), style));
    }

    pub fn switch_to(&mut self, place: usize) {
        self.current = place;
        self.chat().stale.notify_one();
    }
}
