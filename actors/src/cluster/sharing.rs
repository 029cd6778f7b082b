//! A session lives on the node where it began. These are the frames that any node answers for it.

use std::{sync::Arc, time::Duration};

use futures::{
    FutureExt, StreamExt,
    future::ready,
    stream::{self, BoxStream},
};
use mountbus_protocol::{
    Activity, Answer, Numbered, Request, SessionId, UserId,
    agents::{self, Resume},
    approvals, sessions,
};
use mountbus_runtime::{
    Bus, Code, Mount, Result,
    nats::{Member, Node, Sharing},
};
use quick_cache::sync::Cache;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::to_raw_value;

use super::{events, gathered, owned, roster::Roster};

/// How long a list waits for a node, which then counts as down.
pub const PATIENCE: Duration = Duration::from_secs(3);
const OWNERS_KEPT: usize = 16_384;
/// The shared ops that are safe to send again when a node is lost.
const READS: [&str; 10] =
    ["$resume", "$subscribe", "read", "branches", "export", "list", "search", "unread", "waiting", "grants"];

pub type Answers = BoxStream<'static, Answer>;

pub struct Sessions {
    pub roster: Arc<Roster>,
    /// The node on which a session was last found.
    pub owners: Cache<(UserId, SessionId), String>,
}

enum Way {
    /// It is about one session, card or grant. These errors mean that it is not on the node that was asked.
    Owned(&'static [Code]),
    /// Each node has a page, in this field.
    Paged(&'static str),
    Summed,
    Events,
}

fn way(to: &str, op: &str) -> Option<Way> {
    const SESSION: Way = Way::Owned(&[Code::NoSuchSession, Code::NoSuchTurn]);
    Some(match (to, op) {
        (agents::MOUNT, "$prompt" | "$resume" | "$cancel") => SESSION,
        (sessions::MOUNT | approvals::MOUNT, "$subscribe") => Way::Events,
        (sessions::MOUNT, "list") => Way::Paged("sessions"),
        (sessions::MOUNT, "search") => Way::Paged("hits"),
        (sessions::MOUNT, "unread")
        | (agents::MOUNT, "token.cancel")
        | (approvals::MOUNT, "waiting" | "grants") => Way::Summed,
        (
            sessions::MOUNT,
            "read" | "branches" | "export" | "rename" | "close" | "mark_read" | "fork" | "delete",
        ) => SESSION,
        (approvals::MOUNT, "answer") => Way::Owned(&[Code::NoSuchCard]),
        (approvals::MOUNT, "revoke") => Way::Owned(&[Code::BadPayload]),
        _ => return None,
    })
}

impl Sessions {
    pub fn new(roster: Arc<Roster>) -> Self {
        Self { roster, owners: Cache::new(OWNERS_KEPT) }
    }
}

impl Sharing for Sessions {
    fn shares(&self, to: &str, op: &str) -> bool {
        way(to, op).is_some()
    }

    fn answer(self: Arc<Self>, node: Node, bus: Bus, request: Request) -> Answers {
        let way =
            Mount::parse(&request.to).ok().and_then(|to| way(&to, &request.op)).expect("the op is shared");
        let asked = Asked { sessions: self, node, bus, request };
        match way {
            Way::Owned(misses) => owned::answer(asked, misses),
            Way::Paged(field) => gathered::page(asked, field).map(reply).into_stream().boxed(),
            Way::Summed => gathered::sum(asked).map(reply).into_stream().boxed(),
            Way::Events => events::merge(asked),
        }
    }
}

/// A client's frame.
pub struct Asked {
    pub sessions: Arc<Sessions>,
    pub node: Node,
    pub bus: Bus,
    pub request: Request,
}

impl Asked {
    /// Sends a frame to another node or, with `None`, to this one.
    pub fn send(&self, member: Option<&Member>, request: &Request) -> Answers {
        match member {
            Some(member) => {
                let answers = member.call(self.bus.caller(), request, READS.contains(&&*request.op));
                ending_in_done(answers, self.fields::<Resume>().after.into())
            }
            None => Node::answer_here(&self.bus, request.clone()).parsed().boxed(),
        }
    }

    /// Another frame of the same caller's, whose id none of theirs has.
    pub fn aside(&self, to: &str, op: &str, payload: impl Serialize) -> Request {
        let id = (&*uuid::Uuid::new_v4().to_string()).into();
        Request { id, to: to.into(), op: op.into(), payload: to_raw_value(&payload).ok(), deadline_ms: None }
    }

    /// Fields of the payload. Whether it fits its op is for the op to say.
    pub fn fields<T: DeserializeOwned + Default>(&self) -> T {
        self.request
            .payload
            .as_ref()
            .and_then(|payload| serde_json::from_str(payload.get()).ok())
            .unwrap_or_default()
    }

    pub fn down(&self) -> Vec<String> {
        self.sessions.roster.down(&self.node)
    }
}

/// A link that is lost ends its streams with an error, which a client must get as the `done`.
fn ending_in_done(answers: Answers, mut last_seq: u64) -> Answers {
    let mut is_streaming = false;
    let mend = move |answer| {
        match answer {
            Answer::Ack(_) => is_streaming = true,
            Answer::Activity(Numbered { seq, .. }) => last_seq = seq,
            Answer::Error(error) if is_streaming => {
                return Answer::Activity(Numbered {
                    seq: last_seq + 1,
                    activity: Activity::Done(error.into()),
                });
            }
            Answer::Error(_) | Answer::Reply(_) => {}
        }
        answer
    };
    answers.map(mend).boxed()
}

/// The first answer, and the rest.
pub async fn first(mut answers: Answers) -> (Answer, Answers) {
    (answers.next().await.expect("a request has an answer"), answers)
}

pub fn whole((first, rest): (Answer, Answers)) -> Answers {
    stream::once(ready(first)).chain(rest).boxed()
}

fn reply(outcome: Result<serde_json::Value>) -> Answer {
    outcome.map_or_else(Answer::Error, |value| Answer::Reply(to_raw_value(&value).expect("plain JSON")))
}
