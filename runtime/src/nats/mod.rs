//! A cluster on NATS. Each pair of nodes has a link like a client's, over which each offers the other its mounts.
//!
//! | Subject | Carries |
//! |---|---|
//! | `NAME.nodes` | Each node's beacon |
//! | `NAME.node.ID` | The packets of one process's links |
//! | `NAME.pool.MOUNT` | "Who takes this call?", to the queue group of a stateless mount |

mod channel;
mod connection;
mod conversation;
mod directory;
mod exports;
mod factories;
mod member;
mod packet;
mod pool;

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, RandomState},
    sync::Arc,
    time::Duration,
};

use futures::stream::BoxStream;
use mountbus_protocol::{Answer, Code, Error, Mount, Pattern, Request, Result};
use parking_lot::Mutex;
use tokio::{
    sync::{oneshot, watch},
    time::timeout,
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::{connection::Server, member::Member};
use self::{directory::Directory, exports::Exports};
use crate::{Answers, Bus, cell::Cell, registry::shutting_down, runtime::Core};

/// The name under `nodes` of whichever node is free.
pub const ANY: &str = "any";
/// How long joining waits for NATS, and leaving for its last words to be sent.
const PATIENCE: Duration = Duration::from_secs(2);
/// Joining is over once the other nodes have had nothing new to offer for this long.
const QUIET: Duration = Duration::from_millis(200);

pub struct Options {
    pub server: Server,
    /// The first token of every subject.
    pub cluster: String,
    pub node: String,
    pub export: Vec<Pattern>,
    /// Mounts to treat as if they had declared themselves stateless.
    pub stateless: Vec<Pattern>,
    pub lost_after: Duration,
    pub sharing: Option<Arc<dyn Sharing>>,
}

/// Lets a mount that every node has answer for them all. It is for the nodes' links only, and is in no tree.
pub trait Sharing: Send + Sync {
    /// Whether another node may call this op here.
    fn shares(&self, to: &str, op: &str) -> bool;
    /// Answers a shared op's frame from a client, in place of the router.
    fn answer(self: Arc<Self>, node: Node, bus: Bus, request: Request) -> BoxStream<'static, Answer>;
}

/// This runtime, as a member of its cluster. It stays one until it shuts down.
#[derive(Clone)]
pub struct Node(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    /// Of this process, so that two of one name never share a link.
    id: u64,
    name: String,
    cluster: String,
    bus: Bus,
    client: async_nats::Client,
    exports: Exports,
    lost_after: Duration,
    sharing: Option<Arc<dyn Sharing>>,
    /// Why NATS is out of reach.
    problem: watch::Receiver<Option<String>>,
    members: watch::Sender<BTreeMap<u64, Member>>,
    directory: Mutex<Directory>,
    news: tokio::sync::Notify,
    leaving: CancellationToken,
    links: TaskTracker,
}

impl Bus {
    /// Joins a cluster, and returns once its mounts have arrived. If NATS is out of reach, that is after two seconds,
    /// and the node keeps trying.
    pub async fn join(&self, options: Options) -> Result<Node> {
        let (bus, (joined, outcome)) = (self.clone(), oneshot::channel());
        self.core
            .lanes
            .links()?
            .arbiter
            .spawn(async move { _ = joined.send(Node::start(bus, options).await) });
        outcome.await.unwrap_or_else(|_| Err(shutting_down()))
    }
}

impl Node {
    async fn start(bus: Bus, options: Options) -> Result<Self> {
        let Options { server, cluster, node: name, export, stateless, lost_after, sharing } = options;
        let (client, problem) = server.connect(&name).await?;
        let node = Self(Arc::new(Shared {
            id: RandomState::new().hash_one(std::process::id()),
            name,
            cluster,
            bus,
            client,
            exports: Exports { patterns: export, stateless },
            lost_after,
            sharing,
            problem,
            members: <_>::default(),
            directory: <_>::default(),
            news: <_>::default(),
            leaving: <_>::default(),
            links: <_>::default(),
        }));
        let joined = node.0.bus.core.node.set(Arc::downgrade(&node.0));
        joined.map_err(|_| Error::new(Code::Busy, "this runtime is in a cluster already"))?;
        tokio::spawn(member::discover(node.clone()));
        tokio::spawn(conversation::with_itself(node.clone()));
        tokio::spawn(directory::follow_local_mounts(node.clone()));
        tokio::spawn(pool::volunteer(node.clone()));
        let settled = async {
            _ = node.0.problem.clone().wait_for(Option::is_none).await;
            while timeout(QUIET, node.0.news.notified()).await.is_ok() {}
        };
        _ = timeout(PATIENCE, settled).await;
        Ok(node)
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Why NATS is out of reach, if it is.
    pub fn problem(&self) -> Option<String> {
        self.0.problem.borrow().clone()
    }

    /// The other nodes that are up, by the id of their process.
    pub fn members(&self) -> watch::Receiver<BTreeMap<u64, Member>> {
        self.0.members.subscribe()
    }

    /// This node's own answers to a frame, shared or not.
    pub fn answer_here(bus: &Bus, request: Request) -> Answers {
        bus.answer_here(request)
    }

    pub(crate) fn of(core: &Core) -> Option<Self> {
        core.node.get()?.upgrade().map(Self)
    }

    pub(crate) fn exports(&self, cell: &Cell) -> bool {
        self.0.exports.has(cell)
    }

    /// Who answers this frame, if the router does not.
    pub(crate) fn sharing_of(&self, request: &Request) -> Option<Arc<dyn Sharing>> {
        let sharing = self.0.sharing.as_ref()?;
        sharing.shares(&Mount::parse(&request.to).ok()?, &request.op).then(|| sharing.clone())
    }

    /// Sends what is left, and tells the others, so that they need not wait to find out.
    pub(crate) async fn leave(&self) {
        self.0.leaving.cancel();
        self.0.links.close();
        let sent = async {
            self.0.links.wait().await;
            _ = self.0.client.flush().await;
        };
        if self.problem().is_none() {
            _ = timeout(PATIENCE, sent).await;
        }
    }

    fn subject(&self, rest: impl std::fmt::Display) -> async_nats::Subject {
        format!("{}.{rest}", self.0.cluster).into()
    }

    fn subject_of(&self, process: u64) -> async_nats::Subject {
        self.subject(format_args!("node.{process:016x}"))
    }

    /// While there is no connection, a message is lost like any other.
    async fn publish(
        &self,
        subject: async_nats::Subject,
        message: Vec<u8>,
    ) -> Result<(), async_nats::PublishError> {
        if self.0.client.connection_state() != async_nats::connection::State::Connected {
            return Ok(());
        }
        self.0.client.publish(subject, message.into()).await
    }
}
