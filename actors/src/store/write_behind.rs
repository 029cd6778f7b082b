//! sled, with its latest changes held in memory. Each batch makes sled write to the disk twice, so a commit does not
//! wait for one. Nothing is at risk: what a crash drops from here is read again from the journal.

use std::{
    collections::BTreeMap,
    io,
    ops::Range,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use parking_lot::RwLock;

use super::{Entries, Visit, blocks::Blocks};

pub struct WriteBehind {
    sled: Blocks,
    /// An entry without a value has been removed. Only the store's writer changes this.
    held: RwLock<BTreeMap<Vec<u8>, Option<Vec<u8>>>>,
    /// sled never recovers from a full disk or a damaged file.
    has_failed: AtomicBool,
}

impl WriteBehind {
    pub fn new(sled: sled::Db) -> Self {
        Self { sled: Blocks(sled), held: RwLock::default(), has_failed: AtomicBool::default() }
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    fn noting_failure<T>(&self, work: impl FnOnce() -> sled::Result<T>) -> io::Result<T> {
        let cause = match catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(done)) => return Ok(done),
            Ok(Err(cause)) => cause.to_string(),
            Err(_) => "it is damaged".into(),
        };
        self.has_failed.store(true, Relaxed);
        Err(io::Error::other(format!("its index has failed ({cause}), and will be rebuilt from it")))
    }

    pub fn get(&self, key: &[u8]) -> io::Result<Option<Vec<u8>>> {
        if let Some(value) = self.held.read().get(key) {
            return Ok(value.clone());
        }
        self.noting_failure(|| self.sled.get(key))
    }

    pub fn scan_back(&self, keys: Range<Vec<u8>>, visit: Visit) -> io::Result<()> {
        // A copy, so that a long scan does not hold up the writer.
        let mut held: Entries =
            self.held.read().range(keys.clone()).map(|(key, value)| (key.clone(), value.clone())).collect();
        let mut stored = self.sled.scan_back(keys);
        let mut read_next = || self.noting_failure(&mut stored);
        let mut next_stored = read_next()?;
        loop {
            let is_next = |(key, _): &mut (Vec<u8>, _)| {
                next_stored.as_ref().is_none_or(|(stored, _)| **key >= **stored)
            };
            let (wants_more, advance) = match (held.pop_if(is_next), &next_stored) {
                (Some((key, value)), stored) => (
                    value.is_none_or(|value| visit(&key, &value)),
                    stored.as_ref().is_some_and(|(stored, _)| *stored == key),
                ),
                (None, Some((key, value))) => (visit(key, value), true),
                (None, None) => return Ok(()),
            };
            if !wants_more {
                return Ok(());
            }
            if advance {
                next_stored = read_next()?;
            }
        }
    }

    pub fn update(&self, entries: Entries) {
        self.held.write().extend(entries);
    }

    pub fn held(&self) -> usize {
        self.held.read().len()
    }

    /// Hands what is held to sled, all or nothing. If that fails, it is still held.
    pub fn settle(&self) -> io::Result<()> {
        self.noting_failure(|| self.sled.apply(&self.held.read()))?;
        self.held.write().clear();
        Ok(())
    }

    /// Returns once the kernel has every change.
    pub fn flush(&self) -> io::Result<()> {
        if self.held() > 0 {
            self.settle()?;
        }
        self.noting_failure(|| self.sled.0.flush()).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn held_changes_hide_stored_entries_before_and_after_settling() {
        let index = WriteBehind::new(sled::Config::new().temporary(true).open().unwrap());
        let entries = |entries: &[(u8, Option<u8>)]| {
            entries.iter().map(|&(key, value)| (vec![key], value.map(|value| vec![value]))).collect()
        };
        index.update(entries(&[(1, Some(1)), (3, Some(1)), (5, Some(1)), (7, Some(1)), (9, Some(1))]));
        index.settle().unwrap();
        index.update(entries(&[
            (0, Some(2)),
            (3, None),
            (4, Some(2)),
            (5, Some(2)),
            (6, None),
            (8, Some(2)),
        ]));
        for _ in 0..2 {
            let mut seen = Vec::new();
            let mut note = |key: &[u8], value: &[u8]| {
                seen.push((key[0], value[0]));
                true
            };
            index.scan_back(vec![0]..vec![9], &mut note).unwrap();
            assert_eq!(seen, [(8, 2), (7, 1), (5, 2), (4, 2), (1, 1), (0, 2)]);
            assert_eq!((index.get(&[3]).unwrap(), index.get(&[5]).unwrap()), (None, Some(vec![2])));
            index.settle().unwrap();
        }
    }
}
