//! Draws the state. A frame costs what is on screen, however long the conversation is.

mod bars;
mod canvas;
mod dialog;
mod reminders;
pub mod runs;
mod tool;
mod transcript;
mod turn;
mod welcome;

use std::time::Duration;

use ratatui::{
    Frame,
    layout::{Margin, Rect},
};

use self::canvas::Canvas;
pub use self::{tool::fields, transcript::Transcript};
use super::{
    composer::Composer,
    row::{Click, Row},
    state::State,
    sync,
    theme::{self, ACCENT, DANGER, FAINT, WARNING},
    ui::Ui,
};

/// How long the spinner stands still.
pub const SPIN: Duration = Duration::from_millis(120);
const MENU_ROWS: usize = 8;

pub fn draw(frame: &mut Frame, state: &mut State, ui: &Ui) {
    let mut canvas = Canvas::new(frame);
    let has_dialog = state.dialog().is_some();
    let mut rest = canvas.frame.area().inner(Margin::new(1, 0));
    let width = usize::from(rest.width);

    canvas.rows(take_top(&mut rest, 1), &[bars::header(state, width)]);
    if state.chats.len() > 1 {
        canvas.rows(take_top(&mut rest, 1), &[bars::tabs(state, width)]);
    }
    canvas.rows(take_top(&mut rest, 1), &[Row::of("─".repeat(width), FAINT)]);

    let status_rows = bars::status(state, width).len().min(usize::from(rest.height / 3)).max(1);
    let status = take_bottom(&mut rest, status_rows);
    draw_composer(&mut canvas, &mut rest, state, !has_dialog);

    let chat = &mut state.chats[state.current];
    if let Some(problem) = &chat.problem {
        let rows = Row::of(&problem.message, DANGER).wrapped(width);
        canvas.rows(take_bottom(&mut rest, rows.len()), &rows);
    }
    let cards = runs::rows(chat, &state.keymap, width, usize::from(rest.height) * 3 / 4);
    canvas.rows(take_bottom(&mut rest, cards.len()), &cards);
    if chat.is_blank() {
        canvas.rows(rest, &welcome::rows(chat, &state.keymap, width));
    } else if let Some(first) =
        chat.transcript.draw(&mut canvas, rest, chat.conversation.turns(), &state.keymap, &chat.silence)
    {
        ui.spawn(|ui| sync::read_earlier(ui, chat.id, first));
    }
    draw_menu(&mut canvas, rest, &chat.composer);
    // After the transcript, which settles whether it is scrolled.
    canvas.rows(status, &bars::status(state, width));

    if let Some(dialog) = &mut state.dialog {
        dialog::draw(&mut canvas, dialog, &state.keymap);
    }
    state.clickable = canvas.clickable;
    theme::apply(&state.settings.terminal.theme, frame.buffer_mut());
}

fn draw_composer(canvas: &mut Canvas, rest: &mut Rect, state: &State, has_focus: bool) {
    let chat = &state.chats[state.current];
    let Composer { field, attachments, replaces, is_queued, .. } = &chat.composer;
    let height =
        field.height(usize::from(rest.width).saturating_sub(6).max(1), usize::from(rest.height / 3).max(1));
    let mut title = Row::default();
    if *is_queued {
        title = title.and(" Will be sent when the reply is complete ", ACCENT);
    }
    if let Some(turn) = replaces {
        title = title.and(format!(" Editing message {turn}; sending makes a copy "), WARNING);
    }
    attachments
        .iter()
        .for_each(|attachment| title.append(Row::of(format!(" + {} ", turn::name(attachment)), ACCENT)));
    let mut inside = canvas.frame_box(take_bottom(rest, height + 2), &title, FAINT);
    canvas.rows(take_left(&mut inside, 2), &[Row::of("›", ACCENT.bold())]);
    let placeholder = match &chat.conversation.session {
        Some(session) if session.closed => "This conversation is closed. /close reopens it".into(),
        _ if chat.runs.iter().any(|run| run.asking().is_some()) => {
            "What you type is a note on the gate, and decides nothing".into()
        }
        _ if let Some(run) = chat.busy_run() => format!("Sending is off while {} runs", run.task),
        _ if chat.open_card().is_some() => "Answer the card, or write what to do instead".into(),
        _ => format!("Ask {}, or type / for commands", chat.mount),
    };
    field.draw(canvas.frame, inside, &placeholder, has_focus);
}

/// It lies over the transcript, so that nothing moves.
fn draw_menu(canvas: &mut Canvas, mut over: Rect, composer: &Composer) {
    let usage = |command: &&super::commands::Command| {
        (format!("/{} {}", command.name, command.argument), command.summary.to_owned())
    };
    let choices: Vec<_> = composer.menu().iter().map(usage).collect();
    let area = take_bottom(&mut over, choices.len().min(MENU_ROWS));
    canvas.clear(area);
    canvas.clickable.retain(|(_, click)| choices.is_empty() || !matches!(click, Click::Decide(..)));
    dialog::draw_choices(canvas, area.inner(Margin::new(2, 0)), &choices, composer.chosen);
}

fn take_top(rest: &mut Rect, rows: usize) -> Rect {
    let taken = Rect { height: rows.min(rest.height.into()) as u16, ..*rest };
    (rest.y, rest.height) = (taken.bottom(), rest.height - taken.height);
    taken
}

fn take_bottom(rest: &mut Rect, rows: usize) -> Rect {
    let above = take_top(rest, usize::from(rest.height).saturating_sub(rows));
    std::mem::replace(rest, above)
}

fn take_left(rest: &mut Rect, columns: u16) -> Rect {
    let taken = Rect { width: columns.min(rest.width), ..*rest };
    (rest.x, rest.width) = (taken.right(), rest.width - taken.width);
    taken
}
