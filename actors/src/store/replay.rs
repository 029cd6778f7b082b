//! Brings the index up to date with the journal: after a crash, after a failed write, or from nothing.

use std::{
    io::{self, BufRead, BufReader, Read},
    ops::Range,
};

use super::{Event, Medium, Record, index, record::Span, update::Update};

const ENTRIES_PER_UPDATE: usize = 4096;

/// Returns where the next record goes.
pub fn catch_up(medium: &dyn Medium) -> io::Result<u64> {
    let (start, len) = (index::end_of(medium.get(index::CHECKPOINT)?), medium.journal_len()?);
    let mut lines = lines(medium, start..len);
    let (mut update, mut end, mut line) = (Update::new(medium), start, Vec::new());
    while lines.read_until(b'\n', &mut line)? > 0 && line.pop_if(|last| *last == b'\n').is_some() {
        let span = Span { at: end, len: line.len() as u32 };
        end += u64::from(span.len) + 1;
        match Record::decode(&line) {
            Some(Record { session, event: Event::Deleted, .. }) => {
                update.apply(span.at)?;
                update.erase(session)?;
                update.apply(end)?;
            }
            Some(record) => update.add(&record, span)?,
            None if line.trim_ascii().is_empty() => {}
            None => tracing::warn!(
                journal = medium.describe(),
                byte = span.at,
                "a damaged record is skipped, and left as it is"
            ),
        }
        if update.len() >= ENTRIES_PER_UPDATE {
            update.apply(end)?;
            medium.tend_index();
        }
        line.clear();
    }
    if end > start {
        // A killed process may have written these without syncing, and they are about to be acknowledged.
        medium.sync()?;
        update.apply(end)?;
    }
    // A line without its end was never acknowledged.
    if end < len {
        medium.truncate(end)?;
    }
    Ok(end)
}

pub fn lines(medium: &dyn Medium, bytes: Range<u64>) -> impl BufRead {
    BufReader::with_capacity(256 << 10, Journal { medium, at: bytes.start, len: bytes.end })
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
