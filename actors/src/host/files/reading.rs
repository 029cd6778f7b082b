//! Listing a folder, and reading a file.

use std::{
    ffi::OsString,
    io::{self, BufRead, BufReader, Read},
};

use cap_std::fs::Dir;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    private_keys::KeyMask,
    roots::{Place, Roots},
};

const MAX_ENTRIES: usize = 300;
/// With its note on how to go on, a part fits in what a model is shown of one result by default.
const PART_BYTES: usize = 28 << 10;
/// How much of a line that is passed over is held at once.
const SKIP_BYTES: u64 = 16 << 20;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    path: String,
    /// The `skip` that lists the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_skip: Option<usize>,
    entries: Vec<Entry>,
}

#[derive(Serialize, JsonSchema)]
struct Entry {
    name: String,
    kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
    modified: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    File,
    Folder,
    Link,
    Other,
}

pub fn sorted_names(folder: &Dir) -> io::Result<Vec<OsString>> {
    let mut names = folder.entries()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

pub fn list(roots: &Roots, place: &Place, skip: usize) -> io::Result<Listing> {
    let folder = roots.enter(&place.folder, &place.name)?;
    let names = sorted_names(&folder)?;
    let describe = |name: &OsString| {
        let found = folder.symlink_metadata(name).ok()?;
        let kind = match found.file_type() {
            kind if kind.is_file() => Kind::File,
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_symlink() => Kind::Link,
            _ => Kind::Other,
        };
        let modified = found.modified().ok().and_then(|time| Timestamp::try_from(time.into_std()).ok());
        Some(Entry {
            name: name.to_string_lossy().into(),
            kind,
            bytes: found.is_file().then(|| found.len()),
            modified: modified.map(|time| format!("{time:.0}")),
        })
    };
    Ok(Listing {
        path: place.path.to_string_lossy().into(),
        next_skip: Some(skip.saturating_add(MAX_ENTRIES)).filter(|&next| next < names.len()),
        entries: names.iter().skip(skip).take(MAX_ENTRIES).filter_map(describe).collect(),
    })
}

/// A reader of a file that holds text, from after its byte order mark.
pub fn text<F: Read>(file: F) -> io::Result<BufReader<F>> {
    let mut reader = BufReader::new(file);
    let start = reader.fill_buf()?;
    if start.contains(&0) {
        return Err(io::Error::other("is not UTF-8 text, so it cannot be read here"));
    }
    let mark = "\u{feff}".as_bytes();
    let skipped = if start.starts_with(mark) { mark.len() } else { 0 };
    reader.consume(skipped);
    Ok(reader)
}

pub fn read(roots: &Roots, place: &Place, first: usize, wanted: usize) -> io::Result<String> {
    let mut reader = text(roots.read(&place.folder, &place.name)?)?;
    let (mut mask, mut skipped) = (KeyMask::default(), Vec::new());
    for line in 1..first {
        skipped.clear();
        if reader.by_ref().take(SKIP_BYTES).read_until(b'\n', &mut skipped)? == 0 {
            return Err(io::Error::other(format!("has only {} lines", line - 1)));
        }
        if !skipped.ends_with(b"\n") {
            reader.skip_until(b'\n')?;
        }
        mask.apply(&String::from_utf8_lossy(&skipped));
    }
    let mut bytes = Vec::new();
    reader.take(PART_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    let fits = bytes.len() <= PART_BYTES;
    let whole = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| fits || line.ends_with(b"\n"));
    let (lines, length) =
        whole.take(wanted).fold((0, 0), |(lines, length), line| (lines + 1, length + line.len()));
    let text = decoded(if lines == 0 { &bytes } else { &bytes[..length] }, lines == 0, first)?;
    let text: String = text.split_inclusive('\n').map(|line| mask.apply(line)).collect();
    Ok(match lines {
        _ if fits && length == bytes.len() => text,
        0 => format!("{text}\n[Line {first} is cut short here. The next is line {}.]", first + 1),
        _ => format!("{text}[The file goes on at line {}.]", first + lines),
    })
}

/// Text with stand-ins for other bytes would ruin the file if it were written back.
fn decoded(part: &[u8], is_cut_short: bool, first: usize) -> io::Result<&str> {
    str::from_utf8(part).or_else(|fault| {
        let good = part.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        if is_cut_short && fault.error_len().is_none() {
            return Ok(good);
        }
        let line = first + good.matches('\n').count();
        Err(io::Error::other(format!("is not UTF-8 text at line {line}; convert it first, as with `iconv`")))
    })
}
