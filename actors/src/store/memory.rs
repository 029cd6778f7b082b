//! A store's place in memory, for tests and for chats that must leave no trace.

use std::{collections::BTreeMap, io, ops::Range};

use parking_lot::RwLock;

use super::{Entries, Medium, Visit, derived::Derivatives};

#[derive(Default)]
pub struct Memory {
    journal: RwLock<Vec<u8>>,
    index: RwLock<BTreeMap<Vec<u8>, Vec<u8>>>,
    derivatives: Derivatives,
}

impl Medium for Memory {
    fn journal_len(&self) -> io::Result<u64> {
        Ok(self.journal.read().len() as u64)
    }

    fn read(&self, at: u64, bytes: &mut [u8]) -> io::Result<()> {
        io::Read::read_exact(&mut self.journal.read().get(at as usize..).unwrap_or_default(), bytes)
    }

    fn write(&self, at: u64, bytes: &[u8]) -> io::Result<()> {
        let mut journal = self.journal.write();
        let mut cursor = io::Cursor::new(&mut *journal);
        cursor.set_position(at);
        io::Write::write_all(&mut cursor, bytes)
    }

    fn truncate(&self, len: u64) -> io::Result<()> {
        self.journal.write().truncate(len as usize);
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }

    fn release(&self, _: Range<u64>) -> io::Result<()> {
        Ok(())
    }

    fn scan_back(&self, keys: Range<Vec<u8>>, visit: Visit) -> io::Result<()> {
        self.index.read().range(keys).rev().all(|(key, value)| visit(key, value));
        Ok(())
    }

    fn get(&self, key: &[u8]) -> io::Result<Option<Vec<u8>>> {
        Ok(self.index.read().get(key).cloned())
    }

    fn update(&self, entries: Entries) {
        let mut index = self.index.write();
        for (key, value) in entries {
            match value {
                Some(value) => index.insert(key, value),
                None => index.remove(&key),
            };
        }
    }

    fn tend_index(&self) {}

    fn flush_index(&self) -> io::Result<()> {
        Ok(())
    }

    fn index_has_failed(&self) -> bool {
        false
    }

    fn renew_index(&self) -> io::Result<()> {
        Ok(())
    }

    fn derivatives(&self) -> &Derivatives {
        &self.derivatives
    }

    fn describe(&self) -> String {
        "memory".into()
    }
}
