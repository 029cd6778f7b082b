//! Standing permissions, in a file of their own.

use std::{fs, io, path::PathBuf};

use mountbus_protocol::approvals::Grant;
use mountbus_runtime::{Code, Error, Result};

use crate::{off_thread, write_durably};

pub struct Grants {
    path: Option<PathBuf>,
    /// While the file cannot be read, every call asks, and the file is left as it is.
    all: Result<Vec<Grant>>,
}

impl Grants {
    pub fn load(path: Option<PathBuf>) -> Self {
        let read = |path: &PathBuf| match fs::read(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            json => json.and_then(|json| Ok(serde_json::from_slice(&json)?)).map_err(|cause| {
                let path = path.display();
                Error::new(
                    Code::Storage,
                    format_args!("cannot read {path}: {cause}; mend or delete it, and start mountbus again"),
                )
            }),
        };
        Self { all: path.as_ref().map_or(Ok(Vec::new()), read), path }
    }

    pub fn all(&self) -> Result<&[Grant]> {
        self.all.as_deref().map_err(Clone::clone)
    }

    /// Takes effect only once it is on disk.
    pub async fn change(&mut self, change: impl FnOnce(&mut Vec<Grant>)) -> Result<()> {
        let mut all = self.all.clone()?;
        change(&mut all);
        if let Some(path) = self.path.clone().filter(|_| self.all.as_ref() != Ok(&all)) {
            let json = serde_json::to_string_pretty(&all).map_err(Error::failed)? + "\n";
            let failure = |path: &PathBuf, cause| {
                Error::new(Code::Storage, format_args!("cannot write {}: {cause}", path.display()))
            };
            off_thread(move || write_durably(&path, &json).map_err(|cause| failure(&path, cause))).await?;
        }
        self.all = Ok(all);
        Ok(())
    }
}
