//! The answers that a peer sends to one call.

use std::{
    collections::VecDeque,
    mem,
    pin::Pin,
    task::{Context, Poll, Waker},
};

use futures::{Stream, StreamExt};
use mountbus_protocol::{
    Activity, Answer, Code, Error, Numbered, RequestId, Result,
    builtin::{CANCEL, Select},
};
use serde_json::value::{RawValue, to_raw_value};

use super::{Frame, peer::Peer};
use crate::{Streamed, class::Reply, packet::Output};

/// It always ends with a last answer, whatever the peer does. Dropping it sooner cancels the call.
pub(crate) struct Exchange {
    peer: Peer,
    id: i64,
    to: String,
    may_cancel: bool,
    is_harmless: bool,
}

/// Each with the size of its frame.
pub(super) type Arrivals = VecDeque<(Arrival, usize)>;

#[derive(Default)]
pub(super) struct Inbox {
    arrivals: Arrivals,
    pub bytes: usize,
    reader: Option<Waker>,
    last_seq: Option<u64>,
    stage: Stage,
}

#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    Open,
    Answered,
    /// It was ended here, so the peer has yet to be told.
    Failed,
}

pub(super) enum Arrival {
    Answer(Answer),
    /// Activity that has been checked, with its `seq`. Parsed, it could take fifty times the room.
    Packed(u64, Box<RawValue>),
    /// A `$drained`, to be answered when the reader gets this far.
    Mark(Option<RequestId>),
}

impl Inbox {
    pub fn takes_more(&self) -> bool {
        self.stage == Stage::Open
    }

    pub fn read(&mut self, frame: &Frame, peer: &str) -> Arrival {
        let answer = match frame.answer(self.last_seq) {
            Ok(answer) => answer,
            Err(flaw) => return self.reject(&flaw, peer),
        };
        match &answer {
            _ if answer.is_last() => self.stage = Stage::Answered,
            Answer::Activity(Numbered { seq, .. }) => self.last_seq = Some(*seq),
            _ => self.last_seq = Some(0),
        }
        match answer {
            Answer::Activity(Numbered { seq, activity })
                if !matches!(
                    activity,
                    Activity::Token { .. } | Activity::Thinking { .. } | Activity::Done(_)
                ) =>
            {
                Arrival::Packed(seq, frame.raw_payload())
            }
            answer => Arrival::Answer(answer),
        }
    }

    pub fn reject(&mut self, flaw: &Error, peer: &str) -> Arrival {
        self.stage = Stage::Failed;
        Arrival::Answer(Answer::Error(Error::failed(format_args!("{peer} sent a faulty answer: {flaw}"))))
    }

    pub fn push(&mut self, arrival: Arrival, bytes: usize) {
        self.arrivals.push_back((arrival, bytes));
        self.bytes += bytes;
        self.wake();
    }

    /// Ends it with an error in place of all that is unread, which it returns.
    pub fn overflow(&mut self, peer: &str) -> Arrivals {
        let unread = mem::take(&mut self.arrivals);
        (self.stage, self.bytes) = (Stage::Failed, 0);
        let message = format_args!("{peer} sends faster than this caller reads; the rest was dropped");
        self.push(Arrival::Answer(Answer::Error(Error::new(Code::Overloaded, message))), 0);
        unread
    }

    pub fn wake(&mut self) {
        self.reader.take().into_iter().for_each(Waker::wake);
    }
}

impl Exchange {
    pub(super) fn new(peer: Peer, id: i64, to: String) -> Self {
        Self { peer, id, to, may_cancel: true, is_harmless: false }
    }

    /// Says whether the call can be sent again if the link is lost.
    pub fn harmless(mut self, is_harmless: bool) -> Self {
        self.is_harmless = is_harmless;
        self
    }

    /// Dropping it will cancel nothing.
    pub fn left_running(mut self) -> Self {
        self.may_cancel = false;
        self
    }

    /// The answers go on, and say how the call ended.
    pub fn cancel(&mut self) {
        if mem::take(&mut self.may_cancel) {
            let select = Select { request_id: Some(RequestId::Number(self.id)), ..Select::default() };
            self.peer.notify(&self.to, CANCEL.name, &to_raw_value(&select).expect("plain JSON"));
        }
    }

    pub async fn output(mut self) -> Result<Output> {
        output(self.next().await, self)
    }

    fn lost(&self) -> Error {
        let lost = format!("the link to {} was lost during a call to {}", self.peer.name(), self.to);
        match self.is_harmless {
            true => Error::new(Code::Unavailable, lost).retryable(),
            false => Error::new(Code::Unavailable, lost + "; its outcome is unknown"),
        }
    }

    fn close(&mut self) {
        let mut state = self.peer.state();
        let Some(inbox) = state.open.remove(&self.id) else { return };
        state.unread_bytes -= inbox.bytes;
        drop(state);
        if inbox.stage != Stage::Answered {
            self.cancel();
        }
        discard(&self.peer, inbox.arrivals);
    }
}

/// Answers each `$drained` among what will never be read.
pub(super) fn discard(peer: &Peer, unread: Arrivals) {
    for (arrival, _) in unread {
        if let Arrival::Mark(id) = arrival {
            peer.reply(id.as_ref(), Err(no_such_stream()));
        }
    }
}

pub(super) fn no_such_stream() -> Error {
    Error::new(Code::Cancelled, "that stream is not open")
}

/// A call's answers, as a handler returns them.
pub(super) fn output(
    first: Option<Answer>,
    rest: impl Stream<Item = Answer> + Send + 'static,
) -> Result<Output> {
    match first {
        Some(Answer::Reply(reply)) => Ok(reply.into_output()),
        Some(Answer::Error(error)) => Err(error),
        Some(Answer::Ack(ack)) => {
            let activity = rest.map(|answer| match answer {
                Answer::Activity(numbered) => Ok(numbered),
                Answer::Error(error) => Err(error),
                Answer::Reply(_) | Answer::Ack(_) => unreachable!("answers are checked as they arrive"),
            });
            Ok(Streamed::new(ack, activity).into_output())
        }
        Some(Answer::Activity(_)) | None => unreachable!("answers are checked as they arrive"),
    }
}

impl Stream for Exchange {
    type Item = Answer;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Answer>> {
        let answer = loop {
            let mut guard = self.peer.state();
            let state = &mut *guard;
            let Some(inbox) = state.open.get_mut(&self.id) else { return Poll::Ready(None) };
            let Some((arrival, bytes)) = inbox.arrivals.pop_front() else {
                if state.is_lost {
                    break Answer::Error(self.lost());
                }
                inbox.reader = Some(cx.waker().clone());
                return Poll::Pending;
            };
            inbox.bytes -= bytes;
            state.unread_bytes -= bytes;
            drop(guard);
            match arrival {
                Arrival::Answer(answer) => break answer,
                Arrival::Packed(seq, json) => {
                    let activity = serde_json::from_str(json.get()).expect("it was read when it arrived");
                    break Answer::Activity(Numbered { seq, activity });
                }
                Arrival::Mark(id) => self.peer.reply(id.as_ref(), Ok(())),
            }
        };
        if answer.is_last() {
            self.close();
        }
        Poll::Ready(Some(answer))
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.close();
    }
}
