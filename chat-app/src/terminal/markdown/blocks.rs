//! From the parser's events to rows.

use std::{mem::take, ops::Range};

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Tag, TagEnd};
use ratatui::style::Style;

use super::{code::Highlighted, table::Table};
use crate::terminal::{
    row::{Click, Row},
    theme::{ACCENT, FAINT, HEADING, LINK, PLAIN, STRONG},
};

#[derive(Default)]
struct Writer {
    rows: Vec<Row>,
    width: usize,
    /// The quotes and list items that are open: what goes before the next row, and before those after it.
    margins: Vec<(Row, Row)>,
    /// The next number of each list that is open.
    lists: Vec<Option<u64>>,
    styles: Vec<Style>,
    /// The address, and the label so far.
    links: Vec<(String, String)>,
    line: Row,
    owes_blank_row: bool,
    table: Option<Table>,
    /// The language, and the code so far.
    code: Option<(String, String)>,
}

pub fn lay_out(events: &[(Event, Range<usize>)], width: usize, cache: &mut Vec<Highlighted>) -> Vec<Row> {
    let (mut writer, mut code_blocks) = (Writer { width, ..Writer::default() }, 0);
    for (event, _) in events {
        match event {
            Event::End(TagEnd::CodeBlock) => {
                code_blocks += 1;
                cache.resize_with(cache.len().max(code_blocks), Highlighted::default);
                writer.end_code(&mut cache[code_blocks - 1]);
            }
            Event::Start(tag) => writer.start(tag),
            Event::End(tag) => writer.end(*tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => writer.write(text, PLAIN),
            Event::Code(text) => writer.write(text, ACCENT),
            Event::SoftBreak | Event::HardBreak => writer.write("\n", PLAIN),
            Event::TaskListMarker(is_done) => writer.write(if *is_done { "[x] " } else { "[ ] " }, FAINT),
            Event::Rule => {
                writer.end_line();
                writer.write(&"─".repeat(writer.room()), FAINT);
                writer.end_block();
            }
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => {}
        }
    }
    writer.rows
}

impl Writer {
    fn start(&mut self, tag: &Tag) {
        match tag {
            Tag::Emphasis => self.push_style(PLAIN.italic()),
            Tag::Strong | Tag::TableHead => self.push_style(STRONG),
            Tag::Strikethrough => self.push_style(PLAIN.crossed_out()),
            Tag::Link { dest_url, link_type, .. } | Tag::Image { dest_url, link_type, .. } => {
                let scheme = if *link_type == pulldown_cmark::LinkType::Email { "mailto:" } else { "" };
                self.links.push((format!("{scheme}{dest_url}"), String::new()));
            }
            _ => self.start_block(tag),
        }
    }

    fn start_block(&mut self, tag: &Tag) {
        self.end_line();
        match tag {
            Tag::Heading { level: HeadingLevel::H1, .. } => self.push_style(HEADING.underlined()),
            Tag::Heading { level: HeadingLevel::H2, .. } => self.push_style(HEADING),
            Tag::Heading { .. } => self.push_style(STRONG),
            Tag::BlockQuote(_) => self.push_margin(Row::of("▎ ", FAINT), Row::of("▎ ", FAINT)),
            Tag::List(first) => self.lists.push(*first),
            Tag::Item => {
                let marker = match (self.lists.len() % 2, self.lists.last_mut()) {
                    (_, Some(Some(number))) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    (1, _) => "• ".into(),
                    _ => "◦ ".into(),
                };
                let marker = Row::of(marker, ACCENT);
                self.push_margin(marker.clone(), Row::default().padded(marker.width()));
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
                let language = info.split([' ', ',', '{']).next().unwrap_or_default();
                self.code = Some((language.into(), String::new()));
            }
            Tag::CodeBlock(CodeBlockKind::Indented) => self.code = Some(<_>::default()),
            Tag::Table(alignments) => self.table = Some(Table::new(alignments)),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::TableHead => {
                _ = self.styles.pop()
            }
            TagEnd::Link | TagEnd::Image => self.end_link(),
            TagEnd::Paragraph | TagEnd::HtmlBlock => self.end_block(),
            TagEnd::Heading(_) => {
                self.styles.pop();
                self.end_block();
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.end_line();
                self.margins.pop();
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.owes_blank_row |= self.lists.is_empty();
            }
            TagEnd::TableCell => self.table.iter_mut().for_each(|table| table.add(take(&mut self.line))),
            TagEnd::Table => {
                let rows = self.table.take().map(|table| table.lay_out(self.room())).unwrap_or_default();
                rows.iter().for_each(|row| self.emit(row));
                self.end_block();
            }
            _ => {}
        }
    }

    fn write(&mut self, text: &str, style: Style) {
        let style = self.styles.last().map_or(style, |around| around.patch(style));
        if let Some((_, code)) = &mut self.code {
            code.push_str(text);
        } else if let Some((address, label)) = self.links.last_mut() {
            label.push_str(text);
            self.line.append(Row::of(text, style.patch(LINK)).on_click(Click::Open(address.as_str().into())));
        } else {
            self.line.append(with_bare_links(text, style));
        }
    }

    /// A label can lie, so the address is shown too.
    fn end_link(&mut self) {
        if let Some((address, label)) = self.links.pop()
            && address.trim_start_matches("mailto:") != label
        {
            self.line.append(Row::of(format!(" ({address})"), FAINT).on_click(Click::Open(address.into())));
        }
    }

    fn end_code(&mut self, highlighted: &mut Highlighted) {
        let (language, code) = self.code.take().unwrap_or_default();
        if !language.is_empty() {
            self.emit(&Row::of(&language, FAINT.italic()));
        }
        self.push_margin(Row::of("  ", PLAIN), Row::of("  ", PLAIN));
        let unfinished = highlighted.update(&language, &code);
        highlighted.lines().iter().chain(&unfinished).for_each(|line| self.emit(line));
        self.margins.pop();
        self.end_block();
    }

    fn push_style(&mut self, style: Style) {
        self.styles.push(self.styles.last().map_or(style, |around| around.patch(style)));
    }

    /// Nesting is no longer shown once it would take half of the width.
    fn push_margin(&mut self, first: Row, rest: Row) {
        self.pay_blank_row();
        let fits = self.margins.len() < 16 && self.room() >= self.width / 2 + rest.width();
        self.margins.push(if fits { (first, rest) } else { <_>::default() });
    }

    fn margin(&self) -> Row {
        self.margins.iter().take(16).fold(Row::default(), |all, (_, rest)| all.then(rest.clone()))
    }

    fn room(&self) -> usize {
        self.width.saturating_sub(self.margin().width())
    }

    fn pay_blank_row(&mut self) {
        if take(&mut self.owes_blank_row) {
            self.rows.push(self.margin());
        }
    }

    fn emit(&mut self, line: &Row) {
        self.pay_blank_row();
        let firsts =
            self.margins.iter_mut().take(16).map(|(first, rest)| std::mem::replace(first, rest.clone()));
        let first = firsts.fold(Row::default(), Row::then);
        self.rows.extend(line.beside(&first, &self.margin(), self.width));
    }

    fn end_line(&mut self) {
        let line = take(&mut self.line);
        if !line.is_empty() {
            self.emit(&line);
        }
    }

    fn end_block(&mut self) {
        self.end_line();
        self.owes_blank_row = true;
    }
}

fn with_bare_links(text: &str, style: Style) -> Row {
    let mut row = Row::default();
    for span in linkify::LinkFinder::new().kinds(&[linkify::LinkKind::Url]).spans(text) {
        row.append(match span.kind() {
            Some(_) => Row::of(span.as_str(), style.patch(LINK)).on_click(Click::Open(span.as_str().into())),
            None => Row::of(span.as_str(), style),
        });
    }
    row
}
