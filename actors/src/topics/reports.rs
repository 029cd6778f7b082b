//! A topic is an open session with the agent. It has no record of its own, so nothing of it outlives that session.

use futures::future::join_all;
use mountbus_protocol::{
    Mount,
    inference::Role,
    sessions::{self, List, Message, Session},
    topics::{Routed, Topic},
};
use mountbus_runtime::{Bus, Result};

use crate::{
    relevance::{ANSWER_CHARS, QUESTION_CHARS, clipped},
    session_state::ops::read_turns,
};

/// Far enough back to pass the messages that were moved away.
const TURNS_READ: u32 = 3;

/// In the bus's project, the most recent first.
pub async fn latest(bus: &Bus, agent: &Mount, limit: usize) -> Result<Vec<Topic>> {
    let project = Some(bus.caller().project.clone().unwrap_or_default());
    let list = List { target_key: Some(agent.clone()), project, limit: Some(2 * limit), ..List::default() };
    let mut open = Vec::<Session>::new();
    for session in bus.ask(sessions::MOUNT, sessions::LIST, list).await?.sessions {
        if !session.closed && open.len() < limit && !open.iter().any(|newer| are_versions(newer, &session)) {
            open.push(session);
        }
    }
    Ok(join_all(open.iter().map(|session| report(bus, session))).await.into_iter().flatten().collect())
}

/// An edit or a retry goes on in a fork, which keeps the title.
fn are_versions(one: &Session, other: &Session) -> bool {
    one.title == other.title && (one.forked_from.is_some() || other.forked_from.is_some())
}

/// Nothing for a session that cannot be read, which must not keep messages from the others.
pub async fn report(bus: &Bus, session: &Session) -> Option<Topic> {
    let messages = read_turns(bus, &session.session_id, TURNS_READ, None).await.ok()?.messages;
    let is_exchange = |turn: &&[Message]| turn[0].role == Role::User && !is_moved(turn);
    let (asked, answered) = match messages.chunk_by(|a, b| a.turn == b.turn).rfind(is_exchange) {
        Some([asked, answered]) => {
            (clipped(&asked.text, QUESTION_CHARS), clipped(&answered.text, ANSWER_CHARS))
        }
        _ => Default::default(),
    };
    let Session { session_id, title, turns, updated_at, .. } = session.clone();
    Some(Topic { session_id, title, count: turns, updated_at, asked, answered })
}

pub fn is_moved(turn: &[Message]) -> bool {
    turn.iter().any(|message| message.routed == Some(Routed::Moved))
}
