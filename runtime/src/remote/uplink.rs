//! A client's end of a link that carries frames both ways.

use std::sync::Arc;

use mountbus_protocol::{Code, Error, MAX_FRAME_BYTES, Mount, Request, Result, mounts};
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::to_raw_value;

use super::{Exchange, Frame, Outbox, offering::Offering, peer::Peer, serving::Serving};
use crate::{Bus, Streamed, cell::Cell, packet::not_json};

/// Room in a frame for all but its payload.
const ENVELOPE_BYTES: usize = 1024;

/// Calls a server's mounts, and offers it mounts of this process. It needs a tokio runtime.
#[derive(Clone)]
pub struct Uplink {
    peer: Peer,
    offered: Arc<Mutex<Vec<(Mount, Bus)>>>,
    left_running: &'static str,
}

impl Uplink {
    /// The transport sends what the outbox yields, and gives the function each frame that arrives. It drops both
    /// when the link is gone. A call of the op `left_running` is not cancelled when its reader leaves.
    pub fn new(
        server: &str,
        left_running: &'static str,
    ) -> (Self, Outbox, impl Fn(&[u8]) + Send + Sync + use<>) {
        let (peer, outbox) = Peer::new(server.into());
        let (uplink, serving) = (
            Self { peer: peer.clone(), offered: Arc::default(), left_running },
            Serving::new(peer, MAX_FRAME_BYTES),
        );
        (uplink.clone(), outbox, move |text: &[u8]| {
            if let Some(request) = Frame::parse(text).filter(|frame| !uplink.peer.take(frame, text.len())) {
                serving.take(request, |to, _| uplink.bus_of(to));
            }
        })
    }

    fn bus_of(&self, to: &str) -> Result<Bus> {
        let (mount, offered) = (Mount::parse(to)?, self.offered.lock());
        let found = offered.iter().find(|(root, _)| mount.is_within(root)).map(|(_, bus)| bus.clone());
        found.ok_or_else(|| Error::new(Code::NoSuchMount, format_args!("{mount} is not offered")))
    }

    /// Completes once the server has stopped answering.
    pub async fn until_silent(&self) {
        self.peer.until_silent(|| Some(mounts::MOUNT.into())).await;
    }

    /// The call is sent at once, in order; dropping the future cancels it.
    pub fn ask<I: Serialize, O: DeserializeOwned + 'static>(
        &self,
        to: &str,
        op: &str,
        input: I,
    ) -> impl Future<Output = Result<O>> + Send + use<I, O> {
        let sent = self.send(to, op, input);
        async move { sent?.output().await?.into_reply() }
    }

    pub fn stream<I: Serialize, A: DeserializeOwned + 'static, T: DeserializeOwned + Send + 'static>(
        &self,
        to: &str,
        op: &str,
        input: I,
    ) -> impl Future<Output = Result<Streamed<A, T>>> + Send + use<I, A, T> {
        let sent = self.send(to, op, input);
        async move { sent?.output().await?.into_stream() }
    }

    fn send(&self, to: &str, op: &str, input: impl Serialize) -> Result<Exchange> {
        let payload = to_raw_value(&input).map_err(not_json)?;
        if payload.get().len() > MAX_FRAME_BYTES - ENVELOPE_BYTES {
            return Err(Request::too_large());
        }
        let exchange = self.peer.call(Frame::request(to, op, &payload))?;
        Ok(if op == self.left_running { exchange.left_running() } else { exchange })
    }

    /// Mounts on the server all that `bus` has at and beneath `root`. The future that is returned keeps the server
    /// in step with what comes and goes there, until the link is lost.
    pub async fn offer(&self, bus: &Bus, root: &Mount) -> Result<impl Future<Output = ()> + Send + use<>> {
        let (describer, within) = (bus.clone(), root.clone());
        let describe = move |cell: &Cell| Some(describer.offer(cell, |op| !op.starts_with('$')));
        let mut offering =
            Offering::new(bus.clone(), self.peer.clone(), move |mount| mount.is_within(&within), describe);
        self.offered.lock().push((root.clone(), bus.clone()));
        if let Err(refusal) = offering.begin().await {
            let mut offered = self.offered.lock();
            let place = offered.iter().rposition(|(other, _)| other == root);
            offered.remove(place.expect("it was added above"));
            return Err(refusal);
        }
        Ok(offering.follow())
    }
}
