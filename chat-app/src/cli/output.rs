//! All that the command line prints. Text from users, models and actors cannot drive the terminal.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, IsTerminal, Write},
    sync::LazyLock,
};

use jiff::{Timestamp, tz::TimeZone};
use mountbus::{Code, Error, Result};
use rustix::termios::tcgetwinsize;
use serde::Serialize;
use textwrap::{Options, WordSplitter};

const NARROWEST_COLUMN: usize = 24;

pub static STDOUT_IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());

/// Shows control characters as JSON would, so JSON stays valid.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| c.is_control() && c != '\n' && c != '\t';
    if !text.contains(is_active) {
        return text.into();
    }
    let show = |c: char| if is_active(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    text.chars().filter(|&c| c != '\r').map(show).collect()
}

/// Writes to standard output at once. A file or a pipe gets the text exactly.
pub fn print(text: &str) -> Result<()> {
    let text = if *STDOUT_IS_TERMINAL { harmless(text) } else { text.into() };
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).map_err(|cause| match cause.kind() {
        // The reader, such as `head`, has all that it wants.
        io::ErrorKind::BrokenPipe => Error::new(Code::Cancelled, cause),
        _ => Error::failed(format_args!("cannot write to standard output: {cause}")),
    })
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value).map_err(Error::failed)? + "\n"))
}

/// For what a person must judge: characters that are invisible, or that reorder the text, are shown as escapes.
pub fn visible_json(value: &impl Serialize) -> String {
    let show = |c: char| match c {
        _ if c.is_ascii() || c.escape_debug().len() == 1 => c.into(),
        _ => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect::<String>(),
    };
    serde_json::to_string_pretty(value).unwrap_or_default().chars().map(show).collect()
}

pub fn local_time(milliseconds: u64) -> String {
    let time = Timestamp::from_millisecond(milliseconds as i64).unwrap_or_default();
    TimeZone::system().to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string()
}

/// Writes to standard error, with no line end.
pub fn aside(text: &str) {
    _ = io::stderr().write_all(harmless(text).as_bytes());
}

pub fn note(text: impl Display) {
    aside(&format!("{text}\n"));
}

/// The last column is not padded, so it may hold anything.
pub fn print_table<'a>(
    heading: impl AsRef<[&'a str]>,
    rows: impl IntoIterator<Item: Into<Vec<String>>>,
) -> Result<()> {
    let heading: Vec<_> = heading.as_ref().iter().map(ToString::to_string).collect();
    let rows: Vec<_> = [heading].into_iter().chain(rows.into_iter().map(Into::into)).collect();
    let last = rows[0].len() - 1;
    let widths: Vec<_> = (0..last)
        .map(|column| rows.iter().map(|row| row[column].chars().count() + 2).max().unwrap_or(0).min(200))
        .collect();
    let columns = tcgetwinsize(io::stdout()).ok().map(|size| size.ws_col).filter(|&columns| columns > 0);
    let columns = columns.map_or(usize::MAX, usize::from);
    let line = |row: &Vec<String>| {
        let start: String = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).collect();
        wrapped(&start, &row[last], columns).trim_end().to_owned() + "\n"
    };
    print(&rows.iter().map(line).collect::<String>())
}

/// The text wraps between words: beside `start`, or beneath it if that leaves too little room.
fn wrapped(start: &str, text: &str, columns: usize) -> String {
    let taken = start.chars().count();
    if taken + text.chars().count() <= columns {
        return format!("{start}{text}");
    }
    let options = Options::new(columns).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    if taken + NARROWEST_COLUMN <= columns {
        return textwrap::fill(text, options.initial_indent(start).subsequent_indent(&" ".repeat(taken)));
    }
    let beneath = textwrap::fill(text, options.initial_indent("    ").subsequent_indent("    "));
    format!("{}\n{beneath}", start.trim_end())
}
