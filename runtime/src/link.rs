//! Frames as text, for any transport.

use std::{
    future::poll_fn,
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use futures::{
    FutureExt, Stream, StreamExt,
    stream::{self, BoxStream},
};
use mountbus_protocol::{
    Answer, Code, Error, Numbered, Refusal, Request, RequestId,
    builtin::{CANCEL, PING},
    remote,
};
use serde_json::value::RawValue;

use crate::{
    Bus,
    packet::{Output, Packet},
    router::{Pending, Via},
};

/// The frames that answer one request, each as one line of JSON. Dropping it cancels the call.
pub struct Answers {
    id: Option<RequestId>,
    stage: Stage,
}

enum Stage {
    Waiting(Pending),
    Streaming(BoxStream<'static, Numbered>),
    /// Any node of the cluster may have a part in them.
    #[cfg(feature = "nats")]
    Shared(BoxStream<'static, Answer>),
    Ended,
}

impl Bus {
    /// Takes one frame from a link whose user is this handle's caller.
    pub fn receive(&self, frame: &[u8]) -> Answers {
        self.receive_unless(frame, || None)
    }

    /// As [`receive`](Self::receive), but the link may have an objection, such as too many open requests.
    /// `$ping` and `$cancel` always pass.
    pub fn receive_unless(&self, frame: &[u8], objection: impl FnOnce() -> Option<Error>) -> Answers {
        match admit(frame, objection) {
            Ok(request) => self.answer(request),
            Err(Refusal { id, error }) => Answers::refusal(id, error),
        }
    }

    pub(crate) fn answer(&self, request: Request) -> Answers {
        #[cfg(feature = "nats")]
        if let Some(node) = crate::nats::Node::of(&self.core)
            && let Some(sharing) = node.sharing_of(&request)
        {
            return Answers {
                id: Some(request.id.clone()),
                stage: Stage::Shared(sharing.answer(node, self.clone(), request)),
            };
        }
        self.answer_here(request)
    }

    pub(crate) fn answer_here(&self, Request { id, to, op, payload, deadline_ms }: Request) -> Answers {
        if op == remote::MOUNT.name {
            let error =
                Error::new(Code::NoSuchOp, "`$mount` needs a link that carries calls back; use `/ws`");
            return Answers::refusal(Some(id), error);
        }
        let _span = tracing::info_span!("frame", %id, to, op, user = %self.caller.user).entered();
        let impatient = deadline_ms.map(|ms| self.within(Duration::from_millis(ms.into())));
        let input = Packet::new(payload.unwrap_or_else(|| RawValue::NULL.to_owned()));
        let routed = impatient.as_ref().unwrap_or(self).route(&to, &op, input, &Via::Link(id.clone()));
        Answers::pending(Some(id), routed.into())
    }
}

pub(crate) fn admit(frame: &[u8], objection: impl FnOnce() -> Option<Error>) -> Result<Request, Refusal> {
    let request = Request::parse(frame)?;
    match objection().filter(|_| request.op != PING.name && request.op != CANCEL.name) {
        Some(error) => Err(Refusal { id: Some(request.id), error }),
        None => Ok(request),
    }
}

/// An op may pass raw JSON through, line breaks and all.
pub(crate) fn one_line(json: String) -> String {
    if json.contains('\n') { json.replace(['\n', '\r'], " ") } else { json }
}

impl Answers {
    /// One `$error`, for input that the transport itself had to refuse.
    pub fn refusal(id: Option<RequestId>, error: Error) -> Self {
        Self::pending(id, Err(error).into())
    }

    pub(crate) fn pending(id: Option<RequestId>, pending: Pending) -> Self {
        Self { id, stage: Stage::Waiting(pending) }
    }

    /// The same answers, before they are written as text.
    pub fn parsed(mut self) -> impl Stream<Item = Answer> + Send + Unpin {
        stream::poll_fn(move |cx| self.poll_answer(cx))
    }

    pub(crate) async fn next_answer(&mut self) -> Option<Answer> {
        poll_fn(|cx| self.poll_answer(cx)).await
    }

    /// Cancels a call that has had no answer yet. The answer still comes.
    pub(crate) fn cancel(&mut self) {
        if let Stage::Waiting(pending) = &mut self.stage {
            pending.cancel();
        }
    }

    #[inline]
    fn poll_answer(&mut self, cx: &mut Context<'_>) -> Poll<Option<Answer>> {
        let answer = match &mut self.stage {
            Stage::Ended => None,
            #[cfg(feature = "nats")]
            Stage::Shared(answers) => ready!(answers.poll_next_unpin(cx)),
            Stage::Streaming(activity) => ready!(activity.poll_next_unpin(cx)).map(Answer::Activity),
            Stage::Waiting(pending) => {
                let first = ready!(pending.poll_unpin(cx)).and_then(|output| match output {
                    Output::Value(value) => Ok((Answer::Reply(value.into_json()?), Stage::Ended)),
                    Output::Stream(stream) => {
                        let (ack, activity) = stream.into_activity();
                        Ok((Answer::Ack(ack.into_json()?), Stage::Streaming(activity)))
                    }
                });
                let (answer, stage) = first.unwrap_or_else(|error| (Answer::Error(error), Stage::Ended));
                self.stage = stage;
                Some(answer)
            }
        };
        Poll::Ready(answer)
    }
}

impl Stream for Answers {
    type Item = String;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<String>> {
        let answer = ready!(self.poll_answer(cx));
        Poll::Ready(answer.map(|answer| one_line(answer.to_json(self.id.as_ref()))))
    }
}
