//! One connection that carries many requests at once.

use std::collections::HashMap;

use futures::{SinkExt, StreamExt};
use mountbus_protocol::{Answer, Op, RequestId};
use mountbus_runtime::Result;
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;

use super::{Client, frame, lost, new_id, reply};

const BACKLOG: usize = 256;

/// A cheap handle on a connection, which closes with the last of its clones.
#[derive(Clone)]
pub struct SharedClient(mpsc::Sender<Outgoing>);

/// The answers to one request. While they go unread, so do those of the connection's other requests.
pub struct Exchange(mpsc::Receiver<Answer>);

struct Outgoing {
    id: RequestId,
    frame: Message,
    answers: mpsc::Sender<Answer>,
}

impl Client {
    pub fn share(self) -> SharedClient {
        let (sender, outgoing) = mpsc::channel(BACKLOG);
        tokio::spawn(carry(self, outgoing));
        SharedClient(sender)
    }
}

impl SharedClient {
    /// The caller picks the id, so that it can send a prompt again on another connection.
    pub async fn open(&self, id: RequestId, to: &str, op: &str, payload: impl Serialize) -> Result<Exchange> {
        let (answers, exchange) = mpsc::channel(BACKLOG);
        let frame = frame(&id, to, op, payload)?;
        self.0.send(Outgoing { id, frame, answers }).await.map_err(|_| lost())?;
        Ok(Exchange(exchange))
    }

    pub async fn ask<I: Serialize, O: DeserializeOwned>(
        &self,
        to: &str,
        op: Op<'_, I, O>,
        input: I,
    ) -> Result<O> {
        reply(self.open(new_id(), to, op.name, input).await?.next().await?)
    }

    pub fn is_lost(&self) -> bool {
        self.0.is_closed()
    }

    pub async fn lost(&self) {
        self.0.closed().await;
    }
}

impl Exchange {
    /// Fails if the connection is lost first, or after the last answer.
    pub async fn next(&mut self) -> Result<Answer> {
        self.0.recv().await.ok_or_else(lost)
    }
}

async fn carry(Client(mut socket): Client, mut outgoing: mpsc::Receiver<Outgoing>) {
    let mut open = HashMap::new();
    loop {
        tokio::select! {
            request = outgoing.recv() => {
                let Some(Outgoing { id, frame, answers }) = request else { break };
                open.insert(id, answers);
                if socket.send(frame).await.is_err() {
                    break;
                }
            }
            message = socket.next() => match message {
                Some(Ok(Message::Text(frame))) => deliver(&frame, &mut open).await,
                Some(Ok(_)) => {}
                Some(Err(_)) | None => break,
            },
        }
    }
    // Before the exchanges end, so that their readers can tell why they did.
    outgoing.close();
}

async fn deliver(frame: &str, open: &mut HashMap<RequestId, mpsc::Sender<Answer>>) {
    let Ok((Some(id), answer)) = Answer::parse(frame) else { return };
    let Some(answers) = open.get(&id) else { return };
    let is_last = answer.is_last();
    if answers.send(answer).await.is_err() || is_last {
        open.remove(&id);
    }
}
