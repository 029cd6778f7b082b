//! The turns that are running.

use std::{
    collections::HashMap,
    ops::Deref,
    sync::{Arc, Weak},
};

use futures::future::join_all;
use mountbus_protocol::{Ending, RequestId, SessionId, TurnId, UserId, builtin::Select};
use mountbus_runtime::{Caller, Code, Error, Result};
use parking_lot::Mutex;

use super::{
    census::{Census, Endings},
    turn::Turn,
};
use crate::{reply::Reply, session_state::ops::Stored, steps};

/// A turn runs on when its client leaves, so no mailbox bounds them.
const MAX_TURNS: usize = 16_384;
/// So that no user but the owner can take them all.
const MAX_TURNS_OF_ONE: usize = 1024;

#[derive(Default)]
pub struct Turns(Mutex<Running>);

#[derive(Default)]
struct Running {
    by_request: HashMap<(UserId, RequestId), Vec<Arc<Turn>>>,
    by_session: HashMap<(UserId, SessionId), Arc<Turn>>,
    /// Stored replies that are being watched, so that slow watchers share one copy.
    restored: HashMap<TurnId, Weak<Reply>>,
    endings: Endings,
    is_draining: bool,
}

pub enum Entry {
    New(Registration),
    /// The same frame is being answered already.
    Joined(Arc<Turn>),
}

/// A turn's place among the running. However it comes to be dropped, its watchers get their one ending.
pub struct Registration {
    turns: Arc<Turns>,
    turn: Arc<Turn>,
    session: Option<SessionId>,
}

impl Turns {
    pub fn enter(self: &Arc<Self>, turn: Turn) -> Entry {
        let turn = Arc::new(turn);
        if let Some((id, _)) = &turn.request {
            let mut running = self.0.lock();
            let namesakes = running.by_request.entry((turn.user.clone(), id.clone())).or_default();
            if let Some(first) = namesakes.iter().find(|other| other.request == turn.request) {
                return Entry::Joined(first.clone());
            }
            namesakes.push(turn.clone());
        }
        Entry::New(Registration { turns: self.clone(), turn, session: None })
    }

    /// For a turn that no frame has started.
    pub fn register(self: &Arc<Self>, turn: Turn) -> Registration {
        Registration { turns: self.clone(), turn: Arc::new(turn), session: None }
    }

    pub fn find(&self, user: &UserId, select: &Select) -> Result<Option<Arc<Turn>>> {
        let running = self.0.lock();
        let in_session =
            |session: &SessionId| running.by_session.get(&(user.clone(), session.clone())).cloned();
        Ok(match select {
            Select { turn_id: Some(id), .. } => {
                in_session(&id.session).filter(|turn| turn.id().as_ref() == Some(id))
            }
            Select { session_id: Some(session), request_id, .. } => in_session(session).filter(|turn| {
                request_id.is_none() || request_id.as_ref() == turn.request.as_ref().map(|(id, _)| id)
            }),
            Select { request_id: Some(id), .. } => {
                match running.by_request.get(&(user.clone(), id.clone())).map(Vec::as_slice) {
                    Some([_, _, ..]) => return Err(ambiguous(id)),
                    turns => turns.and_then(<[_]>::first).cloned(),
                }
            }
            Select { .. } => None,
        })
    }

    pub fn restore(&self, turn: &Turn, Stored { turn: id, mut runs }: Stored) {
        steps::interrupt(&mut runs);
        let restored = &mut self.0.lock().restored;
        restored.retain(|_, reply| reply.strong_count() > 0);
        let reply =
            restored.get(&id).and_then(Weak::upgrade).unwrap_or_else(|| Arc::new(runs.into_iter().collect()));
        restored.insert(id.clone(), Arc::downgrade(&reply));
        turn.restore(id, reply);
    }

    pub fn of(&self, user: &UserId) -> Vec<Arc<Turn>> {
        self.0.lock().by_session.values().filter(|turn| turn.user == *user).cloned().collect()
    }

    pub fn all(&self) -> Vec<Arc<Turn>> {
        self.0.lock().by_session.values().cloned().collect()
    }

    /// With those whose prompt is not stored yet. A turn may be listed twice.
    pub fn started_with(&self, token_id: &str) -> Vec<Arc<Turn>> {
        let running = self.0.lock();
        let all = running.by_request.values().flatten().chain(running.by_session.values());
        all.filter(|turn| turn.token_id.as_deref() == Some(token_id)).cloned().collect()
    }

    pub fn refuse_new(&self) {
        self.0.lock().is_draining = true;
    }

    /// A card that is answered meanwhile sets its turn to work again.
    pub async fn at_rest(&self) {
        while self.all().iter().any(|turn| turn.is_at_work()) {
            join_all(self.all().iter().map(|turn| turn.at_rest())).await;
        }
    }

    pub fn census(&self) -> Census {
        let all = self.all();
        Census {
            running: all.iter().filter(|turn| turn.is_at_work()).count(),
            waiting: all.iter().filter(|turn| turn.card.is_shown()).count(),
            endings: self.0.lock().endings.clone(),
        }
    }
}

impl Running {
    fn check_open(&self, turn: &Turn) -> Result<()> {
        if self.is_draining && !turn.is_unprompted {
            let message = "the server is stopping, and takes no new prompt; send it again shortly";
            return Err(Error::new(Code::Unavailable, message).retryable());
        }
        Ok(())
    }
}

impl Registration {
    pub fn shared(&self) -> Arc<Turn> {
        self.turn.clone()
    }

    pub fn check_open(&self) -> Result<()> {
        self.turns.0.lock().check_open(&self.turn)
    }

    pub fn count(&self, ending: &Ending) {
        self.turns.0.lock().endings.count(ending);
    }

    fn other_in(&self, session: &SessionId) -> Option<Arc<Turn>> {
        self.turns.0.lock().by_session.get(&(self.user.clone(), session.clone())).cloned()
    }

    /// The session's turn, if it waits on a card.
    pub fn waiting_in(&self, session: &SessionId) -> Option<Arc<Turn>> {
        self.other_in(session).filter(|turn| turn.card.is_shown())
    }

    /// Makes this the session's one running turn, after any unprompted one: nobody could have seen that coming.
    pub async fn claim(&mut self, session: &SessionId) -> Result<()> {
        while let Err(refusal) = self.try_claim(session) {
            self.other_in(session).filter(|other| other.is_unprompted).ok_or(refusal)?.ended().await;
        }
        Ok(())
    }

    fn try_claim(&mut self, session: &SessionId) -> Result<()> {
        let (mut running, key) = (self.turns.0.lock(), (self.turn.user.clone(), session.clone()));
        running.check_open(&self.turn)?;
        if running.by_session.contains_key(&key) {
            let message =
                format!("session {session} is still answering; wait for its `done`, or `$cancel` it");
            return Err(Error::new(Code::Busy, message).retryable());
        }
        if running.by_session.len() >= MAX_TURNS {
            return Err(Error::new(
                Code::Overloaded,
                format_args!("{MAX_TURNS} turns are running already; try again shortly"),
            )
            .retryable());
        }
        if running.by_session.len() >= MAX_TURNS_OF_ONE
            && key.0 != Caller::default().user
            && running.by_session.keys().filter(|(user, _)| *user == key.0).count() >= MAX_TURNS_OF_ONE
        {
            let message =
                format_args!("you have {MAX_TURNS_OF_ONE} turns running already; try again shortly");
            return Err(Error::new(Code::Overloaded, message).retryable());
        }
        running.by_session.insert(key, self.turn.clone());
        self.session = Some(session.clone());
        Ok(())
    }

    /// Frees the session for its next prompt.
    pub fn release(&mut self) {
        let (mut running, user) = (self.turns.0.lock(), &self.turn.user);
        if let Some(session) = self.session.take() {
            running.by_session.remove(&(user.clone(), session));
        }
        let Some(key) = self.turn.request.as_ref().map(|(id, _)| (user.clone(), id.clone())) else { return };
        if let Some(namesakes) = running.by_request.get_mut(&key) {
            namesakes.retain(|other| !Arc::ptr_eq(other, &self.turn));
            if namesakes.is_empty() {
                running.by_request.remove(&key);
            }
        }
    }
}

impl Deref for Registration {
    type Target = Turn;

    fn deref(&self) -> &Turn {
        &self.turn
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.release();
        let lost = Error::new(Code::Panicked, "the turn was lost to a fault in mountbus");
        self.turn.admit(Err(lost.clone()));
        self.turn.end(lost.into());
    }
}

pub fn ambiguous(id: &RequestId) -> Error {
    Error::new(Code::Ambiguous, format_args!("several of your turns have the request id {id}; use `turnId`"))
}
