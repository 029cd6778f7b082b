//! The other nodes: finding them, and keeping a link to each for as long as it is heard.

use std::{
    borrow::Cow,
    collections::HashMap,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use async_nats::{Message, RequestErrorKind};
use futures::{
    FutureExt, StreamExt,
    future::ready,
    stream::{self, BoxStream},
};
use mountbus_protocol::{Answer, Request};
use serde_json::value::RawValue;
use tokio::{
    sync::mpsc,
    time::{Instant, Interval, MissedTickBehavior, interval, timeout_at},
};
use tokio_util::sync::CancellationToken;

use super::{
    Node,
    channel::Channel,
    conversation::Conversation,
    packet::{Beacon, HEADER_BYTES, Packet},
};
use crate::{
    Caller,
    remote::{Frame, peer::Peer},
};

const BEACON_INTERVAL: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(250);
const MAX_PACKET_BYTES: usize = 256 << 10;

/// Another node's process.
#[derive(Clone)]
pub struct Member {
    pub name: String,
    /// It has a [`Sharing`](super::Sharing).
    pub shares: bool,
    pub(super) peer: Peer,
    /// The patterns that it serves on demand.
    pub(super) factories: Vec<String>,
}

impl Member {
    /// A node that comes back is another `Member`.
    pub fn is_lost(&self) -> bool {
        self.peer.is_lost()
    }

    /// Sends it a shared op's frame, at once. Dropping the answers cancels the call.
    pub fn call(&self, caller: &Caller, request: &Request, only_reads: bool) -> BoxStream<'static, Answer> {
        let frame = Frame {
            caller: Some(Cow::Borrowed(caller)),
            request_id: Some(request.id.clone()),
            deadline_ms: request.deadline_ms,
            ..Frame::request(&request.to, &request.op, request.payload.as_deref().unwrap_or(RawValue::NULL))
        };
        match self.peer.call(frame) {
            Ok(answers) => answers.harmless(only_reads).boxed(),
            Err(refusal) => stream::once(ready(Answer::Error(refusal))).boxed(),
        }
    }
}

struct Known {
    name: String,
    /// The sender's window bounds it.
    messages: mpsc::UnboundedSender<Message>,
    gone: CancellationToken,
}

pub(super) async fn discover(node: Node) {
    let (client, everyone) = (&node.0.client, node.subject("nodes"));
    let (Ok(direct), Ok(beacons)) =
        (client.subscribe(node.subject_of(node.0.id)).await, client.subscribe(everyone.clone()).await)
    else {
        return;
    };
    let beacon = Packet::Beacon(Beacon { node: node.0.name.clone(), shares: node.0.sharing.is_some() })
        .write(node.0.id);
    let (mut messages, mut known) = (stream::select(direct, beacons), HashMap::<u64, Known>::new());
    let (mut beat, mut connection) = (ticks(BEACON_INTERVAL), node.0.problem.clone());
    loop {
        let message = tokio::select! {
            Some(message) = messages.next() => Some(message),
            _ = beat.tick() => None,
            Ok(()) = connection.changed() => None,
        };
        if node.0.leaving.is_cancelled() {
            return;
        }
        let Some(message) = message else {
            known.retain(|_, member| !member.messages.is_closed());
            _ = node.publish(everyone.clone(), beacon.clone()).await;
            continue;
        };
        let Some((id, packet)) = Packet::read(&message.payload).filter(|(id, _)| *id != node.0.id) else {
            continue;
        };
        match (packet, known.get(&id).filter(|member| !member.messages.is_closed())) {
            (Packet::Beacon(theirs), None) => {
                for (&other, namesake) in known.iter().filter(|(_, other)| other.name == theirs.node) {
                    tokio::spawn(forget_if_gone(node.clone(), other, namesake.gone.clone()));
                }
                _ = node.publish(node.subject_of(id), beacon.clone()).await;
                let ((messages, incoming), gone) = (mpsc::unbounded_channel(), CancellationToken::new());
                known.insert(id, Known { name: theirs.node.clone(), messages, gone: gone.clone() });
                node.0.links.spawn(gone.run_until_cancelled_owned(keep_link(
                    node.clone(),
                    id,
                    theirs,
                    incoming,
                )));
                node.0.news.notify_one();
            }
            (Packet::Beacon(_), Some(_)) | (_, None) => {}
            (_, Some(member)) => _ = member.messages.send(message),
        }
    }
}

/// A node that was killed and started again would otherwise be in conflict with its former self for a while.
async fn forget_if_gone(node: Node, id: u64, gone: CancellationToken) {
    let asked = node.0.client.request(node.subject_of(id), <_>::default()).await;
    if asked.is_err_and(|error| error.kind() == RequestErrorKind::NoResponders) {
        gone.cancel();
    }
}

async fn keep_link(node: Node, id: u64, beacon: Beacon, mut messages: mpsc::UnboundedReceiver<Message>) {
    let (subject, mut ticks, mut heard) = (node.subject_of(id), ticks(TICK), Instant::now());
    let (mut channel, mut conversation) = (Channel::new(epoch_after(0)), None::<Conversation>);
    loop {
        let is_leaving = node.0.leaving.is_cancelled();
        let segment_bytes =
            node.0.client.max_payload().min(MAX_PACKET_BYTES).saturating_sub(HEADER_BYTES).max(1);
        while channel.has_room()
            && let Some(Some(frame)) = conversation.as_mut().and_then(|it| it.outbox.next().now_or_never())
        {
            channel.push(frame, segment_bytes);
        }
        let lost_at = heard + node.0.lost_after;
        while let Some(packet) = channel.next_packet() {
            let sending = timeout_at(lost_at, node.publish(subject.clone(), packet.write(node.0.id)));
            let Ok(Ok(())) = sending.await else { return };
        }
        if is_leaving {
            _ = node.publish(subject, Packet::Leaving.write(node.0.id)).await;
            return;
        }
        let outbox = conversation.as_mut().filter(|_| channel.has_room()).map(|it| it.outbox.next());
        let message = tokio::select! {
            Some(message) = messages.recv() => Some(message),
            Some(frame) = futures::future::OptionFuture::from(outbox) => {
                let Some(frame) = frame else { return };
                channel.push(frame, segment_bytes);
                None
            }
            _ = ticks.tick() => {
                channel.tick();
                None
            }
            () = node.0.leaving.cancelled() => None,
        };
        // Before the message is read: this process may have been stopped, and its calls given up meanwhile.
        if Instant::now() >= lost_at {
            return tracing::warn!(
                "node {} has been silent for {:?}, and counts as lost",
                beacon.node,
                node.0.lost_after
            );
        }
        let (header, body) = match message.as_ref().and_then(|message| Packet::read(&message.payload)) {
            Some((_, Packet::Segment(header, body))) => (header, body),
            Some((_, Packet::Leaving)) => return,
            Some((_, Packet::Beacon(_))) | None => continue,
        };
        if header.epoch > channel.epoch {
            // To take up a link in the middle might run its calls twice.
            let epoch = if header.is_opening { header.epoch } else { epoch_after(header.epoch) };
            (channel, conversation) = (Channel::new(epoch), None);
        }
        if header.epoch == channel.epoch {
            heard = Instant::now();
            let conversation = conversation.get_or_insert_with(|| Conversation::begin(&node, id, &beacon));
            channel.receive(header, body, |frame| conversation.receive(frame));
        } else {
            channel.report();
        }
    }
}

/// The clock only makes it likely to be the highest at once. It need not be right.
fn epoch_after(seen: u64) -> u64 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    seen.saturating_add(1).max(now.as_micros() as u64)
}

fn ticks(every: Duration) -> Interval {
    let mut ticks = interval(every);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    ticks
}
