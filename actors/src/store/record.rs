//! What the journal holds, a [line](crate::line) for each record.
//!
//! These types are the stored format. A change to them needs a new [`FORMAT`], unless it only adds.

use std::sync::Arc;

use mountbus_protocol::{
    Mount, RequestId, TurnId, UserId, access::Rights, agents::Attachment, sessions::Unprompted,
};
use mountbus_runtime::Caller;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest as _, Sha256};
use uuid::Uuid;

use super::{FORMAT, now};
use crate::{line, reply::Run};

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub v: u32,
    pub session: Uuid,
    /// 0 for a record about the session as a whole.
    pub turn: u32,
    pub at: u64,
    pub user: UserId,
    pub agent: Option<Mount>,
    pub project: Option<String>,
    pub event: Event,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Opened(Opening),
    Prompted(Prompted),
    Streamed(Vec<Run>),
    Renamed(String),
    Closed(bool),
    /// The session joins the record's project.
    Bound,
    Read,
    /// The turn has been asked again in another topic.
    Moved,
    Deleted,
}

/// The sessions that a fork's turns were first written in, the oldest first, each with the last turn from it.
pub type Lineage = Vec<(Uuid, u32)>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opening {
    pub target: Mount,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forked_from: Option<TurnId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lineage: Lineage,
    /// How many records a fork or an import has written with this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copied: Option<usize>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Prompted {
    pub text: Arc<str>,
    /// Then there is no text, and the turn is its reply alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unprompted: Option<Unprompted>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// The frame's id, and the digest of its payload.
    pub request: Option<(RequestId, Digest)>,
    /// Absent if there was no model to ask.
    pub model: Option<String>,
    /// The user named the model, so the session keeps it.
    pub keep_model: bool,
    /// A later record says so, and a fork then copies it here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub moved: bool,
    /// The time of that record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_at: Option<u64>,
    /// Its sender is lost with this process, so the next one does not keep its card waiting.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cannot_resume: bool,
    /// Where the conversation was sent, unless it stayed on this machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_tree: Option<Box<RawValue>>,
    /// The caller's, for a turn that the next process takes up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rights: Option<Arc<Rights>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_id: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claims: Option<Arc<serde_json::Value>>,
}

/// The first half of the SHA-256 of a value's JSON.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(pub Uuid);

impl Digest {
    pub fn of(value: &impl Serialize) -> Self {
        let hash = Sha256::digest(serde_json::to_vec(value).expect("what is hashed has only string keys"));
        Self(Uuid::from_slice(&hash[..16]).expect("16 bytes"))
    }
}

/// Where a line is in the journal, without its line end.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Span {
    pub at: u64,
    pub len: u32,
}

impl Record {
    pub fn new(caller: &Caller, session: Uuid, turn: u32, event: Event) -> Self {
        let Caller { user, agent, project, .. } = caller.clone();
        Self { v: FORMAT, session, turn, at: now(), user, agent, project, event }
    }

    /// Adds the record's line to `lines`, which will be written at `base`.
    pub fn encode(&self, lines: &mut Vec<u8>, base: u64) -> Span {
        Span { at: base + lines.len() as u64, len: line::encode(self, lines) as u32 }
    }

    pub fn decode(text: &[u8]) -> Option<Self> {
        line::decode(text)
    }

    /// For a line that cannot be decoded.
    pub fn session_named_in(damaged: &[u8]) -> Option<Uuid> {
        String::from_utf8_lossy(damaged).split_once(r#""session":""#)?.1.split('"').next()?.parse().ok()
    }
}
