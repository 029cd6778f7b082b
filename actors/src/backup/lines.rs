//! The lines of the journal and of the tables, without what has been erased.

use std::{
    fs,
    io::{self, BufRead},
    path::Path,
};

use super::if_there;
use crate::line::{Lines, checked};

/// Visits damaged lines too, since a person may be able to mend them. Returns a sentence about them, if there are any.
pub fn visit(
    path: &Path,
    bytes: impl BufRead,
    mut visit: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<Option<String>> {
    let (mut lines, mut count, mut first) = (Lines::new(bytes, 0), 0, None);
    while let Some(line) = lines.read()? {
        match checked(line.text) {
            None if line.is_half_erased => continue,
            None => (count, first) = (count + 1, first.or(Some(line.at))),
            Some(_) => {}
        }
        visit(line.text)?;
    }
    let lines =
        if count == 1 { "a damaged line".into() } else { format!("{count} damaged lines, the first") };
    let advice = "the rest can be used, and an earlier backup may have what is lost";
    Ok(first.map(|byte| format!("{} has {lines} at byte {byte}; {advice}", path.display())))
}

/// A record's new line is added before its old one is overwritten, so reading to the end misses none.
pub fn of_table(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match if_there(fs::read(path))? {
        // A line that was being overwritten just then may look damaged.
        Some(bytes) if visit(path, &bytes[..], |_| Ok(()))?.is_some() => fs::read(path).map(Some),
        bytes => Ok(bytes),
    }
}
