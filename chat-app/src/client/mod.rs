//! Clients of `/ws`. They need a tokio runtime.

mod remote;
mod socket;

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use futures::{SinkExt, StreamExt, future::pending};
use mountbus_protocol::{Answer, MAX_FRAME_BYTES, Op, Request, RequestId};
use mountbus_runtime::{Code, Error, Result};
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;
use uuid::Uuid;

pub use self::remote::Remote;
use self::socket::Socket;
use crate::Announcement;

const BACKLOG: usize = 256;

/// One connection, for a program that shows frames or picks their ids. It is a cheap handle, which closes with its last
/// clone and never connects again. To call and offer mounts, a [`Remote`] is simpler.
#[derive(Clone)]
pub struct Client(mpsc::Sender<Outgoing>, Farewell);

/// Why the server has closed the connection, if it has said.
#[derive(Clone, Default)]
struct Farewell(Arc<OnceLock<Error>>);

/// The answers to one request. While they go unread, so do those of the connection's other requests.
pub struct Exchange {
    pub id: RequestId,
    answers: mpsc::Receiver<Answer>,
    farewell: Farewell,
}

/// Where the answers to each open request go.
type Open = Mutex<HashMap<RequestId, mpsc::Sender<Answer>>>;

struct Outgoing {
    id: RequestId,
    frame: String,
    answers: mpsc::Sender<Answer>,
}

impl Client {
    pub async fn connect(server: &Announcement) -> Result<Self> {
        let ((sender, outgoing), farewell) = (mpsc::channel(BACKLOG), Farewell::default());
        tokio::spawn(carry(socket::open(&server.url, &server.token).await?, outgoing, farewell.clone()));
        Ok(Self(sender, farewell))
    }

    pub async fn ask<I: Serialize, O: DeserializeOwned>(
        &self,
        to: &str,
        op: Op<'_, I, O>,
        input: I,
    ) -> Result<O> {
        reply(self.first_answer(to, op.name, payload(input)?).await?)
    }

    pub async fn send(&self, to: &str, op: &str, input: impl Serialize) -> Result<Exchange> {
        self.open(new_id(), to, op, input).await
    }

    /// The caller picks the id, so that it can send a prompt again on another connection.
    pub async fn open(&self, id: RequestId, to: &str, op: &str, input: impl Serialize) -> Result<Exchange> {
        self.post(id, to, op, payload(input)?).await
    }

    pub fn is_lost(&self) -> bool {
        self.0.is_closed()
    }

    pub async fn lost(&self) {
        self.0.closed().await;
    }

    /// The part of `ask` that is compiled once, and not for each op's types.
    async fn first_answer(&self, to: &str, op: &str, payload: Box<RawValue>) -> Result<Answer> {
        self.post(new_id(), to, op, payload).await?.next().await
    }

    async fn post(&self, id: RequestId, to: &str, op: &str, payload: Box<RawValue>) -> Result<Exchange> {
        let request = Request {
            id: id.clone(),
            to: to.into(),
            op: op.into(),
            payload: Some(payload),
            deadline_ms: None,
        };
        let frame = serde_json::to_string(&request).map_err(Error::failed)?;
        if frame.len() > MAX_FRAME_BYTES {
            return Err(Request::too_large());
        }
        let (sender, answers) = mpsc::channel(BACKLOG);
        self.0.send(Outgoing { id: request.id, frame, answers: sender }).await.map_err(|_| self.1.error())?;
        Ok(Exchange { id, answers, farewell: self.1.clone() })
    }
}

impl Exchange {
    /// Fails if the connection is lost first, or after the last answer.
    pub async fn next(&mut self) -> Result<Answer> {
        self.answers.recv().await.ok_or_else(|| self.farewell.error())
    }
}

impl Farewell {
    /// It is never `retryable`, since the request may have run.
    fn error(&self) -> Error {
        match self.0.get() {
            Some(why) => {
                Error::new(why.code, format_args!("the server closed the connection: {}", why.message))
            }
            None => Error::new(Code::Unavailable, "the connection to the server was lost"),
        }
    }
}

/// It reads while it writes, because a server takes no more from a client that is not reading.
async fn carry(socket: Socket, mut outgoing: mpsc::Receiver<Outgoing>, farewell: Farewell) {
    let ((mut sink, mut messages), open) = (socket.split(), Open::default());
    let writing = async {
        while let Some(Outgoing { id, frame, answers }) = outgoing.recv().await {
            open.lock().insert(id, answers);
            if sink.send(Message::text(frame)).await.is_err() {
                // The server may have said why before it closed, so the reading is left to end.
                pending::<()>().await;
            }
        }
    };
    let reading = async {
        while let Some(Ok(message)) = messages.next().await {
            if let Message::Text(frame) = message {
                deliver(&frame, &open, &farewell).await;
            }
        }
    };
    tokio::select! {
        () = writing => {}
        () = reading => {}
    }
    // Before the exchanges end, so that their readers can tell why they did.
    outgoing.close();
}

async fn deliver(frame: &str, open: &Open, farewell: &Farewell) {
    let (id, answer) = match Answer::parse(frame) {
        Ok((Some(id), answer)) => (id, answer),
        Ok((None, Answer::Error(full))) if full.code == Code::Overloaded => {
            return drop(farewell.0.set(full));
        }
        _ => return,
    };
    let Some(answers) = open.lock().get(&id).cloned() else { return };
    let is_last = answer.is_last();
    if answers.send(answer).await.is_err() || is_last {
        open.lock().remove(&id);
    }
}

fn payload(input: impl Serialize) -> Result<Box<RawValue>> {
    to_raw_value(&input).map_err(Error::failed)
}

/// A request id that no other client has.
pub fn new_id() -> RequestId {
    RequestId::from(&*Uuid::new_v4().simple().to_string())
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
