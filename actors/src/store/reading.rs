//! Reads the journal from outside the process that owns it, for a backup or a check.
//!
//! Only a deletion changes lines that have been written. So deletions share a lock on the store's folder, and a reader
//! takes that lock alone.

use std::{
    fs::{File, OpenOptions, TryLockError},
    io::{self, BufRead, BufReader, Read},
    os::unix::fs::FileExt,
    path::Path,
    time::Duration,
};

use mountbus_runtime::{Code, Error, Result};

use super::{
    Store,
    disk::{has_our_format, open_journal},
    failure,
};

const CHUNK_BYTES: u64 = 64 << 10;
const RETRY_EVERY: Duration = Duration::from_millis(20);
/// Well within a call's deadline.
const MAX_TRIES: usize = 500;

/// The journal as it stood when this was made.
pub struct Reading {
    journal: File,
    end: u64,
    _lock: File,
}

impl Reading {
    /// Nothing, if the folder holds no store.
    pub fn begin(folder: &Path) -> io::Result<Option<Self>> {
        if !has_our_format(folder)? && !folder.join("journal").try_exists()? {
            return Ok(None);
        }
        let (lock, journal) = (File::open(folder)?, open_journal(folder, OpenOptions::new().read(true))?);
        lock.lock()?;
        Ok(Some(Self { end: written_until(&journal)?, journal, _lock: lock }))
    }

    pub fn bytes(&self) -> impl BufRead {
        BufReader::with_capacity(256 << 10, (&self.journal).take(self.end))
    }
}

/// The owner may be writing in the zeros that follow.
fn written_until(journal: &File) -> io::Result<u64> {
    let (mut start, mut chunk) = (journal.metadata()?.len(), vec![0; CHUNK_BYTES as usize]);
    while start > 0 {
        start = start.saturating_sub(CHUNK_BYTES);
        let count = journal.read_at(&mut chunk, start)?;
        if let Some(last) = chunk[..count].iter().rposition(|&byte| byte != 0) {
            return Ok(start + last as u64 + 1);
        }
    }
    Ok(0)
}

impl Store {
    /// Waits for a [`Reading`] to end, and keeps the next from beginning for as long as the result lives.
    pub async fn between_readings(&self) -> Result<Option<File>> {
        let Some(folder) = &self.folder else { return Ok(None) };
        let failed = |cause: io::Error| failure(&*self.medium, "lock", &cause);
        let lock = File::open(folder).map_err(failed)?;
        for _ in 0..MAX_TRIES {
            match lock.try_lock_shared() {
                Ok(()) => return Ok(Some(lock)),
                Err(TryLockError::WouldBlock) => tokio::time::sleep(RETRY_EVERY).await,
                Err(TryLockError::Error(cause)) => return Err(failed(cause)),
            }
        }
        let message =
            "a backup or a check is reading the store, so nothing was deleted; try again when it has ended";
        Err(Error::new(Code::Busy, message).retryable())
    }
}
