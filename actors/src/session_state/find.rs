//! Finds a stored turn from what a client knows of it.

use mountbus_protocol::{RequestId, TurnId, builtin::Select};
use mountbus_runtime::{Call, Caller, Code, Error, Result};

use super::{SessionState, ops::Stored, transcript::turns};
use crate::store::{Digest, Store};

fn turn(store: &Store, caller: &Caller, select: Select) -> Result<TurnId> {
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

fn stored(store: &Store, caller: &Caller, turn: TurnId) -> Result<Stored> {
    let head = store.head(caller, &turn.session)?;
    match turns(store, &head, turn.number..=turn.number)?.pop() {
        Some(stored) => Ok(Stored { turn, runs: stored.runs }),
        None => Err(Error::new(Code::NoSuchTurn, format_args!("there is no turn {turn}"))),
    }
}

impl SessionState {
    pub(super) async fn find_turn(&self, select: Select, call: &Call) -> Result<Stored> {
        let caller = call.caller().clone();
        let store = match (
            select.turn_id.as_ref().map(|turn| &turn.session).or(select.session_id.as_ref()),
            &select.request_id,
        ) {
            (Some(session), _) => self.stores.of(session),
            (None, Some(request)) => self
                .recent(call, request, None)?
                .first()
                .map_or_else(|| self.stores.lasting.clone(), |turn| self.stores.of(&turn.session)),
            (None, None) => self.stores.lasting.clone(),
        };
        self.readers
            .run(&call.caller().user, move || stored(&store, &caller, turn(&store, &caller, select)?))
            .await
    }

    pub(super) fn recent(
        &self,
        call: &Call,
        request: &RequestId,
        payload: Option<Digest>,
    ) -> Result<Vec<TurnId>> {
        let found =
            self.stores.all().into_iter().map(|store| store.recent(&call.caller().user, request, payload));
        Ok(found.collect::<Result<Vec<_>>>()?.concat())
    }
}
