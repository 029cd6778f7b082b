//! A table's file: a [line](crate::line) for each record. One that is replaced or removed is overwritten with spaces.

use std::{
    collections::HashMap,
    fs::{self, File, OpenOptions},
    io::{self, BufReader},
    ops::Range,
    os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt},
    path::PathBuf,
};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use uuid::Uuid;

use crate::{
    durable::{sync_name, sync_open},
    line::{self, Lines},
    write_durably,
};

/// The file is written anew once it is more blank than this, and than it is full.
const MAX_BLANK_BYTES: u64 = 1 << 20;

pub enum Change {
    Put(Uuid, Vec<u8>),
    Remove(Uuid),
}

impl Change {
    pub fn is_put(&self) -> bool {
        matches!(self, Self::Put(..))
    }
}

pub struct TableFile {
    path: PathBuf,
    /// Opened by the first change, and again after a failure.
    handle: Option<File>,
    lines: HashMap<Uuid, Range<u64>>,
    /// Lines that no longer count, and are not yet known to be blank on disk.
    stale: Vec<Range<u64>>,
    end: u64,
    blank_bytes: u64,
    /// Of the file that was read.
    inode: u64,
    is_unended: bool,
}

impl TableFile {
    pub fn absent(path: PathBuf) -> Self {
        Self {
            path,
            handle: None,
            lines: HashMap::new(),
            stale: Vec::new(),
            end: 0,
            blank_bytes: 0,
            inode: 0,
            is_unended: false,
        }
    }

    pub fn read<T: DeserializeOwned>(path: PathBuf) -> io::Result<(Self, Vec<(Uuid, T)>)> {
        let (handle, mut records, mut filled) = (File::open(&path)?, Vec::new(), 0);
        let mut file = Self { inode: handle.metadata()?.ino(), ..Self::absent(path) };
        let mut lines = Lines::new(BufReader::with_capacity(64 << 10, handle), 0);
        while let Some(line) = lines.read()? {
            let span = line.at..line.end() - 1;
            filled += line.end() - line.at;
            match line::decode::<(Uuid, &RawValue)>(line.text) {
                Some((key, json)) => {
                    records.push((span.start, key, serde_json::from_str::<T>(json.get())?));
                    file.stale.extend(file.lines.insert(key, span));
                }
                None if line.is_half_erased => file.stale.push(span),
                None => {
                    let (file, byte) = (file.path.display(), span.start);
                    tracing::warn!(%file, byte, "a damaged record is skipped, and left as it is");
                }
            }
        }
        (file.end, file.blank_bytes, file.is_unended) = (lines.end, lines.end - filled, lines.is_unended);
        let latest = records.into_iter().filter(|(start, key, _)| file.lines[key].start == *start);
        let records = latest.map(|(_, key, record)| (key, record)).collect();
        Ok((file, records))
    }

    /// The changes are all of one kind.
    pub fn write(&mut self, changes: &[Change]) -> io::Result<()> {
        let handle = self.handle.take().map_or_else(|| self.open(), Ok)?;
        if changes[0].is_put() { self.append(&handle, changes) } else { self.remove(&handle, changes) }?;
        self.handle = Some(handle);
        if self.blank_bytes > MAX_BLANK_BYTES.max(self.end / 2)
            && let Err(cause) = self.shrink()
        {
            tracing::warn!(file = %self.path.display(), %cause, "its blank lines cannot be taken out");
        }
        Ok(())
    }

    fn open(&mut self) -> io::Result<File> {
        let handle =
            OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(&self.path)?;
        // It may have been written anew, here or by a person, and then its lines are elsewhere.
        let found = handle.metadata()?;
        if (found.ino(), found.len()) != (self.inode, self.end) {
            *self = Self::read::<IgnoredAny>(self.path.clone())?.0;
        }
        handle.set_len(self.end)?;
        if self.is_unended {
            handle.write_all_at(b"\n", self.end - 1)?;
        }
        sync_name(&self.path)?;
        Ok(handle)
    }

    fn append(&mut self, handle: &File, puts: &[Change]) -> io::Result<()> {
        let puts = puts.iter().filter_map(|change| match change {
            Change::Put(key, text) => Some((*key, &text[..])),
            Change::Remove(_) => None,
        });
        let text = puts.clone().map(|(_, text)| text).collect::<Vec<_>>().concat();
        let written = handle.write_all_at(&text, self.end).and_then(|()| sync_open(handle));
        written.inspect_err(|_| _ = handle.set_len(self.end))?;
        for (key, text) in puts {
            let span = self.end..self.end + text.len() as u64 - 1;
            self.end = span.end + 1;
            self.stale.extend(self.lines.insert(key, span));
        }
        // The records are stored, whether or not this works. It is tried again with the next change.
        _ = self.blank_stale(handle);
        Ok(())
    }

    fn remove(&mut self, handle: &File, removals: &[Change]) -> io::Result<()> {
        // Earlier versions go first, or a power cut could bring one back.
        self.blank_stale(handle)?;
        handle.sync_data()?;
        for change in removals {
            let (Change::Put(key, _) | Change::Remove(key)) = change;
            self.stale.extend(self.lines.remove(key));
        }
        self.blank_stale(handle)?;
        sync_open(handle)
    }

    fn blank_stale(&mut self, handle: &File) -> io::Result<()> {
        while let Some(span) = self.stale.last() {
            handle.write_all_at(&vec![b' '; (span.end - span.start) as usize], span.start)?;
            self.blank_bytes += span.end + 1 - span.start;
            self.stale.pop();
        }
        Ok(())
    }

    fn shrink(&mut self) -> io::Result<()> {
        let text = fs::read(&self.path)?;
        let kept = text.split_inclusive(|&byte| byte == b'\n').filter(|text| !text.trim_ascii().is_empty());
        self.handle = None;
        write_durably(&self.path, kept.collect::<Vec<_>>().concat())
    }
}
