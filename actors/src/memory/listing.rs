//! A notebook as pages, and as documents.

use jiff::Timestamp;
use mountbus_protocol::{
    memory::{List, Note, Notes},
    sessions::{Exported, Format},
};
use mountbus_runtime::{Code, Error, Result};
use serde_json::json;

use super::notebook::{Notebook, Place};
use crate::attachments::fenced;

pub fn page(notebook: Option<&Notebook>, List { cursor, limit, .. }: &List) -> Result<Notes> {
    let (before, limit) = (cursor.as_deref().map(place).transpose()?, limit.unwrap_or(50).clamp(1, 1000));
    let mut rest = notebook.into_iter().flat_map(|notebook| notebook.before(before));
    let notes: Vec<_> = rest.by_ref().take(limit).cloned().collect();
    let next = rest.next().and(notes.last()).map(|last| format!("{}.{}", last.created_at, last.note_id));
    Ok(Notes { notes, next })
}

fn place(cursor: &str) -> Result<Place> {
    cursor
        .split_once('.')
        .and_then(|(created_at, id)| Some((created_at.parse().ok()?, id.parse().ok()?)))
        .ok_or_else(|| Error::new(Code::BadPayload, "`cursor` must be the `next` of the page before"))
}

/// The oldest first.
pub fn export(notebook: Option<&Notebook>, format: Format) -> Result<Exported> {
    let notes = notebook.into_iter().flat_map(|notebook| notebook.before(None).rev());
    let section = |note: &Note| format!("\n## {}\n\n{}\n", day(note.updated_at), fenced(&described(note)));
    let (media_type, content) = match format {
        Format::Md => ("text/markdown", format!("# Notes\n{}", notes.map(section).collect::<String>())),
        Format::Json => ("application/json", format!("{:#}\n", json!({"notes": notes.collect::<Vec<_>>()}))),
        Format::Html => return Err(Error::new(Code::BadPayload, "notes are exported as `md` or `json`")),
    };
    Ok(Exported { media_type: media_type.into(), content })
}

fn described(Note { text, source, .. }: &Note) -> String {
    format!("{text}\n\nSource: {source}")
}

/// In UTC.
pub fn day(milliseconds: u64) -> String {
    Timestamp::from_millisecond(milliseconds as i64).unwrap_or_default().strftime("%Y-%m-%d").to_string()
}
