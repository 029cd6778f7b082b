//! The home: whether this user can use it, whether others can, whether it has room, and whether its files are whole.

use std::{
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use mountbus::Home;
use rustix::fs::{Access, access, statvfs};

use super::finding::{Area, Finding};

const FULL_BYTES: u64 = 1 << 20;
const NEARLY_FULL_BYTES: u64 = 100 << 20;
const ELSEWHERE: &str = "name another folder with --home or MOUNTBUS_HOME";

pub fn check(home: &Home) -> Vec<Finding> {
    let (path, shown) = (home.path(), home.path().display());
    let mode = match fs::metadata(path.join(".")) {
        Ok(folder) => folder.mode(),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return vec![to_be_made(path)],
        Err(cause) => {
            return vec![
                Area::Home.fault(format_args!("cannot open the folder {shown}: {cause}"), ELSEWHERE),
            ];
        }
    };
    let unusable = first_unusable(path, home).map(|(file, cause)| {
        let fix = match cause.kind() {
            io::ErrorKind::ReadOnlyFilesystem => format!("mount its disk for writing, or {ELSEWHERE}"),
            _ => format!("run mountbus as the home's owner, or give all of {shown} to this user with `chown -R` and `chmod -R u+rwX`"),
        };
        Area::Home.fault(format_args!("cannot read and write {}: {cause}", file.display()), fix)
    });
    let open_to_others = (mode & 0o077 != 0).then(|| {
        Area::Home.warning(
            format_args!("other users can look into {shown}"),
            format_args!("run `chmod 700 {path:?}`"),
        )
    });
    let mut findings: Vec<_> = [unusable, open_to_others, lack_of_room(path)].into_iter().flatten().collect();
    if findings.is_empty() {
        findings.push(Area::Home.ok(format_args!("{shown} is private, and can be written")));
    }
    findings.extend(damage(home));
    findings
}

fn to_be_made(path: &Path) -> Finding {
    let nearest = path.ancestors().find(|folder| folder.exists()).unwrap_or(path);
    match access(nearest, Access::WRITE_OK | Access::EXEC_OK) {
        Ok(()) => {
            Area::Home.ok(format_args!("{} is not there yet, and is made on first use", path.display()))
        }
        Err(cause) => Area::Home.fault(
            format_args!("{} cannot be made in {}: {cause}", path.display(), nearest.display()),
            format_args!("make it for this user, or {ELSEWHERE}"),
        ),
    }
}

fn first_unusable(path: &Path, home: &Home) -> Option<(PathBuf, io::Error)> {
    // These are often put there by others, and work without being written.
    let only_read = path == home.config_file() || path.starts_with(home.path().join("models"));
    let needed = if only_read { Access::READ_OK } else { Access::READ_OK | Access::WRITE_OK };
    match access(path, needed).map_err(io::Error::from) {
        // A running server replaces its files.
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Some((path.into(), cause)),
        _ if path.is_symlink() && path != home.path() => None,
        _ => fs::read_dir(path).ok()?.flatten().find_map(|entry| first_unusable(&entry.path(), home)),
    }
}

fn lack_of_room(path: &Path) -> Option<Finding> {
    let free = statvfs(path).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))?;
    let report = if free < FULL_BYTES { Area::fault } else { Area::warning };
    let detail = format!("the disk of {} has {} MiB free", path.display(), free >> 20);
    (free < NEARLY_FULL_BYTES).then(|| report(Area::Home, detail, "make room on it"))
}

fn damage(home: &Home) -> Vec<Finding> {
    let damage = home.check();
    if damage.is_empty() {
        return vec![Area::Store.ok("every record is whole")];
    }
    let mend = "mend that file, or put a backup in a new home with `mountbus restore`";
    damage.iter().map(|damage| Area::Store.fault(damage, mend)).collect()
}
