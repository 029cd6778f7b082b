//! The folder that holds a user's settings and sessions. One process owns it, and the others attach to that one.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use etcetera::BaseStrategy;
use mountbus_actors::{
    Lock,
    backup::{self, Manifest},
    create_durably, remove_drafts, sync_name, write_durably,
};
use mountbus_runtime::{Code, Error, Result};
use serde::{Deserialize, Serialize};

/// This file is there from the start of a restore to its end.
const RESTORING: &str = "restoring";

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

    /// Copies its records into a new folder, without any secret. A server may be running. It blocks.
    pub fn back_up(&self, folder: &Path) -> Result<Manifest> {
        self.refuse_half_restored()?;
        backup::make(&self.0, folder)
    }

    /// Checks a backup, and copies it here. A home that is in use or has records of its own is refused. It blocks.
    pub fn restore(&self, folder: &Path) -> Result<Manifest> {
        let manifest = Manifest::verified(folder)?;
        let (_ownership, mark, own) = (self.take()?, self.0.join(RESTORING), backup::in_the_way(&self.0));
        if !own.is_empty() && !mark.exists() {
            let (home, own) = (self.0.display(), own.join(", "));
            let advice = "Nothing was changed; move it away, or restore into another home with --home";
            return Err(Error::new(
                Code::Conflict,
                format_args!("{home} is not empty: it has {own}. {advice}"),
            ));
        }
        write_durably(&mark, "").map_err(|cause| self.unusable(&cause))?;
        manifest.put_back(folder, &self.0)?;
        fs::remove_file(&mark).and_then(|()| sync_name(&mark)).map_err(|cause| self.unusable(&cause))?;
        Ok(manifest)
    }

    /// A sentence for each file of records that is damaged. It changes nothing, and a server may be running. It blocks.
    pub fn check(&self) -> Vec<String> {
        let unfinished = self.refuse_half_restored().err().map(|error| error.message);
        unfinished.into_iter().chain(backup::check(&self.0)).collect()
    }

    /// Fails with `busy` if another process owns it.
    pub(crate) fn own(&self) -> Result<Ownership> {
        let ownership = self.take()?;
        self.refuse_half_restored()?;
        remove_drafts(&self.0);
        remove_drafts(&self.0.join("mcp-tokens"));
        Ok(ownership)
    }

    fn refuse_half_restored(&self) -> Result<()> {
        if self.0.join(RESTORING).exists() {
            return Err(self.unusable(&io::Error::other(
                "a restore into it has not finished; run `mountbus restore` again",
            )));
        }
        Ok(())
    }

    fn take(&self) -> Result<Ownership> {
        create_durably(&self.0).map_err(|cause| self.unusable(&cause))?;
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
                    || "another process, and its server.json is missing or damaged".into(),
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
