//! Changes to files. Each happens whole or not at all, and none destroys what was there.

use std::{
    ffi::OsStr,
    io::{self, Write},
    path::{Path, PathBuf},
};

use cap_fs_ext::DirExt;
use cap_std::{
    ambient_authority,
    fs::{Dir, OpenOptions, Permissions, PermissionsExt},
};
use jiff::Timestamp;
use rustix::fs::{RenameFlags, renameat_with};
use uuid::Uuid;

use super::{
    reading::sorted_names,
    roots::{Place, Roots},
};

/// One in each root, so that trashing is a rename, and needs no desktop.
pub const TRASH: &str = ".mountbus-trash";

/// Returns where the earlier file now is, if there was one.
pub fn write(roots: &Roots, place: &Place, text: &str, overwrite: bool) -> io::Result<Option<PathBuf>> {
    let earlier = match roots.read(&place.folder, &place.name) {
        Ok(_) if !overwrite => {
            return Err(io::Error::other("is there already; set `overwrite` to replace it"));
        }
        Ok(earlier) => Some(earlier.metadata()?.permissions()),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
        Err(cause) => return Err(cause),
    };
    drafting(place, |draft| {
        let mut file = place.folder.open_with(draft, OpenOptions::new().write(true).create_new(true))?;
        earlier.clone().map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        if earlier.is_none() {
            return rename(&place.folder, draft, place).map(|()| None);
        }
        let kept = place_in_trash(place)?;
        copy_tree(roots, (&place.folder, &place.name), (&kept.folder, &kept.name), place.name.as_ref())?;
        place.folder.rename(draft, &place.folder, &place.name).map(|()| Some(kept.path))
    })
}

pub fn copy(roots: &Roots, from: &Place, to: &Place) -> io::Result<()> {
    if to.path.starts_with(&from.path) {
        return Err(io::Error::other("cannot be copied onto or into itself"));
    }
    drafting(to, |draft| {
        copy_tree(roots, (&from.folder, &from.name), (&to.folder, draft), from.name.as_ref())?;
        rename(&to.folder, draft, to)
    })
}

pub fn trash(place: &Place) -> io::Result<PathBuf> {
    place.folder.symlink_metadata(&place.name)?;
    if place.path.starts_with(place.root.join(TRASH)) {
        return Err(io::Error::other("is in the trash already, which only a person can empty"));
    }
    let kept = place_in_trash(place)?;
    rename(&place.folder, &place.name, &kept).map(|()| kept.path)
}

pub fn rename(folder: &Dir, name: &OsStr, to: &Place) -> io::Result<()> {
    renameat_with(folder, name, &to.folder, &to.name, RenameFlags::NOREPLACE).map_err(|cause| {
        let cause = io::Error::from(cause);
        let to = to.path.display();
        match cause.kind() {
            io::ErrorKind::AlreadyExists => {
                io::Error::other(format!("{to} is there already; trash it first"))
            }
            io::ErrorKind::InvalidInput => {
                io::Error::other(format!("cannot be moved to {to}, which may lie inside it"))
            }
            io::ErrorKind::CrossesDevices => io::Error::other(format!("{to} is on another disk; use `copy`")),
            _ => cause,
        }
    })
}

/// Gives `make` an unused name beside `place`, and clears up after it.
fn drafting<T>(place: &Place, make: impl FnOnce(&OsStr) -> io::Result<T>) -> io::Result<T> {
    let draft = format!(".mountbus-{}", Uuid::new_v4().simple());
    make(draft.as_ref()).inspect_err(|_| {
        _ = place.folder.remove_file(&draft).or_else(|_| place.folder.remove_dir_all(&draft));
    })
}

/// It keeps its path within the root, so that a person can see where it belongs.
fn place_in_trash(place: &Place) -> io::Result<Place> {
    let root = Dir::open_ambient_dir(&place.root, ambient_authority())?;
    let is_new = root.create_dir(TRASH).is_ok();
    let trash = root.open_dir_nofollow(TRASH)?;
    // A file may have been private only by the folder that it lay in. Some disks have no permissions to set.
    _ = trash.set_permissions(".", Permissions::from_mode(0o700));
    if is_new {
        trash.write(".gitignore", "*\n")?;
    }
    let batch = format!("{}-{:.6}", Timestamp::now().strftime("%Y%m%d-%H%M%S"), Uuid::new_v4().to_string());
    let within = PathBuf::from(batch).join(place.path.strip_prefix(&place.root).map_err(io::Error::other)?);
    let parent = within.parent().unwrap_or(&within);
    trash.create_dir_all(parent)?;
    Ok(Place {
        folder: trash.open_dir(parent)?,
        name: place.name.clone(),
        path: place.root.join(TRASH).join(&within),
        root: place.root.clone(),
    })
}

/// A link is copied as a link. An error names the entry, by its `path` from the top of the tree.
fn copy_tree(
    roots: &Roots,
    (from, name): (&Dir, &OsStr),
    (to, copy): (&Dir, &OsStr),
    path: &Path,
) -> io::Result<()> {
    let named = |cause: io::Error| io::Error::other(format!("cannot copy {}: {cause}", path.display()));
    let found = from.symlink_metadata(name).map_err(named)?;
    if found.is_symlink() {
        from.read_link_contents(name).and_then(|target| to.symlink_contents(target, copy)).map_err(named)
    } else if found.is_dir() {
        let from = roots.enter(from, name).map_err(named)?;
        let inner = to.create_dir(copy).and_then(|()| to.open_dir_nofollow(copy)).map_err(named)?;
        for name in sorted_names(&from).map_err(named)? {
            copy_tree(roots, (&from, &name), (&inner, &name), &path.join(&name))?;
        }
        to.set_permissions(copy, found.permissions()).map_err(named)
    } else if found.is_file() {
        let copy_file = || {
            let mut original = roots.read(from, name)?;
            let mut file = to.open_with(copy, OpenOptions::new().write(true).create_new(true))?;
            file.set_permissions(found.permissions())?;
            io::copy(&mut original, &mut file).map(drop)
        };
        copy_file().map_err(named)
    } else {
        Err(named(io::Error::other("it is a pipe, a socket or a device")))
    }
}
