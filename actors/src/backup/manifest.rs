//! What a backup holds and lacks, and putting it back.

use std::{
    collections::BTreeMap,
    fs::{self, File, OpenOptions},
    io::{self, BufRead, BufReader, BufWriter, Write},
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

use mountbus_runtime::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{cannot, in_the_way, names};
use crate::{
    durable::{create_durably, folder_of, sync_name},
    store::{FORMAT, now},
};

const NAME: &str = "backup.json";

/// A backup's `backup.json`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub format: u32,
    /// Milliseconds since 1970.
    pub made_at: u64,
    /// Of each file, by its name.
    pub sha256: BTreeMap<String, String>,
    /// The settings that held secrets.
    pub redacted: Vec<String>,
    /// The home's other files and folders.
    pub left_out: Vec<String>,
    /// A sentence for each file that was damaged already.
    pub damage: Vec<String>,
}

impl Manifest {
    pub(super) fn begun_now() -> Self {
        Self { format: FORMAT, made_at: now(), ..Self::default() }
    }

    pub(super) fn write(&self, backup: &Path) -> io::Result<()> {
        write_new(&backup.join(NAME), |file| writeln!(file, "{}", serde_json::to_string_pretty(self)?))
    }

    /// Checks every file against it.
    pub fn verified(backup: &Path) -> Result<Self> {
        let refusal = |why: String| {
            let message =
                format_args!("{} is not a whole backup: {why}. Nothing was restored", backup.display());
            Error::new(Code::Storage, message)
        };
        let manifest: Self = fs::read(backup.join(NAME))
            .and_then(|json| Ok(serde_json::from_slice(&json)?))
            .map_err(|cause| refusal(format!("{NAME}: {cause}")))?;
        if manifest.format > FORMAT {
            let message = format_args!(
                "{} has format {}, from a newer mountbus; upgrade mountbus",
                backup.display(),
                manifest.format
            );
            return Err(Error::new(Code::Storage, message));
        }
        if let Some(name) = manifest.sha256.keys().find(|name| names().all(|known| known != *name)) {
            return Err(refusal(format!("{NAME} names {name:.100}, which is no file of a home")));
        }
        for name in names().filter(|name| manifest.sha256.contains_key(*name) || backup.join(name).exists()) {
            let found =
                fingerprint(&backup.join(name)).map_err(|cause| refusal(format!("{name}: {cause}")))?;
            if manifest.sha256.get(name) != Some(&found) {
                return Err(refusal(format!("{name} has changed since the backup was made")));
            }
        }
        Ok(manifest)
    }

    /// It replaces whatever is [in the way](in_the_way).
    pub fn put_back(&self, backup: &Path, home: &Path) -> Result<()> {
        for old in in_the_way(home).into_iter().map(|name| home.join(name)) {
            if old.is_dir() { fs::remove_dir_all(&old) } else { fs::remove_file(&old) }
                .map_err(cannot("remove", &old))?;
        }
        for name in self.sha256.keys() {
            let copied =
                write_new(&home.join(name), |copy| io::copy(&mut File::open(backup.join(name))?, copy));
            copied.map_err(cannot("restore", &home.join(name)))?;
        }
        Ok(())
    }
}

/// The file is private, and on disk when this returns.
pub fn write_new<T>(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
    create_durably(folder_of(path))?;
    let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?;
    let mut file = BufWriter::with_capacity(256 << 10, file);
    let result = fill(&mut file)?;
    file.into_inner()?.sync_all()?;
    sync_name(path).map(|()| result)
}

pub fn fingerprint(path: &Path) -> io::Result<String> {
    let (mut file, mut hash) = (BufReader::with_capacity(256 << 10, File::open(path)?), Sha256::new());
    while let chunk @ [_, ..] = file.fill_buf()? {
        let count = chunk.len();
        hash.update(chunk);
        file.consume(count);
    }
    Ok(hex::encode(hash.finalize()))
}
