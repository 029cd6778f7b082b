//! A store's place on disk: a folder with `format`, `journal`, sled's files in `index`, and what is derived for search.

use std::{
    fs::{self, File, OpenOptions},
    io, mem,
    ops::Range,
    os::unix::fs::{FileExt, OpenOptionsExt},
    path::{Path, PathBuf},
    sync::Arc,
};

use mountbus_runtime::{Code, Error, Result};
use parking_lot::RwLock;

use super::{
    Entries, FORMAT, Medium, Visit, derived::Derivatives, index, index_folder::IndexFolder, replay,
    write_behind::WriteBehind,
};
use crate::{
    Lock,
    durable::{create_durably, sync_name, sync_open, write_durably},
};

const MAX_HELD_ENTRIES: usize = 1024;

pub struct Disk {
    index: RwLock<Arc<WriteBehind>>,
    // Last, because its lock guards the index too.
    files: Arc<Files>,
}

struct Files {
    folder: PathBuf,
    index_folder: IndexFolder,
    journal: File,
    derivatives: Derivatives,
    _lock: Lock,
}

impl Disk {
    pub fn open(folder: &Path) -> Result<Self> {
        Self::try_open(folder).map_err(|cause| {
            Error::new(Code::Storage, format_args!("cannot open the store in {}: {cause}", folder.display()))
        })
    }

    fn try_open(folder: &Path) -> io::Result<Self> {
        let is_new = !has_our_format(folder)?;
        create_durably(folder)?;
        let journal =
            open_journal(folder, OpenOptions::new().read(true).write(true).create(is_new).mode(0o600))?;
        let lock = Lock::take(journal.try_clone()?)?
            .ok_or_else(|| io::Error::other("another process is using it"))?;
        if is_new {
            // First, because `format` says that the journal is there.
            [folder.join("journal").as_path(), folder].into_iter().try_for_each(sync_name)?;
            write_durably(&folder.join("format"), format!("{FORMAT}\n"))?;
        }

        let index_folder = IndexFolder::within(folder);
        let index = index_folder.open_if_trusted().filter(|index| is_index_of(&journal, index));
        let index = index.map_or_else(|| index_folder.open_empty(), Ok)?;
        let derivatives = Derivatives::in_folder(folder);
        let files = Files { folder: folder.into(), index_folder, journal, derivatives, _lock: lock };
        Ok(Self { index: Arc::new(index).into(), files: files.into() })
    }

    fn index(&self) -> Arc<WriteBehind> {
        self.index.read().clone()
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        if !self.index_has_failed()
            && let Err(cause) = self.files.index_folder.close(&self.index())
        {
            tracing::warn!(%cause, "the index was not closed cleanly, and may have to be rebuilt");
        }
    }
}

pub fn has_our_format(folder: &Path) -> io::Result<bool> {
    let text = match fs::read_to_string(folder.join("format")) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(false),
        text => text?,
    };
    match text.trim().parse::<u32>() {
        Ok(FORMAT) => Ok(true),
        Ok(newer) if newer > FORMAT => Err(io::Error::other(format!(
            "it has format {newer}, from a newer mountbus, and this one reads format {FORMAT}. Nothing was changed; upgrade mountbus"
        ))),
        _ => Err(io::Error::other("its file `format` holds no known version. Nothing was changed")),
    }
}

pub fn open_journal(folder: &Path, options: &OpenOptions) -> io::Result<File> {
    options.open(folder.join("journal")).map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => io::Error::other(
            "its file `journal` is missing. Put it back, or move the folder away to start with no sessions",
        ),
        _ => cause,
    })
}

/// An index that does not stop at one of the journal's line ends was made of another journal.
fn is_index_of(journal: &File, index: &WriteBehind) -> bool {
    let Ok(end) = index.get(index::CHECKPOINT).map(index::end_of) else { return false };
    let mut last = [0];
    let fits = end == 0 || journal.read_exact_at(&mut last, end - 1).is_ok() && last == *b"\n";
    if !fits {
        tracing::warn!("the store's journal has been cut short or replaced; it is opened as it is now");
    }
    fits
}

impl Medium for Disk {
    fn journal_len(&self) -> io::Result<u64> {
        Ok(self.files.journal.metadata()?.len())
    }

    fn read(&self, at: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.files.journal.read_exact_at(bytes, at)
    }

    fn write(&self, at: u64, bytes: &[u8]) -> io::Result<()> {
        self.files.journal.write_all_at(bytes, at)
    }

    fn truncate(&self, len: u64) -> io::Result<()> {
        self.files.journal.set_len(len)
    }

    fn sync(&self) -> io::Result<()> {
        sync_open(&self.files.journal)
    }

    #[cfg(target_os = "linux")]
    fn release(&self, bytes: Range<u64>) -> io::Result<()> {
        use rustix::fs::{FallocateFlags, fallocate};
        let hole = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        Ok(fallocate(&self.files.journal, hole, bytes.start, bytes.end - bytes.start)?)
    }

    #[cfg(not(target_os = "linux"))]
    fn release(&self, _: Range<u64>) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn scan_back(&self, keys: Range<Vec<u8>>, visit: Visit) -> io::Result<()> {
        self.index().scan_back(keys, visit)
    }

    fn get(&self, key: &[u8]) -> io::Result<Option<Vec<u8>>> {
        self.index.read().get(key)
    }

    fn update(&self, entries: Entries) {
        self.index.read().update(entries);
    }

    fn tend_index(&self) {
        let index = self.index.read();
        if index.held() >= MAX_HELD_ENTRIES
            && !index.has_failed()
            && let Err(cause) = index.settle()
        {
            tracing::warn!(%cause, "the index is kept in memory until it can be written");
        }
    }

    fn flush_index(&self) -> io::Result<()> {
        let index = self.index.read();
        // Its folder may have been given to a new one.
        if index.has_failed() { Err(io::Error::other("the index has failed")) } else { index.flush() }
    }

    fn index_has_failed(&self) -> bool {
        self.index.read().has_failed()
    }

    fn renew_index(&self) -> io::Result<()> {
        // Readers keep the old one until the new one has caught up.
        let draft =
            Self { index: Arc::new(self.files.index_folder.open_empty()?).into(), files: self.files.clone() };
        replay::index_the_rest(&draft)?;
        mem::swap(&mut *self.index.write(), &mut *draft.index.write());
        Ok(())
    }

    fn derivatives(&self) -> &Derivatives {
        &self.files.derivatives
    }

    fn describe(&self) -> String {
        self.files.folder.join("journal").display().to_string()
    }
}
