//! What a chat shows before its first message.

use super::bars::hint;
use crate::terminal::{
    chat::Chat,
    keys::{Action, Keymap},
    row::Row,
    theme::{DANGER, PLAIN, STRONG},
};

const HINTS: [(&str, &str); 4] = [
    ("retarget", "aim at another mount"),
    ("model", "switch the model"),
    ("search", "open a conversation"),
    ("help", "list every key and command"),
];

pub fn rows(chat: &Chat, keymap: &Keymap, width: usize) -> Vec<Row> {
    let about = match &chat.target {
        Some(Ok(target)) => Row::of(target.description.replace('\n', " "), PLAIN),
        Some(Err(error)) => Row::of(&error.message, DANGER),
        None => Row::default(),
    };
    let mut text =
        vec![Row::default(), Row::of(format!("Talk to {}", chat.mount), STRONG), about, Row::default()];
    text.extend(HINTS.map(|(name, purpose)| {
        let action = Action::Command(name);
        let gap = " ".repeat(6_usize.saturating_sub(keymap.label(action).len()));
        hint(keymap, action, &format!("{gap}{purpose}"))
    }));
    text.iter().flat_map(|row| row.marked("  ", PLAIN, width.min(90))).collect()
}
