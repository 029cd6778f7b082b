//! Putting an actor at a mount.

use std::{rc::Rc, sync::Arc, time::Duration};

use futures::{
    FutureExt, TryFutureExt,
    future::{BoxFuture, ready},
};
use mountbus_protocol::{Code, Error, Mount, Result, UserId, mounts::ChangeKind};

use crate::{
    Actor, Bus, Scope,
    cell::{Cell, Policy, Residence},
    class::Class,
    host::{Factory, Host, Hosted},
    lanes::Seat,
    unmount::{Patience, stop},
};

/// A mount about to be made. Awaiting it returns once the factory has succeeded; calls that arrive sooner wait.
#[must_use = "nothing is mounted until this is awaited"]
pub struct Mounting {
    bus: Bus,
    mount: Result<Mount>,
    class: &'static Class,
    factory: Factory,
    policy: Policy,
    beside: Option<String>,
    private_to: Option<Box<UserId>>,
    if_taken: IfTaken,
}

#[derive(PartialEq)]
enum IfTaken {
    Refuse,
    Keep,
    Replace,
}

impl Bus {
    /// Mounts an actor. The factory runs on the actor's own thread, now and after each panic.
    pub fn mount<A: Actor>(&self, at: &str, factory: impl Fn() -> A + Send + 'static) -> Mounting {
        self.mount_with(at, move |_| ready(Ok(factory())))
    }

    /// Mounts an actor whose factory awaits, can fail, or needs its [`Scope`].
    pub fn mount_with<A: Actor, F>(&self, at: &str, factory: impl Fn(Scope) -> F + Send + 'static) -> Mounting
    where
        F: Future<Output = Result<A>> + 'static,
    {
        Mounting {
            bus: self.with_shared_caller(self.caller.clone()),
            mount: Mount::parse(at),
            class: A::CLASS,
            factory: Box::new(move |scope| {
                Box::pin(factory(scope).map_ok(|actor| Rc::new(actor) as Rc<dyn Hosted>))
            }),
            policy: Policy::default(),
            beside: None,
            private_to: None,
            if_taken: IfTaken::Refuse,
        }
    }
}

impl Mounting {
    /// How many calls and open streams it may hold before it answers `overloaded`. The default is 1,024.
    pub fn mailbox(mut self, capacity: u32) -> Self {
        self.policy.capacity = capacity;
        self
    }

    /// How many restarts a minute it is allowed before it stays down. The default is 10.
    pub fn restarts(mut self, per_minute: u32) -> Self {
        self.policy.restarts = per_minute;
        self
    }

    /// How old an unanswered call is when `$ping` says `stuck`. The default is 3 seconds.
    pub fn stuck_after(mut self, age: Duration) -> Self {
        self.policy.stuck_after_ms = age.as_millis().try_into().unwrap_or(u32::MAX);
        self
    }

    /// Says that its ops send their arguments out of this process, so that even a `read` can leak.
    pub fn external(mut self) -> Self {
        self.policy.external = true;
        self
    }

    /// To any other user, the owner included, nothing is mounted there.
    pub fn private_to(mut self, user: &UserId) -> Self {
        self.private_to = Some(Box::new(user.clone()));
        self
    }

    /// Says that it keeps nothing between calls, so that several nodes of a cluster may export it and share its calls.
    pub fn stateless(self) -> Self {
        self.residing(Residence::Stateless)
    }

    /// Shares another mount's thread. Calls between the two are far quicker, and if one blocks, both wait.
    pub fn beside(mut self, mount: &str) -> Self {
        self.beside = Some(mount.into());
        self
    }

    /// Takes the place of the actor that is there, once this one has started. No call is lost: the old actor
    /// answers those it already has. Children and subscriptions stay.
    pub fn replace(mut self) -> Self {
        self.if_taken = IfTaken::Replace;
        self
    }

    /// Makes it a system actor: it may be mounted under `system`, is always restarted, and shares the runtime's
    /// own thread. In return it must never block.
    pub fn system(mut self) -> Self {
        self.policy = Policy { system: true, restarts: u32::MAX, capacity: 32_768, ..self.policy };
        self
    }

    pub(crate) fn residing(mut self, residence: Residence) -> Self {
        self.policy.residence = residence;
        self
    }

    pub(crate) fn keep_existing(mut self, keep: bool) -> Self {
        self.if_taken = if keep { IfTaken::Keep } else { IfTaken::Refuse };
        self
    }

    pub(crate) fn begin(self) -> Result<BoxFuture<'static, Result<()>>> {
        let Self { bus, mount, class, factory, policy, beside, private_to, if_taken } = self;
        let (core, mount) = (bus.core.clone(), mount?);
        if mount.is_within("system") && !policy.system {
            return Err(Error::new(
                Code::Forbidden,
                format_args!("{mount} is reserved for system actors; choose another address"),
            ));
        }
        let taken = core.registry.get(&mount).is_some_and(|cell| cell.policy.residence != Residence::Node);
        if taken && if_taken == IfTaken::Keep {
            return Ok(ready(Ok(())).boxed());
        }
        let seat = match beside {
            _ if policy.system => Seat::on(&core.system),
            _ if policy.residence.is_elsewhere() => Seat::on(&core.lanes.links()?),
            Some(neighbour) => Seat::on(&bus.find(&neighbour)?.lane),
            None => core.lanes.seat()?,
        };
        let (lane, alarms) = (seat.0.clone(), core.alarms.clone());
        let cell = Arc::new(Cell {
            mount,
            class,
            policy,
            private_to,
            lane,
            alarms,
            mailbox: <_>::default(),
            events: <_>::default(),
        });
        let replaces = taken && if_taken == IfTaken::Replace;
        if !replaces {
            core.registry.insert(&cell, false)?;
        }
        let started =
            Host::launch(Scope { bus, cell: cell.clone(), keeps_children: replaces }, seat, factory);

        Ok(core.clone().run(async move {
            let mut started = started.await.unwrap_or_else(|_| Err(cell.stopped_error())).map(|()| None);
            if replaces && started.is_ok() {
                started = core.registry.insert(&cell, true);
            }
            match started {
                Ok(replaced) => {
                    core.registry.announce(&cell, ChangeKind::Mounted);
                    if let Some(replaced) = replaced {
                        stop(&replaced, Patience::Brief).await;
                    }
                    Ok(())
                }
                Err(error) => {
                    for child in core.registry.mounted_beneath_since(&cell).iter().rev() {
                        core.take_down(child, Patience::Brief).await;
                    }
                    core.registry.remove(&cell);
                    core.registry.watches.note(&cell.mount);
                    stop(&cell, Patience::Brief).await;
                    Err(error)
                }
            }
        }))
    }
}

impl IntoFuture for Mounting {
    type Output = Result<()>;
    type IntoFuture = BoxFuture<'static, Result<()>>;

    fn into_future(self) -> Self::IntoFuture {
        self.begin().unwrap_or_else(|error| ready(Err(error)).boxed())
    }
}
