//! Overwrites lines of the journal, and gives their room back to the file system. No other line moves.

use std::{collections::BTreeSet, io};

use super::{Medium, record::Span};
use crate::line::is_blank;

const BLOCK_BYTES: u64 = 4096;

pub fn overwrite(medium: &dyn Medium, spans: &[Span]) -> io::Result<()> {
    for span in spans {
        medium.write(span.at, &vec![b' '; span.len as usize])?;
    }
    medium.sync()?;

    let around =
        |span: &Span| span.at.saturating_sub(1) / BLOCK_BYTES..=(span.at + u64::from(span.len)) / BLOCK_BYTES;
    let touched: BTreeSet<_> = spans.iter().flat_map(around).collect();
    let unused: Vec<_> = touched.into_iter().filter(|&block| is_unused(medium, block)).collect();
    let mut holes = unused.chunk_by(|block, next| block + 1 == *next);
    let release =
        |hole: &[u64]| medium.release(hole[0] * BLOCK_BYTES..(hole[0] + hole.len() as u64) * BLOCK_BYTES);
    if let Err(cause) = holes.try_for_each(release) {
        tracing::debug!(%cause, "erased lines keep their room");
    }
    Ok(())
}

/// The byte on either side counts too, so that the lines there keep their line ends.
fn is_unused(medium: &dyn Medium, block: u64) -> bool {
    let start = (block * BLOCK_BYTES).saturating_sub(1);
    let mut bytes = vec![0; ((block + 1) * BLOCK_BYTES + 1 - start) as usize];
    medium.read(start, &mut bytes).is_ok() && bytes.iter().all(is_blank)
}
