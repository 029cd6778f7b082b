//! `POST /frames`: one frame in, its answers out as JSON Lines.

use std::convert::Infallible;

use actix_web::{HttpRequest, HttpResponse, http::header, web};
use bytes::Bytes;
use futures::{StreamExt, stream};
use mountbus_protocol::Request;
use mountbus_runtime::{Answers, Code, Error, Result};

use super::{MAX_READ_BYTES, Shared, guard::refuse};

/// A body that is too large is read on this far, so that its sender gets to see the refusal.
const MAX_DISCARDED_BYTES: usize = 512 << 20;

pub async fn post(request: HttpRequest, body: web::Payload, shared: web::Data<Shared>) -> HttpResponse {
    let link = match shared.admit(&request).await {
        Ok(link) => link,
        Err(error) => return refuse(error),
    };
    let mut answers = match read(body).await {
        Ok(frame) => link.bus.receive(&frame),
        Err(error) => Answers::refusal(None, error),
    };
    // The headers wait for the first answer, and go in the same packet.
    let first = answers.next().await;
    let lines =
        stream::iter(first).chain(answers).map(|frame| Ok::<_, Infallible>(Bytes::from(frame + "\n")));
    let lines = lines.take_until(link.into_revocation());
    HttpResponse::Ok()
        .insert_header((header::CONTENT_TYPE, header::HeaderValue::from_static("application/x-ndjson")))
        .insert_header((header::CACHE_CONTROL, header::HeaderValue::from_static("no-store")))
        .streaming(lines)
}

async fn read(mut body: web::Payload) -> Result<Vec<u8>> {
    let (mut frame, mut size) = (Vec::new(), 0);
    while size <= MAX_DISCARDED_BYTES
        && let Some(chunk) = body.next().await
    {
        let chunk = chunk.map_err(|cause| {
            Error::new(Code::BadFrame, format_args!("the frame did not arrive whole: {cause}"))
        })?;
        size += chunk.len();
        if size <= MAX_READ_BYTES {
            frame.extend_from_slice(&chunk);
        }
    }
    if size > MAX_READ_BYTES { Err(Request::too_large()) } else { Ok(frame) }
}
