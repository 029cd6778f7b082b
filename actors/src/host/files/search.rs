//! Finding files by name, and lines by their text.

use std::{
    ffi::OsStr,
    io::{BufRead, Read},
    path::Path,
    time::{Duration, Instant},
};

use cap_std::fs::Dir;
use globset::{GlobBuilder, GlobMatcher};
use mountbus_runtime::{Code, Error, Result};
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    private_keys::KeyMask,
    reading::{sorted_names, text},
    roots::{Purpose, Roots, failure},
};

const MAX_MATCHES: usize = 100;
const MAX_DEPTH: usize = 64;
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// How much of each file is searched.
const FILE_BYTES: u64 = 16 << 20;
/// How much of a line is shown on each side of the match's start.
const CONTEXT_BYTES: usize = 120;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// The folder or file to search. By default, every root.
    path: Option<String>,
    /// A glob for the end of the path, such as `*.md` or `src/**/test_*`.
    name: Option<String>,
    /// Text that a line must hold, in any letter case.
    text: Option<String>,
    /// `text` is a regular expression.
    #[serde(default)]
    regex: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Found {
    /// The search stopped at 100 matches or 10 seconds. Narrow it to see the rest.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    incomplete: bool,
    /// Why each root that could not be searched was not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unsearched: Vec<String>,
    matches: Vec<Match>,
}

#[derive(Serialize, JsonSchema)]
struct Match {
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

struct Walk<'a> {
    roots: &'a Roots,
    name: Option<GlobMatcher>,
    text: Option<Regex>,
    began: Instant,
    found: Found,
}

pub fn search(roots: &Roots, Search { path, name, text, regex }: Search) -> Result<Found> {
    let bad = |cause: &dyn std::fmt::Display| Error::new(Code::BadPayload, cause);
    let glob =
        |name| GlobBuilder::new(&format!("**/{name}")).case_insensitive(true).literal_separator(true).build();
    let name = name.map(glob).transpose().map_err(|cause| bad(&cause))?.map(|glob| glob.compile_matcher());
    let text = text.map(|text| if regex { text } else { regex::escape(&text) });
    let text = text.map(|text| RegexBuilder::new(&text).case_insensitive(true).build());
    let text = text.transpose().map_err(|cause| bad(&cause))?;
    let mut walk = Walk { roots, name, text, began: Instant::now(), found: Found::default() };
    let everywhere = || roots.paths().iter().map(|root| root.to_string_lossy().into()).collect();
    let starts: Vec<String> = path.map_or_else(everywhere, |path| vec![path]);
    for start in &starts {
        let place = roots.find(start, Purpose::Read).and_then(|place| {
            place.folder.symlink_metadata(&place.name).map(|_| place).map_err(|cause| failure(start, &cause))
        });
        match place {
            Ok(place) => walk.visit(&place.folder, &place.name, &place.path, 0),
            Err(error) if walk.found.unsearched.len() + 1 == starts.len() => return Err(error),
            Err(error) => walk.found.unsearched.push(error.message),
        }
    }
    Ok(walk.found)
}

impl Walk<'_> {
    /// What cannot be read is passed over.
    fn visit(&mut self, parent: &Dir, name: &OsStr, path: &Path, depth: usize) {
        let folder = self.roots.enter(parent, name);
        if self.name.as_ref().is_none_or(|glob| glob.is_match(path)) {
            match self.text.clone() {
                Some(wanted) => self.scan(parent, name, path, &wanted),
                None if depth == 0 && folder.is_ok() => {}
                None => self.note(path, None),
            }
        }
        let is_clutter = name.as_encoded_bytes().starts_with(b".") || name == "node_modules";
        if let (Ok(folder), true) = (folder, depth == 0 || !is_clutter && depth < MAX_DEPTH) {
            for name in sorted_names(&folder).unwrap_or_default() {
                self.found.incomplete |= self.began.elapsed() > TIME_LIMIT;
                if self.found.incomplete {
                    return;
                }
                self.visit(&folder, &name, &path.join(&name), depth + 1);
            }
        }
    }

    fn scan(&mut self, folder: &Dir, name: &OsStr, path: &Path, wanted: &Regex) {
        let Ok(reader) = self.roots.read(folder, name).and_then(|file| text(file.take(FILE_BYTES))) else {
            return;
        };
        let mut mask = KeyMask::default();
        for (line, number) in reader.split(b'\n').map_while(Result::ok).zip(1..) {
            let line = mask.apply(&String::from_utf8_lossy(&line));
            let line = line.trim_end_matches('\r');
            if let Some(at) = wanted.find(line).map(|found| found.start()) {
                let start = line.floor_char_boundary(at.saturating_sub(CONTEXT_BYTES));
                self.note(path, Some((number, &line[start..line.floor_char_boundary(at + CONTEXT_BYTES)])));
            }
        }
    }

    fn note(&mut self, path: &Path, line: Option<(usize, &str)>) {
        self.found.incomplete |= self.found.matches.len() == MAX_MATCHES;
        if !self.found.incomplete {
            let (line, text) = line.map(|(number, text)| (number, text.into())).unzip();
            self.found.matches.push(Match { path: path.to_string_lossy().into(), line, text });
        }
    }
}
