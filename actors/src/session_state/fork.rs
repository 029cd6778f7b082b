//! A fork is a copy, so that deleting either session erases its text and leaves the other whole.

use mountbus_protocol::{Reason, TurnId};
use mountbus_runtime::{Caller, Code, Error, Result};
use uuid::Uuid;

use super::{summary::summarise, transcript::turns};
use crate::{
    reply::Run,
    store::{Event, Head, Opening, Prompted, Record, Store},
};

/// The records of a new session that holds the first `keep` turns.
pub fn copy(store: &Store, head: &Head, keep: Option<u32>) -> Result<Vec<Record>> {
    let keep = keep.unwrap_or(head.turns);
    if keep > head.turns {
        return Err(Error::new(
            Code::NoSuchTurn,
            format_args!("cannot keep {keep} turns: the session has {}", head.turns),
        ));
    }
    let (original, fork) = (summarise(store, head)?, Uuid::now_v7());
    let owner = Caller { user: original.user, agent: Some(original.agent), project: original.project };
    let forked_from = Some(TurnId { session: original.session_id, number: keep });
    let opening = Opening { target: original.target_key, title: original.title, forked_from };
    let mut records = vec![Record::new(&owner, fork, 0, Event::Opened(opening))];
    for mut turn in turns(store, head, 1..=keep)? {
        if !turn.has_ended() {
            turn.runs.push(Run::done(Reason::Interrupted));
        }
        // A prompt that is sent again must join the original, not its copy.
        let events = [Event::Prompted(Prompted { request: None, ..turn.prompt }), Event::Streamed(turn.runs)];
        records.extend(
            events.map(|event| Record { at: turn.at, ..Record::new(&owner, fork, turn.number, event) }),
        );
    }
    Ok(records)
}
