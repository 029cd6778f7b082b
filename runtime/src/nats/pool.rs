//! A stateless mount's workers are a queue group. NATS picks one, and the call then goes over the link to that one. So
//! asking again is harmless, and a worker that has stopped is sent nothing.

use std::{collections::HashMap, sync::Arc, time::Duration};

use async_nats::Request;
use futures::{FutureExt, StreamExt};
use mountbus_protocol::{Code, Error, Mount, builtin::Status};
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use super::Node;
use crate::remote::{peer::Peer, stand_in::Route};

const PICK_PATIENCE: Duration = Duration::from_millis(500);
const PAUSE: Duration = Duration::from_millis(10);

pub(super) fn route(node: &Node, mount: &Mount, workers: HashMap<u64, Peer>) -> Route {
    // Weak, because a stand-in is kept by the node's own runtime.
    let (weak, pool) = (Arc::downgrade(&node.0), Arc::new((subject(node, mount), mount.clone(), workers)));
    let patience = node.0.lost_after;
    Box::new(move || {
        let (node, pool) = (weak.upgrade(), pool.clone());
        async move {
            let ((subject, mount, workers), give_up) = (&*pool, Instant::now() + patience);
            while let Some(node) = node.as_ref().filter(|_| Instant::now() < give_up) {
                let picking = Request::new().timeout(Some(PICK_PATIENCE));
                let picked = node.client.send_request(subject.clone(), picking).await.ok();
                let id =
                    picked.and_then(|picked| picked.payload.first_chunk().copied().map(u64::from_be_bytes));
                match id.and_then(|id| workers.get(&id)) {
                    Some(peer) => return Ok((peer.clone(), mount.clone())),
                    None => sleep(PAUSE).await,
                }
            }
            let message = format_args!("no node took a call to {mount}; the call never ran");
            Err(Error::new(Code::Unavailable, message).retryable())
        }
        .boxed()
    })
}

/// Keeps this node in the queue group of each stateless mount that it exports, while that mount is well.
pub(super) async fn volunteer(node: Node) {
    let (registry, watcher) = (&node.0.bus.core.registry, node.clone());
    let (watch, mut groups) = (registry.watch(move |mount| watcher.0.exports.names(mount)), HashMap::new());
    loop {
        let mount = watch.next().await;
        let can_work = registry.get(&mount).is_some_and(|cell| {
            node.exports(&cell)
                && node.0.exports.is_stateless(&cell)
                && matches!(cell.ping().status, Status::Ok | Status::Stuck)
        });
        if can_work {
            let join = || AbortOnDropHandle::new(tokio::spawn(answer_picks(node.clone(), mount.clone())));
            groups.entry(mount.clone()).or_insert_with(join);
        } else {
            groups.remove(&mount);
        }
    }
}

async fn answer_picks(node: Node, mount: Mount) {
    let Ok(mut picks) = node.0.client.queue_subscribe(subject(&node, &mount), "workers".into()).await else {
        return;
    };
    while let Some(pick) = picks.next().await {
        if let Some(asker) = pick.reply {
            _ = node.publish(asker, node.0.id.to_be_bytes().into()).await;
        }
    }
}

fn subject(node: &Node, mount: &Mount) -> async_nats::Subject {
    node.subject(format_args!("pool.{mount}"))
}
