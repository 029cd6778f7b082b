//! Keys in a file of the home, which only its owner can read.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use super::Stored;
use crate::{off_thread, write_durably};

pub fn path(home: &Path) -> PathBuf {
    home.join("keys.json")
}

pub fn read(home: &Path) -> Result<BTreeMap<String, Stored>, String> {
    let path = path(home);
    match fs::read_to_string(&path) {
        // The parser's own words could quote a key.
        Ok(text) => serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| {
            format!("{} is damaged at line {}; mend or delete it", path.display(), cause.line())
        }),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(BTreeMap::new()),
        Err(cause) => Err(format!("{}: {cause}", path.display())),
    }
}

/// `None` removes the key.
pub async fn set(home: &Path, name: &str, stored: Option<Stored>) -> Result<(), String> {
    let mut all = read(home)?;
    match stored {
        Some(stored) => _ = all.insert(name.into(), stored),
        None if all.remove(name).is_none() => return Ok(()),
        None => {}
    }
    let (path, text) = (path(home), serde_json::to_string_pretty(&all).expect("names are strings") + "\n");
    off_thread(move || write_durably(&path, &text).map_err(|cause| format!("{}: {cause}", path.display())))
        .await
}
