//! Answers on their way to a client, which may never read them.

use std::task::{Poll, ready};

use bytes::Bytes;
use futures::{Stream, StreamExt, stream};
use mountbus_protocol::{Activity, Answer, Numbered};
use mountbus_runtime::Error;

use super::share::Held;

/// The frames that answer a request. The first for which there is no room gives way to an error, which ends them.
pub fn within_share(
    frames: impl Stream<Item = String> + Unpin,
    request: Held,
) -> impl Stream<Item = Bytes> + Unpin {
    let mut frames = Some(frames);
    stream::poll_fn(move |cx| {
        let Some(open) = &mut frames else { return Poll::Ready(None) };
        let counted = ready!(open.poll_next_unpin(cx)).map(|frame| request.seat().until_sent(frame.into()));
        Poll::Ready(counted.map(|counted| {
            counted.unwrap_or_else(|(frame, error)| {
                frames = None;
                in_place_of(&String::from_utf8_lossy(&frame), error).into()
            })
        }))
    })
}

fn in_place_of(frame: &str, error: Error) -> String {
    let (id, last) = match Answer::parse(frame) {
        Ok((id, Answer::Activity(Numbered { seq, .. }))) => {
            (id, Answer::Activity(Numbered { seq, activity: Activity::Done(error.into()) }))
        }
        parsed => (parsed.ok().and_then(|(id, _)| id), Answer::Error(error)),
    };
    let line_end = &frame[frame.trim_end().len()..];
    last.to_json(id.as_ref()) + line_end
}

/// A body that is not frames. A stream is cut off where there is no room.
#[cfg(feature = "gateways")]
pub fn body_within_share(
    response: super::message::Response,
    request: Held,
) -> Result<super::message::Response, Error> {
    use std::future::ready;

    use super::{message::Body, share::REQUEST_BYTES};

    let (head, body) = response.into_parts();
    let body = match body {
        // As a stream, it is written in pieces, and so is not copied whole.
        Body::Whole(whole) if whole.len() > REQUEST_BYTES => {
            Body::Stream(stream::iter([request.seat().until_sent(whole).map_err(|(_, full)| full)?]).boxed())
        }
        Body::Stream(pieces) => Body::Stream(
            pieces.scan(request, |held, piece| ready(held.seat().until_sent(piece).ok())).boxed(),
        ),
        small => small,
    };
    Ok(http::Response::from_parts(head, body))
}
