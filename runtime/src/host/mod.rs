//! The one actix actor. It hosts an author's actor: builds it, feeds it its mail, and rebuilds it after a panic.

mod contain;
mod deliver;
mod hosted;
pub(crate) mod neighbours;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    rc::Rc,
    sync::Arc,
    time::Instant,
};

use actix::{ActorContext, ActorFutureExt, AsyncContext, Context, WrapFuture};
use futures::{future::LocalBoxFuture, stream::FuturesUnordered};
use mountbus_protocol::{
    Code, Error, Result,
    inbox::{self, RAISE, Raise},
    mounts::ChangeKind,
};
use tokio::sync::oneshot;

pub(crate) use self::hosted::Hosted;
use self::{
    contain::supervise,
    deliver::{Building, Deliver, SharedOp},
};
use crate::{
    Scope,
    cell::Cell,
    lanes::Seat,
    restarts::{Restarts, panic_text},
};

pub(crate) type Factory = Box<dyn Fn(Scope) -> LocalBoxFuture<'static, Result<Rc<dyn Hosted>>> + Send>;

pub(crate) struct Host {
    /// Absent while it starts, while an `async` op holds it exclusively, and while it is lent to its neighbours.
    actor: Option<Rc<dyn Hosted>>,
    /// The `async` ops that share it.
    sharing: Option<Box<FuturesUnordered<SharedOp>>>,
    factory: Factory,
    restarts: Restarts,
    /// Told how the first start went.
    mounted: Option<oneshot::Sender<Result<()>>>,
    // Last, so that the author's values have been dropped by the time anyone hears that the actor is gone.
    _seat: Seat,
    scope: Departure,
}

struct Departure(Scope);

impl Drop for Departure {
    fn drop(&mut self) {
        self.0.cell.gone();
    }
}

impl actix::Actor for Host {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        ctx.spawn(Deliver);
        self.build(ctx);
    }
}

impl Host {
    /// The receiver hears whether the factory succeeded.
    pub fn launch(scope: Scope, seat: Seat, factory: Factory) -> oneshot::Receiver<Result<()>> {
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
        ctx.wait(Building(Box::pin(built)).map(|built, host, ctx| {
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

    fn built(&mut self, built: Result<Rc<dyn Hosted>>, ctx: &mut Context<Self>) {
        match (built, self.mounted.take()) {
            (Ok(actor), mounted) => {
                self.actor = Some(actor);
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

    fn stop(&mut self, ctx: &mut Context<Self>) {
        let Some(mut actor) = self.actor.take() else { return ctx.stop() };
        let cell = self.cell().clone();
        let stopping = async move { _ = supervise(&cell, hosted::alone(&mut actor).on_stop()).await };
        ctx.wait(stopping.into_actor(self).map(|(), _, ctx| ctx.stop()));
    }
}
