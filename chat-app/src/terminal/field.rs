//! A box to type in.

use ratatui::{Frame, layout::Rect};
use ratatui_textarea::{CursorMove, TextArea, WrapMode};

use super::{
    row::Row,
    theme::{FAINT, PLAIN},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    Move(CursorMove),
    Newline,
    EraseLeft,
    EraseRight,
    CutWord,
    CutToStart,
    CutToEnd,
    Yank,
    Undo,
}

pub struct Field(TextArea<'static>);

impl Default for Field {
    fn default() -> Self {
        let mut area = TextArea::default();
        area.set_cursor_line_style(PLAIN);
        area.set_cursor_style(PLAIN);
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        Self(area)
    }
}

impl Field {
    pub fn line(text: &str) -> Self {
        let mut field = Self::default();
        field.0.set_wrap_mode(WrapMode::None);
        field.insert(text);
        field
    }

    pub fn secret() -> Self {
        let mut field = Self::line("");
        field.0.set_mask_char('•');
        field
    }

    pub fn text(&self) -> String {
        self.0.lines().join("\n")
    }

    pub fn only_line(&self) -> Option<&str> {
        if let [line] = self.0.lines() { Some(line) } else { None }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn set(&mut self, text: &str) {
        self.0.clear();
        self.insert(text);
    }

    /// Line ends become `\n`, and other control characters their symbols, so what is seen is what is sent.
    pub fn insert(&mut self, text: &str) {
        let symbol = |typed: char| match typed {
            '\r' => '\n',
            '\n' | '\t' => typed,
            '\0'..' ' => char::from_u32(0x2400 + u32::from(typed)).unwrap_or(char::REPLACEMENT_CHARACTER),
            _ if typed.is_control() => char::REPLACEMENT_CHARACTER,
            _ => typed,
        };
        self.0.insert_str(text.replace("\r\n", "\n").chars().map(symbol).collect::<String>());
    }

    pub fn edit(&mut self, edit: Edit) {
        match edit {
            Edit::Move(way) => self.0.move_cursor(way),
            Edit::Newline => self.0.insert_newline(),
            Edit::EraseLeft => _ = self.0.delete_char(),
            Edit::EraseRight => _ = self.0.delete_next_char(),
            Edit::CutWord => _ = self.0.delete_word(),
            Edit::CutToStart => _ = self.0.delete_line_by_head(),
            Edit::CutToEnd => _ = self.0.delete_line_by_end(),
            Edit::Yank => _ = self.0.paste(),
            Edit::Undo => _ = self.0.undo(),
        }
    }

    /// Moves up or down a line, and says whether there was one.
    pub fn step(&mut self, by: isize) -> bool {
        let before = self.0.cursor();
        self.0.move_cursor(if by < 0 { CursorMove::Up } else { CursorMove::Down });
        self.0.cursor() != before
    }

    pub fn height(&self, width: usize, most: usize) -> usize {
        let rows = |line: &String| {
            Row::of(&line[..line.floor_char_boundary(4 * width * most)], PLAIN)
                .and("_", PLAIN)
                .wrapped(width)
                .len()
        };
        self.0.lines().iter().take(most).map(rows).sum::<usize>().min(most)
    }

    /// The terminal's own cursor marks the place, because input methods and screen readers follow it.
    pub fn draw(&self, frame: &mut Frame, area: Rect, placeholder: &str, has_focus: bool) {
        if area.is_empty() {
            return;
        }
        frame.render_widget(&self.0, area);
        if self.is_empty() {
            frame.buffer_mut().set_stringn(area.x, area.y, placeholder, area.width.into(), FAINT);
        }
        if has_focus {
            let (cursor, (top, left)) = (self.0.screen_cursor(), self.0.scroll_offset());
            let within = |place: usize, from: u16, size: u16| {
                place.saturating_sub(from.into()).min(size.into()) as u16
            };
            frame.set_cursor_position((
                area.x + within(cursor.col, left, area.width),
                area.y + within(cursor.row, top, area.height - 1),
            ));
        }
    }
}
