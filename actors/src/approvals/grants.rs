//! Standing permissions, in a file of their own.

use std::{
    cell::OnceCell,
    fs, io,
    path::{Path, PathBuf},
};

use mountbus_protocol::approvals::Grant;
use mountbus_runtime::{Code, Error, Result};

use crate::{off_thread, write_durably};

pub struct Grants {
    path: Option<PathBuf>,
    /// While the file cannot be read, every call asks, and the file is left as it is.
    all: OnceCell<Vec<Grant>>,
}

impl Grants {
    pub fn new(path: Option<PathBuf>) -> Self {
        Self { path, all: OnceCell::new() }
    }

    pub fn all(&self) -> Result<&[Grant]> {
        if let Some(all) = self.all.get() {
            return Ok(all);
        }
        let all = self.path.as_deref().map_or(Ok(Vec::new()), read)?;
        Ok(self.all.get_or_init(|| all))
    }

    /// Takes effect only once it is on disk.
    pub async fn change(&mut self, change: impl FnOnce(&mut Vec<Grant>)) -> Result<()> {
        // Read again, so that nothing which has happened to the file since is overwritten.
        if self.path.is_some() {
            self.all.take();
        }
        let mut all = self.all()?.to_vec();
        change(&mut all);
        if let Some(path) = self.path.clone().filter(|_| self.all.get() != Some(&all)) {
            let json = serde_json::to_string_pretty(&all).map_err(Error::failed)? + "\n";
            let failure = |path: &PathBuf, cause| {
                Error::new(Code::Storage, format_args!("cannot write {}: {cause}", path.display()))
            };
            off_thread(move || write_durably(&path, &json).map_err(|cause| failure(&path, cause))).await?;
        }
        self.all = all.into();
        Ok(())
    }
}

pub fn read(path: &Path) -> Result<Vec<Grant>> {
    match fs::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        json => json.and_then(|json| Ok(serde_json::from_slice(&json)?)).map_err(|cause| {
            Error::new(
                Code::Storage,
                format_args!("cannot read {}: {cause}; mend or delete it", path.display()),
            )
        }),
    }
}
