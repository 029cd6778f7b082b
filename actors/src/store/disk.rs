//! A store's place on disk: a folder with `format`, `journal`, sled's files in `index`, and what is derived for search.

use std::{
    fs::{self, DirBuilder, File, OpenOptions, Permissions},
    io,
    ops::Range,
    os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt, PermissionsExt},
    panic::catch_unwind,
    path::{Path, PathBuf},
};

use mountbus_runtime::{Code, Error, Result};

use super::{Entries, FORMAT, Medium, Visit, derived::Derivatives, index, write_behind::WriteBehind};
use crate::{Lock, write_durably};

const CACHE_BYTES: u64 = 4 << 20;
const MAX_HELD_ENTRIES: usize = 1024;
/// sled never really syncs, so its files are trusted only if this file in its folder says `closed`, or names the
/// present boot: a killed process loses nothing that the kernel has, but a power cut may.
const TRUST: &str = "trust";
const CLOSED: &str = "closed";

pub struct Disk {
    folder: PathBuf,
    index: WriteBehind,
    journal: File,
    derivatives: Derivatives,
    // Last, because it guards the index too.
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
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let journal = OpenOptions::new()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .open(folder.join("journal"))?;
        let lock = Lock::take(journal.try_clone()?)?
            .ok_or_else(|| io::Error::other("another process is using it"))?;
        if is_new {
            write_durably(&folder.join("format"), format!("{FORMAT}\n"))?;
            File::open(folder.join(".."))?.sync_all()?;
        }

        let index_folder = folder.join("index");
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok();
        let trust = fs::read_to_string(index_folder.join(TRUST)).ok();
        let opened =
            trust.as_ref().filter(|&trust| trust == CLOSED || Some(trust) == boot.as_ref()).and_then(|_| {
                let index = open_index(&index_folder, boot.as_deref()).ok()?;
                // An index that is ahead of the journal belongs to another one.
                (index::end_of(index.get(index::CHECKPOINT).ok()?) <= journal.metadata().ok()?.len())
                    .then_some(index)
            });
        let index = match opened {
            Some(index) => index,
            None => discard(&index_folder).and_then(|()| open_index(&index_folder, boot.as_deref()))?,
        };
        Ok(Self {
            folder: folder.into(),
            index,
            journal,
            derivatives: Derivatives::in_folder(folder),
            _lock: lock,
        })
    }

    fn mark_closed(&self) -> io::Result<()> {
        self.index.flush()?;
        for file in files_in(&self.folder.join("index"))?.into_iter().filter(|path| path.is_file()) {
            File::open(file)?.sync_all()?;
        }
        write_durably(&self.folder.join("index").join(TRUST), CLOSED)
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        if let Err(cause) = self.mark_closed() {
            tracing::warn!(%cause, "the index was not closed cleanly, and may have to be rebuilt");
        }
    }
}

fn has_our_format(folder: &Path) -> io::Result<bool> {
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

fn discard(index_folder: &Path) -> io::Result<()> {
    if !index_folder.exists() {
        return Ok(());
    }
    tracing::info!(folder = %index_folder.display(), "the index is being rebuilt from the journal");
    // Renamed first, so that a kill leaves no half of an index behind.
    let discarded = index_folder.with_extension("old");
    _ = fs::remove_dir_all(&discarded);
    fs::rename(index_folder, &discarded)?;
    fs::remove_dir_all(discarded)
}

fn open_index(folder: &Path, boot: Option<&str>) -> io::Result<WriteBehind> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    write_durably(&folder.join(TRUST), boot.unwrap_or_default())?;
    // A kill during an earlier opening leaves these, and sled would take them for corruption.
    for unfinished in files_in(folder)?
        .into_iter()
        .filter(|path| path.extension().is_some_and(|ending| ending == "generating"))
    {
        fs::remove_file(unfinished)?;
    }
    let config = || sled::Config::new().path(folder).cache_capacity(CACHE_BYTES).flush_every_ms(None);
    let index = catch_unwind(|| config().open()).map_err(|_| io::Error::other("the index is damaged"))??;
    for path in files_in(folder)? {
        fs::set_permissions(&path, Permissions::from_mode(if path.is_dir() { 0o700 } else { 0o600 }))?;
    }
    Ok(WriteBehind::new(index))
}

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

impl Medium for Disk {
    fn journal_len(&self) -> io::Result<u64> {
        Ok(self.journal.metadata()?.len())
    }

    fn read(&self, at: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.journal.read_exact_at(bytes, at)
    }

    fn write(&self, at: u64, bytes: &[u8]) -> io::Result<()> {
        self.journal.write_all_at(bytes, at)
    }

    fn truncate(&self, len: u64) -> io::Result<()> {
        self.journal.set_len(len)
    }

    fn sync(&self) -> io::Result<()> {
        self.journal.sync_data()
    }

    fn scan_back(&self, keys: Range<Vec<u8>>, visit: Visit) -> io::Result<()> {
        self.index.scan_back(keys, visit)
    }

    fn get(&self, key: &[u8]) -> io::Result<Option<Vec<u8>>> {
        self.index.get(key)
    }

    fn update(&self, entries: Entries) {
        self.index.update(entries);
    }

    fn tend_index(&self) {
        if self.index.held() >= MAX_HELD_ENTRIES
            && let Err(cause) = self.index.settle()
        {
            tracing::warn!(%cause, "the index cannot be written, and is kept in memory");
        }
    }

    fn flush_index(&self) -> io::Result<()> {
        self.index.flush()
    }

    fn derivatives(&self) -> &Derivatives {
        &self.derivatives
    }

    fn describe(&self) -> String {
        self.folder.join("journal").display().to_string()
    }
}
