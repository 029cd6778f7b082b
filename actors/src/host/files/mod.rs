//! `host.files` reads and changes files inside its roots.

mod changing;
mod private_keys;
mod reading;
mod roots;
mod search;

use std::{
    io,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::Duration,
};

use mountbus_runtime::{Bus, Code, Error, Mount, Result, actor};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::{
    reading::Listing,
    roots::{Place, Purpose, Roots, failure, resolve},
    search::{Found, Search},
};
use crate::{config::host, off_thread};

#[derive(Clone)]
struct Files {
    roots: Vec<PathBuf>,
    home: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    /// A folder. Without it, the first root is listed, and the others are named.
    path: Option<String>,
    /// How many entries to pass over.
    #[serde(default)]
    skip: usize,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    #[serde(skip_serializing_if = "Option::is_none")]
    roots: Option<Vec<PathBuf>>,
    #[serde(flatten)]
    listing: Listing,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Read {
    /// A whole path, or one from the first root.
    path: String,
    /// The line to start at, counted from 1.
    line: Option<NonZeroUsize>,
    /// How many lines to read.
    lines: Option<NonZeroUsize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Write {
    /// A whole path, or one from the first root.
    path: String,
    text: String,
    /// Replaces a file that is there. The earlier one goes to the trash.
    #[serde(default)]
    overwrite: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct At {
    /// A whole path, or one from the first root.
    path: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Transfer {
    from: String,
    /// The whole new path, with its name. Nothing may be there yet.
    to: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Done {
    path: PathBuf,
    /// Where what was at `path` now lies. `move` brings it back.
    #[serde(skip_serializing_if = "Option::is_none")]
    in_trash: Option<PathBuf>,
}

impl Done {
    fn at(place: &Place, in_trash: Option<PathBuf>) -> Self {
        Self { path: place.path.clone(), in_trash }
    }
}

pub async fn mount(bus: &Bus, mount: &Mount, settings: &host::Files, home: Option<&Path>) -> Result<()> {
    if settings.roots.is_empty() {
        return Err(Error::new(Code::BadConfig, "name the folders that it may reach in `host.files.roots`"));
    }
    // Resolved once, so that no link that is put in a root's place can move it.
    let roots = settings.roots.iter().map(|root| resolve(root).unwrap_or_else(|_| root.clone())).collect();
    let files = Files { roots, home: home.map(Path::to_owned) };
    bus.mount(mount, move || files.clone()).stuck_after(Duration::from_secs(30)).replace().await
}

/// Files on this machine, inside the folders that a person has opened to it.
#[actor]
impl Files {
    /// Lists a folder.
    #[op(read)]
    async fn list(&self, List { path, skip }: List) -> Result<Listed> {
        let roots = path.is_none().then(|| self.roots.clone());
        let list = move |roots: &_, place: &_| reading::list(roots, place, skip);
        Ok(Listed { roots, listing: self.at(path.unwrap_or(".".into()), Purpose::Read, list).await? })
    }

    /// Reads a text file. A long one comes in parts, each of which says where the next starts.
    #[op(read)]
    async fn read(&self, Read { path, line, lines }: Read) -> Result<String> {
        let (line, lines) = (line.map_or(1, usize::from), lines.map_or(usize::MAX, usize::from));
        self.at(path, Purpose::Read, move |roots, place| reading::read(roots, place, line, lines)).await
    }

    /// Finds files by name, or lines by their text. It does not go into hidden folders, `node_modules` or links.
    #[op(read)]
    async fn search(&self, search: Search) -> Result<Found> {
        self.within_roots(|roots| search::search(roots, search)).await
    }

    /// Writes a whole text file, and makes the folders that lead to it.
    #[op(dangerous)]
    async fn write(&mut self, Write { path, text, overwrite }: Write) -> Result<Done> {
        self.at(path, Purpose::Write, move |roots, place| {
            changing::write(roots, place, &text, overwrite).map(|earlier| Done::at(place, earlier))
        })
        .await
    }

    /// Makes a folder, and those that lead to it.
    #[op(dangerous)]
    async fn mkdir(&mut self, At { path }: At) -> Result<Done> {
        let make =
            |_: &_, place: &Place| place.folder.create_dir_all(&place.name).map(|()| Done::at(place, None));
        self.at(path, Purpose::Write, make).await
    }

    /// Copies a file or a folder.
    #[op(dangerous, deadline_secs = 600)]
    async fn copy(&mut self, transfer: Transfer) -> Result<Done> {
        self.transfer(transfer, Purpose::Read, changing::copy).await
    }

    /// Moves or renames a file or a folder.
    #[op(dangerous)]
    async fn r#move(&mut self, transfer: Transfer) -> Result<Done> {
        self.transfer(transfer, Purpose::Remove, |_, from, to| changing::rename(&from.folder, &from.name, to))
            .await
    }

    /// Moves a file or a folder to the trash, from where it can be moved back.
    #[op(dangerous)]
    async fn trash(&mut self, At { path }: At) -> Result<Done> {
        self.at(path, Purpose::Remove, |_, place| Ok(Done::at(place, Some(changing::trash(place)?)))).await
    }

    #[snapshot]
    fn roots(&self) -> serde_json::Value {
        serde_json::json!({"roots": self.roots, "trashInEachRoot": changing::TRASH})
    }

    async fn transfer(
        &self,
        Transfer { from, to }: Transfer,
        purpose: Purpose,
        work: fn(&Roots, &Place, &Place) -> io::Result<()>,
    ) -> Result<Done> {
        self.within_roots(move |roots| {
            let source = roots.find(&from, purpose)?;
            source.folder.symlink_metadata(&source.name).map_err(|cause| failure(&from, &cause))?;
            let target = roots.find(&to, Purpose::Write)?;
            work(roots, &source, &target)
                .map(|()| Done::at(&target, None))
                .map_err(|cause| failure(&from, &cause))
        })
        .await
    }

    async fn at<T: Send + 'static>(
        &self,
        path: String,
        purpose: Purpose,
        work: impl FnOnce(&Roots, &Place) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.within_roots(move |roots| {
            work(roots, &roots.find(&path, purpose)?).map_err(|cause| failure(&path, &cause))
        })
        .await
    }

    async fn within_roots<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Roots) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let Self { roots, home } = self.clone();
        off_thread(move || {
            let roots = Roots::new(&roots, home.as_deref());
            work(&roots).inspect_err(|_| roots.remove_made_folders())
        })
        .await
    }
}
