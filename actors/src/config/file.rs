//! Where the text of the settings is kept.

use std::{
    fs,
    io::{self, Read},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use mountbus_runtime::Result;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::bad_config;
use crate::write_durably;

const MAX_BYTES: u64 = 1 << 20;
/// An editor saves in several steps.
const SETTLE: Duration = Duration::from_millis(50);

pub type Stamp = (u64, u64, i64, i64);

#[derive(Clone)]
pub enum File {
    Disk(PathBuf),
    Memory(Arc<Mutex<String>>),
}

impl File {
    pub fn read(&self) -> Result<String> {
        let path = match self {
            Self::Memory(text) => return Ok(text.lock().clone()),
            Self::Disk(path) => path,
        };
        let mut text = String::with_capacity(4096);
        let cause =
            match fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text)) {
                Ok(bytes) if bytes as u64 > MAX_BYTES => "it is larger than 1 MiB".into(),
                Err(cause) if cause.kind() == io::ErrorKind::InvalidData => {
                    "it is not UTF-8 text; save it as UTF-8".into()
                }
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => cause.to_string(),
                _ => return Ok(text),
            };
        Err(bad_config(format_args!("cannot read {}: {cause}", path.display())))
    }

    /// Differs once the file has changed, and is far cheaper than reading it.
    pub fn stamp(&self) -> Option<Stamp> {
        let Self::Disk(path) = self else { return None };
        fs::metadata(path).ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
    }

    pub fn write(&self, text: &str) -> Result<()> {
        if text.len() as u64 > MAX_BYTES {
            return Err(bad_config("that would make the settings larger than 1 MiB; they are unchanged"));
        }
        match self {
            Self::Memory(kept) => text.clone_into(&mut kept.lock()),
            Self::Disk(path) => write_durably(&followed(path), text).map_err(|cause| {
                bad_config(format_args!("cannot write {}, which is unchanged: {cause}", path.display()))
            })?,
        }
        Ok(())
    }

    /// Calls `edited` soon after the file changes, for as long as the watcher lives.
    pub fn watch(&self, edited: impl Fn() + Send + 'static) -> Option<RecommendedWatcher> {
        let Self::Disk(path) = self else { return None };
        let path = followed(path);
        let (name, (sender, mut changes)) = (path.file_name()?.to_owned(), mpsc::channel(1));
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let ours = |path: &PathBuf| path.file_name() == Some(&name);
            if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(ours)) {
                _ = sender.try_send(());
            }
        });
        tokio::spawn(async move {
            while changes.recv().await.is_some() {
                tokio::time::sleep(SETTLE).await;
                edited();
            }
        });
        // The folder is watched, because an editor replaces the file.
        let folder = path.parent()?;
        let watching = watcher
            .and_then(|mut watcher| watcher.watch(folder, RecursiveMode::NonRecursive).map(|()| watcher));
        watching.inspect_err(|cause| tracing::info!(%cause, "edits to the settings will be noticed only when they are next used")).ok()
    }
}

/// A linked file stays linked.
fn followed(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
