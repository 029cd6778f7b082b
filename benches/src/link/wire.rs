//! Frames over `/ws` and `/frames`.

use anyhow::{Context, Result, ensure};
use futures::{
    SinkExt, StreamExt,
    stream::{self, BoxStream},
};
use hyper::header::AUTHORIZATION;
use mountbus::protocol::{Answer, Request, RequestId};
use serde::Serialize;
use tokio::net::TcpStream;
use tokio_tungstenite::{
    WebSocketStream, client_async_with_config,
    tungstenite::{Message, client::IntoClientRequest, protocol::WebSocketConfig},
};
use uuid::Uuid;

use super::Endpoint;
use crate::http::{self, Connection};

/// The library clears its whole buffer before every read, which at the default size would slow the driver.
const READ_BYTES: usize = 8 << 10;

pub enum Wire {
    Socket(Box<WebSocketStream<TcpStream>>),
    Frames(Connection),
}

impl Wire {
    pub async fn socket(Endpoint { address, token }: &Endpoint) -> Result<Self> {
        let mut request = format!("ws://{address}/ws").into_client_request()?;
        request.headers_mut().insert(AUTHORIZATION, format!("Bearer {token}").parse()?);
        let config = WebSocketConfig::default().read_buffer_size(READ_BYTES);
        let (socket, _) =
            client_async_with_config(request, http::connect(*address).await?, Some(config)).await?;
        Ok(Self::Socket(Box::new(socket)))
    }

    pub async fn frames(Endpoint { address, token }: &Endpoint) -> Result<Self> {
        Ok(Self::Frames(Connection::open(*address, Some(token.clone())).await?))
    }

    pub async fn request(
        &mut self,
        to: &str,
        op: &str,
        payload: &impl Serialize,
    ) -> Result<BoxStream<'_, Result<Answer>>> {
        let id = RequestId::from(&*Uuid::new_v4().to_string());
        let payload = Some(serde_json::value::to_raw_value(payload)?);
        let frame = Request { id: id.clone(), to: to.into(), op: op.into(), payload, deadline_ms: None };
        let frame = serde_json::to_string(&frame)?;
        match self {
            Self::Socket(socket) => {
                socket.send(Message::text(frame)).await?;
                Ok(socket.map(move |message| answer_to(&id, message?.to_text()?)).boxed())
            }
            Self::Frames(connection) => {
                let lines = connection.post("/frames", frame).await?;
                let answers = stream::try_unfold((lines, id), async |(mut lines, id)| {
                    let line = lines.next().await?.context("the answers ended early")?;
                    let answer = answer_to(&id, str::from_utf8(&line)?)?;
                    // Reading to the end keeps the connection for the next request.
                    ensure!(
                        !answer.is_last() || lines.next().await?.is_none(),
                        "a frame came after the last"
                    );
                    Ok(Some((answer, (lines, id))))
                });
                Ok(answers.boxed())
            }
        }
    }
}

fn answer_to(request: &RequestId, frame: &str) -> Result<Answer> {
    let (id, answer) = Answer::parse(frame)?;
    ensure!(id.as_ref() == Some(request), "a frame for another request: {frame:.200}");
    Ok(answer)
}
