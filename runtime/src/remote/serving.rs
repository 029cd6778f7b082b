//! Answers the calls that a peer passes on, each as the caller that came with it.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use futures::StreamExt;
use mountbus_protocol::{
    Answer, Code, Error, Mount, Request, RequestId, Result,
    builtin::{CANCEL, PING, SNAPSHOT, SUBSCRIBE, Select},
    remote::DRAINED,
};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{Frame, peer::Peer};
use crate::{
    Answers, Bus,
    link::one_line,
    packet::Packet,
    router::{Pending, Via},
    snapshot,
    tree::without_suggestions,
};

/// How far a stream runs ahead of its reader.
const WINDOW_FRAMES: usize = 1024;
const WINDOW_BYTES: usize = 256 << 10;

type Cancels = Mutex<HashMap<RequestId, oneshot::Sender<()>>>;

/// Dropping it cancels the calls.
pub(crate) struct Serving {
    peer: Peer,
    cancels: Arc<Cancels>,
    /// The largest frame that the peer takes.
    max_bytes: usize,
}

impl Serving {
    pub fn new(peer: Peer, max_bytes: usize) -> Self {
        Self { peer, cancels: Arc::default(), max_bytes }
    }

    /// `admit` gives the bus on which the peer may call an op at a mount. It needs a tokio runtime.
    pub fn take(&self, request: Frame, admit: impl FnOnce(&str, &str) -> Result<Bus>) {
        let (Some(id), Some(to)) = (request.id.clone(), request.to.as_deref()) else { return };
        let Some(caller) = &request.caller else {
            if request.op == CANCEL.name
                && let Ok(Select { request_id: Some(call), .. }) = request.read()
                && let Some(cancel) = self.cancels.lock().remove(&call)
            {
                _ = cancel.send(());
            } else if request.op == PING.name {
                self.peer.reply(Some(&id), Ok(()));
            }
            return;
        };
        let routed = admit(to, &request.op).and_then(|bus| {
            let patience = request.deadline_ms.map(|ms| Duration::from_millis(ms.into()));
            route(&Bus { patience, ..bus.with_caller(caller.clone().into_owned()) }, to, &request)
        });
        let (cancel, cancelled) = oneshot::channel();
        self.cancels.lock().insert(id.clone(), cancel);
        let call = Served {
            peer: self.peer.clone(),
            cancels: Arc::downgrade(&self.cancels),
            id,
            to: to.into(),
            max_bytes: self.max_bytes,
        };
        tokio::spawn(call.answer(Answers::pending(None, routed.into()), cancelled));
    }
}

fn route(bus: &Bus, to: &str, request: &Frame) -> Result<Pending> {
    let (op, input) = (&*request.op, Packet::new(request.raw_payload()));
    let Some(cell) = bus.seen(to) else {
        if op == SNAPSHOT.name {
            return Err(bus.unknown(&Mount::parse(to)?));
        }
        // A factory may yet mount it. As a link's, the call reaches no internal op there.
        let id = request.request_id.as_ref().or(request.id.as_ref()).expect("it was taken with an id");
        return bus.route(to, op, input, &Via::Link(id.clone()));
    };
    if op == SNAPSHOT.name {
        // Its children have stand-ins of their own, if they are offered at all.
        return snapshot::state(bus, cell, request.read()?);
    } else if op != SUBSCRIBE && cell.class.op(op).is_some_and(|op| op.is_internal()) {
        return Err(bus.no_such_op(&cell, op));
    }
    let via = match &request.request_id {
        _ if request.tell => Via::Tell,
        Some(id) => Via::Link(id.clone()),
        None => Via::Ask,
    };
    bus.route(to, op, input, &via)
}

struct Served {
    peer: Peer,
    cancels: Weak<Cancels>,
    id: RequestId,
    to: String,
    max_bytes: usize,
}

impl Served {
    async fn answer(self, mut answers: Answers, mut cancelled: oneshot::Receiver<()>) {
        let first = tokio::select! {
            biased;
            first = answers.next_answer() => first,
            signal = &mut cancelled => {
                if signal.is_err() {
                    return;
                }
                answers.cancel();
                answers.next_answer().await
            }
        };
        let first = match first {
            Some(Answer::Error(error)) => Answer::Error(without_suggestions(error)),
            Some(first) => first,
            None => return,
        };
        if self.send(&first).is_none() || first.is_last() {
            return;
        }
        if !cancelled.is_terminated() {
            tokio::select! {
                biased;
                _ = cancelled => {}
                streamed = self.stream(answers) => if streamed.is_ok() { return },
            }
        }
        self.send(&Answer::Error(Error::new(Code::Cancelled, "the stream was cancelled")));
    }

    async fn stream(&self, answers: Answers) -> Result<()> {
        let (mut answers, mut frames, mut bytes) = (answers.parsed(), 0, 0);
        while let Some(answer) = answers.next().await {
            let Some(sent) = self.send(&answer) else { break };
            (frames, bytes) = (frames + 1, bytes + sent);
            if !answer.is_last() && (frames == WINDOW_FRAMES || bytes >= WINDOW_BYTES) {
                let stream = Select { request_id: Some(self.id.clone()), ..Select::default() };
                self.peer.ask(&self.to, DRAINED.name, stream).await?;
                (frames, bytes) = (0, 0);
            }
        }
        Ok(())
    }

    /// Returns the frame's size. One that the peer would discard ends the call with an error instead.
    fn send(&self, answer: &Answer) -> Option<usize> {
        let frame = one_line(answer.to_json(Some(&self.id)));
        let bytes = frame.len();
        if bytes > self.max_bytes {
            self.peer.reply(Some(&self.id), Err(Request::too_large()));
            return None;
        }
        self.peer.send(frame);
        Some(bytes)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        if let Some(cancels) = self.cancels.upgrade() {
            cancels.lock().remove(&self.id);
        }
    }
}
