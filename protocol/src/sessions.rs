//! `system.session_state` keeps conversations. Its events are [`Change`]s.

use std::{collections::BTreeMap, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{
    Ending, Mount, Op, RequestId, SessionId, TurnId, Usage, UserId, agents::Attachment, inference::Role,
};

pub const MOUNT: &str = "system.session_state";

pub const TRANSCRIPT: Op<Read, Transcript> = Op::new("read");
pub const LIST: Op<List, Page> = Op::new("list");
pub const RENAME: Op<Rename, Session> = Op::new("rename");
pub const FORK: Op<Fork, Session> = Op::new("fork");
pub const BRANCHES: Op<Named, Branches> = Op::new("branches");
pub const CLOSE: Op<Close, Session> = Op::new("close");
pub const DELETE: Op<Named, Deleted> = Op::new("delete");
pub const MARK_READ: Op<Named, Session> = Op::new("mark_read");
pub const UNREAD: Op<(), Unread> = Op::new("unread");
pub const SEARCH: Op<Search, Hits> = Op::new("search");
pub const IMPORT: Op<Import, Session> = Op::new("import");
pub const EXPORT: Op<Export, Exported> = Op::new("export");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Session {
    pub session_id: SessionId,
    pub title: String,
    pub target_key: Mount,
    pub user: UserId,
    pub agent: Mount,
    pub project: Option<String>,
    pub turns: u32,
    pub closed: bool,
    /// Replies that have ended since it was last marked as read.
    pub unread: u32,
    /// Milliseconds since 1970, like every time here.
    pub created_at: u64,
    /// When it was last prompted.
    pub updated_at: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forked_from: Option<TurnId>,
    /// It is in memory only, and in no list.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ephemeral: bool,
    /// In a cluster's lists, the node that owns it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Read {
    pub session_id: SessionId,
    #[serde(default)]
    pub key: ReadKey,
    /// Only this many turns, the latest ones.
    pub limit: Option<u32>,
    /// Only turns before this one.
    pub before: Option<TurnId>,
}

impl Read {
    pub fn whole(session_id: SessionId) -> Self {
        Self { session_id, key: ReadKey::Transcript, limit: None, before: None }
    }

    pub fn latest(session_id: SessionId, turns: u32) -> Self {
        Self { limit: Some(turns), ..Self::whole(session_id) }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReadKey {
    #[default]
    Transcript,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Transcript {
    #[serde(flatten)]
    pub session: Session,
    /// The model that the user named, and that the session keeps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Each turn is a user's message and then the assistant's, or else one message that is `unprompted`.
    pub messages: Vec<Message>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "TranscriptMessage")]
pub struct Message {
    pub role: Role,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unprompted: Option<Unprompted>,
    pub text: Arc<str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    pub turn_id: TurnId,
    /// The turn's place in the session, from 1.
    pub turn: u32,
    pub at: u64,
    /// The id of the `$prompt` frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<RequestId>,
    /// What the model was shown with this prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_tree: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub thinking: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub routed: Option<crate::topics::Routed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recalled: Option<crate::memory::Recalled>,
    /// Only if the reply called tools, was signed or holds a summary: all of that in order, to fold as if live.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub activity: Vec<crate::Activity>,
    /// The last activity that this reply holds: `$resume` after it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seq: Option<u64>,
    /// How the reply ended. A reply without it is still streaming.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub done: Option<Ending>,
}

/// Why an agent has spoken, when no prompt asked it to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unprompted {
    /// It is like any reply, and the model sees it in later turns.
    Greeting,
    /// From work outside the chat. It is plain text, and no model is sent it.
    Background,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ListSessions")]
pub struct List {
    /// Only sessions aimed at this mount.
    pub target_key: Option<Mount>,
    /// Only sessions in this project. Blank stands for the scratch threads, which are in none.
    pub project: Option<String>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// At most 1,000; by default 50.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "SessionPage")]
pub struct Page {
    /// The most recently prompted first.
    pub sessions: Vec<Session>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    /// Nodes of the cluster whose sessions are left out, because they are down.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub down: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rename {
    pub session_id: SessionId,
    pub title: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fork {
    pub session_id: SessionId,
    /// How many turns to keep, from the first. By default, all.
    pub turns: Option<u32>,
    /// The new session is kept in memory only, as any fork of an ephemeral one is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ephemeral: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "NamedSession")]
pub struct Named {
    pub session_id: SessionId,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Branches {
    /// One for each turn at which related sessions part ways.
    pub branches: Vec<Branch>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Branch {
    pub turn: u32,
    /// A session for each version of that turn, the oldest first.
    pub sessions: Vec<SessionId>,
    /// Which of them is the session that was asked about.
    pub current: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Close {
    pub session_id: SessionId,
    /// False opens it again.
    #[serde(default = "yes")]
    pub closed: bool,
}

pub(crate) fn yes() -> bool {
    true
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Unread {
    /// Unread replies by target.
    pub targets: BTreeMap<Mount, u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Search {
    /// Words that must all be in the title and one turn, in any letter case. Part of a word matches.
    pub query: String,
    #[serde(flatten)]
    pub among: List,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hits {
    /// At most one for each session, the most recently prompted first.
    pub hits: Vec<Hit>,
    /// Other sessions that are close in meaning, the closest first. They come only if all the hits fit one page.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Hit>,
    /// Some exchanges are yet to be embedded, so `related` may lack them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_behind: bool,
    /// There are more sessions to search, whether or not this page is full.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub session: Session,
    /// Absent when only the title matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    pub snippet: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Import {
    /// The text of a JSON export.
    pub document: String,
    /// The new session is kept in memory only.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ephemeral: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Deleted {
    pub deleted: SessionId,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Export {
    pub session_id: SessionId,
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Md,
    Json,
    Html,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Exported {
    pub media_type: String,
    pub content: String,
}

/// Sent only to the session's user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "SessionChange")]
pub struct Change {
    pub session_id: SessionId,
    pub target_key: Mount,
    pub change: ChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "SessionChangeKind")]
pub enum ChangeKind {
    Prompted,
    Answered,
    Renamed,
    Forked,
    Imported,
    Closed,
    Bound,
    Read,
    /// One of its messages has gone to another topic.
    Moved,
    Deleted,
}
