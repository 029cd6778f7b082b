//! `GET /ws`: any number of requests at once, one frame to a message.

use std::pin::pin;

use bytes::Bytes;
use futures::{Stream, StreamExt};
use mountbus_protocol::{Answer, Request};
use mountbus_runtime::{Answers, Bus, Code, Error, remote::Link};
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinSet,
};

use super::{
    Shared,
    guard::Admission,
    share::{Held, REQUEST_BYTES, Seat},
    unsent::within_share,
};

/// The subprotocol that is chosen if a client offers any.
pub const PROTOCOL: &str = "mountbus";
pub const UNSENT_FRAMES: usize = 32;
const MAX_OPEN_REQUESTS: usize = 8192;
const LARGE_CALL_BYTES: usize = 256 << 10;

pub trait Framework {
    /// Runs a task as near to the connection as the framework allows.
    fn spawn(tasks: &mut JoinSet<()>, task: impl Future<Output = ()> + Send + 'static);
}

/// The sending half of the socket.
type Peer = mpsc::Sender<Outgoing>;

pub enum Outgoing {
    Frame(Bytes),
    Pong(Bytes),
    Close(u16),
}

pub enum Received {
    Frame(Bytes),
    TooLarge,
    /// The user's share cannot take the rest of a frame.
    NoRoom(Error),
    Ping(Bytes),
    Close,
    Broken,
}

/// As WebSocket numbers them.
enum Closing {
    Normal = 1000,
    Away = 1001,
    Protocol = 1002,
    Policy = 1008,
    TooLarge = 1009,
    TryAgain = 1013,
}

pub async fn serve<F: Framework>(
    shared: &Shared,
    link: Admission,
    peer: Peer,
    messages: impl Stream<Item = Received>,
) {
    let (bus, seat, mut revoked) = (link.bus.clone(), link.seat.clone(), link.into_revocation());
    let closing = tokio::select! {
        biased;
        () = &mut revoked => Closing::Policy,
        closing = converse::<F>(shared, &bus, &seat, &peer, messages) => closing,
    };
    _ = peer.send(Outgoing::Close(closing as u16)).await;
    // The close frame is written before the server hears that the link is gone.
    tokio::task::yield_now().await;
    drop(revoked);
}

async fn converse<F: Framework>(
    shared: &Shared,
    bus: &Bus,
    seat: &Seat,
    peer: &Peer,
    messages: impl Stream<Item = Received>,
) -> Closing {
    // Dropping these when the client leaves cancels its calls. Its turns run on.
    let mut requests = JoinSet::new();
    let (mut stopping, mut messages) = (pin!(shared.stopping.cancelled()), pin!(messages));
    let link = Link::new(bus.clone());
    let mut carrying = pin!(link.carry(|frame| send_call(frame.into(), peer)));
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
        let frame = match message {
            Some(Received::Frame(frame)) => frame,
            Some(Received::TooLarge) => {
                refuse(Request::too_large(), peer).await;
                // It may have been an answer. There is no telling to which call, so all of them have to fail.
                if link.has_actors() {
                    return Closing::TooLarge;
                }
                continue;
            }
            Some(Received::NoRoom(full)) => {
                refuse(full, peer).await;
                return Closing::TryAgain;
            }
            Some(Received::Ping(bytes)) => {
                _ = peer.send(Outgoing::Pong(bytes)).await;
                continue;
            }
            Some(Received::Close) | None => return Closing::Normal,
            Some(Received::Broken) => return Closing::Protocol,
        };
        let mut held = seat.hold();
        let objection = match requests.len() {
            ..MAX_OPEN_REQUESTS => held.resize(frame.len() + REQUEST_BYTES).err(),
            _ => Some(too_many_requests()),
        };
        let is_full = objection.is_some();
        let Some(answers) = link.receive_unless(&frame, || objection) else { continue };
        drop(frame);
        if is_full {
            // Nothing more is read from a client that is itself not reading.
            send(answers, held, peer.clone()).await;
        } else {
            F::spawn(&mut requests, send(answers, held, peer.clone()));
        }
    }
}

/// A large call is written before the next is taken. So a burst waits in the link's own backlog, which refuses calls
/// one by one, and does not fill the share that the client needs to answer them.
async fn send_call(frame: Bytes, peer: &Peer) -> bool {
    struct Watched {
        frame: Bytes,
        _unwritten: oneshot::Sender<()>,
    }

    impl AsRef<[u8]> for Watched {
        fn as_ref(&self) -> &[u8] {
            &self.frame
        }
    }

    if frame.len() <= LARGE_CALL_BYTES {
        return peer.send(Outgoing::Frame(frame)).await.is_ok();
    }
    let (_unwritten, written) = oneshot::channel();
    let is_sent = peer.send(Outgoing::Frame(Bytes::from_owner(Watched { frame, _unwritten }))).await.is_ok();
    _ = written.await;
    is_sent
}

fn too_many_requests() -> Error {
    Error::new(Code::Overloaded, format_args!("this link has {MAX_OPEN_REQUESTS} requests open")).retryable()
}

async fn refuse(error: Error, peer: &Peer) {
    _ = peer.send(Outgoing::Frame(Answer::Error(error).to_json(None).into())).await;
}

async fn send(answers: Answers, request: Held, peer: Peer) {
    let mut frames = within_share(answers, request);
    while let Some(frame) = frames.next().await
        && peer.send(Outgoing::Frame(frame)).await.is_ok()
    {}
}
