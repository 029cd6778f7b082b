//! Takes calls from the mailbox and runs them, for as long as the actor lives.

use std::{
    pin::Pin,
    rc::{Rc, Weak},
    task::{self, Poll},
    thread,
};

use actix::{ActorFuture, ActorFutureExt, AsyncContext, Context, WrapFuture};
use futures::{StreamExt, future::LocalBoxFuture};
use mountbus_protocol::Result;
use tracing::Instrument;

use super::{
    Host,
    contain::{Outcome, contain, panicked, supervise_op},
    hosted::{Hosted, alone},
    neighbours,
};
use crate::{
    Call, Scope,
    declared::Resolved,
    mailbox::{Admit, Job, Next, Origin, Ticket},
};

/// Calls that one actor answers before others on its thread get their turn.
pub const BATCH: usize = 128;

/// It remembers which actor it ran on, in case that has been rebuilt since.
pub type SharedOp = LocalBoxFuture<'static, (Weak<dyn Hosted>, Ended)>;

pub struct Ended {
    ticket: Ticket,
    op: Resolved,
    outcome: Outcome,
}

pub struct Deliver;

impl ActorFuture<Host> for Deliver {
    type Output = ();

    fn poll(
        self: Pin<&mut Self>,
        host: &mut Host,
        ctx: &mut Context<Host>,
        cx: &mut task::Context<'_>,
    ) -> Poll<()> {
        if host.actor.is_none()
            && let Some(loan) = neighbours::take_back(host.cell())
        {
            host.actor = Some(loan.actor);
            loan.crash.iter().for_each(|cause| host.restart(cause, ctx));
        }
        for _ in 0..BATCH {
            if ctx.waiting() {
                return Poll::Pending;
            }
            let shared = host.poll_sharing(ctx, cx);
            let admit = match host.actor {
                None => Admit::Nothing,
                Some(_) if shared => Admit::Shared,
                Some(_) => Admit::Anything,
            };
            match host.cell().next(admit, cx.waker()) {
                Next::Job(job) => host.run(job, ctx),
                Next::Drained if !shared => {
                    host.stop(ctx);
                    return Poll::Ready(());
                }
                Next::Lend => {
                    host.actor.take().into_iter().for_each(|actor| neighbours::lend(&host.scope.0, actor));
                    return Poll::Pending;
                }
                Next::Drained | Next::Wait => return Poll::Pending,
            }
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }
}

/// A factory at work. The ops that share the actor before it go on meanwhile, since they may hold what it needs.
pub struct Building(pub LocalBoxFuture<'static, thread::Result<Result<Rc<dyn Hosted>>>>);

impl ActorFuture<Host> for Building {
    type Output = thread::Result<Result<Rc<dyn Hosted>>>;

    fn poll(
        mut self: Pin<&mut Self>,
        host: &mut Host,
        ctx: &mut Context<Host>,
        cx: &mut task::Context<'_>,
    ) -> Poll<Self::Output> {
        host.poll_sharing(ctx, cx);
        self.0.as_mut().poll(cx)
    }
}

impl Host {
    fn run(&mut self, job: Job, ctx: &mut Context<Self>) {
        const ADMITTED: &str = "nothing is admitted without an actor";
        let (scope, ticket, op) = (&self.scope.0, job.ticket, job.op.clone());
        if !op.spec.awaits {
            let outcome = run_plain(scope, self.actor.as_mut().expect(ADMITTED), job);
            return self.end(Ended { ticket, op, outcome }, true, ctx);
        }
        let Job { input, span, aborted, origin, .. } = job;
        let (cell, call, abort) =
            (scope.cell.clone(), call(scope, &op, origin), aborted.expect("an `async` op can be aborted"));
        if !op.spec.exclusive {
            let actor = self.actor.clone().expect(ADMITTED);
            let running = async move {
                let outcome = supervise_op(&cell, abort, actor.begin(op.index, input, call)).await;
                let ran_on = Rc::downgrade(&actor);
                // After another op's panic, this may be the last to hold what that has left behind.
                _ = contain(&cell, || drop(actor));
                (ran_on, Ended { ticket, op, outcome })
            };
            return self.sharing.get_or_insert_default().push(Box::pin(running.instrument(span)));
        }
        let (mut actor, index) = (self.actor.take().expect(ADMITTED), op.index);
        let running = async move {
            let outcome = supervise_op(&cell, abort, alone(&mut actor).begin_mut(index, input, call)).await;
            (actor, outcome)
        };
        ctx.wait(running.instrument(span).into_actor(self).map(move |(actor, outcome), host, ctx| {
            host.actor = Some(actor);
            host.end(Ended { ticket, op, outcome }, true, ctx);
        }));
    }

    fn end(&mut self, Ended { ticket, op, outcome }: Ended, on_current_actor: bool, ctx: &mut Context<Self>) {
        let outcome = outcome.unwrap_or_else(|panic| {
            let error = panicked(self.cell(), &op, &*panic);
            if on_current_actor {
                self.restart(&error, ctx);
            }
            Err(error)
        });
        self.cell().finish(ticket, outcome);
    }

    /// Polls the ops that share the actor. Returns whether any is still running.
    fn poll_sharing(&mut self, ctx: &mut Context<Self>, cx: &mut task::Context<'_>) -> bool {
        loop {
            match self.sharing.as_mut().map(|sharing| sharing.poll_next_unpin(cx)) {
                Some(Poll::Ready(Some((ran_on, ended)))) => {
                    let current =
                        self.actor.as_ref().is_some_and(|actor| ran_on.ptr_eq(&Rc::downgrade(actor)));
                    self.end(ended, current, ctx);
                }
                Some(Poll::Pending) => return true,
                Some(Poll::Ready(None)) | None => return false,
            }
        }
    }
}

/// Runs a handler that does not await.
pub fn run_plain(scope: &Scope, actor: &mut Rc<dyn Hosted>, job: Job) -> Outcome {
    let Job { op, input, span, origin, .. } = job;
    let (call, _entered) = (call(scope, &op, origin), span.enter());
    contain(&scope.cell, || match op.spec.exclusive {
        true => alone(actor).call_mut(op.index, input, call),
        false => actor.call(op.index, input, call),
    })
}

fn call(scope: &Scope, op: &Resolved, origin: Option<Origin>) -> Option<Call> {
    origin.map(|(caller, request_id, cancel)| Call {
        bus: scope.bus.with_shared_caller(caller),
        op: op.clone(),
        request_id,
        cancel,
    })
}
