//! `system.memory` keeps each user's notes, apart by project. Its events are [`Change`]s.
//!
//! A payload's `project` is by default the caller's. An agent can name no other.

use std::{fmt, str::FromStr, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    Mount, Op, TurnId,
    sessions::{Exported, Format},
};

pub const MOUNT: &str = "system.memory";

pub const SAVE: Op<Save, Note> = Op::new("save");
pub const DELETE: Op<Named, Note> = Op::new("delete");
pub const GET: Op<Get, Notes> = Op::new("get");
pub const LIST: Op<List, Notes> = Op::new("list");
pub const RECALL: Op<Recall, Recollection> = Op::new("recall");
pub const PROPOSE: Op<Propose, Proposal> = Op::new("propose");
pub const EXPORT: Op<Export, Exported> = Op::new("export");
pub const STATUS: Op<(), Status> = Op::new("status.get");
pub const SET_DEPTH: Op<Depth, Depth> = Op::new("depth.set");

pub const MAX_NOTE_BYTES: usize = 8 << 10;
pub const MAX_DEPTH: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct NoteId(#[schemars(with = "String")] pub Uuid);

impl fmt::Display for NoteId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for NoteId {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        typed.trim().parse().map(Self).map_err(|_| "not a note's id; `mountbus memory` lists them")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Note {
    pub note_id: NoteId,
    pub text: Arc<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    pub source: Source,
    pub created_at: u64,
    pub updated_at: u64,
}

impl Note {
    pub fn first_line(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }
}

/// Where a note came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[schemars(rename = "NoteSource")]
pub enum Source {
    /// The user wrote it.
    #[default]
    User,
    /// This turn proposed it. It is deleted with the turn's session.
    Turn { turn_id: TurnId },
    /// Something at a mount, such as a run.
    Mount { mount: Mount, label: String },
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::User => f.write_str("written by the user"),
            Self::Turn { turn_id } => write!(f, "message {} of session {}", turn_id.number, turn_id.session),
            Self::Mount { mount, label } => write!(f, "{label}, at {mount}"),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "SaveNote")]
pub struct Save {
    pub text: String,
    /// If the caller has a note with this id, only its text changes. Otherwise the new note gets it.
    pub note_id: Option<NoteId>,
    #[serde(default)]
    pub source: Source,
    /// A note from a turn is always in the project of that turn's session.
    pub project: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "NamedNote")]
pub struct Named {
    pub note_id: NoteId,
}

/// Those that have been deleted are left out of the reply.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "GetNotes")]
pub struct Get {
    pub note_ids: Vec<NoteId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ListNotes")]
pub struct List {
    pub project: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// At most 1,000; by default 50.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Notes {
    /// In a list, the newest first.
    pub notes: Vec<Note>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Recall {
    /// A question or a few words.
    pub text: String,
    pub project: Option<String>,
    /// The most notes to return. By default, the user's own depth.
    pub depth: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Recollection {
    /// The closest first.
    pub notes: Vec<Note>,
    /// False if keywords alone were compared.
    pub by_meaning: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProposeNote")]
pub struct Propose {
    /// One lasting fact, in a sentence or two that stand on their own.
    pub text: String,
}

/// To accept it, a person saves the text under this id, with the turn as its source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ProposedNote")]
pub struct Proposal {
    pub note_id: NoteId,
    /// For the model.
    pub status: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ExportNotes")]
pub struct Export {
    /// `md` or `json`.
    pub format: Format,
    pub project: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RecallDepth")]
pub struct Depth {
    /// The most notes that a message recalls, up to 50. With 0 it recalls none.
    pub depth: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "MemoryStatus")]
pub struct Status {
    pub depth: usize,
    /// The caller's, in all projects.
    pub notes: usize,
    /// Notes are recalled by meaning too.
    pub by_meaning: bool,
    /// If they are not: the model to pull from `system.inference.local`, unless this build cannot run it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<String>,
    /// Why the model that is installed does not work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// The caller's notes that the model has yet to read.
    pub unembedded: usize,
}

/// What a message recalled. It holds no text, so a note that is deleted leaves none in a session.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Recalled {
    pub notes: Vec<RecalledNote>,
    /// Why memory could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecalledNote {
    pub note_id: NoteId,
    /// The model was shown it.
    pub seen: bool,
}

impl Recalled {
    pub fn query(&self) -> Get {
        Get { note_ids: self.notes.iter().map(|note| note.note_id).collect() }
    }

    /// Given the reply to the [`query`](Self::query): whether the model saw each note, and the note unless it is gone.
    pub fn among<'a>(&self, kept: &'a [Note]) -> impl Iterator<Item = (bool, Option<&'a Note>)> {
        self.notes
            .iter()
            .map(move |recalled| (recalled.seen, kept.iter().find(|note| note.note_id == recalled.note_id)))
    }
}

/// A line for a person.
impl fmt::Display for Recalled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.unavailable, self.notes.len()) {
            (Some(why), _) => write!(f, "Memory was unavailable: {why}"),
            (None, 0) => f.write_str("No notes recalled"),
            (None, 1) => f.write_str("1 note recalled"),
            (None, count) => write!(f, "{count} notes recalled"),
        }
    }
}

/// Sent only to the notes' user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "change", rename_all = "snake_case")]
#[schemars(rename = "MemoryChange")]
pub enum Change {
    Notes,
    Depth,
}
