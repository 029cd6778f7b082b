//! `POST /frames`: one frame in, its answers out as JSON Lines.

use bytes::Bytes;
use futures::{Stream, StreamExt, stream};
use mountbus_runtime::{Answers, Result};

use super::{
    guard::Admission,
    message::{Response, read, streamed},
};

pub async fn post(link: Admission, body: impl Stream<Item = Result<Bytes, String>>) -> Response {
    let mut answers = match read(body).await {
        Ok(frame) => link.bus.receive(&frame),
        Err(error) => Answers::refusal(None, error),
    };
    // The headers wait for the first answer, and go in the same packet.
    let first = answers.next().await;
    let lines = stream::iter(first).chain(answers).map(|frame| Bytes::from(frame + "\n"));
    streamed("application/x-ndjson", lines.take_until(link.into_revocation()))
}
