//! The folder that holds a user's settings and sessions. One process owns it, and the others attach to that one.

use std::{
    fs::{self, DirBuilder, File, OpenOptions},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use etcetera::BaseStrategy;
use mountbus_actors::Lock;
use mountbus_runtime::{Code, Error, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

/// How to reach the process that owns a home: the contents of its `server.json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Announcement {
    pub url: String,
    pub token: String,
    pub pid: u32,
    /// The owner is a command that will exit once it and those attached to it have finished.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub standalone: bool,
    /// The owner is a server that a chat has started, and stops once nothing is attached and no turn runs.
    #[serde(default, rename = "onDemand", skip_serializing_if = "std::ops::Not::not")]
    pub on_demand: bool,
}

pub(crate) struct Ownership {
    pub home: Home,
    _lock: Lock,
}

impl Home {
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self(std::path::absolute(&folder).unwrap_or(folder))
    }

    /// `$MOUNTBUS_HOME`, or else `mountbus` in the platform's folder for data.
    pub fn usual() -> Result<Self> {
        if let Some(folder) = std::env::var_os("MOUNTBUS_HOME").filter(|folder| !folder.is_empty()) {
            return Ok(Self::at(folder));
        }
        let platform = etcetera::base_strategy::choose_native_strategy();
        let platform = platform.map_err(|cause| {
            Error::new(Code::Storage, format_args!("{cause}; pass --home, or set MOUNTBUS_HOME"))
        })?;
        Ok(Self::at(platform.data_dir().join("mountbus")))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn config_file(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    /// What the owner last announced. It may have been killed since.
    pub fn announcement(&self) -> Option<Announcement> {
        serde_json::from_slice(&fs::read(self.announcement_file()).ok()?).ok()
    }

    /// The announcement of a server that owns the home now, and will stay.
    pub fn running_server(&self) -> Option<Announcement> {
        let is_owned = File::open(self.0.join("lock")).and_then(Lock::take).ok()?.is_none();
        self.announcement().filter(|owner| is_owned && !owner.standalone)
    }

    fn announcement_file(&self) -> PathBuf {
        self.0.join("server.json")
    }

    /// Fails with `busy` if another process owns it.
    pub(crate) fn own(&self) -> Result<Ownership> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.0)
            .map_err(|cause| self.unusable(&cause))?;
        match private_file(&self.0.join("lock"))
            .and_then(Lock::take)
            .map_err(|cause| self.unusable(&cause))?
        {
            Some(lock) => {
                let ownership = Ownership { home: self.clone(), _lock: lock };
                ownership.withdraw();
                Ok(ownership)
            }
            None => {
                let owner = self.announcement().map_or_else(
                    || "another process".into(),
                    |owner| format!("process {} at {}", owner.pid, owner.url),
                );
                Err(Error::new(
                    Code::Busy,
                    format_args!("{} is in use by {owner}; stop that, or use another home", self.0.display()),
                )
                .retryable())
            }
        }
    }

    fn unusable(&self, cause: &io::Error) -> Error {
        Error::new(Code::Storage, format_args!("cannot use {} as the home: {cause}", self.0.display()))
    }
}

impl Ownership {
    /// The file appears whole or not at all. It need not survive a crash, so it is not synced.
    pub fn announce(&self, announcement: &Announcement) -> Result<()> {
        let unfinished = self.home.0.join("server.json.new");
        let write = || {
            private_file(&unfinished)?.write_all(&serde_json::to_vec(announcement)?)?;
            fs::rename(&unfinished, self.home.announcement_file())
        };
        write().map_err(|cause| self.home.unusable(&cause))
    }

    pub fn withdraw(&self) {
        _ = fs::remove_file(self.home.announcement_file());
    }
}

impl Drop for Ownership {
    fn drop(&mut self) {
        self.withdraw();
    }
}

fn private_file(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path)
}
