//! Every call passes through here: find the mount, check access, then answer it or post it.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use futures::{FutureExt, future::BoxFuture};
use mountbus_protocol::{
    Code, Effect, Error, Mount, RequestId, Result,
    builtin::{CANCEL, Cancelled, INTROSPECT, PING, Pong, SNAPSHOT, SUBSCRIBE, Select, Status},
};
use tokio::{sync::oneshot, time::timeout};
use tracing::Span;

use crate::{
    Bus,
    cell::Cell,
    class::Reply,
    declared::{HANDLER, Resolved},
    host::neighbours,
    mailbox::{Letter, Rejection, Ticket},
    packet::{Output, Packet},
    remote::stand_in,
    snapshot,
};

/// How many of its ops the error for an unknown one names.
const NAMED_OPS: usize = 50;
/// How long a `$` op waits for an actor that it has started.
const START_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(crate) enum Via {
    Ask,
    Tell,
    Link(RequestId),
}

impl Via {
    fn request_id(&self) -> Option<RequestId> {
        match self {
            Self::Link(id) => Some(id.clone()),
            Self::Ask | Self::Tell => None,
        }
    }
}

/// An answer on its way. Dropping it cancels the call.
pub(crate) enum Pending {
    Ready(Option<Result<Output>>),
    Posted { cell: Arc<Cell>, ticket: Ticket, answer: oneshot::Receiver<Result<Output>> },
    Gathering(BoxFuture<'static, Result<Output>>),
}

impl Pending {
    pub fn reply(value: impl Reply) -> Self {
        Self::Ready(Some(Ok(value.into_output())))
    }

    /// The answer still comes, and says how the call ended.
    pub fn cancel(&mut self) {
        match self {
            Self::Ready(_) => {}
            Self::Posted { cell, ticket, .. } => cell.cancel_ticket(*ticket),
            Self::Gathering(_) => *self = Err(Error::new(Code::Cancelled, "the call was cancelled")).into(),
        }
    }
}

impl From<Result<Self>> for Pending {
    fn from(routed: Result<Self>) -> Self {
        routed.unwrap_or_else(|error| Self::Ready(Some(Err(error))))
    }
}

impl Future for Pending {
    type Output = Result<Output>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        match self.get_mut() {
            Self::Ready(answer) => Poll::Ready(answer.take().expect("polled after it was answered")),
            Self::Posted { cell, ticket, answer } => {
                if answer.is_empty() {
                    neighbours::help(cell, *ticket);
                }
                Poll::Ready(ready!(answer.poll_unpin(cx)).unwrap_or_else(|_| Err(cell.stopped_error())))
            }
            Self::Gathering(answer) => answer.poll_unpin(cx),
        }
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let Self::Posted { cell, ticket, answer } = self
            && !answer.is_terminated()
        {
            cell.forget(*ticket);
        }
    }
}

impl Bus {
    pub(crate) fn route(&self, to: &str, op: &str, mut input: Packet, via: &Via) -> Result<Pending> {
        let Some(mut cell) = self.find_for(to, op, via) else {
            return self.route_unmounted(to, op, input, via);
        };
        match op {
            _ if !op.starts_with('$') => {}
            _ if op == PING.name => return Ok(Pending::reply(cell.ping())),
            _ if op == INTROSPECT.name && !cell.is_yet_to_declare() => {
                return Ok(Pending::reply(self.introspect(&cell)));
            }
            _ if op == SNAPSHOT.name => return Ok(Pending::Gathering(snapshot::gather(self, cell))),
            SUBSCRIBE
                if let Some(stand_ins) = cell.class.op(SUBSCRIBE)
                    && self.caller.may(&cell.mount, op, Effect::Read) =>
            {
                return self.post_once(cell, stand_ins, input, via);
            }
            SUBSCRIBE => {
                return cell
                    .events
                    .subscribe(cell.mount.clone(), self.caller.clone(), via.request_id())
                    .map(Pending::reply);
            }
            _ if op == CANCEL.name => {
                let select: Select = input.into_payload()?;
                if let Some(cancelled) = self.cancel(&cell, &select)? {
                    return Ok(Pending::reply(Cancelled { cancelled }));
                }
                input = Packet::new(select);
            }
            _ => {}
        }
        loop {
            let Some(resolved) = cell.resolve(op) else {
                return self.route_once_declared(&cell, op, input, via);
            };
            self.check_access(&cell, &resolved, via)?;
            match self.post(cell, resolved, input, via)? {
                Ok(pending) => return Ok(pending),
                Err((closed, returned)) => {
                    input = returned;
                    cell = match self.find_for(to, op, via) {
                        Some(same) if Arc::ptr_eq(&same, &closed) => return Err(closed.why_closed()),
                        Some(successor) => successor,
                        None => return self.route_unmounted(to, op, input, via),
                    };
                }
            }
        }
    }

    /// The address is not canonical, or a factory serves it, or it is wrong.
    #[cold]
    fn route_unmounted(&self, to: &str, op: &str, input: Packet, via: &Via) -> Result<Pending> {
        let mount = self.parse(to)?;
        let started = self.summon(&mount)?;
        #[cfg(feature = "nats")]
        let started = started.or_else(|| crate::nats::Node::of(&self.core)?.summon(self, &mount));
        // The router answers `$` ops itself, and must not vouch for an actor that its factory goes on to refuse.
        if self.seen(&mount).is_some() && (started.is_none() || !op.starts_with('$')) {
            return self.route(&mount, op, input, via);
        }
        let Some(started) = started else { return Err(self.unknown(&mount)) };
        let patience = self.patience.unwrap_or(START_PATIENCE);
        let started = self.core.run(async move { timeout(patience, started).await.unwrap_or(Ok(())) });
        let (bus, op, by) = (self.clone(), op.to_owned(), via.clone());
        let routed = async move {
            started.await?;
            bus.seen(&mount).ok_or_else(|| bus.unknown(&mount))?;
            bus.route(&mount, &op, input, &by)?.await
        };
        if matches!(via, Via::Tell) {
            drop(self.core.run(routed));
            return Ok(Pending::reply(()));
        }
        Ok(Pending::Gathering(routed.boxed()))
    }

    /// A call to a mount that is yet to declare its ops waits for them.
    #[cold]
    fn route_once_declared(&self, cell: &Cell, op: &str, input: Packet, via: &Via) -> Result<Pending> {
        let Some(handler) = cell.class.op(HANDLER) else { return Err(self.no_such_op(cell, op)) };
        if matches!(via, Via::Tell) || !cell.is_yet_to_declare() {
            // It may have declared them just now.
            return match op == INTROSPECT.name && !cell.is_yet_to_declare() || cell.resolve(op).is_some() {
                true => self.route(&cell.mount, op, input, via),
                false => Err(self.no_such_op(cell, op)),
            };
        }
        let (bus, mount, op, via) = (self.clone(), cell.mount.clone(), op.to_owned(), via.clone());
        let patience = self.patience.unwrap_or(handler.deadline());
        let routed = async move {
            let awaited = mount.clone();
            if !bus.until_declared(move |starting| *starting == awaited, patience).await.is_empty() {
                let message = format!("{mount} is still starting after {patience:.1?}; the call never ran");
                return Err(Error::new(Code::Timeout, message).retryable());
            }
            bus.route(&mount, &op, input, &via)?.await
        };
        Ok(Pending::Gathering(routed.boxed()))
    }

    fn check_access(&self, cell: &Cell, op: &Resolved, via: &Via) -> Result<()> {
        if op.is_internal() && matches!(via, Via::Link(_)) {
            return Err(self.no_such_op(cell, op.name()));
        }
        self.caller.check_call(cell, op)
    }

    /// Code may call an internal op for a caller who does not see its mount.
    #[inline]
    fn find_for(&self, to: &str, op: &str, via: &Via) -> Option<Arc<Cell>> {
        let is_internal = |cell: &Cell| {
            !matches!(via, Via::Link(_))
                && !op.starts_with('$')
                && cell.class.op(op).is_some_and(|op| op.is_internal())
        };
        self.core.registry.get(to).filter(|cell| self.caller.sees(cell) || is_internal(cell))
    }

    pub(crate) fn find(&self, typed: &str) -> Result<Arc<Cell>> {
        let mount = self.parse(typed)?;
        self.summon(&mount)?;
        self.seen(&mount).ok_or_else(|| self.unknown(&mount))
    }

    fn parse(&self, typed: &str) -> Result<Mount> {
        Mount::parse(typed).map_err(|error| self.suggest(error, typed))
    }

    pub(crate) fn seen(&self, canonical: &str) -> Option<Arc<Cell>> {
        self.core.registry.get(canonical).filter(|cell| self.caller.sees(cell))
    }

    /// Posts to this very actor, and not to one that has replaced it.
    pub(crate) fn post_once(
        &self,
        cell: Arc<Cell>,
        op: Resolved,
        input: Packet,
        via: &Via,
    ) -> Result<Pending> {
        self.post(cell, op, input, via)?.map_err(|(closed, _)| closed.stopped_error().retryable())
    }

    /// Gives the cell and the payload back if the mailbox has just closed.
    fn post(
        &self,
        cell: Arc<Cell>,
        op: Resolved,
        input: Packet,
        via: &Via,
    ) -> Result<Result<Pending, (Arc<Cell>, Packet)>> {
        let (reply, answer) = (!matches!(via, Via::Tell)).then(oneshot::channel).unzip();
        let patience = reply.as_ref().map(|_| self.patience.unwrap_or(op.deadline()));
        let (input, patience) = match cell.policy.residence.is_elsewhere() {
            true => stand_in::relay(&op, input, patience)?,
            false => (input, patience),
        };
        let request_id = via.request_id();
        match cell.post(Letter {
            op,
            input,
            caller: self.caller.clone(),
            request_id,
            span: Span::current(),
            reply,
            patience,
        }) {
            Ok(ticket) => {
                Ok(Ok(answer
                    .map_or_else(|| Pending::reply(()), |answer| Pending::Posted { cell, ticket, answer })))
            }
            Err(Rejection::Closed(letter)) => Ok(Err((cell, letter.input))),
            Err(Rejection::Refused(error)) => Err(error),
        }
    }

    /// `None` leaves it to the actor's own `$cancel` op.
    fn cancel(&self, cell: &Cell, select: &Select) -> Result<Option<bool>> {
        let has_own = cell.resolve(CANCEL.name).is_some();
        match &select.request_id {
            Some(id) if select.turn_id.is_none() && select.session_id.is_none() => {
                let cancelled = cell.events.cancel(&self.caller.user, id)?
                    || cell.cancel(&self.caller.user, id, has_own)?;
                Ok((cancelled || !has_own).then_some(cancelled))
            }
            _ if has_own => Ok(None),
            _ => Err(Error::new(
                Code::BadPayload,
                format_args!("`$cancel` on {} takes a `requestId` alone", cell.mount),
            )),
        }
    }

    pub(crate) fn no_such_op(&self, cell: &Cell, op: &str) -> Error {
        // A mount whose ops are missing because it is in trouble should say so.
        if let Pong { status: Status::Starting | Status::Failed | Status::Restarting, detail: Some(trouble) } =
            cell.ping()
            && cell.declares_ops()
        {
            return Error::new(Code::Unavailable, trouble).retryable();
        }
        let ops: Vec<_> = self.callable_ops(cell).take(NAMED_OPS + 1).collect();
        let own = ops.iter().enumerate().map(|(place, op)| if place < NAMED_OPS { op.name() } else { "…" });
        let names: Vec<_> = own.chain([PING.name, INTROSPECT.name, SNAPSHOT.name, SUBSCRIBE]).collect();
        Error::new(
            Code::NoSuchOp,
            format_args!("{} has no op `{op:.80}`; it has {}", cell.mount, names.join(", ")),
        )
    }
}
