//! Finds a stored turn from what a client knows of it.

use mountbus_protocol::{TurnId, builtin::Select};
use mountbus_runtime::{Caller, Code, Error, Result};

use super::{ops::Stored, transcript::turns};
use crate::store::Store;

pub fn turn(store: &Store, caller: &Caller, select: Select) -> Result<TurnId> {
    let (request, mut matches) = match select {
        Select { turn_id: Some(turn), .. } => return Ok(turn),
        Select { session_id: Some(session), request_id: None, .. } => {
            return Ok(TurnId { number: store.head(caller, &session)?.turns, session });
        }
        Select { session_id: Some(session), request_id: Some(request), .. } => {
            let head = store.head(caller, &session)?;
            let turns = turns(store, &head, 1..=head.turns)?.into_iter();
            let theirs =
                turns.filter(|turn| turn.prompt.request.as_ref().is_some_and(|(id, _)| *id == request));
            let matches =
                theirs.map(|turn| TurnId { session: session.clone(), number: turn.number }).collect();
            (request, matches)
        }
        Select { request_id: Some(request), .. } => {
            let mut matches = store.recent(&caller.user, &request, None)?;
            matches.retain(|turn| caller.is_owner() || store.head(caller, &turn.session).is_ok());
            (request, matches)
        }
        Select { .. } => {
            return Err(Error::new(
                Code::BadPayload,
                "name the turn with `turnId`, `requestId` or `sessionId`",
            ));
        }
    };
    match (matches.pop(), matches.is_empty()) {
        (Some(turn), true) => Ok(turn),
        (Some(_), false) => Err(Error::new(
            Code::Ambiguous,
            format_args!("several of your turns have the request id {request}; use `turnId`"),
        )),
        (None, _) => {
            Err(Error::new(Code::NoSuchTurn, format_args!("none of your turns has the request id {request}")))
        }
    }
}

pub fn stored(store: &Store, caller: &Caller, turn: TurnId) -> Result<Stored> {
    let head = store.head(caller, &turn.session)?;
    match turns(store, &head, turn.number..=turn.number)?.pop() {
        Some(stored) => Ok(Stored { turn, runs: stored.runs }),
        None => Err(Error::new(Code::NoSuchTurn, format_args!("there is no turn {turn}"))),
    }
}
