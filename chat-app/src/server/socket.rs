//! `GET /ws`: any number of requests at once, one frame to a message.

use std::pin::pin;

use actix_web::{HttpRequest, HttpResponse, rt, web};
use actix_ws::{AggregatedMessage, AggregatedMessageStream, CloseCode, ProtocolError, Session};
use futures::StreamExt;
use mountbus_protocol::Request;
use mountbus_runtime::{Answers, Bus, Code, Error};
use tokio::task::JoinSet;

use super::{MAX_READ_BYTES, Shared, guard::refuse};

const MAX_OPEN_REQUESTS: usize = 8192;

pub async fn open(
    request: HttpRequest,
    body: web::Payload,
    shared: web::Data<Shared>,
) -> actix_web::Result<HttpResponse> {
    let link = match shared.admit(&request).await {
        Ok(link) => link,
        Err(error) => return Ok(refuse(error)),
    };
    let (response, mut session, messages) = actix_ws::handle(&request, body)?;
    let messages = messages
        .max_frame_size(MAX_READ_BYTES)
        .aggregate_continuations()
        .max_continuation_size(MAX_READ_BYTES);
    rt::spawn(async move {
        let (bus, mut revoked) = (link.bus.clone(), link.into_revocation());
        let code = tokio::select! {
            biased;
            () = &mut revoked => CloseCode::Policy,
            code = converse(&shared, &bus, &mut session, messages) => code,
        };
        _ = session.close(Some(code.into())).await;
        // The close frame is written before the server hears that the link is gone.
        rt::task::yield_now().await;
        drop(revoked);
    });
    Ok(response)
}

async fn converse(
    shared: &Shared,
    bus: &Bus,
    session: &mut Session,
    mut messages: AggregatedMessageStream,
) -> CloseCode {
    // Dropping these when the client leaves cancels its calls. Its turns run on.
    let mut requests = JoinSet::new();
    let mut stopping = pin!(shared.stopping.cancelled());
    loop {
        let message = tokio::select! {
            biased;
            Some(_) = requests.join_next() => continue,

            () = &mut stopping => {
                requests.join_all().await;
                return CloseCode::Away;
            }
            message = messages.next() => message,
        };
        let is_full = requests.len() >= MAX_OPEN_REQUESTS;
        let objection = || {
            is_full.then(|| {
                Error::new(Code::Overloaded, format_args!("this link has {MAX_OPEN_REQUESTS} requests open"))
                    .retryable()
            })
        };
        let answers = match message {
            Some(Ok(AggregatedMessage::Text(frame))) => bus.receive_unless(frame.as_bytes(), objection),
            Some(Ok(AggregatedMessage::Binary(frame))) => bus.receive_unless(&frame, objection),
            Some(Err(ProtocolError::Overflow)) => Answers::refusal(None, Request::too_large()),
            Some(Ok(AggregatedMessage::Ping(bytes))) => {
                _ = session.pong(&bytes).await;
                continue;
            }
            Some(Ok(AggregatedMessage::Pong(_))) => continue,
            Some(Ok(AggregatedMessage::Close(_))) | None => return CloseCode::Normal,
            Some(Err(_)) => return CloseCode::Protocol,
        };
        if is_full {
            // Nothing more is read from a client that is itself not reading.
            send(answers, session.clone()).await;
        } else {
            requests.spawn_local(send(answers, session.clone()));
        }
    }
}

async fn send(mut answers: Answers, mut session: Session) {
    while let Some(frame) = answers.next().await
        && session.text(frame).await.is_ok()
    {}
}
