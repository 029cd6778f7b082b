//! The other end of a link: the frames on their way to it, and the calls that it has yet to answer.

use std::{
    collections::{HashMap, VecDeque},
    hash::{BuildHasher, RandomState},
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll, Waker},
    time::Duration,
};

use futures::Stream;
use mountbus_protocol::{
    Answer, Code, Error, RequestId, Result,
    builtin::{PING, Select},
    remote::DRAINED,
};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use tokio_util::sync::CancellationToken;

use super::{
    Exchange, Frame,
    exchange::{Arrival, Inbox, discard, no_such_stream},
};
use crate::packet::not_json;

/// Of frames that it has not taken, and again of answers that their callers have not read.
const MAX_BACKLOG: usize = 64 << 20;
/// A peer that is this far behind is given up.
const HOPELESS: usize = 4 * MAX_BACKLOG;
const PING_AFTER_SECS: u32 = 5;
const DEAD_AFTER_SECS: u32 = 20;

#[derive(Clone)]
pub(crate) struct Peer(Arc<Shared>);

struct Shared {
    /// What errors call it.
    name: String,
    state: Mutex<State>,
    heard: AtomicBool,
    lost: CancellationToken,
}

#[derive(Default)]
pub(super) struct State {
    unsent: VecDeque<String>,
    unsent_bytes: usize,
    transport: Option<Waker>,
    last_id: i64,
    pub open: HashMap<i64, Inbox>,
    pub unread_bytes: usize,
    pub is_lost: bool,
}

/// The frames for the transport to send. Dropping it says that the link is gone, and fails every open call.
pub struct Outbox(Peer);

impl Peer {
    pub fn new(name: String) -> (Self, Outbox) {
        // A server tells a user's requests apart by id, across links. JavaScript counts exactly up to 2^53.
        let state = State { last_id: (RandomState::new().hash_one(()) >> 12) as i64, ..State::default() };
        let peer =
            Self(Arc::new(Shared { name, state: state.into(), heard: false.into(), lost: <_>::default() }));
        (peer.clone(), Outbox(peer))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub(super) fn state(&self) -> parking_lot::MutexGuard<'_, State> {
        self.0.state.lock()
    }

    pub fn is_lost(&self) -> bool {
        self.0.lost.is_cancelled()
    }

    pub async fn lost(&self) {
        self.0.lost.cancelled().await;
    }

    pub fn send(&self, frame: String) {
        let mut state = self.state();
        if state.unsent_bytes > HOPELESS {
            drop(state);
            self.lose();
        } else if !state.is_lost {
            state.unsent_bytes += frame.len();
            state.unsent.push_back(frame);
            state.transport.take().into_iter().for_each(Waker::wake);
        }
    }

    /// An error means that the request was not sent.
    pub fn call(&self, request: Frame) -> Result<Exchange> {
        let id = {
            let mut state = self.state();
            let refusal = |code, why| {
                Err(Error::new(code, format_args!("{} {why}; the call never ran", self.name())).retryable())
            };
            if state.is_lost {
                return refusal(Code::Unavailable, "is out of reach");
            } else if state.unsent_bytes > MAX_BACKLOG {
                return refusal(Code::Overloaded, "is not keeping up with what it is sent");
            }
            let id = state.next_id();
            state.open.insert(id, Inbox::default());
            id
        };
        let request = Frame { id: Some(RequestId::Number(id)), ..request };
        self.send(request.to_json());
        Ok(Exchange::new(self.clone(), id, request.to.unwrap_or_default().into()))
    }

    /// A request about the link itself.
    pub async fn ask(&self, to: &str, op: &str, payload: impl Serialize) -> Result<()> {
        let payload = to_raw_value(&payload).map_err(not_json)?;
        self.call(Frame::request(to, op, &payload))?.left_running().output().await.map(drop)
    }

    /// A request whose answer is of no interest.
    pub fn notify(&self, to: &str, op: &str, payload: &RawValue) {
        let id = Some(RequestId::Number(self.state().next_id()));
        self.send(Frame { id, ..Frame::request(to, op, payload) }.to_json());
    }

    pub fn reply(&self, id: Option<&RequestId>, outcome: Result<()>) {
        self.send(
            outcome.map_or_else(Answer::Error, |()| Answer::Reply(RawValue::NULL.to_owned())).to_json(id),
        );
    }

    /// Takes a frame of `bytes` if it belongs to one of our calls. Otherwise it is the peer's own request.
    pub fn take(&self, frame: &Frame, bytes: usize) -> bool {
        self.0.heard.store(true, Relaxed);
        if frame.is_answer() {
            if let Some(RequestId::Number(id)) = frame.id {
                self.deliver(id, bytes, |inbox| inbox.read(frame, self.name()));
            }
        } else if frame.op == DRAINED.name {
            let is_queued = matches!(frame.read(), Ok(Select { request_id: Some(RequestId::Number(id)), .. })
                if self.deliver(id, bytes, |_| Arrival::Mark(frame.id.clone())));
            if !is_queued {
                self.reply(frame.id.as_ref(), Err(no_such_stream()));
            }
        } else {
            return false;
        }
        true
    }

    /// Fails the call that this frame would answer.
    pub fn reject(&self, answer: &Frame, flaw: &Error) {
        if let Some(RequestId::Number(id)) = answer.id {
            self.deliver(id, 0, |inbox| inbox.reject(flaw, self.name()));
        }
    }

    fn deliver(&self, id: i64, bytes: usize, arrival: impl FnOnce(&mut Inbox) -> Arrival) -> bool {
        let mut guard = self.state();
        if guard.unread_bytes > MAX_BACKLOG
            && let Some(furthest_behind) = guard.open.values_mut().max_by_key(|inbox| inbox.bytes)
        {
            let (freed, unread) = (furthest_behind.bytes, furthest_behind.overflow(self.name()));
            guard.unread_bytes -= freed;
            parking_lot::MutexGuard::unlocked(&mut guard, || discard(self, unread));
        }
        let state = &mut *guard;
        let Some(inbox) = state.open.get_mut(&id).filter(|inbox| inbox.takes_more()) else { return false };
        let arrival = arrival(inbox);
        inbox.push(arrival, bytes);
        state.unread_bytes += bytes;
        true
    }

    /// Completes once it has been silent for too long, although `ping_at` was pinged.
    pub async fn until_silent(&self, ping_at: impl Fn() -> Option<String>) {
        let mut silent_secs = 0;
        while silent_secs < DEAD_AFTER_SECS {
            tokio::time::sleep(Duration::from_secs(1)).await;
            match ping_at() {
                Some(to) if !self.0.heard.swap(false, Relaxed) => {
                    silent_secs += 1;
                    if silent_secs % PING_AFTER_SECS == 0 {
                        self.notify(&to, PING.name, RawValue::NULL);
                    }
                }
                _ => silent_secs = 0,
            }
        }
    }

    pub fn lose(&self) {
        let mut state = self.state();
        (state.is_lost, state.unsent, state.unsent_bytes) = (true, VecDeque::new(), 0);
        state.open.values_mut().for_each(Inbox::wake);
        state.transport.take().into_iter().for_each(Waker::wake);
        self.0.lost.cancel();
    }
}

impl State {
    fn next_id(&mut self) -> i64 {
        self.last_id += 1;
        self.last_id
    }
}

impl Stream for Outbox {
    type Item = String;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<String>> {
        let mut state = self.0.state();
        let next = state.unsent.pop_front();
        match &next {
            Some(frame) => state.unsent_bytes -= frame.len(),
            None if state.is_lost => {}
            None => {
                state.transport = Some(cx.waker().clone());
                return Poll::Pending;
            }
        }
        Poll::Ready(next)
    }
}

impl Drop for Outbox {
    fn drop(&mut self) {
        self.0.lose();
    }
}
