//! A file on its way to disk, with the digest of what it holds so far.

use std::{
    fs::{File, OpenOptions},
    io,
    os::unix::fs::{FileExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use mountbus_runtime::Result;
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::{hub::HubFile, shelf::unusable};
use crate::off_thread;

pub const PIECE_BYTES: usize = 1 << 20;

pub struct Part {
    pub path: PathBuf,
    /// Of what has been hashed.
    pub length: u64,
    file: File,
    hasher: Hasher,
}

#[derive(Clone)]
enum Hasher {
    Large(Sha256),
    Git(Sha1),
}

impl Part {
    /// It is named for its digest, so a file that has changed on the hub is never continued.
    pub fn path(folder: &Path, wanted: &HubFile) -> PathBuf {
        folder.join(format!("{:.64}.part", wanted.digest()))
    }

    pub async fn open(path: PathBuf, wanted: &HubFile) -> Result<Self> {
        let hasher = match wanted.is_large() {
            true => Hasher::Large(Sha256::new()),
            false => Hasher::Git(Sha1::new_with_prefix(format!("blob {}\0", wanted.size))),
        };
        off_thread(move || {
            let file = OpenOptions::new()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .mode(0o600)
                .open(&path);
            Ok(Self { file: file.map_err(|cause| unusable(&path, &cause))?, path, length: 0, hasher })
        })
        .await
    }

    /// Runs `work` on a thread that may block.
    pub async fn then(
        mut self,
        work: impl FnOnce(&mut Self) -> io::Result<()> + Send + 'static,
    ) -> Result<Self> {
        off_thread(move || match work(&mut self) {
            Ok(()) => Ok(self),
            Err(cause) => Err(unusable(&self.path, &cause)),
        })
        .await
    }

    /// Hashes the next piece of what is on disk already, if there is any.
    pub fn recall(&mut self) -> io::Result<()> {
        let mut piece = vec![0; PIECE_BYTES];
        self.file.read_at(&mut piece, self.length).map(|length| self.hash(&piece[..length]))
    }

    pub fn append(&mut self, piece: &[u8]) -> io::Result<()> {
        self.file.write_all_at(piece, self.length).map(|()| self.hash(piece))
    }

    pub fn sync(&mut self) -> io::Result<()> {
        self.file.sync_all()
    }

    pub fn is(&self, wanted: &HubFile) -> bool {
        let digest = match self.hasher.clone() {
            Hasher::Large(hasher) => hex::encode(hasher.finalize()),
            Hasher::Git(hasher) => hex::encode(hasher.finalize()),
        };
        digest.eq_ignore_ascii_case(wanted.digest())
    }

    fn hash(&mut self, piece: &[u8]) {
        self.length += piece.len() as u64;
        match &mut self.hasher {
            Hasher::Large(hasher) => hasher.update(piece),
            Hasher::Git(hasher) => hasher.update(piece),
        }
    }
}
