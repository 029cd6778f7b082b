//! A backup is a folder with a copy of a home's records, and a [`Manifest`]. It is read from the files alone, so it
//! can be made whether or not a server runs. Everything here blocks.

mod check;
mod lines;
mod make;
mod manifest;

use std::{io, path::Path};

pub use check::check;
pub use make::make;
pub use manifest::Manifest;
use mountbus_runtime::{Code, Error};

const SETTINGS: &str = "config.toml";
const GRANTS: &str = "grants.json";
const JOURNAL: &str = "store/journal";
const RUNS: &str = "runs";
const TABLES: [&str; 8] =
    [RUNS, "inbox", "identities", "projects", "plans", "context-sizes", "memory", "tokens"];
/// Each is only ever added to, or replaced whole.
const PLAIN: [&str; 5] = [GRANTS, "nodes", "audit.jsonl", "usage.jsonl", "store/format"];

/// All that a backup may hold. Any other file could be a secret.
fn names() -> impl Iterator<Item = &'static str> {
    [SETTINGS, JOURNAL].into_iter().chain(TABLES).chain(PLAIN)
}

/// What a restore would replace.
pub fn in_the_way(home: &Path) -> Vec<&'static str> {
    names()
        .filter(|name| !name.contains('/'))
        .chain(["store"])
        .filter(|name| home.join(name).symlink_metadata().is_ok())
        .collect()
}

fn cannot(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::new(Code::Storage, format_args!("cannot {verb} {}: {cause}", path.display()))
}

fn if_there<T>(opened: io::Result<T>) -> io::Result<Option<T>> {
    match opened {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}
