use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::{bars::hint, canvas::Canvas, take_bottom, take_left, take_top};
use crate::terminal::{
    dialog::Dialog,
    keys::{Action, Keymap},
    row::{Click, Row},
    theme::{ACCENT, CHOSEN, FAINT, PLAIN, STRONG},
};

const WIDEST: u16 = 100;
const MOST_CHOICES: usize = 18;

pub fn draw(canvas: &mut Canvas, dialog: &mut Dialog, keymap: &Keymap) {
    let screen = canvas.frame.area();
    // The status line stays readable.
    canvas.frame.buffer_mut().set_style(Rect { height: screen.height.saturating_sub(1), ..screen }, FAINT);
    canvas.clickable = vec![(screen, Click::Do(Action::Cancel))];

    let width = screen.width.saturating_sub(2).min(WIDEST);
    let text: Vec<_> =
        dialog.text.iter().flat_map(|row| row.wrapped(usize::from(width).saturating_sub(4))).collect();
    let choice_rows = dialog.choices.len().min(MOST_CHOICES);
    let gap = usize::from(!text.is_empty() && choice_rows > 0);
    let height = 2 + usize::from(dialog.field.is_some()) + text.len() + gap + choice_rows;
    let top = (screen.height / 8).min(3);
    let height = height.min(screen.height.saturating_sub(top + 1).into()) as u16;
    let area = Rect::new((screen.width - width) / 2, top, width, height);
    // A click inside does not shut it.
    canvas.clickable.push((area, Click::Do(Action::Step(0))));
    let mut inside = canvas.frame_box(area, &Row::of(format!(" {} ", dialog.title), STRONG), ACCENT);

    if let Some(field) = &dialog.field {
        let mut line = take_top(&mut inside, 1);
        canvas.rows(take_left(&mut line, 2), &[Row::of("›", CHOSEN)]);
        field.draw(canvas.frame, line, if choice_rows > 0 { "Type to search" } else { "" }, true);
    }
    let mut footer = Row::of(" ", PLAIN);
    if choice_rows == 0 {
        let hidden = text.len().saturating_sub(inside.height.into());
        dialog.place = dialog.place.min(hidden);
        canvas.rows(inside, &text[dialog.place..]);
        if dialog.place < hidden {
            footer = footer.then(hint(keymap, Action::Page(1), "more")).and("   ", PLAIN);
        }
    } else {
        let text_rows = (text.len() + gap).min(usize::from(inside.height).saturating_sub(2));
        canvas.rows(take_top(&mut inside, text_rows), &text);
        draw_choices(canvas, inside, &dialog.choices, dialog.place);
        if dialog.choices.len() > usize::from(inside.height) {
            footer = footer.and(format!("{} of {}   ", dialog.place + 1, dialog.choices.len()), FAINT);
        }
    }
    let footer = footer.then(hint(keymap, Action::Cancel, "close")).and(" ", PLAIN);
    canvas.label(take_bottom(&mut { area }, 1), &footer);
}

pub fn draw_choices(canvas: &mut Canvas, area: Rect, choices: &[(String, String)], chosen: usize) {
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let has_hints = choices.iter().any(|(_, hint)| !hint.is_empty());
    let longest = choices.iter().map(|(label, _)| label.width()).max().unwrap_or(0);
    let column = longest.min(if has_hints { width / 2 } else { width.saturating_sub(4) });
    let row = |(place, (label, hint)): (usize, &(String, String))| {
        let (marker, style) = if place == chosen { ("▸ ", CHOSEN) } else { ("  ", PLAIN) };
        let label = Row::of(label, style).clipped(column).padded(column + 2);
        Row::of(marker, style).then(label).and(hint, FAINT).clipped(width).on_click(Click::Choose(place))
    };
    let first = chosen.saturating_sub(height / 2).min(choices.len().saturating_sub(height));
    let rows: Vec<_> = choices.iter().enumerate().skip(first).take(height).map(row).collect();
    canvas.rows(area, &rows);
}
