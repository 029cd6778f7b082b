//! `GET /ws`: any number of requests at once, one frame to a message.

use std::pin::pin;

use bytes::Bytes;
use futures::{Stream, StreamExt};
use mountbus_protocol::Request;
use mountbus_runtime::{Answers, Bus, Code, Error, remote::Link};
use tokio::task::JoinSet;

use super::{Shared, guard::Admission};

/// The subprotocol that is chosen if a client offers any.
pub const PROTOCOL: &str = "mountbus";
const MAX_OPEN_REQUESTS: usize = 8192;

/// The sending half of a framework's WebSocket.
pub trait Peer: Clone + Send + 'static {
    /// Returns false once the socket has closed.
    fn text(&mut self, frame: String) -> impl Future<Output = bool> + Send;
    fn pong(&mut self, ping: Bytes) -> impl Future<Output = ()> + Send;
    fn close(self, code: u16) -> impl Future<Output = ()> + Send;
    /// Runs a task as near to the connection as the framework allows.
    fn spawn(tasks: &mut JoinSet<()>, task: impl Future<Output = ()> + Send + 'static);
}

pub enum Received {
    Frame(Bytes),
    TooLarge,
    Ping(Bytes),
    Nothing,
    Close,
    Broken,
}

/// As WebSocket numbers them.
enum Closing {
    Normal = 1000,
    Away = 1001,
    Protocol = 1002,
    Policy = 1008,
}

pub async fn serve(
    shared: &Shared,
    link: Admission,
    mut peer: impl Peer,
    messages: impl Stream<Item = Received>,
) {
    let (bus, mut revoked) = (link.bus.clone(), link.into_revocation());
    let closing = tokio::select! {
        biased;
        () = &mut revoked => Closing::Policy,
        closing = converse(shared, &bus, &mut peer, messages) => closing,
    };
    peer.close(closing as u16).await;
    // The close frame is written before the server hears that the link is gone.
    tokio::task::yield_now().await;
    drop(revoked);
}

async fn converse<P: Peer>(
    shared: &Shared,
    bus: &Bus,
    peer: &mut P,
    messages: impl Stream<Item = Received>,
) -> Closing {
    // Dropping these when the client leaves cancels its calls. Its turns run on.
    let mut requests = JoinSet::new();
    let (mut stopping, mut messages) = (pin!(shared.stopping.cancelled()), pin!(messages));
    let (link, calls) = (Link::new(bus.clone()), peer.clone());
    let mut carrying = pin!(link.carry(move |frame| {
        let mut peer = calls.clone();
        async move { peer.text(frame).await }
    }));
    loop {
        let message = tokio::select! {
            biased;
            Some(_) = requests.join_next() => continue,

            () = &mut stopping => {
                requests.join_all().await;
                return Closing::Away;
            }
            () = &mut carrying => return Closing::Away,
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
            Some(Received::Frame(frame)) => match link.receive_unless(&frame, objection) {
                Some(answers) => answers,
                None => continue,
            },
            Some(Received::TooLarge) => Answers::refusal(None, Request::too_large()),
            Some(Received::Ping(bytes)) => {
                peer.pong(bytes).await;
                continue;
            }
            Some(Received::Nothing) => continue,
            Some(Received::Close) | None => return Closing::Normal,
            Some(Received::Broken) => return Closing::Protocol,
        };
        if is_full {
            // Nothing more is read from a client that is itself not reading.
            send(answers, peer.clone()).await;
        } else {
            P::spawn(&mut requests, send(answers, peer.clone()));
        }
    }
}

async fn send(mut answers: Answers, mut peer: impl Peer) {
    while let Some(frame) = answers.next().await
        && peer.text(frame).await
    {}
}
