//! `system.topics` sorts the messages to an agent into sessions, one for each topic. The setting `topics.agents` names
//! the agents that have topics.

use std::{fmt, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Mount, Op, SessionId, TurnId, agents::Ack, inference::Role};

pub const MOUNT: &str = "system.topics";
pub const SETTING: &str = "topics.agents";

pub const LIST: Op<List, Topics> = Op::new("list");
/// The reply is the acknowledgement of the new turn, which `$resume` follows.
pub const MOVE: Op<Move, Ack> = Op::new("move");
pub const SEARCH: Op<Search, Found> = Op::new("search");
pub const FETCH: Op<Fetch, Fetched> = Op::new("fetch");

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ListTopics")]
pub struct List {
    pub agent: Mount,
    /// By default the caller's.
    pub project: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Topics {
    /// The latest ones, the most recent first.
    pub topics: Vec<Topic>,
}

/// A topic's status report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Topic {
    pub session_id: SessionId,
    pub title: String,
    /// Of its turns.
    pub count: u32,
    pub updated_at: u64,
    /// The start of its latest message, and of the answer.
    pub asked: String,
    pub answered: String,
}

/// Asks a message again in the topic where it belongs. Where it was, it stays readable, but no model is sent it again.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "MoveMessage")]
pub struct Move {
    pub turn_id: TurnId,
    /// Without it, the message starts a topic.
    pub to: Option<SessionId>,
}

/// How a message came to be in its session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "choice", rename_all = "snake_case")]
pub enum Routed {
    /// It starts a topic.
    New,
    /// It was judged to belong to this one.
    Matched { title: String },
    /// The user named this one.
    Chosen { title: String },
    /// Only in a transcript: it has been moved to another since.
    Moved,
}

/// A line for a person.
impl fmt::Display for Routed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::New => f.write_str("New topic"),
            Self::Matched { title } | Self::Chosen { title } => write!(f, "Topic: {title}"),
            Self::Moved => f.write_str("Moved to another topic"),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "SearchPast")]
pub struct Search {
    /// A few words, or what the conversation was about.
    pub query: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "FoundPast")]
pub struct Found {
    pub sessions: Vec<Past>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "PastSession")]
pub struct Past {
    pub session_id: SessionId,
    pub title: String,
    /// The turn that was found.
    pub turn: Option<u32>,
    pub snippet: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "FetchPast")]
pub struct Fetch {
    pub session_id: SessionId,
    /// Ten turns are returned, up to this one. By default, the last ten.
    pub last_turn: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "FetchedPast")]
pub struct Fetched {
    pub title: String,
    pub turns: u32,
    pub messages: Vec<Said>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Said {
    pub turn: u32,
    pub role: Role,
    pub text: Arc<str>,
}
