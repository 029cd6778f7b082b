//! Looks for damage, and changes nothing.

use std::path::Path;

use mountbus_runtime::Result;

use super::{GRANTS, JOURNAL, TABLES, cannot, lines};
use crate::{approvals::grants, store::Reading};

/// A sentence for each file of records that is damaged or cannot be read.
pub fn check(home: &Path) -> Vec<String> {
    let tables = TABLES.map(|name| table(&home.join(name)));
    let all = [journal(home), grants::read(&home.join(GRANTS)).map(|_| None)].into_iter().chain(tables);
    all.filter_map(|found| found.unwrap_or_else(|error| Some(error.message))).collect()
}

fn journal(home: &Path) -> Result<Option<String>> {
    let (folder, path) = (home.join("store"), home.join(JOURNAL));
    let Some(journal) = Reading::begin(&folder).map_err(cannot("read", &folder))? else { return Ok(None) };
    lines::visit(&path, journal.bytes(), |_| Ok(())).map_err(cannot("read", &path))
}

fn table(path: &Path) -> Result<Option<String>> {
    let read = || lines::visit(path, &lines::of_table(path)?.unwrap_or_default()[..], |_| Ok(()));
    read().map_err(cannot("read", path))
}
