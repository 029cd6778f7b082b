//! The home's `models/`: a folder for each model, which is installed once the folder has its record.

use std::{
    collections::HashSet,
    fs::{self, DirBuilder},
    io::{self, ErrorKind},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use mountbus_protocol::local::{EMBEDDING_MODEL, Installed};
use mountbus_runtime::{Code, Error, Result};
use parking_lot::Mutex;

use super::Name;
use crate::write_durably;

pub const RECORD: &str = "mountbus.json";

pub struct Shelf {
    root: Option<PathBuf>,
    held: Mutex<HashSet<String>>,
}

/// The sole right to change a model's folder.
pub struct Hold(Arc<Shelf>, String);

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.held.lock().remove(&self.1);
    }
}

impl Shelf {
    pub fn new(root: Option<PathBuf>) -> Self {
        Self { root, held: Mutex::default() }
    }

    pub fn folder(&self, name: &Name) -> Result<PathBuf> {
        let homeless = || {
            Error::new(
                Code::NoModel,
                "built-in models are kept in a home, and this program has given mountbus none",
            )
        };
        Ok(self.root.as_ref().ok_or_else(homeless)?.join(name.folder_name()))
    }

    pub fn hold(self: &Arc<Self>, name: &Name) -> Result<Hold> {
        if self.held.lock().insert(name.folder_name()) {
            return Ok(Hold(self.clone(), name.folder_name()));
        }
        Err(Error::new(
            Code::Busy,
            format_args!("{name} is being pulled or changed; wait for that, or cancel it"),
        )
        .retryable())
    }

    /// The models that can chat.
    pub fn list(&self) -> Result<Vec<Installed>> {
        let Some(root) = self.root.as_ref().filter(|root| root.exists()) else { return Ok(Vec::new()) };
        let folders = fs::read_dir(root).map_err(|cause| unusable(root, &cause))?;
        let mut installed: Vec<_> = folders.filter_map(|folder| read_record(&folder.ok()?.path())).collect();
        installed.retain(|installed| !installed.model.eq_ignore_ascii_case(EMBEDDING_MODEL));
        installed.sort_by(|one, other| one.model.cmp(&other.model));
        Ok(installed)
    }

    pub fn find(&self, name: &Name) -> Result<Installed> {
        read_record(&self.folder(name)?).ok_or_else(|| {
            let advice = match name.is_on_hub() {
                true => format!("`mountbus model pull {name}` downloads it"),
                false => "`mountbus model add PATH` names a model on this machine".into(),
            };
            Error::new(Code::NoModel, format_args!("{name} is not installed; {advice}"))
        })
    }

    /// A pulled model's path is relative to its folder, so that the home can be moved.
    pub fn install(&self, name: &Name, installed: &Installed) -> Result<()> {
        let (folder, record) =
            (self.folder(name)?, serde_json::to_string_pretty(installed).map_err(Error::failed)?);
        create(&folder)
            .and_then(|()| write_durably(&folder.join(RECORD), &record))
            .map_err(|cause| unusable(&folder, &cause))
    }

    pub fn add(&self, name: &Name, installed: Installed) -> Result<Installed> {
        let refused = |message: String| Err(Error::new(Code::BadPayload, message));
        match self.find(name) {
            _ if name.is_on_hub() && !name.is_embedding_model() => {
                refused(format!("{name} is the name of a model on the hub; choose one with no `/`"))
            }
            Ok(other) if other.path != installed.path => refused(format!(
                "{name} stands for {} already; choose another name, or remove it",
                other.path
            )),
            _ => self.install(name, &installed).map(|()| installed),
        }
    }

    /// Returns the bytes that it has freed.
    pub fn remove(&self, name: &Name) -> Result<u64> {
        let folder = self.folder(name)?;
        let remove = || {
            // A person may have put the files of an added model in this very folder.
            if !name.is_on_hub() {
                fs::remove_file(folder.join(RECORD))?;
                _ = fs::remove_dir(&folder);
                return Ok(0);
            }
            let files = fs::read_dir(&folder)?.flatten().filter(|file| file.file_name() != RECORD);
            let bytes = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
            fs::remove_dir_all(&folder).map(|()| bytes)
        };
        remove().map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => Error::new(
                Code::NoModel,
                format_args!("{name} is not installed; `mountbus model list` shows what is"),
            ),
            _ => unusable(&folder, &cause),
        })
    }
}

fn read_record(folder: &Path) -> Option<Installed> {
    let mut installed: Installed = serde_json::from_slice(&fs::read(folder.join(RECORD)).ok()?).ok()?;
    installed.path = folder.join(installed.path).components().as_path().display().to_string();
    Some(installed)
}

pub fn create(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

pub fn unusable(path: &Path, cause: &io::Error) -> Error {
    Error::new(
        Code::Storage,
        format_args!("cannot use {}: {cause}; mend that, and try again", path.display()),
    )
}
