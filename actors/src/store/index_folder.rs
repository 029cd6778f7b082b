//! sled's files, and when they can be believed.

use std::{
    fs::{self, DirBuilder, File, Permissions},
    io,
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    panic::catch_unwind,
    path::{Path, PathBuf},
};

use super::write_behind::WriteBehind;
use crate::{remove_drafts, write_durably};

const CACHE_BYTES: u64 = 4 << 20;
/// sled never really syncs, so its files are trusted only if this file in its folder says `closed`, or names the
/// present boot: a killed process loses nothing that the kernel has, but a power cut may.
const TRUST: &str = "trust";
const CLOSED: &str = "closed";

pub struct IndexFolder {
    path: PathBuf,
    boot: Option<String>,
}

impl IndexFolder {
    pub fn within(store: &Path) -> Self {
        Self { path: store.join("index"), boot: fs::read_to_string("/proc/sys/kernel/random/boot_id").ok() }
    }

    pub fn open_if_trusted(&self) -> Option<WriteBehind> {
        let trust = fs::read_to_string(self.path.join(TRUST)).ok()?;
        (trust == CLOSED || Some(&trust) == self.boot.as_ref()).then(|| self.open().ok())?
    }

    pub fn open_empty(&self) -> io::Result<WriteBehind> {
        if self.path.exists() {
            tracing::info!(folder = %self.path.display(), "the index is being rebuilt from the journal");
            // Renamed first, so that a kill leaves no half of an index behind.
            let discarded = self.path.with_extension("old");
            _ = fs::remove_dir_all(&discarded);
            fs::rename(&self.path, &discarded)?;
            fs::remove_dir_all(discarded)?;
        }
        self.open()
    }

    pub fn close(&self, index: &WriteBehind) -> io::Result<()> {
        index.flush()?;
        for file in self.files()?.into_iter().filter(|path| path.is_file()) {
            File::open(file)?.sync_all()?;
        }
        write_durably(&self.path.join(TRUST), CLOSED)
    }

    fn open(&self) -> io::Result<WriteBehind> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.path)?;
        remove_drafts(&self.path);
        write_durably(&self.path.join(TRUST), self.boot.as_deref().unwrap_or_default())?;
        // A kill during an earlier opening leaves these, and sled would take them for corruption.
        let is_unfinished = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "generating");
        self.files()?.into_iter().filter(is_unfinished).try_for_each(fs::remove_file)?;
        let config = || sled::Config::new().path(&self.path).cache_capacity(CACHE_BYTES).flush_every_ms(None);
        let index =
            catch_unwind(|| config().open()).map_err(|_| io::Error::other("the index is damaged"))??;
        for path in self.files()? {
            fs::set_permissions(&path, Permissions::from_mode(if path.is_dir() { 0o700 } else { 0o600 }))?;
        }
        Ok(WriteBehind::new(index))
    }

    fn files(&self) -> io::Result<Vec<PathBuf>> {
        fs::read_dir(&self.path)?.map(|entry| Ok(entry?.path())).collect()
    }
}
