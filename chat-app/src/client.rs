//! A client of `/ws`. It needs a tokio runtime.

mod remote;
mod shared;

use futures::{SinkExt, StreamExt};
use mountbus_protocol::{Answer, MAX_FRAME_BYTES, Op, Request, RequestId};
use mountbus_runtime::{Code, Error, Result};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{net::TcpStream, time::timeout};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{self, Message, client::ClientRequestBuilder, protocol::WebSocketConfig},
};
use uuid::Uuid;

pub use self::{
    remote::Remote,
    shared::{Exchange, SharedClient},
};
use crate::Announcement;

const CONNECT_PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);

pub struct Client(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Client {
    pub async fn connect(server: &Announcement) -> Result<Self> {
        Self::open(&server.url, &server.token).await
    }

    async fn open(url: &str, token: &str) -> Result<Self> {
        let unreachable = |cause: &dyn std::fmt::Display| {
            Error::new(Code::Unavailable, format_args!("cannot reach {url}: {cause}")).retryable()
        };
        let address = format!("{}/ws", url.trim_end_matches('/').replacen("http", "ws", 1))
            .parse()
            .map_err(|cause| unreachable(&cause))?;
        let request = ClientRequestBuilder::new(address)
            .with_header("Authorization", format!("Bearer {}", token.trim()));
        // An export is as large as its session. tungstenite clears its whole buffer before every read.
        let config =
            WebSocketConfig::default().max_message_size(None).max_frame_size(None).read_buffer_size(16 << 10);
        let connected =
            timeout(CONNECT_PATIENCE, connect_async_with_config(request, Some(config), true)).await;
        let (socket, _) =
            connected.map_err(|_| unreachable(&"it does not answer"))?.map_err(|cause| match cause {
                tungstenite::Error::Http(refusal) if refusal.status() == 401 => Error::new(
                    Code::Unauthorized,
                    format_args!("{url} refuses this token; it is wrong, or has been revoked"),
                ),
                cause => unreachable(&cause),
            })?;
        Ok(Self(socket))
    }

    /// Sends a request, and returns the id that its answers will carry.
    pub async fn send(&mut self, to: &str, op: &str, payload: impl Serialize) -> Result<RequestId> {
        let id = new_id();
        self.0.send(frame(&id, to, op, payload)?).await.map_err(|_| lost())?;
        Ok(id)
    }

    /// The next answer to the request `id`. Answers to other requests are passed over.
    pub async fn answer(&mut self, id: &RequestId) -> Result<Answer> {
        loop {
            let (answers, answer) = self.any_answer().await?;
            if answers.as_ref().is_none_or(|answers| answers == id) {
                return Ok(answer);
            }
        }
    }

    /// The next answer to any request, with that request's id if the server could read it.
    pub async fn any_answer(&mut self) -> Result<(Option<RequestId>, Answer)> {
        while let Some(Ok(message)) = self.0.next().await {
            if let Message::Text(frame) = message {
                return Answer::parse(&frame).map_err(|cause| {
                    Error::new(Code::BadFrame, format_args!("the server sent no frame: {cause}"))
                });
            }
        }
        Err(lost())
    }

    pub async fn ask<I: Serialize, O: DeserializeOwned>(
        &mut self,
        to: &str,
        op: Op<'_, I, O>,
        input: I,
    ) -> Result<O> {
        let id = self.send(to, op.name, input).await?;
        reply(self.answer(&id).await?)
    }
}

/// A request id that no other client has.
pub fn new_id() -> RequestId {
    RequestId::from(&*Uuid::new_v4().simple().to_string())
}

fn frame(id: &RequestId, to: &str, op: &str, payload: impl Serialize) -> Result<Message> {
    let payload = Some(serde_json::value::to_raw_value(&payload).map_err(Error::failed)?);
    let request = Request { id: id.clone(), to: to.into(), op: op.into(), payload, deadline_ms: None };
    let frame = serde_json::to_string(&request).map_err(Error::failed)?;
    if frame.len() > MAX_FRAME_BYTES { Err(Request::too_large()) } else { Ok(Message::text(frame)) }
}

pub(crate) fn reply<O: DeserializeOwned>(answer: Answer) -> Result<O> {
    match answer {
        Answer::Reply(reply) => serde_json::from_str(reply.get())
            .map_err(|cause| Error::new(Code::BadPayload, format_args!("unexpected reply: {cause}"))),
        Answer::Error(error) => Err(error),
        Answer::Ack(_) | Answer::Activity(_) => {
            Err(Error::new(Code::BadPayload, "the op answers with a stream"))
        }
    }
}

fn lost() -> Error {
    Error::new(Code::Unavailable, "the connection to the server was lost")
}
