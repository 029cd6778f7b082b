use mountbus::Result;

use crate::terminal::{
    chat::ChatId,
    commands::COMMANDS,
    row::Row,
    theme::{ACCENT, FAINT, HEADING, PLAIN},
    ui::Ui,
};

const FIRST_COLUMN: usize = 29;
const NAME_COLUMN: usize = 60;

pub async fn show(ui: Ui, _: ChatId, _: String) -> Result<()> {
    let mut text =
        vec![Row::of("Keys", HEADING).and("  To change one, set terminal.keys.NAME to its new keys.", FAINT)];
    ui.quietly(|state| {
        text.extend(state.keymap.bindings().iter().map(|binding| {
            let keys = Row::of(binding.labels() + " ", ACCENT).padded(FIRST_COLUMN);
            keys.and(binding.summary, PLAIN).padded(NAME_COLUMN).and(binding.name, FAINT)
        }));
    });
    text.extend([Row::default(), Row::of("Commands", HEADING)]);
    text.extend(COMMANDS.iter().map(|command| {
        let usage = Row::of(format!("/{} ", command.name), ACCENT).and(command.argument, FAINT);
        usage.padded(FIRST_COLUMN).and(command.summary, PLAIN)
    }));
    ui.show("Help", text, None).entered().await.map(drop)
}
