use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

/// Replaces a file, whole or not at all, with one that only its owner can read. It is on disk when this returns.
pub fn write_durably(path: &Path, text: impl AsRef<[u8]>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_ref())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}
