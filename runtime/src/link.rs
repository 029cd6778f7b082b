//! Frames as text, for any transport.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use futures::{FutureExt, Stream, StreamExt, stream::BoxStream};
use mountbus_protocol::{
    Answer, Error, Numbered, Refusal, Request, RequestId,
    builtin::{CANCEL, PING},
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
        let Request { id, to, op, payload, deadline_ms } = match Request::parse(frame) {
            Ok(request) => request,
            Err(Refusal { id, error }) => return Answers::refusal(id, error),
        };
        if let Some(error) = objection().filter(|_| op != PING.name && op != CANCEL.name) {
            return Answers::refusal(Some(id), error);
        }
        let _span = tracing::info_span!("frame", %id, ?to, ?op, user = %self.caller.user).entered();
        let impatient = deadline_ms.map(|ms| self.within(Duration::from_millis(ms.into())));
        let input = Packet::new(payload.unwrap_or_else(|| RawValue::NULL.to_owned()));
        let routed = impatient.as_ref().unwrap_or(self).route(&to, &op, input, &Via::Link(id.clone()));
        Answers { id: Some(id), stage: Stage::Waiting(routed.into()) }
    }
}

impl Answers {
    /// One `$error`, for input that the transport itself had to refuse.
    pub fn refusal(id: Option<RequestId>, error: Error) -> Self {
        Self { id, stage: Stage::Waiting(Err(error).into()) }
    }
}

impl Stream for Answers {
    type Item = String;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<String>> {
        let answer = match &mut self.stage {
            Stage::Ended => None,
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
        Poll::Ready(answer.map(|answer| {
            let text = answer.to_json(self.id.as_ref());
            // An op may pass raw JSON through, line breaks and all.
            if text.contains('\n') { text.replace(['\n', '\r'], " ") } else { text }
        }))
    }
}
