//! Brings the index up to date with the journal: after a crash, after a failed write, or from nothing.

use std::{
    io::{self, BufRead, BufReader, Read},
    ops::Range,
};

use uuid::Uuid;

use super::{Event, Medium, Opening, Record, erasure, index, record::Span, update::Update};
use crate::line::Lines;

const ENTRIES_PER_UPDATE: usize = 4096;

/// A fork or an import, of which more records must follow.
#[derive(Clone, Copy)]
struct Unfinished {
    session: Uuid,
    at: u64,
    missing: usize,
}

impl Unfinished {
    /// Any other record shows that its write had ended.
    fn after(before: Option<Self>, record: &Record, at: u64) -> Option<Self> {
        let session = record.session;
        let copy = match record.event {
            Event::Opened(Opening { copied, .. }) => Self { session, at, missing: copied? },
            Event::Deleted => return None,
            _ => before
                .filter(|copy| copy.session == session)
                .map(|copy| Self { missing: copy.missing - 1, ..copy })?,
        };
        (copy.missing > 0).then_some(copy)
    }
}

/// Returns where the next record goes.
pub fn catch_up(medium: &dyn Medium) -> io::Result<u64> {
    let end = index_the_rest(medium)?;
    if end < medium.journal_len()? {
        medium.truncate(end)?;
    }
    Ok(end)
}

/// As [`catch_up`], but it leaves what follows the last record, such as the writer's reserve.
pub fn index_the_rest(medium: &dyn Medium) -> io::Result<u64> {
    let (start, len) = (index::end_of(medium.get(index::CHECKPOINT)?), medium.journal_len()?);
    let (mut lines, mut update) = (lines(medium, start..len), Update::new(medium));
    let mut unfinished = None;
    while let Some(line) = lines.read()? {
        let span = Span { at: line.at, len: line.text.len() as u32 };
        let record = Record::decode(line.text);
        unfinished = record.as_ref().and_then(|record| Unfinished::after(unfinished, record, span.at));
        if unfinished.is_some_and(|copy| copy.at == span.at) {
            update.apply(span.at)?;
            medium.tend_index();
        }
        match record {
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
        if update.len() >= ENTRIES_PER_UPDATE && unfinished.is_none() {
            update.apply(line.end())?;
            medium.tend_index();
        }
    }
    let mut end = lines.end;
    if lines.is_unended {
        medium.write(end - 1, b"\n")?;
    }
    if let Some(Unfinished { session, at, .. }) = unfinished {
        tracing::warn!(%session, "a fork or an import was cut short before it was answered, and is dropped");
        (end, update) = (at, Update::new(medium));
    }
    if end > start {
        // A killed process may have written these without syncing, and they are about to be acknowledged.
        medium.sync()?;
        update.apply(end)?;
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
