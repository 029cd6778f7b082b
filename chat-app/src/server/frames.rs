//! `POST /frames`: one frame in, its answers out as JSON Lines.

use bytes::Bytes;
use futures::{Stream, StreamExt, stream};
use mountbus_runtime::{Answers, Result};

use super::{
    guard::{Admission, revoked_meanwhile},
    message::{Response, read, refuse, streamed},
    unsent::within_share,
};

pub async fn post(link: Admission, body: impl Stream<Item = Result<Bytes, String>>) -> Response {
    let (bus, mut held, mut revoked) = (link.bus.clone(), link.seat.hold(), link.into_revocation());
    let begun = async {
        let mut answers = match read(body, &mut held).await {
            Ok(frame) => bus.receive(&frame),
            Err(error) => Answers::refusal(None, error),
        };
        // The headers wait for the first answer, and go in the same packet.
        (answers.next().await, answers)
    };
    // The body may come long after the headers that were admitted.
    let (first, answers) = tokio::select! {
        biased;
        () = &mut revoked => return refuse(revoked_meanwhile()),
        begun = begun => begun,
    };
    let lines = stream::iter(first).chain(answers).map(|frame| frame + "\n");
    streamed("application/x-ndjson", within_share(lines, held).take_until(revoked))
}
