//! What each key does. The settings under `terminal.keys` replace these by name.

use std::collections::BTreeMap;

use crokey::KeyCombination;
use crossterm::event::{KeyEvent, KeyModifiers};
use mountbus::protocol::approvals::Decision;
use ratatui_textarea::CursorMove;

use super::field::Edit;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Send,
    Cancel,
    Interrupt,
    Quit,
    Suspend,
    Decide(Decision),
    /// The slash command of this name.
    Command(&'static str),
    /// Moves this many places among the open chats.
    Switch(isize),
    CloseChat,
    Details,
    /// Scrolls this many pages.
    Page(isize),
    Latest,
    /// Moves this many places in a list, the message or the history.
    Step(isize),
    Complete,
    Edit(Edit),
}

/// The setting's name, the action, its usual keys, and what it does.
#[rustfmt::skip]
const USUAL: &[(&str, Action, &str, &str)] = &[
    ("send", Action::Send, "enter", "Send, or choose"),
    ("newline", Action::Edit(Edit::Newline), "alt-enter shift-enter ctrl-j", "Break the line"),
    ("cancel", Action::Cancel, "esc alt-x", "Stop the reply, or close"),
    ("interrupt", Action::Interrupt, "ctrl-c", "Stop, or clear; twice, quit"),
    ("quit", Action::Quit, "ctrl-d ctrl-q", "Quit; a reply runs on"),
    ("suspend", Action::Suspend, "ctrl-z", "Go to the shell until fg"),
    ("allow_once", Action::Decide(Decision::Once), "alt-y", "Allow the card's call once"),
    ("allow_chat", Action::Decide(Decision::Chat), "alt-a", "Allow its tool in this chat"),
    ("allow_always", Action::Decide(Decision::Always), "", "Allow its tool always"),
    ("deny", Action::Decide(Decision::Deny), "alt-n", "Deny the call"),
    ("model", Action::Command("model"), "alt-m", "Switch the model"),
    ("mounts", Action::Command("retarget"), "alt-t", "Aim at another mount"),
    ("sessions", Action::Command("search"), "alt-s", "Open or search conversations"),
    ("new_chat", Action::Command("new"), "alt-l", "Start a new chat"),
    ("next_chat", Action::Switch(1), "alt-. ctrl-pagedown", "Go to the next open chat"),
    ("previous_chat", Action::Switch(-1), "alt-, ctrl-pageup", "Go to the previous one"),
    ("close_chat", Action::CloseChat, "alt-w", "Put this chat away"),
    ("edit", Action::Command("edit"), "alt-e", "Edit an earlier message"),
    ("retry", Action::Command("retry"), "alt-r", "Ask again"),
    ("copy", Action::Command("copy"), "alt-c", "Copy the last reply"),
    ("details", Action::Details, "alt-o", "Open all tools and thinking"),
    ("page_up", Action::Page(-1), "alt-pageup pageup", "Scroll up"),
    ("page_down", Action::Page(1), "alt-pagedown pagedown", "Scroll down"),
    ("latest", Action::Latest, "alt-end ctrl-end", "Scroll to the end"),
    ("help", Action::Command("help"), "f1 alt-h", "List the keys and commands"),
    ("up", Action::Step(-1), "up ctrl-p", "Up, or an earlier message"),
    ("down", Action::Step(1), "down ctrl-n", "Down, or a later message"),
    ("complete", Action::Complete, "tab", "Complete a command"),
    ("left", Action::Edit(Edit::Move(CursorMove::Back)), "left ctrl-b", "Left"),
    ("right", Action::Edit(Edit::Move(CursorMove::Forward)), "right ctrl-f", "Right"),
    ("word_left", Action::Edit(Edit::Move(CursorMove::WordBack)), "alt-b ctrl-left alt-left", "Left a word"),
    ("word_right", Action::Edit(Edit::Move(CursorMove::WordForward)), "alt-f ctrl-right alt-right", "Right a word"),
    ("line_start", Action::Edit(Edit::Move(CursorMove::Head)), "home ctrl-a", "To the line's start"),
    ("line_end", Action::Edit(Edit::Move(CursorMove::End)), "end ctrl-e", "To the line's end"),
    ("erase_left", Action::Edit(Edit::EraseLeft), "backspace ctrl-h", "Erase a character"),
    ("erase_right", Action::Edit(Edit::EraseRight), "delete", "Erase the next character"),
    ("cut_word", Action::Edit(Edit::CutWord), "ctrl-w alt-backspace", "Cut a word"),
    ("cut_to_start", Action::Edit(Edit::CutToStart), "ctrl-u", "Cut to the line's start"),
    ("cut_to_end", Action::Edit(Edit::CutToEnd), "ctrl-k", "Cut to the line's end"),
    ("yank", Action::Edit(Edit::Yank), "ctrl-y", "Put back what was cut"),
    ("undo", Action::Edit(Edit::Undo), "alt-z", "Undo"),
];

pub struct Binding {
    pub name: &'static str,
    pub summary: &'static str,
    action: Action,
    keys: Vec<KeyCombination>,
}

pub struct Keymap(Vec<Binding>);

impl Default for Keymap {
    fn default() -> Self {
        let binding = |&(name, action, keys, summary): &(_, _, &str, _)| {
            let keys = keys.split_whitespace().map(|key| crokey::parse(key).expect("a valid key")).collect();
            Binding { name, summary, action, keys }
        };
        Self(USUAL.iter().map(binding).collect())
    }
}

impl Keymap {
    /// A faulty setting leaves its action's usual keys, and is among the complaints.
    pub fn with(settings: &BTreeMap<String, String>) -> (Self, Vec<String>) {
        let mut keymap = Self::default();
        let complain = |(name, keys): (&String, &String)| {
            keymap.bind(name, keys).err().map(|fault| format!("terminal.keys.{name}: {fault}"))
        };
        let complaints = settings.iter().filter_map(complain).collect();
        (keymap, complaints)
    }

    fn bind(&mut self, name: &str, written: &str) -> Result<(), String> {
        let place = self.0.iter().position(|binding| binding.name == name);
        let place = place.ok_or("there is no such action; /help lists them")?;
        let parse = |key: &str| {
            let combination = crokey::parse(&key.replace('+', "-")).ok();
            let combination = combination.filter(|combination| combination.codes.len() == 1);
            combination.ok_or_else(|| format!("{key} is no key; write one like alt-y or f2"))
        };
        let keys = written.split_whitespace().map(parse).collect::<Result<Vec<_>, _>>()?;
        let is_typed = |key: &KeyCombination| {
            !key.modifiers.contains(KeyModifiers::ALT)
                && !matches!(key.codes.first(), crossterm::event::KeyCode::F(_))
        };
        if matches!(self.0[place].action, Action::Decide(_)) && keys.iter().any(is_typed) {
            return Err("a card takes only Alt or a function key, so that typing cannot answer it".into());
        }
        self.0.iter_mut().for_each(|other| other.keys.retain(|key| !keys.contains(key)));
        self.0[place].keys = keys;
        Ok(())
    }

    pub fn action(&self, key: KeyEvent) -> Option<Action> {
        let key = KeyCombination::from(key);
        self.0.iter().find(|binding| binding.keys.contains(&key)).map(|binding| binding.action)
    }

    /// The first key of an action, as a hint. It is empty if there is none.
    pub fn label(&self, action: Action) -> String {
        let binding = self.0.iter().find(|binding| binding.action == action);
        binding.and_then(|binding| binding.keys.first()).map(ToString::to_string).unwrap_or_default()
    }

    pub fn bindings(&self) -> &[Binding] {
        &self.0
    }
}

impl Binding {
    pub fn labels(&self) -> String {
        self.keys.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
    }
}
