//! Every call passes through here: find the mount, check access, then answer it or post it.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use futures::{FutureExt, future::BoxFuture};
use mountbus_protocol::{
    Code, Error, RequestId, Result,
    builtin::{CANCEL, Cancelled, INTROSPECT, PING, SNAPSHOT, SUBSCRIBE, Select},
};
use tokio::sync::oneshot;
use tracing::Span;

use crate::{
    Bus,
    cell::Cell,
    class::Reply,
    mailbox::{Letter, Rejection, Ticket},
    packet::{Output, Packet},
    snapshot,
};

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
    fn reply(value: impl Reply) -> Self {
        Self::Ready(Some(Ok(value.into_output())))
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
            Self::Posted { cell, answer, .. } => {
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
        let mut cell = self.core.registry.find(to)?;
        match op {
            _ if !op.starts_with('$') => {}
            _ if op == PING.name => return Ok(Pending::reply(cell.ping())),
            _ if op == INTROSPECT.name => return Ok(Pending::reply(cell.class.introspect(&cell.mount))),
            _ if op == SNAPSHOT.name => return Ok(Pending::Gathering(snapshot::gather(self, cell))),
            SUBSCRIBE => {
                return cell
                    .events
                    .subscribe(cell.mount.clone(), self.caller.user.clone(), via.request_id())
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
            let index = cell.class.op(op).ok_or_else(|| no_such_op(&cell, op))?;
            self.check_access(&cell, index, via)?;
            match self.post(cell, index, input, via)? {
                Ok(pending) => return Ok(pending),
                Err((closed, returned)) => {
                    cell = self.core.registry.find(to)?;
                    input = returned;
                    if Arc::ptr_eq(&cell, &closed) {
                        return Err(cell.stopped_error().retryable());
                    }
                }
            }
        }
    }

    /// The one access check.
    fn check_access(&self, cell: &Cell, op: usize, via: &Via) -> Result<()> {
        let op = &cell.class.ops[op];
        if op.is_internal() && matches!(via, Via::Link(_)) {
            Err(no_such_op(cell, op.name))
        } else if op.people_only && self.caller.agent.is_some() {
            Err(Error::new(
                Code::Forbidden,
                format_args!("only a person may call `{}` on {}", op.name, cell.mount),
            ))
        } else {
            Ok(())
        }
    }

    /// Gives the cell and the payload back if the mailbox has just closed.
    pub(crate) fn post(
        &self,
        cell: Arc<Cell>,
        op: usize,
        input: Packet,
        via: &Via,
    ) -> Result<Result<Pending, (Arc<Cell>, Packet)>> {
        let (reply, answer) = (!matches!(via, Via::Tell)).then(oneshot::channel).unzip();
        let patience = reply.as_ref().map(|_| self.patience.unwrap_or(cell.class.ops[op].deadline));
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
        let has_own = cell.class.op(CANCEL.name).is_some();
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
}

fn no_such_op(cell: &Cell, op: &str) -> Error {
    let own = cell.class.ops.iter().filter(|op| !op.is_internal()).map(|op| op.name);
    let names: Vec<_> = own.chain([PING.name, INTROSPECT.name, SNAPSHOT.name, SUBSCRIBE]).collect();
    Error::new(
        Code::NoSuchOp,
        format_args!("{} has no op `{op:.80}`; it has {}", cell.mount, names.join(", ")),
    )
}
