//! Which files may be reached.
//!
//! A path is resolved, links and all, and checked. It is then opened from its root one folder at a time, following
//! no link, so that a link made after the check leads nowhere.

use std::{
    cell::RefCell,
    ffi::{OsStr, OsString},
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Component, Path, PathBuf},
};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::{
    ambient_authority,
    fs::{Dir, File, Metadata, OpenOptions},
};
use mountbus_runtime::{Code, Error, Result};

use crate::config::without_tilde;

pub struct Roots {
    roots: Vec<PathBuf>,
    /// The home and its `config.toml`, both as they are named and where links lead.
    private: Vec<PathBuf>,
    /// Their devices and inodes, which hold under any other name or letter case.
    private_ids: Vec<(u64, u64)>,
    /// The folders that this call has made on its way, each with its parent.
    made: RefCell<Vec<(Dir, OsString)>>,
}

/// A name in an open folder. Nothing need be there yet.
pub struct Place {
    pub folder: Dir,
    pub name: OsString,
    pub path: PathBuf,
    pub root: PathBuf,
}

/// What an op does with its path.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// A link stands for what it leads to.
    Read,
    /// So does a link here, and folders on the way are made.
    Write,
    /// A link stands for itself.
    Remove,
}

impl Roots {
    /// Made for each call, because folders and links come and go.
    pub fn new(roots: &[PathBuf], home: Option<&Path>) -> Self {
        let named = home.into_iter().flat_map(|home| [home.into(), home.join("config.toml")]);
        let private: Vec<_> = named.flat_map(|path| [resolve(&path).ok(), Some(path)]).flatten().collect();
        let id = |path| fs::metadata(path).ok().map(|found| (found.dev(), found.ino()));
        Self {
            roots: roots.to_vec(),
            private_ids: private.iter().filter_map(id).collect(),
            private,
            made: <_>::default(),
        }
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.roots
    }

    pub fn find(&self, typed: &str, purpose: Purpose) -> Result<Place> {
        let forbidden = |why: &str| Error::new(Code::Forbidden, format_args!("{typed:.300} {why}"));
        let first =
            self.roots.first().ok_or_else(|| forbidden("is out of reach: `host.files.roots` is empty"))?;
        let given = first.join(without_tilde(typed));
        let path = match (given.parent(), given.file_name()) {
            (Some(parent), Some(name)) if purpose == Purpose::Remove => {
                resolve(parent).map(|at| at.join(name))
            }
            _ => resolve(&given),
        };
        // Why a path cannot be resolved would tell of what lies outside.
        let found =
            path.ok().and_then(|path| Some((self.roots.iter().find(|root| path.starts_with(root))?, path)));
        let Some((root, path)) = found else {
            let roots: Vec<_> = self.roots.iter().map(|root| root.to_string_lossy()).collect();
            return Err(forbidden(&format!("does not lead to a place inside {}", roots.join(" or "))));
        };
        if self.private.iter().any(|private| path.starts_with(private)) {
            return Err(forbidden(PRIVATE));
        }
        if purpose == Purpose::Remove
            && self.roots.iter().chain(&self.private).any(|kept| kept.starts_with(&path))
        {
            return Err(forbidden(
                "is or holds a root or mountbus's own files, and so must stay where it is",
            ));
        }
        self.open(root, path, purpose).map_err(|cause| failure(typed, &cause))
    }

    fn open(&self, root: &Path, path: PathBuf, purpose: Purpose) -> io::Result<Place> {
        let mut names = path.strip_prefix(root).unwrap_or(&path).iter();
        let name = names.next_back().unwrap_or(".".as_ref()).to_owned();
        let mut folder = Dir::open_ambient_dir(root, ambient_authority())?;
        for name in names {
            if purpose == Purpose::Write && !folder.exists(name) {
                folder.create_dir(name)?;
                self.made.borrow_mut().push((folder.try_clone()?, name.into()));
            }
            folder = self.enter(&folder, name)?;
        }
        if let Ok(found) = folder.symlink_metadata(&name) {
            self.check(&found)?;
        }
        Ok(Place { folder, name, root: root.into(), path })
    }

    /// For a call that has failed. A folder that is no longer empty stays.
    pub fn remove_made_folders(&self) {
        self.made.take().iter().rev().for_each(|(parent, name)| _ = parent.remove_dir(name));
    }

    pub fn enter(&self, folder: &Dir, name: &OsStr) -> io::Result<Dir> {
        let inner = folder.open_dir_nofollow(name)?;
        self.check(&inner.dir_metadata()?).map(|()| inner)
    }

    /// Opens a plain file for reading. A pipe or a device might never end.
    pub fn read(&self, folder: &Dir, name: &OsStr) -> io::Result<File> {
        let file = folder
            .open_with(name, OpenOptions::new().read(true).follow(FollowSymlinks::No).nonblock(true))?;
        let found = file.metadata()?;
        self.check(&found)?;
        if found.is_file() {
            Ok(file)
        } else {
            Err(io::Error::other("is not a file; a folder is for `list`"))
        }
    }

    fn check(&self, found: &Metadata) -> io::Result<()> {
        use cap_std::fs::MetadataExt;
        match self.private_ids.contains(&(found.dev(), found.ino())) {
            true => Err(io::Error::new(io::ErrorKind::PermissionDenied, PRIVATE)),
            false => Ok(()),
        }
    }
}

const PRIVATE: &str = "is among mountbus's own files, which no tool may reach";

/// Follows every link in a path whose end need not exist.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        resolved.push(part);
        if part == Component::ParentDir || resolved.is_symlink() {
            resolved = resolved.canonicalize()?;
        }
    }
    Ok(resolved)
}

pub fn failure(typed: &str, cause: &io::Error) -> Error {
    Error::failed(format_args!("{typed:.300}: {cause}"))
}
