//! The one actix actor. It hosts an author's actor: builds it, feeds it its mail, and rebuilds it after a panic.

use std::{
    any::Any,
    future::poll_fn,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::{Pin, pin},
    rc::{Rc, Weak},
    sync::Arc,
    task::{self, Poll},
    time::Instant,
};

use actix::{ActorContext, ActorFuture, ActorFutureExt, AsyncContext, Context, WrapFuture};
use futures::{
    StreamExt,
    future::{AbortRegistration, Abortable, LocalBoxFuture},
    stream::FuturesUnordered,
};
use mountbus_protocol::{
    Code, Error, Result,
    inbox::{self, RAISE, Raise},
    mounts::ChangeKind,
};
use tokio::sync::oneshot;

use tracing::Instrument;

use crate::{
    Actor, Call, Scope,
    cell::Cell,
    class::Handler,
    declared::Resolved,
    lanes::Seat,
    mailbox::{Admit, Job, Next, Origin, Ticket},
    neighbours,
    packet::Output,
    restarts::{Restarts, panic_text},
};

/// Calls that one actor answers before others on its thread get their turn.
pub(crate) const BATCH: usize = 128;

const ALONE: &str = "an exclusive op is admitted only when no other holds the actor";

pub(crate) type Factory<A> = Box<dyn Fn(Scope) -> LocalBoxFuture<'static, Result<A>> + Send>;

pub(crate) struct Host<A> {
    /// Absent while it starts, while an `async` op holds it exclusively, and while it is lent to its neighbours.
    actor: Option<Rc<A>>,
    /// The `async` ops that share it.
    sharing: Option<FuturesUnordered<SharedOp<A>>>,
    factory: Factory<A>,
    restarts: Restarts,
    /// Told how the first start went.
    mounted: Option<oneshot::Sender<Result<()>>>,
    // Last, so that the author's values have been dropped by the time anyone hears that the actor is gone.
    _seat: Seat,
    scope: Departure,
}

/// It remembers which actor it ran on, in case that has been rebuilt since.
type SharedOp<A> = LocalBoxFuture<'static, (Weak<A>, Ended)>;

struct Departure(Scope);

impl Drop for Departure {
    fn drop(&mut self) {
        self.0.cell.gone();
    }
}

struct Ended {
    ticket: Ticket,
    op: Resolved,
    outcome: Outcome<Output>,
}

type Outcome<T> = Result<Result<T>, Box<dyn Any + Send>>;

impl<A: Actor> actix::Actor for Host<A> {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        ctx.spawn(Deliver);
        self.build(ctx);
    }
}

impl<A: Actor> Host<A> {
    /// The receiver hears whether the factory succeeded.
    pub fn launch(scope: Scope, seat: Seat, factory: Factory<A>) -> oneshot::Receiver<Result<()>> {
        let (mounted, receiver) = oneshot::channel();
        let (arbiter, scope) = (seat.0.arbiter.clone(), Departure(scope));
        arbiter.spawn_fn(move || {
            let restarts = Restarts::default();
            actix::Actor::start(Self {
                actor: None,
                sharing: None,
                factory,
                restarts,
                mounted: Some(mounted),
                _seat: seat,
                scope,
            });
        });
        receiver
    }

    fn cell(&self) -> &Arc<Cell> {
        &self.scope.0.cell
    }

    fn build(&mut self, ctx: &mut Context<Self>) {
        let (cell, scope) = (
            self.cell().clone(),
            Scope {
                keeps_children: self.scope.0.keeps_children || self.mounted.is_none(),
                ..self.scope.0.clone()
            },
        );
        let give_up = cell.starting();
        let building = catch_unwind(AssertUnwindSafe(|| cell.lane.occupy(|| (self.factory)(scope))));
        let built = async move {
            supervise(&cell, give_up.run_until_cancelled(building?))
                .await
                .map(|built| built.unwrap_or_else(|| Err(cell.stopped_error())))
        };
        ctx.wait(built.into_actor(self).map(|built, host, ctx| {
            let mount = &host.cell().mount;
            let built = built.unwrap_or_else(|panic| {
                Err(Error::new(
                    Code::Panicked,
                    format_args!("{mount} panicked while starting: {}", panic_text(&*panic)),
                ))
            });
            host.built(built, ctx);
        }));
    }

    fn built(&mut self, built: Result<A>, ctx: &mut Context<Self>) {
        match (built, self.mounted.take()) {
            (Ok(actor), mounted) => {
                self.actor = Some(Rc::new(actor));
                self.cell().serving();
                match mounted {
                    Some(mounted) => _ = mounted.send(Ok(())),
                    None => self.scope.0.announce(ChangeKind::Restarted),
                }
            }
            (Err(error), Some(mounted)) => {
                self.cell().fail(error.clone());
                _ = mounted.send(Err(error));
                ctx.stop();
            }
            (Err(error), None) => self.restart(&error, ctx),
        }
    }

    fn restart(&mut self, cause: &Error, ctx: &mut Context<Self>) {
        // What a panic has left behind may well panic again when dropped.
        _ = catch_unwind(AssertUnwindSafe(|| self.actor = None));
        let cell = self.cell().clone();
        if let Some(backoff) = self.restarts.backoff(cell.policy.restarts, Instant::now()) {
            tracing::warn!(mount = %cell.mount, %cause, ?backoff, "restarting");
            cell.backing_off();
            ctx.run_later(backoff, Self::build);
        } else {
            let message = format!(
                "{} has spent its restarts, and stays down until it is replaced: {cause}",
                cell.mount
            );
            tracing::error!("{message}");
            let escalation = Raise {
                title: format!("{} keeps failing, and is down", cell.mount),
                detail: message.clone(),
                source: Some(cell.mount.clone()),
                key: Some(cell.mount.to_string()),
                ..Raise::default()
            };
            // A runtime without the system actors has no inbox.
            _ = self.scope.0.bus.with_caller(<_>::default()).tell(inbox::MOUNT, RAISE.name, escalation);
            cell.fail(Error::new(Code::Unavailable, message));
            self.scope.0.bus.core.registry.review_starting(&cell);
            self.scope.0.announce(ChangeKind::Failed);
        }
    }

    fn run(&mut self, job: Job, ctx: &mut Context<Self>) {
        let actor = self.actor.as_mut().expect("nothing is admitted without an actor");
        let (scope, ticket, op) = (&self.scope.0, job.ticket, job.op.clone());
        if !op.spec.awaits {
            let outcome = run_plain(scope, actor, job);
            return self.end(Ended { ticket, op, outcome }, true, ctx);
        }
        let Job { input, span, aborted, origin, .. } = job;
        let (cell, call, abort) =
            (scope.cell.clone(), call(scope, &op, origin), aborted.expect("an `async` op can be aborted"));
        match A::HANDLERS[usize::from(op.index)] {
            Handler::Ref(_) | Handler::Mut(_) => unreachable!("it awaits"),
            Handler::AsyncRef(handle) => {
                let actor = actor.clone();
                let running = async move {
                    let outcome = supervise_op(&cell, abort, handle(&actor, input, call)).await;
                    (Rc::downgrade(&actor), Ended { ticket, op, outcome })
                };
                self.sharing.get_or_insert_default().push(Box::pin(running.instrument(span)));
            }
            Handler::AsyncMut(handle) => {
                let mut actor = self.actor.take().and_then(Rc::into_inner).expect(ALONE);
                let running = async move {
                    let outcome = supervise_op(&cell, abort, handle(&mut actor, input, call)).await;
                    (actor, outcome)
                };
                ctx.wait(running.instrument(span).into_actor(self).map(
                    move |(actor, outcome), host, ctx| {
                        host.actor = Some(Rc::new(actor));
                        host.end(Ended { ticket, op, outcome }, true, ctx);
                    },
                ));
            }
        }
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
                        self.actor.as_ref().is_some_and(|actor| Rc::as_ptr(actor) == ran_on.as_ptr());
                    self.end(ended, current, ctx);
                }
                Some(Poll::Pending) => return true,
                Some(Poll::Ready(None)) | None => return false,
            }
        }
    }

    fn stop(&mut self, ctx: &mut Context<Self>) {
        let (Some(hook), Some(mut actor)) = (A::ON_STOP, self.actor.take().and_then(Rc::into_inner)) else {
            return ctx.stop();
        };
        let cell = self.cell().clone();
        let stopping = async move { _ = supervise(&cell, hook(&mut actor)).await };
        ctx.wait(stopping.into_actor(self).map(|(), _, ctx| ctx.stop()));
    }
}

/// Takes calls from the mailbox for as long as the actor lives.
struct Deliver;

impl<A: Actor> ActorFuture<Host<A>> for Deliver {
    type Output = ();

    fn poll(
        self: Pin<&mut Self>,
        host: &mut Host<A>,
        ctx: &mut Context<Host<A>>,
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

/// Runs a handler that does not await.
pub(crate) fn run_plain<A: Actor>(scope: &Scope, actor: &mut Rc<A>, job: Job) -> Outcome<Output> {
    let Job { op, input, span, origin, .. } = job;
    let (call, _entered) = (call(scope, &op, origin), span.enter());
    contain(&scope.cell, || match A::HANDLERS[usize::from(op.index)] {
        Handler::Ref(handle) => handle(actor, input, call),
        Handler::Mut(handle) => handle(Rc::get_mut(actor).expect(ALONE), input, call),
        Handler::AsyncRef(_) | Handler::AsyncMut(_) => unreachable!("it does not await"),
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

pub(crate) fn panicked(cell: &Cell, op: &Resolved, panic: &(dyn Any + Send)) -> Error {
    Error::new(
        Code::Panicked,
        format_args!("{} panicked in `{}`: {}", cell.mount, op.name(), panic_text(panic)),
    )
}

/// Runs an author's code, and catches its panic.
fn contain<T>(cell: &Cell, code: impl FnOnce() -> T) -> std::thread::Result<T> {
    cell.lane.occupy(|| catch_unwind(AssertUnwindSafe(code)))
}

/// Polls an author's future until it ends or panics.
async fn supervise<F: Future>(cell: &Cell, future: F) -> std::thread::Result<F::Output> {
    let mut future = pin!(future);
    poll_fn(|cx| {
        contain(cell, || future.as_mut().poll(cx))
            .map_or_else(|panic| Poll::Ready(Err(panic)), |poll| poll.map(Ok))
    })
    .await
}

async fn supervise_op(
    cell: &Cell,
    aborted: AbortRegistration,
    op: LocalBoxFuture<'_, Result<Output>>,
) -> Outcome<Output> {
    let dropped =
        |_| Err(Error::new(Code::Cancelled, "the handler was dropped: cancelled, or past its deadline"));
    Ok(supervise(cell, Abortable::new(op, aborted)).await?.unwrap_or_else(dropped))
}
