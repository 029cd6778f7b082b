//! One pull: its plan, and then its files.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use async_stream::try_stream;
use futures::Stream;
use mountbus_protocol::local::{Installed, Plan, Progress, Terms};
use mountbus_runtime::{Code, Error, Result};

use super::{
    Name, failure,
    fetch::fetch,
    hub::{Hub, HubFile},
    part::Part,
    selection,
    shelf::{self, RECORD, Shelf, unusable},
};
use crate::off_thread;

const REPORT_EVERY: Duration = Duration::from_millis(100);
/// A disk that is quite full would stop the sessions from being stored.
const SPARE_BYTES: u64 = 100_000_000;

pub struct Download {
    pub name: Name,
    pub plan: Plan,
    hub: Hub,
    files: Vec<HubFile>,
    folder: PathBuf,
}

impl Download {
    pub async fn prepare(hub: Hub, name: Name, folder: PathBuf) -> Result<Self> {
        if !name.is_on_hub() {
            let message =
                format!("{name} names no repository; write OWNER/REPO, or use `mountbus model add PATH`");
            return Err(Error::new(Code::NoModel, message));
        }
        let repository = hub.describe(&name.repository).await?;
        let architecture = repository.architecture.as_deref().filter(|_| !name.is_embedding_model());
        if let Some(Err(cause)) = architecture.map(mountbus_engine::check_architecture) {
            return Err(failure::explain(&name.to_string(), &cause));
        }
        let files = selection::on_hub(&name, repository.files)?;
        let bytes = files.iter().map(|file| file.size).fold(0, u64::saturating_add);
        let (place, listed) = (folder.clone(), files.clone());
        let have_bytes = off_thread(move || survey(&place, &listed, bytes)).await?;
        let plan = Plan {
            model: name.to_string(),
            terms: Terms {
                bytes,
                source: hub.page(&name.repository).into(),
                folder: folder.display().to_string(),
            },
            licence: repository.licence,
            files: files.iter().map(|file| file.path.clone()).collect(),
            have_bytes,
        };
        Ok(Self { name, plan, hub, files, folder })
    }

    /// If it ends well, the model is installed. Dropping it keeps what has come.
    pub fn run(self, shelf: Arc<Shelf>) -> impl Stream<Item = Result<Progress>> {
        try_stream! {
            let (total_bytes, folder) = (self.plan.terms.bytes, self.folder.clone());
            off_thread(move || shelf::create(&folder).map_err(|cause| unusable(&folder, &cause))).await?;
            let (mut before, mut reported) = (0, Instant::now());
            for file in &self.files {
                for await bytes in fetch(&self.hub, &self.name.repository, file, self.folder.clone()) {
                    let done_bytes = before + bytes?;
                    if reported.elapsed() >= REPORT_EVERY {
                        reported = Instant::now();
                        yield Progress { file: file.path.clone(), done_bytes, total_bytes };
                    }
                }
                before += file.size;
            }
            yield Progress { file: self.plan.files.last().cloned().unwrap_or_default(), done_bytes: total_bytes, total_bytes };
            off_thread(move || self.install(&shelf)).await?;
        }
    }

    fn install(self, shelf: &Shelf) -> Result<()> {
        self.put_in_place().map_err(|cause| unusable(&self.folder, &cause))?;
        let Plan { model, terms, licence, files, .. } = self.plan;
        let path = files.into_iter().find(|file| selection::is_gguf(file)).unwrap_or_default();
        if let Err(cause) = super::examine(&self.name, &self.folder.join(&path)) {
            let message = format!(
                "{model} was downloaded, but it {cause}; `mountbus model remove {model}` deletes its files"
            );
            return Err(Error::new(Code::ProviderFailed, message));
        }
        shelf.install(
            &self.name,
            &Installed { model, bytes: terms.bytes, licence, source: Some(terms.source), path },
        )
    }

    /// All at the end, so that an older version stays whole until then.
    fn put_in_place(&self) -> io::Result<()> {
        for file in &self.files {
            let part = Part::path(&self.folder, file);
            if part.exists() {
                fs::rename(part, self.folder.join(&file.path))?;
            }
        }
        for entry in fs::read_dir(&self.folder)? {
            let name = entry?.file_name();
            if name != RECORD && !self.files.iter().any(|file| name == *file.path) {
                fs::remove_file(self.folder.join(name))?;
            }
        }
        Ok(())
    }
}

/// How much of the files is on disk. Fails if there is no room for the rest.
fn survey(folder: &Path, files: &[HubFile], bytes: u64) -> Result<u64> {
    let length = |path: PathBuf| path.metadata().ok().map(|file| file.len());
    let had = |file: &HubFile| {
        let whole = length(folder.join(&file.path)).filter(|&length| length == file.size);
        whole.or_else(|| length(Part::path(folder, file))).unwrap_or(0).min(file.size)
    };
    let have_bytes: u64 = files.iter().map(had).sum();
    let existing = folder.ancestors().find(|folder| folder.exists()).unwrap_or(folder);
    let disk = rustix::fs::statvfs(existing).map_err(|cause| unusable(existing, &cause.into()))?;
    let free = disk.f_bavail * disk.f_frsize;
    if bytes - have_bytes > free.saturating_sub(SPARE_BYTES) {
        let (needed, free) =
            ((bytes - have_bytes).saturating_add(SPARE_BYTES).div_ceil(1_000_000), free / 1_000_000);
        let message = format!(
            "the download needs {needed} MB on the disk of {}, and {free} MB is free; make room, or choose a smaller model",
            existing.display()
        );
        return Err(Error::new(Code::Storage, message));
    }
    Ok(have_bytes)
}
