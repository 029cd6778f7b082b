//! The ops through which a turn reads and writes its session. No link can call them.

use std::sync::Arc;

use mountbus_protocol::{
    Mount, Op, RequestId, SessionId, Summary, TurnId, UserId,
    agents::Attachment,
    builtin::Select,
    inference::Message,
    sessions::{self, Read, Session, Transcript},
};
use mountbus_runtime::{Bus, Result};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

pub use crate::store::{Digest, Prompted};
use crate::{relevance::Vector, reply::Run};

pub const CONTEXT: Op<SessionId, Context> = Op::new("context");
/// Fails unless the session is the caller's, and within its reach.
pub const TARGET: Op<SessionId, Mount> = Op::new("target");
/// Answers once the prompt is on disk.
pub const BEGIN: Op<Begin, ()> = Op::new("begin");
pub const APPEND: Op<Append, ()> = Op::new("append");
/// Stores a whole turn that no prompt asked for. Its session has been claimed.
pub const POST: Op<(Begin, Vec<Run>), ()> = Op::new("post");
/// Puts a scratch thread in the caller's project.
pub const BIND: Op<SessionId, Session> = Op::new("bind");
pub const FIND: Op<Select, Stored> = Op::new("find");
/// The turn that the same frame has started in the last ten minutes.
pub const RECALL: Op<(RequestId, Digest), Option<Stored>> = Op::new("recall");
/// The turns that frames with this id, but another payload, have started in the last ten minutes.
pub const NAMESAKES: Op<(RequestId, Digest), Vec<TurnId>> = Op::new("namesakes");

/// Marks a turn as moved to another topic.
pub const WITHDRAW: Op<TurnId, ()> = Op::new("withdraw");
/// How close these sessions, and the closest others among the list, come to a meaning.
pub const CLOSEST: Op<(Vector, Vec<SessionId>, sessions::List), Closest> = Op::new("closest");

/// Every user's turns that wait on a card.
pub const PARKED: Op<(), Vec<Parked>> = Op::new("parked");

pub const CONDITION: Op<(), Condition> = Op::new("condition");

#[derive(Serialize, Deserialize)]
pub struct Condition {
    pub journal_bytes: u64,
    pub can_write: Result<()>,
}

/// What the next turn of a session starts from.
#[derive(Clone, Serialize, Deserialize)]
pub struct Context {
    pub target: Mount,
    pub project: Option<String>,
    pub turns: u32,
    /// The model that the user last named.
    pub model: Option<String>,
    pub closed: bool,
    /// Its last turn has a stored ending, so that `history` will only be added to.
    pub is_final: bool,
    /// Every turn that no summary stands for, including those whose reply is blank or was cut short.
    pub history: Vec<Arc<Exchange>>,
}

#[derive(Serialize, Deserialize)]
pub struct Exchange {
    pub turn: u32,
    /// The last that was made during this turn. `reply` is without the steps that it stands for.
    pub summary: Option<Summary>,
    pub text: Arc<str>,
    pub attachments: Vec<Attachment>,
    pub reply: Vec<Message>,
    pub host: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Begin {
    pub turn: TurnId,
    pub target: Mount,
    /// The prompt opens the session.
    pub is_new: bool,
    pub ephemeral: bool,
    pub prompt: Prompted,
}

#[derive(Serialize, Deserialize)]
pub struct Append {
    pub turn: TurnId,
    pub target: Mount,
    pub runs: Vec<Run>,
}

#[derive(Serialize, Deserialize)]
pub struct Stored {
    pub turn: TurnId,
    pub runs: Vec<Run>,
}

#[derive(Serialize, Deserialize)]
pub struct Parked {
    pub user: UserId,
    pub turn: TurnId,
    /// Of the turns before it.
    pub context: Context,
    pub prompt: Prompted,
    pub runs: Vec<Run>,
}

#[derive(Serialize, Deserialize)]
pub struct Closest {
    /// Nothing for one that has no embedded exchange.
    pub of_wanted: Vec<Option<Likeness>>,
    pub others: Vec<(Session, f32)>,
}

/// A session's closest turn.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Likeness {
    pub session: Uuid,
    pub turn: u32,
    pub similarity: f32,
    /// The number of its latest turn that is embedded.
    pub embedded_turns: u32,
}

/// `count` turns of a transcript, up to the one numbered `last`, or else to its end.
pub async fn read_turns(bus: &Bus, session: &SessionId, count: u32, last: Option<u32>) -> Result<Transcript> {
    let before = last.map(|last| TurnId { session: session.clone(), number: last.saturating_add(1) });
    let read = Read { session_id: session.clone(), key: <_>::default(), limit: Some(count), before };
    bus.ask(sessions::MOUNT, sessions::TRANSCRIPT, read).await
}
