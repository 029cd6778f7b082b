//! Brings the index up to date with the journal: after a crash, after a failed write, or from nothing.

use std::{
    io::{self, BufRead, BufReader, Read},
    ops::Range,
};

use super::{Event, Medium, Record, erasure, index, record::Span, update::Update};
use crate::line::Lines;

const ENTRIES_PER_UPDATE: usize = 4096;

/// Returns where the next record goes.
pub fn catch_up(medium: &dyn Medium) -> io::Result<u64> {
    let (start, len) = (index::end_of(medium.get(index::CHECKPOINT)?), medium.journal_len()?);
    let (mut lines, mut update) = (lines(medium, start..len), Update::new(medium));
    while let Some(line) = lines.read()? {
        let span = Span { at: line.at, len: line.text.len() as u32 };
        match Record::decode(line.text) {
            Some(Record { session, event: Event::Deleted, .. }) => {
                update.apply(span.at)?;
                update.erase(session, span)?;
                update.apply(line.end())?;
            }
            Some(record) => update.add(&record, span)?,
            None if line.is_half_erased => erasure::overwrite(medium, &[span])?,
            None => {
                let (journal, byte) = (medium.describe(), span.at);
                tracing::warn!(journal, byte, "a damaged record is skipped, and left as it is");
                update.add_damaged(line.text, span);
            }
        }
        if update.len() >= ENTRIES_PER_UPDATE {
            update.apply(line.end())?;
            medium.tend_index();
        }
    }
    let end = lines.end;
    if lines.is_unended {
        medium.write(end - 1, b"\n")?;
    }
    if end > start {
        // A killed process may have written these without syncing, and they are about to be acknowledged.
        medium.sync()?;
        update.apply(end)?;
    }
    if end < len {
        medium.truncate(end)?;
    }
    Ok(end)
}

pub fn lines(medium: &dyn Medium, bytes: Range<u64>) -> Lines<impl BufRead> {
    Lines::new(
        BufReader::with_capacity(256 << 10, Journal { medium, at: bytes.start, len: bytes.end }),
        bytes.start,
    )
}

struct Journal<'a> {
    medium: &'a dyn Medium,
    at: u64,
    len: u64,
}

impl Read for Journal<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.len.saturating_sub(self.at).min(buffer.len() as u64) as usize;
        self.medium.read(self.at, &mut buffer[..count])?;
        self.at += count as u64;
        Ok(count)
    }
}
