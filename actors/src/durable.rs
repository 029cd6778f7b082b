//! Changes to files that survive a power cut.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::Path,
};

const DRAFT: &str = ".draft-";

/// Replaces a file, whole or not at all, with one that only its owner can read. It is on disk when this returns.
pub fn write_durably(path: &Path, text: impl AsRef<[u8]>) -> io::Result<()> {
    // A rename would pay no heed to that.
    if path.metadata().is_ok_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    let mut file = tempfile::Builder::new().prefix(DRAFT).tempfile_in(folder_of(path))?;
    file.write_all(text.as_ref())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    sync_name(path)
}

/// Removes what a kill has left of [`write_durably`]. It may hold a key, or text that is later deleted.
pub fn remove_drafts(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let drafts = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT));
    drafts.for_each(|draft| _ = fs::remove_file(draft.path()));
}

/// Makes a private folder, and those that lead to it, unless they are there.
pub fn create_durably(folder: &Path) -> io::Result<()> {
    let missing: Vec<_> =
        folder.ancestors().take_while(|path| !path.as_os_str().is_empty() && !path.exists()).collect();
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    missing.into_iter().try_for_each(sync_name)
}

/// A file that is new or renamed is on disk only once its folder is.
pub fn sync_name(path: &Path) -> io::Result<()> {
    File::open(folder_of(path))?.sync_all()
}

/// For a file that stays open. What is written to one that has lost its name would be gone with the process.
pub fn sync_open(file: &File) -> io::Result<()> {
    file.sync_data()?;
    match file.metadata()?.nlink() {
        0 => Err(io::Error::other("it was deleted or replaced while mountbus was using it")),
        _ => Ok(()),
    }
}

/// For a file that mountbus can do without. One that cannot be read is moved to `NAME.damaged`, so that the next
/// write does not replace it.
pub fn read_or_set_aside<T>(path: &Path, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let read = match fs::read_to_string(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return None,
        text => text.ok().and_then(|text| parse(&text)),
    };
    if read.is_none() {
        let aside = path.with_added_extension("damaged");
        let kept = if fs::rename(path, &aside).is_ok() { aside.as_path() } else { path };
        tracing::warn!(
            "{} cannot be read, and is not used; it is kept as {}",
            path.display(),
            kept.display()
        );
    }
    read
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
