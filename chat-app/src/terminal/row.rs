//! Styled text. Everything on screen passes through here, so nothing in it can drive the terminal or hide.

use std::{fmt::Write, rc::Rc};

use mountbus::protocol::approvals::Decision;
use ratatui::style::Style;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::keys::Action;

/// What a click on a piece of text does.
#[derive(Clone, Debug, PartialEq)]
pub enum Click {
    Do(Action),
    Open(Rc<str>),
    /// Opens or shuts a part of a turn, by their numbers.
    Unfold(u32, usize),
    /// Answers the card with this id.
    Decide(Rc<str>, Decision),
    Chat(usize),
    Choose(usize),
}

#[derive(Clone, Debug)]
pub struct Piece {
    pub text: String,
    pub style: Style,
    pub click: Option<Click>,
}

/// It may hold line breaks until it is wrapped or clipped.
#[derive(Clone, Debug, Default)]
pub struct Row(Vec<Piece>);

/// A grapheme, with its width and the piece that it is from.
type Cell<'a> = (&'a str, usize, usize);

impl Row {
    pub fn of(text: impl AsRef<str>, style: Style) -> Self {
        Self::default().and(text, style)
    }

    pub fn and(mut self, text: impl AsRef<str>, style: Style) -> Self {
        self.0.push(Piece { text: visible(text.as_ref()), style, click: None });
        self
    }

    pub fn then(mut self, rest: Self) -> Self {
        self.append(rest);
        self
    }

    pub fn append(&mut self, rest: Self) {
        self.0.extend(rest.0);
    }

    pub fn on_click(mut self, click: Click) -> Self {
        self.0.iter_mut().for_each(|piece| piece.click = Some(click.clone()));
        self
    }

    pub fn patched(mut self, style: Style) -> Self {
        self.0.iter_mut().for_each(|piece| piece.style = piece.style.patch(style));
        self
    }

    pub fn padded(self, width: usize) -> Self {
        let missing = width.saturating_sub(self.width());
        self.and(" ".repeat(missing), Style::new())
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn width(&self) -> usize {
        self.cells().map(|(_, width, _)| width).sum()
    }

    /// One line, with an ellipsis if there was more.
    pub fn clipped(&self, width: usize) -> Self {
        let cells = self.cells().map(|cell| if cell.0 == "\n" { (" ", 1, cell.2) } else { cell });
        let mut cells: Vec<_> = cells.take(width + 1).collect();
        let mut used: usize = cells.iter().map(|cell| cell.1).sum();
        if used > width {
            while let Some((_, freed, piece)) = cells.pop() {
                used -= freed;
                if used < width {
                    cells.push(("…", 1, piece));
                    break;
                }
            }
        }
        self.assemble(&cells)
    }

    /// Breaks at spaces and around wide characters, and within a word only if it fills a line.
    pub fn wrapped(&self, width: usize) -> Vec<Self> {
        let (mut rows, mut line, mut used, mut last_break) = (Vec::new(), Vec::new(), 0, 0);
        for cell @ (text, cell_width, _) in self.cells() {
            if text == "\n" || (text == " " && used >= width) {
                rows.push(self.assemble(&line));
                line.clear();
                (used, last_break) = (0, 0);
                continue;
            }
            if cell_width > 1 {
                last_break = line.len();
            }
            if used + cell_width > width && !line.is_empty() {
                let rest = line.split_off(if last_break == 0 { line.len() } else { last_break });
                rows.push(self.assemble(&line));
                (used, last_break, line) = (rest.iter().map(|cell| cell.1).sum(), 0, rest);
            }
            line.push(cell);
            used += cell_width;
            if text == " " || cell_width > 1 {
                last_break = line.len();
            }
        }
        if !line.is_empty() || rows.is_empty() {
            rows.push(self.assemble(&line));
        }
        rows
    }

    /// Wraps to `width` behind a margin: `first` on the first line, and `rest` on the others.
    pub fn beside(&self, first: &Self, rest: &Self, width: usize) -> Vec<Self> {
        let margins = std::iter::once(first).chain(std::iter::repeat(rest));
        let rows = self.wrapped(width.saturating_sub(first.width()).max(2));
        margins.zip(rows).map(|(margin, row)| margin.clone().then(row)).collect()
    }

    /// Wraps to `width`, hanging from a marker.
    pub fn marked(&self, marker: &str, style: Style, width: usize) -> Vec<Self> {
        self.beside(&Self::of(marker, style), &Self::default().padded(marker.width()), width)
    }

    fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let pieces = self.0.iter().enumerate();
        pieces.flat_map(|(index, piece)| {
            piece.text.graphemes(true).map(move |text| (text, text.width(), index))
        })
    }

    fn assemble(&self, cells: &[Cell]) -> Self {
        let piece = |run: &[Cell]| {
            let Piece { style, click, .. } = &self.0[run[0].2];
            Piece { text: run.iter().map(|cell| cell.0).collect(), style: *style, click: click.clone() }
        };
        Self(cells.chunk_by(|a, b| a.2 == b.2).map(piece).collect())
    }
}

/// Spells out control characters, and those with no width, such as the ones that reverse the text after them.
pub fn visible(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n')) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for grapheme in text.graphemes(true) {
        match grapheme {
            "\n" | "\r\n" => shown.push('\n'),
            "\t" => shown.push_str("    "),
            _ if grapheme.contains(char::is_control) || grapheme.width() == 0 => {
                grapheme.chars().for_each(|hidden| _ = write!(shown, "\\u{:04x}", u32::from(hidden)));
            }
            _ => shown.push_str(grapheme),
        }
    }
    shown
}

#[cfg(test)]
impl std::fmt::Display for Row {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.iter().try_for_each(|piece| f.write_str(&piece.text))
    }
}
