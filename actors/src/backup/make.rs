//! Makes a backup. It appears whole or not at all.

use std::{
    fs::{self, File, Permissions},
    io::{self, BufRead, Read, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use mountbus_runtime::{Code, Error, Result};

use super::{
    JOURNAL, Manifest, PLAIN, RUNS, SETTINGS, TABLES, cannot, if_there, in_the_way, lines,
    manifest::{fingerprint, write_new},
    names,
};
use crate::{
    config::without_secrets,
    durable::{create_durably, folder_of, sync_name},
    runs,
    store::Reading,
};

/// They mean nothing without the process that made them.
const PASSING: [&str; 2] = ["lock", "server.json"];

struct Draft<'a> {
    home: &'a Path,
    folder: &'a Path,
    manifest: Manifest,
}

/// It holds all that was acknowledged before it began.
pub fn make(home: &Path, to: &Path) -> Result<Manifest> {
    if in_the_way(home).is_empty() {
        let message = format_args!("{} holds nothing to back up; is it the right home?", home.display());
        return Err(Error::new(Code::BadPayload, message));
    }
    // An empty folder gives way. What cannot, such as a link or a mount point, is refused before anything is copied.
    if fs::remove_dir(to).is_err() && to.symlink_metadata().is_ok() {
        let message = format_args!("{} is there already; name a new folder for each backup", to.display());
        return Err(Error::new(Code::BadPayload, message));
    }
    let mut unfinished = tempfile::Builder::new();
    unfinished.prefix("unfinished-backup-").permissions(Permissions::from_mode(0o700));
    let unfinished = create_durably(folder_of(to))
        .and_then(|()| unfinished.tempdir_in(folder_of(to)))
        .map_err(cannot("write", to))?;
    let manifest = Draft { home, folder: unfinished.path(), manifest: Manifest::begun_now() }.fill()?;
    let finish = || {
        manifest.write(unfinished.path())?;
        fs::rename(unfinished.path(), to)?;
        sync_name(to)
    };
    finish().map_err(cannot("write", to))?;
    Ok(manifest)
}

impl Draft<'_> {
    fn fill(mut self) -> Result<Manifest> {
        let home = self.home;
        // The journal's end is fixed first, so that the projects of its sessions are all in the copy.
        let journal = Reading::begin(&home.join("store")).map_err(cannot("read", &home.join("store")))?;
        for name in TABLES {
            if let Some(bytes) =
                lines::of_table(&home.join(name)).map_err(cannot("read", &home.join(name)))?
            {
                self.add_lines(name, &bytes[..])?;
            }
        }
        self.add_settings()?;
        for name in PLAIN {
            if let Some(file) =
                if_there(File::open(home.join(name))).map_err(cannot("read", &home.join(name)))?
            {
                self.add(name, |copy| io::copy(&mut (&file).take(file.metadata()?.len()), copy))?;
            }
        }
        if let Some(journal) = journal {
            self.add_lines(JOURNAL, journal.bytes())?;
        }

        let is_left_out = |name: &String| !names().chain(PASSING).chain(["store"]).any(|known| known == name);
        let entries = fs::read_dir(home).map_err(cannot("read", home))?.flatten();
        let others = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
        self.manifest.left_out.extend(others.filter(|name| is_left_out(name) && !name.starts_with('.')));
        self.manifest.left_out.sort();
        Ok(self.manifest)
    }

    fn add_settings(&mut self) -> Result<()> {
        match without_secrets(&self.home.join(SETTINGS)) {
            Ok((text, _)) if text.is_empty() => {}
            Ok((text, redacted)) => {
                self.manifest.redacted = redacted;
                self.add(SETTINGS, |copy| copy.write_all(text.as_bytes()))?;
            }
            Err(fault) => {
                self.manifest.left_out.push(SETTINGS.into());
                self.manifest
                    .damage
                    .push(format!("{fault}. It is left out, because its secrets cannot be found"));
            }
        }
        Ok(())
    }

    fn add_lines(&mut self, name: &str, bytes: impl BufRead) -> Result<()> {
        let path = self.home.join(name);
        let damage = self.add(name, |copy| {
            lines::visit(&path, bytes, |line| match (name == RUNS).then(|| runs::paused(line)).flatten() {
                Some(paused) => copy.write_all(&paused),
                None => copy.write_all(line).and_then(|()| copy.write_all(b"\n")),
            })
        })?;
        self.manifest.damage.extend(damage);
        Ok(())
    }

    fn add<T>(&mut self, name: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> Result<T> {
        let path = self.folder.join(name);
        let written = write_new(&path, fill).and_then(|result| Ok((result, fingerprint(&path)?)));
        let verb = format!("copy {name} into");
        let (result, sha256) = written.map_err(cannot(&verb, folder_of(self.folder)))?;
        self.manifest.sha256.insert(name.into(), sha256);
        Ok(result)
    }
}
