//! An append-only file of short JSON lines.

use std::{
    fs::{File, OpenOptions},
    io::{self, Write},
    os::unix::fs::{FileExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use memchr::{memchr, memmem::Finder};
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};

use crate::durable::{sync_name, sync_open};

/// Longer than any line.
const CHUNK_BYTES: u64 = 64 << 10;

pub enum Ledger {
    /// The file is made by the first entry.
    Disk {
        path: PathBuf,
        appending: Mutex<Option<File>>,
    },
    Memory(Mutex<Vec<u8>>),
}

impl Ledger {
    /// Without a path, it lives in memory.
    pub fn new(path: Option<PathBuf>) -> Self {
        path.map_or_else(
            || Self::Memory(<_>::default()),
            |path| Self::Disk { path, appending: <_>::default() },
        )
    }

    /// The entry then survives a kill. It survives a power cut after [`sync`](Self::sync).
    pub fn append(&self, entry: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(entry)?;
        line.push(b'\n');
        let (path, mut appending) = match self {
            Self::Disk { path, appending } => (path, appending.lock()),
            Self::Memory(lines) => return lines.lock().write_all(&line),
        };
        // After a failed write it is opened again, which ends the torn line.
        let mut file = appending.take().map_or_else(|| open(path), Ok)?;
        file.write_all(&line)?;
        *appending = Some(file);
        Ok(())
    }

    pub fn sync(&self) -> io::Result<()> {
        let Self::Disk { path, appending } = self else { return Ok(()) };
        let file = appending.lock().as_ref().map_or_else(|| open(path), File::try_clone)?;
        sync_open(&file).and_then(|()| sync_name(path)).inspect_err(|_| *appending.lock() = None)
    }

    /// Visits the entries that end before an offset, the newest first, for as long as `visit` returns true. It is
    /// given the offset at which each starts. Lines that cannot be read are passed over.
    pub fn read_back<T: DeserializeOwned>(
        &self,
        before: u64,
        visit: impl FnMut(u64, T) -> bool,
    ) -> io::Result<()> {
        self.search_back(before, b"", visit)
    }

    /// As [`read_back`](Self::read_back), but it skips most of the lines that lack this text. The few others let `visit` see
    /// how far back it has come.
    pub fn search_back<T: DeserializeOwned>(
        &self,
        before: u64,
        text: &[u8],
        mut visit: impl FnMut(u64, T) -> bool,
    ) -> io::Result<()> {
        let (mut end, wanted) = (before, Finder::new(text));
        loop {
            let (start, chunk) = self.chunk_before(end)?;
            // The chunk may start in the middle of a line.
            let first_line = |bytes: &[u8]| memchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1);
            let cut = Some(first_line(&chunk)).filter(|&cut| start > 0 && cut < chunk.len()).unwrap_or(0);
            let mut lines = &chunk[cut..];
            if wanted.find(lines).is_none() {
                lines = &lines[..first_line(lines)];
            }
            end = start + (cut + lines.len()) as u64;
            for line in lines.split_inclusive(|&byte| byte == b'\n').rev() {
                end -= line.len() as u64;
                if serde_json::from_slice(line).is_ok_and(|entry| !visit(end, entry)) {
                    return Ok(());
                }
            }
            if end == 0 {
                return Ok(());
            }
        }
    }

    fn chunk_before(&self, end: u64) -> io::Result<(u64, Vec<u8>)> {
        let bounds = |len: u64| (end.min(len).saturating_sub(CHUNK_BYTES), end.min(len));
        match self {
            Self::Memory(lines) => {
                let lines = lines.lock();
                let (start, end) = bounds(lines.len() as u64);
                Ok((start, lines[start as usize..end as usize].into()))
            }
            Self::Disk { path, .. } if !path.try_exists()? => Ok((0, Vec::new())),
            Self::Disk { path, .. } => {
                let file = File::open(path)?;
                let (start, end) = bounds(file.metadata()?.len());
                let mut chunk = vec![0; (end - start) as usize];
                file.read_exact_at(&mut chunk, start)?;
                Ok((start, chunk))
            }
        }
    }
}

fn open(path: &Path) -> io::Result<File> {
    let mut file = OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(path)?;
    let mut last = *b"\n";
    file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
    if last != *b"\n" {
        file.write_all(b"\n")?;
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_are_read_back_across_chunks_and_past_a_torn_line() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger");
        std::fs::write(&path, "[0]\n[99").unwrap();
        let ledger = Ledger::new(Some(path));
        (1..30_000).for_each(|number| ledger.append(&[number]).unwrap());

        let (mut read, mut cursor) = (Vec::new(), u64::MAX);
        let first_page = |at, [number]: [u32; 1]| {
            cursor = at;
            read.push(number);
            number != 12_345
        };
        ledger.read_back(u64::MAX, first_page).unwrap();
        ledger
            .read_back(cursor, |_, [number]: [u32; 1]| {
                read.push(number);
                true
            })
            .unwrap();
        assert_eq!(read, (0..30_000).rev().collect::<Vec<_>>());

        read.clear();
        let note = |_, [number]: [u32; 1]| {
            read.push(number);
            true
        };
        ledger.search_back(u64::MAX, b"[12345]", note).unwrap();
        assert!(read.contains(&12_345) && read.ends_with(&[0]) && read.len() < 10_000, "{}", read.len());
    }
}
