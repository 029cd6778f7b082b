//! The actor at the mount of one that lives elsewhere. Being an actor, it has deadlines, counters, `$ping`, `$cancel`
//! and the access check like any other.

use std::{borrow::Cow, future::ready, sync::Arc, time::Duration};

use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, LocalBoxFuture},
    stream,
};
use mountbus_protocol::{
    Answer, Code, Effect, Error, Mount, Result,
    builtin::{SNAPSHOT, SUBSCRIBE},
    mounts::ChangeKind,
    remote::Offer,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Frame, exchange, frame::millis, peer::Peer};
use crate::{
    Actor, Bus, Call, Scope,
    abridge::{Abridged, abridge},
    access::Access,
    cell::{Cell, Residence},
    class::{Class, Handler, OpSpec, Reply, StopHook},
    declared::{DeclaredOp, HANDLER, Resolved},
    packet::{Output, Packet},
    unmount::{Patience, stop},
};

const DEADLINE: Duration = Duration::from_secs(30);
/// Only the far end knows whether a late write ever started, so it gets the time to say.
const WRITE_GRACE: Duration = Duration::from_secs(2);
/// Calls, streams and subscriptions. The actor itself may well take fewer.
const CAPACITY: u32 = 32_768;

/// What a stand-in stands for.
pub(crate) struct Elsewhere {
    pub component_class: String,
    pub description: String,
    pub owner: String,
    pub nodes: Vec<String>,
    pub route: Route,
}

/// The peer that is to take the next call, and the address that the mount has there.
pub(crate) type Route = Box<dyn Fn() -> BoxFuture<'static, Result<(Peer, Mount)>> + Send + Sync>;

pub(crate) fn always(peer: Peer, mount: Mount) -> Route {
    Box::new(move || ready(Ok((peer.clone(), mount.clone()))).boxed())
}

/// A stand-in's payload. Should the call be routed anew, it reads as the caller's own.
#[derive(Serialize)]
#[serde(transparent)]
struct Relayed {
    payload: Box<RawValue>,
    /// A `tell` has none.
    #[serde(skip)]
    patience: Option<Duration>,
}

/// The payload and the patience to post to a stand-in.
#[cold]
pub(crate) fn relay(
    op: &Resolved,
    input: Packet,
    patience: Option<Duration>,
) -> Result<(Packet, Option<Duration>)> {
    let grace = if op.effect() == Effect::Read { Duration::ZERO } else { WRITE_GRACE };
    let relayed = Relayed { payload: input.into_json()?, patience };
    Ok((Packet::new(relayed), patience.map(|patience| patience.saturating_add(grace))))
}

struct StandIn {
    cell: Arc<Cell>,
    unmounted: CancellationToken,
    _when_dropped: DropGuard,
}

const fn spec(name: &'static str) -> OpSpec {
    OpSpec {
        name,
        description: "",
        effect: Effect::Read,
        people_only: false,
        access: Access::Granted,
        deadline: DEADLINE,
        exclusive: false,
        awaits: true,
        takes_call: true,
        schemas: None,
    }
}

impl Actor for StandIn {
    const CLASS: &'static Class = &Class {
        name: "Remote",
        description: "",
        ops: &[spec(HANDLER), spec(SUBSCRIBE), spec(SNAPSHOT.name)],
    };
    const HANDLERS: &'static [Handler<Self>] = &[
        Handler::AsyncRef(Self::forward),
        Handler::AsyncRef(Self::forward),
        Handler::AsyncRef(Self::snapshot),
    ];
    const ON_STOP: Option<StopHook<Self>> = None;
}

impl StandIn {
    fn forward(&self, input: Packet, call: Option<Call>) -> LocalBoxFuture<'_, Result<Output>> {
        Box::pin(self.pass_on(relayed(input), call.expect("its spec asks for the call")))
    }

    fn snapshot(&self, input: Packet, call: Option<Call>) -> LocalBoxFuture<'_, Result<Output>> {
        #[derive(Deserialize)]
        struct Shown {
            state: Option<Value>,
            #[serde(default)]
            abridged: bool,
        }

        Box::pin(async move {
            let relayed = relayed(input);
            let room = Packet::new(relayed.payload.clone()).into_payload()?;
            let Output::Value(shown) =
                self.pass_on(relayed, call.expect("its spec asks for the call")).await?
            else {
                return Err(Error::failed("it answered `$snapshot` with a stream"));
            };
            let Some(Shown { state: Some(state), abridged }) = shown.into_reply()? else {
                return Ok(().into_output());
            };
            let Abridged { json, was_cut } = abridge(&state, room)?;
            Ok(Abridged { json, was_cut: was_cut || abridged }.into_output())
        })
    }

    async fn pass_on(&self, Relayed { payload, patience }: Relayed, call: Call) -> Result<Output> {
        let elsewhere = self.cell.elsewhere().ok_or_else(|| self.cell.stopped_error().retryable())?;
        let (peer, to) = (elsewhere.route)().await?;
        if call.is_cancelled() {
            return Err(Error::new(Code::Cancelled, "the call was cancelled"));
        }
        let request = Frame {
            caller: Some(Cow::Borrowed(call.caller())),
            request_id: call.request_id.clone(),
            deadline_ms: patience.map(millis),
            tell: patience.is_none(),
            ..Frame::request(&to, call.op(), &payload)
        };
        let mut answers = peer.call(request)?.harmless(call.op.effect() == Effect::Read);
        let first = tokio::select! {
            biased;
            first = answers.next() => first,
            () = call.cancelled() => {
                answers.cancel();
                answers.next().await
            }
        };
        if !matches!(first, Some(Answer::Ack(_))) {
            return exchange::output(first, stream::empty());
        }
        // What has arrived is still read after an unmount.
        let (mut unmounted, cell) = (Box::pin(self.unmounted.clone().cancelled_owned()), self.cell.clone());
        let rest = stream::poll_fn(move |cx| match answers.poll_next_unpin(cx) {
            std::task::Poll::Pending => {
                unmounted.poll_unpin(cx).map(|()| Some(Answer::Error(cell.stopped_error())))
            }
            ready => ready,
        });
        exchange::output(first, rest)
    }
}

fn relayed(input: Packet) -> Relayed {
    input.downcast().unwrap_or_else(|_| unreachable!("the router wraps what it posts to a stand-in"))
}

impl Bus {
    /// Mounts a stand-in, whose calls wait until it is told what it stands for. The future says when it has started.
    pub(crate) fn mount_stand_in(
        &self,
        mount: &Mount,
        residence: Residence,
        is_external: bool,
    ) -> Result<(Arc<Cell>, BoxFuture<'static, Result<()>>)> {
        let factory = |Scope { cell, .. }| {
            let unmounted = CancellationToken::new();
            ready(Ok(StandIn { cell, _when_dropped: unmounted.clone().drop_guard(), unmounted }))
        };
        let mounting = self.mount_with(mount, factory).mailbox(CAPACITY).residing(residence);
        let started = if is_external { mounting.external() } else { mounting }.begin()?;
        let cell = self.core.registry.get(mount).filter(|cell| cell.policy.residence == residence);
        Ok((cell.ok_or_else(|| Error::new(Code::AlreadyMounted, format_args!("{mount} is taken")))?, started))
    }

    pub(crate) fn stand_for(
        &self,
        cell: &Cell,
        offer: Offer,
        owner: String,
        nodes: Vec<String>,
        route: Route,
    ) {
        let Offer { component_class, description, ops, trouble } = offer;
        let ops = DeclaredOp::sorted(ops.into_iter().map(|op| {
            let deadline = op.deadline_ms.map_or(DEADLINE, |ms| Duration::from_millis(ms.into()));
            (op.into(), deadline)
        }));
        let elsewhere = Some(Arc::new(Elsewhere { component_class, description, owner, nodes, route }));
        self.amend(cell, |declared| {
            (declared.ops, declared.trouble, declared.elsewhere) = (ops, trouble, elsewhere)
        });
    }

    /// Frees a stand-in's address at once, and lets it drain.
    pub(crate) fn retire(&self, cell: Arc<Cell>) {
        if self.core.registry.remove(&cell) {
            self.core.registry.announce(&cell, ChangeKind::Unmounted);
        }
        self.core.system.arbiter.spawn(async move { stop(&cell, Patience::Brief).await });
    }

    /// Who is behind a mount, if anything is mounted there: a link's user, a node, or with `None` this program itself.
    pub fn owner_of(&self, mount: &Mount) -> Option<Option<String>> {
        let cell = self.core.registry.get(mount)?;
        match cell.policy.residence.is_elsewhere() {
            true => cell.elsewhere().map(|it| Some(it.owner.clone())),
            false => Some(None),
        }
    }
}

impl Cell {
    pub fn elsewhere(&self) -> Option<Arc<Elsewhere>> {
        self.policy
            .residence
            .is_elsewhere()
            .then(|| self.mailbox.lock().declared.as_ref()?.elsewhere.clone())?
    }

    /// Its class and its description.
    pub fn title(&self) -> (String, String) {
        match self.elsewhere() {
            Some(it) if !it.component_class.is_empty() => {
                (it.component_class.clone(), it.description.clone())
            }
            Some(it) => (self.class.name.into(), it.description.clone()),
            None => (self.class.name.into(), self.class.description.into()),
        }
    }
}
