//! A line of a file that has to notice damage: the CRC-32 of some JSON in hex, a space, and that JSON.

use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};

const CHECKSUM_BYTES: usize = "00000000 ".len();

/// Adds the line and its end. Returns its length without the end.
pub fn encode(value: &impl Serialize, lines: &mut Vec<u8>) -> usize {
    let start = lines.len();
    lines.extend([b' '; CHECKSUM_BYTES]);
    serde_json::to_writer(&mut *lines, value).expect("what is stored has only string keys");
    let (mut checksum, json) = lines[start..].split_at_mut(CHECKSUM_BYTES);
    // Raw JSON keeps the line breaks between its tokens.
    if json.contains(&b'\n') {
        json.iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
    }
    write!(checksum, "{:08x}", crc32fast::hash(json)).expect("room was made for it");
    lines.push(b'\n');
    lines.len() - 1 - start
}

pub fn decode<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Option<T> {
    serde_json::from_slice(checked(line)?).ok()
}

/// The line's JSON, if its checksum is right.
pub fn checked(line: &[u8]) -> Option<&[u8]> {
    let (checksum, json) = line.split_at_checked(CHECKSUM_BYTES)?;
    let checksum = u32::from_str_radix(str::from_utf8(checksum).ok()?.trim_end(), 16).ok()?;
    (checksum == crc32fast::hash(json)).then_some(json)
}

/// An erased line is spaces, and room that is unused or has been given back is zeros.
pub fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\n' | 0)
}

/// Reads the lines that are not blank. A last one that a crash has cut short was never acknowledged, and is left out.
pub struct Lines<R> {
    reader: R,
    at: u64,
    text: Vec<u8>,
    /// Where the next line belongs.
    pub end: u64,
    /// The last line is damaged, and must be given its end before another is added.
    pub is_unended: bool,
}

pub struct Line<'a> {
    pub at: u64,
    pub text: &'a [u8],
    /// A crash came while it was being overwritten.
    pub is_half_erased: bool,
}

impl Line<'_> {
    pub fn end(&self) -> u64 {
        self.at + self.text.len() as u64 + 1
    }
}

impl<R: BufRead> Lines<R> {
    /// `at` is the reader's place in its file.
    pub fn new(reader: R, at: u64) -> Self {
        Self { reader, at, text: Vec::new(), end: at, is_unended: false }
    }

    pub fn read(&mut self) -> io::Result<Option<Line<'_>>> {
        let (indent, at) = (self.skip_blanks()?, self.at);
        self.text.clear();
        self.at += self.reader.read_until(b'\n', &mut self.text)? as u64;
        if self.text.pop_if(|last| *last == b'\n').is_none() {
            while self.text.pop_if(|last| *last == 0).is_some() {}
            if is_cut_short(&self.text) {
                return Ok(None);
            }
            self.is_unended = true;
        }
        let is_half_erased = indent >= CHECKSUM_BYTES || self.text.ends_with(&[b' '; CHECKSUM_BYTES]);
        let line = Line { at, text: &self.text, is_half_erased };
        self.end = line.end();
        Ok(Some(line))
    }

    /// There may be gigabytes of them. Returns how many spaces came last.
    fn skip_blanks(&mut self) -> io::Result<usize> {
        let mut indent = 0;
        loop {
            let buffer = self.reader.fill_buf()?;
            let blanks = &buffer[..buffer.iter().take_while(|byte| is_blank(byte)).count()];
            if blanks.is_empty() {
                return Ok(indent);
            }
            if let Some(last) = blanks.iter().rposition(|&byte| byte == b'\n') {
                self.end = self.at + last as u64 + 1;
            }
            let (count, spaces) =
                (blanks.len(), blanks.iter().rev().take_while(|&&byte| byte == b' ').count());
            indent = if spaces == count { indent + spaces } else { spaces };
            self.at += count as u64;
            self.reader.consume(count);
        }
    }
}

/// Whether it is the start of a line, and not a whole one whose end is damaged, or something else altogether.
fn is_cut_short(text: &[u8]) -> bool {
    let fits = |(place, byte): (usize, &u8)| match place + 1 {
        CHECKSUM_BYTES => *byte == b' ',
        _ => byte.is_ascii_hexdigit(),
    };
    text.iter().take(CHECKSUM_BYTES).enumerate().all(fits)
        && text.split_last().is_none_or(|(_, rest)| checked(rest).is_none())
}
