//! The server's end of a link that carries frames both ways.

use futures::{FutureExt, StreamExt};
use mountbus_protocol::{
    Error, Refusal, Request,
    remote::{MOUNT, UNMOUNT},
};
use parking_lot::Mutex;
use serde_json::value::RawValue;
use tokio::sync::Notify;

use super::{Frame, Outbox, claim::Claims, peer::Peer};
use crate::{Answers, Bus, class::Reply, link::admit, router::Pending};

/// A client that may mount actors of its own. Dropping it unmounts them, and fails their calls.
pub struct Link {
    bus: Bus,
    peer: Peer,
    outbox: tokio::sync::Mutex<Outbox>,
    /// Absent until it first mounts.
    claims: Mutex<Option<Claims>>,
    has_mounted: Notify,
}

impl Link {
    /// Its user is the bus's caller.
    pub fn new(bus: Bus) -> Self {
        let (peer, outbox) = Peer::new(format!("{}'s process", bus.caller.user));
        Self { bus, peer, outbox: outbox.into(), claims: None.into(), has_mounted: Notify::new() }
    }

    /// As [`Bus::receive_unless`]. There is nothing to send back if the frame was itself an answer.
    pub fn receive_unless(&self, text: &[u8], objection: impl FnOnce() -> Option<Error>) -> Option<Answers> {
        if self.has_actors() && self.take_answer(text) {
            return None;
        }
        Some(match admit(text, objection) {
            Err(Refusal { id, error }) => Answers::refusal(id, error),
            Ok(request) if request.op == MOUNT.name || request.op == UNMOUNT.name => self.claim(request),
            Ok(request) => self.bus.answer(request),
        })
    }

    /// Whether it has ever mounted one, and so may be sending answers.
    pub fn has_actors(&self) -> bool {
        self.claims.lock().is_some()
    }

    fn take_answer(&self, text: &[u8]) -> bool {
        let Some(frame) = Frame::parse(text) else { return false };
        if frame.is_answer()
            && let Err(flaw) = Request::check_limits(text)
        {
            self.peer.reject(&frame, &flaw);
            return true;
        }
        self.peer.take(&frame, text.len())
    }

    fn claim(&self, Request { id, to, op, payload, .. }: Request) -> Answers {
        let mut kept = self.claims.lock();
        let (is_first, claims) = (kept.is_none(), kept.get_or_insert_default());
        let outcome = if op == MOUNT.name {
            let started =
                claims.mount(&self.bus, &self.peer, &to, payload.as_deref().map_or("{}", RawValue::get));
            started.map(|started| {
                Pending::Gathering(started.map(|started| started.map(Reply::into_output)).boxed())
            })
        } else {
            claims.unmount(&self.bus, &to).map(Pending::reply)
        };
        // A client that may mount nothing gets no backlog of calls and answers to fill.
        if is_first && claims.any().is_none() {
            *kept = None;
        } else {
            self.has_mounted.notify_one();
        }
        Answers::pending(Some(id), outcome.into())
    }

    /// Hands the client's calls to `send`, until that fails or the client has gone silent. The link is then to be
    /// closed. It needs a tokio runtime.
    pub async fn carry<F: Future<Output = bool>>(&self, mut send: impl FnMut(String) -> F) {
        self.has_mounted.notified().await;
        let mut outbox = self.outbox.lock().await;
        let sending = async {
            while let Some(frame) = outbox.next().await
                && send(frame).await
            {}
        };
        let a_mount = || self.claims.lock().as_ref()?.any().map(ToString::to_string);
        tokio::select! {
            () = sending => {}
            () = self.peer.lost() => {}
            () = self.peer.until_silent(a_mount) => {}
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.peer.lose();
        self.claims.get_mut().iter_mut().for_each(|claims| claims.release(&self.bus));
    }
}
