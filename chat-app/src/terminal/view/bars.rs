//! The header, the row of open chats, and the status line.

use mountbus::protocol::{agents, roster, terminal};

use crate::terminal::{
    chat::Chat,
    keys::{Action, Keymap},
    row::{Click, Row},
    state::State,
    theme::{ACCENT, CHOSEN, DANGER, FAINT, PLAIN, STRONG, WARNING},
};

const LONGEST_TAB: usize = 24;

pub fn header(state: &State, width: usize) -> Row {
    let chat = &state.chats[state.current];
    let class = match &chat.target {
        Some(Ok(_)) if *chat.mount == *agents::MOUNT && !state.agent_name.is_empty() => {
            Row::of(format!("  {}", state.agent_name), PLAIN)
        }
        Some(Ok(target)) => Row::of(format!("  {}", target.component_class), FAINT),
        Some(Err(_)) => Row::of("  not mounted", DANGER),
        None => Row::default(),
    };
    let mut left = Row::of(&*chat.mount, CHOSEN).on_click(Click::Do(Action::Command("retarget")));
    left.append(class.on_click(Click::Do(Action::Command("inspect"))));
    if let Some(project) = chat.project() {
        left.append(
            Row::of(format!("  in {project}"), ACCENT).on_click(Click::Do(Action::Command("project"))),
        );
    }
    if roster::name_of(&chat.mount).is_some() {
        for (label, command) in [("  History", "history"), ("  New chat", "new")] {
            left.append(Row::of(label, PLAIN).on_click(Click::Do(Action::Command(command))));
        }
    }
    if let Some(pane) = state.pane.as_ref().filter(|_| *chat.mount == *terminal::MOUNT) {
        left = left.and(format!("  pane {pane}"), FAINT);
    }
    if chat.conversation.session.as_ref().map_or_else(|| state.is_ephemeral(), |session| session.ephemeral) {
        left = left.and("  ephemeral", WARNING);
    }
    let model = match chat.own_model().or(state.model_at(&chat.mount)) {
        Some(model) => Row::of(model, PLAIN),
        None => Row::of("no model", WARNING),
    };
    let cost = Row::of(
        chat.spent.map(|spent| format!("  cost {}", spent.describe_cost())).unwrap_or_default(),
        FAINT,
    );
    let room = width.saturating_sub(left.width().min(width / 2) + cost.width() + 2);
    spread(&left, model.clipped(room).on_click(Click::Do(Action::Command("model"))).then(cost), width)
}

/// The left part gives way.
fn spread(left: &Row, right: Row, width: usize) -> Row {
    let room = width.saturating_sub(right.width());
    left.clipped(room.saturating_sub(2)).padded(room).then(right)
}

pub fn tabs(state: &State, width: usize) -> Row {
    let each = (width / state.chats.len()).clamp(10, LONGEST_TAB);
    let tab = |(place, chat): (usize, &Chat)| {
        let is_unread = chat.conversation.session.as_ref().is_some_and(|session| session.unread > 0);
        let mark = match chat.open_card() {
            Some(_) => Row::of("! ", WARNING.bold()),
            None if chat.is_working() => Row::of("… ", ACCENT),
            None if is_unread && place != state.current => Row::of("• ", ACCENT),
            None => Row::default(),
        };
        let style = if place == state.current { STRONG.underlined() } else { FAINT };
        mark.and(format!("{} {}", place + 1, chat.title()), style)
            .clipped(each - 3)
            .on_click(Click::Chat(place))
    };
    let hidden = (state.current + 1).saturating_sub((width / each).max(1));
    state
        .chats
        .iter()
        .enumerate()
        .skip(hidden)
        .map(tab)
        .fold(Row::default(), |row, tab| row.then(tab).and("   ", PLAIN))
}

pub fn status(state: &State, width: usize) -> Vec<Row> {
    if let Some(message) = &state.message {
        return message.marked("  ", PLAIN, width);
    }
    if state.is_offline {
        return vec![Row::of("  Reconnecting: the server does not answer…", WARNING)];
    }
    if state.dialog.is_some() {
        return Vec::new();
    }
    let chat = &state.chats[state.current];
    let hints = [
        (chat.transcript.is_scrolled(), Action::Latest, "latest"),
        (chat.conversation.running().is_some(), Action::Cancel, "stop"),
        (chat.composer.replaces.is_some(), Action::Cancel, "leave it"),
        (!chat.composer.is_empty(), Action::Edit(crate::terminal::field::Edit::Newline), "new line"),
        (true, Action::Command("help"), "keys"),
        (state.chats.len() > 1, Action::Switch(1), "next chat"),
        (true, Action::Command("new"), "new chat"),
        (true, Action::Command("search"), "conversations"),
        (true, Action::Quit, "quit"),
    ];
    let mut row = Row::default();
    for (_, action, purpose) in hints.into_iter().filter(|(applies, ..)| *applies) {
        let longer = row.clone().and(if row.is_empty() { "  " } else { "   " }, PLAIN).then(hint(
            &state.keymap,
            action,
            purpose,
        ));
        if longer.width() <= width {
            row = longer;
        }
    }
    vec![row]
}

/// A key and what it does, which can also be clicked.
pub fn hint(keymap: &Keymap, action: Action, purpose: &str) -> Row {
    Row::of(keymap.label(action), PLAIN).and(format!(" {purpose}"), FAINT).on_click(Click::Do(action))
}
