use ratatui::{
    Frame,
    layout::{Margin, Rect},
    style::Style,
    widgets::{Block, BorderType, Clear},
};

use crate::terminal::row::{Click, Row};

/// A frame, and what can be clicked in it.
pub struct Canvas<'a, 'frame> {
    pub frame: &'a mut Frame<'frame>,
    pub clickable: Vec<(Rect, Click)>,
}

impl<'a, 'frame> Canvas<'a, 'frame> {
    pub fn new(frame: &'a mut Frame<'frame>) -> Self {
        Self { frame, clickable: Vec::new() }
    }

    /// As many as fit.
    pub fn rows<'row>(&mut self, area: Rect, rows: impl IntoIterator<Item = &'row Row>) {
        for (y, row) in (area.top()..area.bottom()).zip(rows) {
            let mut x = area.left();
            for piece in row.pieces() {
                let room = usize::from(area.right().saturating_sub(x));
                let (end, _) = self.frame.buffer_mut().set_stringn(x, y, &piece.text, room, piece.style);
                if let Some(click) = piece.click.as_ref().filter(|_| end > x) {
                    self.clickable.push((Rect::new(x, y, end - x, 1), click.clone()));
                }
                x = end;
            }
        }
    }

    pub fn clear(&mut self, area: Rect) {
        self.frame.render_widget(Clear, area);
    }

    /// Returns the room inside it.
    pub fn frame_box(&mut self, area: Rect, title: &Row, style: Style) -> Rect {
        self.clear(area);
        self.frame
            .render_widget(Block::bordered().border_type(BorderType::Rounded).border_style(style), area);
        self.label(area, title);
        area.inner(Margin::new(2, 1))
    }

    /// Writes over the border in the top row of `area`.
    pub fn label(&mut self, area: Rect, text: &Row) {
        let room = area.inner(Margin::new(2, 0));
        let text = text.clipped(room.width.into());
        let covered = Rect { width: text.width() as u16, height: room.height.min(1), ..room };
        self.clear(covered);
        self.rows(covered, [&text]);
    }
}
