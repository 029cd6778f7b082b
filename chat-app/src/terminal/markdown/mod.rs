//! Markdown as it streams. A block is laid out for good once the next one has begun, so the rows above the last block
//! never move, and a token costs no more than that block.

mod blocks;
mod code;
mod table;

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser};
use ratatui::style::Style;

use self::code::Highlighted;
use super::row::Row;

const DIALECT: Options =
    Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH).union(Options::ENABLE_TASKLISTS);

#[derive(Default)]
pub struct Markdown {
    rows: Vec<Row>,
    settled_rows: usize,
    settled_bytes: usize,
    seen_bytes: usize,
    /// The code in the last block, so that each of its lines is highlighted once.
    code: Vec<Highlighted>,
}

impl Markdown {
    /// From one call to the next, `text` may only grow and the rest must stay.
    pub fn update(&mut self, text: &str, margin: &Row, style: Style, width: usize) {
        if std::mem::replace(&mut self.seen_bytes, text.len()) == text.len() {
            return;
        }
        let width = width.saturating_sub(margin.width());
        let placed = |row: Row| margin.clone().then(row.patched(style));
        let tail = &text[self.settled_bytes..];
        let events: Vec<_> = Parser::new_ext(tail, DIALECT).into_offset_iter().collect();
        let (finished, open) = events.split_at(last_block(&events, tail));
        self.rows.truncate(self.settled_rows);
        if !finished.is_empty() {
            self.rows.extend(
                blocks::lay_out(finished, width, &mut std::mem::take(&mut self.code)).into_iter().map(placed),
            );
            self.rows.push(margin.clone());
            self.settled_rows = self.rows.len();
            self.settled_bytes += tail[..open[0].1.start].rfind('\n').map_or(0, |end| end + 1);
        }
        self.rows.extend(blocks::lay_out(open, width, &mut self.code).into_iter().map(placed));
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }
}

/// Where the last block starts whose first line is whole. Until then, `2` might yet become an item of the list above.
fn last_block(events: &[(Event, Range<usize>)], text: &str) -> usize {
    let (mut depth, mut last, whole_lines) = (0, 0, text.rfind('\n').unwrap_or(0));
    for (index, (event, range)) in events.iter().enumerate() {
        if depth == 0 && range.start < whole_lines {
            last = index;
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    last
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "# Title\n\nSome *words* in 中文字符 that wrap.\n\n1. one\n\n2. two\n   - deep\n\n\
        > quoted\n\n```rust\nfn a() {}\n\nlet b = 1;\n```\n| a | b |\n|---|--:|\n| 1 | 22 |\n\n    indented\n\n---\nEnd.";

    fn drawn(markdown: &Markdown) -> Vec<String> {
        markdown.rows().iter().map(Row::to_string).collect()
    }

    #[test]
    fn a_stream_cut_anywhere_keeps_its_settled_rows_and_ends_like_the_whole() {
        let (mut whole, mut streamed) = (Markdown::default(), Markdown::default());
        whole.update(SAMPLE, &Row::default(), Style::new(), 16);
        for (at, letter) in SAMPLE.char_indices() {
            streamed.update(&SAMPLE[..at + letter.len_utf8()], &Row::default(), Style::new(), 16);
            assert_eq!(drawn(&streamed)[..streamed.settled_rows], drawn(&whole)[..streamed.settled_rows]);
        }
        assert!(streamed.settled_rows > 15);
        assert_eq!(drawn(&streamed), drawn(&whole));
    }

    #[test]
    fn no_row_is_wider_than_the_screen() {
        for width in 8..40 {
            let mut markdown = Markdown::default();
            markdown.update(
                &format!("{SAMPLE}\n\n{} deep", ">".repeat(5000)),
                &Row::default(),
                Style::new(),
                width,
            );
            assert!(markdown.rows().iter().all(|row| row.width() <= width), "{:#?}", drawn(&markdown));
        }
    }
}
