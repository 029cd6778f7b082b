//! Actors that are mounted when first called, and unmounted when idle.
//!
//! The router comes here only for an address at which nothing is mounted, and idleness is read from counters that a
//! mailbox keeps anyway. So an ordinary call pays nothing for this.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use futures::{
    FutureExt,
    future::{BoxFuture, Shared, join_all, ready},
};
use mountbus_protocol::{Code, Error, Mount, Result};
use parking_lot::{Mutex, RwLock};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::{
    Actor, Bus, Caller, Mounting, Scope,
    cell::Cell,
    class::Class,
    runtime::Core,
    unmount::{LAST_WORDS, Patience},
};

/// When there is no room, this share of the actors is evicted at once, so that the search is not made for each.
const EVICTED_SHARE: usize = 8;

/// A factory about to be put in place.
#[must_use = "nothing is served until this is awaited"]
pub struct OnDemand {
    bus: Bus,
    pattern: String,
    class: &'static Class,
    mounting: Summoner<Mounting>,
    adjust: fn(Mounting) -> Mounting,
    idle: Duration,
    at_most: usize,
    is_private: bool,
}

#[derive(Default)]
pub(crate) struct Factories {
    all: RwLock<Vec<Arc<Factory>>>,
    pub changed: tokio::sync::watch::Sender<()>,
}

struct Factory {
    /// Segments, each a name or `*`.
    pattern: String,
    /// Without one, it acts as whoever has called.
    mounter: Option<Arc<Caller>>,
    class: &'static Class,
    start: Summoner<BoxFuture<'static, Result<()>>>,
    idle: Duration,
    at_most: usize,
    residents: Mutex<HashMap<Mount, Resident>>,
}

/// It is kept until its actor has been dropped.
struct Resident {
    cell: Weak<Cell>,
    started: Started,
    gone: CancellationToken,
    is_leaving: bool,
    /// How many calls it had been sent when that was last seen to change, and when that was.
    posted: u64,
    used: Instant,
}

type Summoner<T> = Box<dyn Fn(&Bus, &Mount, Succession) -> T + Send + Sync>;
pub(crate) type Started = Shared<BoxFuture<'static, Result<()>>>;

/// An actor starts only once the one before it is gone, so that it loads what that one's `on_stop` has saved.
struct Succession {
    predecessor: Option<CancellationToken>,
    gone: CancellationToken,
}

impl Bus {
    /// Serves every address that fits a pattern such as `shop.orders.*`, in which each `*` is one segment. The factory
    /// is given the last segment. Its error is the answer to the calls that were waiting for it.
    ///
    /// ```
    /// # use mountbus_runtime::{Code, Error, Runtime, actor};
    /// # use std::time::Duration;
    /// struct Order(u32);
    ///
    /// #[actor]
    /// impl Order {
    ///     #[op(read)]
    ///     fn number(&self) -> u32 {
    ///         self.0
    ///     }
    /// }
    ///
    /// # let runtime = Runtime::start()?;
    /// # let bus = runtime.bus();
    /// # runtime.block_on(async {
    /// let load = async |id: String, _| id.parse().map(Order).map_err(|_| Error::new(Code::NoSuchMount, "no such order"));
    /// bus.mount_on_demand("shop.orders.*", load).idle(Duration::from_secs(60)).await?;
    /// let number: u32 = bus.ask("shop.orders.1042", "number", ()).await?;
    /// assert_eq!(number, 1042);
    /// # Ok::<(), Error>(()) })?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn mount_on_demand<A: Actor, F>(
        &self,
        pattern: &str,
        factory: impl Fn(String, Scope) -> F + Send + Sync + 'static,
    ) -> OnDemand
    where
        F: Future<Output = Result<A>> + 'static,
    {
        let factory = Arc::new(factory);
        let mounting = move |bus: &Bus, mount: &Mount, Succession { predecessor, gone }: Succession| {
            // The host drops its factory after its actor.
            let (factory, gone) = (factory.clone(), gone.drop_guard());
            bus.mount_with(mount, move |scope| {
                let (factory, predecessor, _held) = (factory.clone(), predecessor.clone(), &gone);
                async move {
                    join_all(predecessor.iter().map(CancellationToken::cancelled)).await;
                    let id = scope.mount().rsplit('.').next().unwrap_or_default().to_owned();
                    factory(id, scope).await
                }
            })
        };
        OnDemand {
            bus: self.clone(),
            pattern: pattern.into(),
            class: A::CLASS,
            mounting: Box::new(mounting),
            adjust: |mounting| mounting,
            idle: Duration::from_secs(300),
            at_most: 10_000,
            is_private: false,
        }
    }

    /// Whether a factory serves this address, or one above it.
    pub fn is_served(&self, mount: &Mount) -> bool {
        self.core.factories.serving(mount).is_some()
    }

    /// Starts the actor that a factory has for this address or for one above it, unless it is mounted. Returns how its
    /// start goes, or nothing if no factory serves the address.
    pub(crate) fn summon(&self, wanted: &Mount) -> Result<Option<Started>> {
        let served = self.core.factories.serving(wanted);
        match served.filter(|(factory, _)| self.caller.would_see(wanted, factory.class)) {
            Some((factory, address)) => factory.summon(self, Mount::parse(address)?),
            None => Ok(None),
        }
    }
}

impl OnDemand {
    /// How long an actor stays with no call, stream or subscriber. The default is five minutes.
    pub fn idle(mut self, time: Duration) -> Self {
        self.idle = time;
        self
    }

    /// How many may be mounted at once. The longest idle make room. The default is 10,000.
    pub fn at_most(mut self, actors: usize) -> Self {
        self.at_most = actors;
        self
    }

    /// The factory acts as the caller who has asked for the actor, and the mount is private to that user.
    pub fn private(mut self) -> Self {
        self.is_private = true;
        self
    }

    /// Gives each actor the options of a [`Mounting`].
    pub fn each(mut self, adjust: fn(Mounting) -> Mounting) -> Self {
        self.adjust = adjust;
        self
    }

    fn begin(self) -> Result<()> {
        let Self { bus, pattern, class, mounting, adjust, idle, at_most, is_private } = self;
        let start = move |bus: &Bus, mount: &Mount, succession| {
            let mounting = adjust(mounting(bus, mount, succession));
            if is_private { mounting.private_to(&bus.caller.user) } else { mounting }.into_future()
        };
        let factory = Arc::new(Factory {
            pattern: canonical(&pattern)?,
            mounter: (!is_private).then(|| bus.caller.clone()),
            class,
            start: Box::new(start),
            idle,
            at_most,
            residents: Mutex::default(),
        });
        let mut factories = bus.core.factories.all.write();
        if factories.iter().any(|other| other.pattern == factory.pattern) {
            return Err(Error::new(Code::AlreadyMounted, format_args!("{pattern} has a factory already")));
        }
        bus.core.system.arbiter.spawn(sweep(bus.core.clone(), Arc::downgrade(&factory), idle / 4));
        factories.push(factory);
        bus.core.factories.changed.send_replace(());
        Ok(())
    }
}

impl IntoFuture for OnDemand {
    type Output = Result<()>;
    type IntoFuture = BoxFuture<'static, Result<()>>;

    fn into_future(self) -> Self::IntoFuture {
        ready(self.begin()).boxed()
    }
}

fn canonical(typed: &str) -> Result<String> {
    let refusal = || {
        Error::new(Code::BadMount, format_args!("\"{typed:.80}\" is not a pattern such as `shop.orders.*`"))
    };
    let above = typed.trim().strip_suffix(".*").ok_or_else(refusal)?;
    let segments = above.split('.').enumerate().map(|(depth, segment)| match segment {
        "*" if depth > 0 => Ok("*.".into()),
        name => Mount::parse(name).map(|name| format!("{name}.")).map_err(|_| refusal()),
    });
    Ok(segments.collect::<Result<String>>()? + "*")
}

async fn sweep(core: Arc<Core>, factory: Weak<Factory>, every: Duration) {
    loop {
        sleep(every.max(Duration::from_millis(1))).await;
        let Some(factory) = factory.upgrade() else { return };
        let mut residents = factory.residents.lock();
        let idle = survey(&core, &mut residents);
        idle.into_iter()
            .filter(|idle| idle.used.elapsed() >= factory.idle)
            .for_each(|idle| idle.evict(&core));
    }
}

/// Those that have nothing to do, the longest idle first.
fn survey<'a>(core: &Core, residents: &'a mut HashMap<Mount, Resident>) -> Vec<&'a mut Resident> {
    residents.retain(|_, resident| !resident.gone.is_cancelled());
    let staying = residents.values_mut().filter(|resident| !resident.is_leaving);
    let mut idle: Vec<_> =
        staying.filter_map(|resident| resident.is_idle(core).then_some(resident)).collect();
    idle.sort_by_key(|resident| resident.used);
    idle
}

/// Whether the address fits a factory's pattern.
pub(crate) fn fits(pattern: &str, address: &str) -> bool {
    let mut segments = address.split('.');
    pattern.split('.').all(|wanted| segments.next().is_some_and(|found| wanted == "*" || wanted == found))
        && segments.next().is_none()
}

impl Factory {
    fn summon(&self, bus: &Bus, mount: Mount) -> Result<Option<Started>> {
        let (core, mut residents) = (&bus.core, self.residents.lock());
        if let Some(cell) = core.registry.get(&mount) {
            let resident = residents
                .get(&mount)
                .filter(|_| cell.private_to.as_ref().is_none_or(|user| **user == bus.caller.user));
            return Ok(resident.map(|resident| resident.started.clone()));
        }
        if residents.len() >= self.at_most {
            self.make_room(core, &mut residents)?;
        }
        let (predecessor, gone) =
            (residents.get(&mount).map(|old| old.gone.clone()), CancellationToken::new());
        let succession = Succession { predecessor, gone: gone.clone() };
        let mounter = bus.with_shared_caller(self.mounter.as_ref().unwrap_or(&bus.caller).clone());
        let started = (self.start)(&mounter, &mount, succession).shared();
        let cell = core.registry.get(&mount).as_ref().map(Arc::downgrade).unwrap_or_default();
        let resident = Resident {
            cell,
            started: started.clone(),
            gone,
            is_leaving: false,
            posted: 0,
            used: Instant::now(),
        };
        residents.insert(mount, resident);
        Ok(Some(started))
    }

    fn make_room(&self, core: &Arc<Core>, residents: &mut HashMap<Mount, Resident>) -> Result<()> {
        let staying = |residents: &HashMap<Mount, Resident>| {
            residents
                .values()
                .filter(|resident| !resident.is_leaving && !resident.gone.is_cancelled())
                .count()
        };
        let evicted =
            if staying(residents) < self.at_most { 0 } else { self.at_most.div_ceil(EVICTED_SHARE) };
        survey(core, residents).into_iter().take(evicted).for_each(|idle| idle.evict(core));
        if staying(residents) < self.at_most {
            return Ok(());
        }
        let message =
            format!("{} has {} actors at work already; try again shortly", self.pattern, self.at_most);
        Err(Error::new(Code::Overloaded, message).retryable())
    }
}

impl Resident {
    /// Its actor and those beneath it.
    fn cells(&self, core: &Core) -> Vec<Arc<Cell>> {
        let Some(own) = self.cell.upgrade() else { return Vec::new() };
        let mut cells = core.registry.list(Some(&own.mount), None, usize::MAX, |_| true);
        // It may have been unmounted or replaced by hand.
        if !cells.first().is_some_and(|first| Arc::ptr_eq(first, &own)) {
            cells.clear();
        }
        cells
    }

    fn is_idle(&mut self, core: &Core) -> bool {
        let posted: Option<u64> = self.cells(core).iter().map(|cell| cell.posted_if_idle()).sum();
        if posted != Some(self.posted) {
            (self.posted, self.used) = (posted.unwrap_or(self.posted), Instant::now());
        }
        posted.is_some()
    }

    /// They leave the registry at once, so the next call starts a successor. One that has slipped in is still answered.
    fn evict(&mut self, core: &Arc<Core>) {
        self.is_leaving = true;
        let (mut cells, core) = (self.cells(core), core.clone());
        cells.retain(|cell| core.registry.remove(cell));
        core.system.arbiter.clone().spawn(async move {
            for cell in cells.iter().rev() {
                core.see_off(cell, Patience::Final).await;
            }
        });
    }
}

impl Factories {
    /// The deepest address, from `wanted` up, that one serves.
    fn serving<'a>(&self, wanted: &'a Mount) -> Option<(Arc<Factory>, &'a str)> {
        let (factories, above) = (self.all.read(), wanted.rmatch_indices('.').map(|(dot, _)| &wanted[..dot]));
        [&**wanted].into_iter().chain(above).find_map(|address| {
            Some((factories.iter().find(|factory| fits(&factory.pattern, address))?.clone(), address))
        })
    }

    /// The patterns of those whose actors are for every user.
    #[cfg(feature = "nats")]
    pub fn patterns(&self) -> Vec<String> {
        self.all
            .read()
            .iter()
            .filter(|factory| factory.mounter.is_some())
            .map(|factory| factory.pattern.clone())
            .collect()
    }

    /// Removes those that serve addresses beneath this one. Returns whether there were any.
    pub fn remove_beneath(&self, parent: &Mount) -> bool {
        let prefix = format!("{parent}.");
        let removed = self.all.write().extract_if(.., |factory| factory.pattern.starts_with(&prefix)).count();
        self.changed.send_if_modified(|()| removed > 0)
    }

    /// Removes them all, and waits for the actors that were being evicted.
    pub async fn close(&self) {
        let mut leaving = Vec::new();
        for factory in std::mem::take(&mut *self.all.write()) {
            let residents = factory.residents.lock();
            leaving.extend(residents.values().filter(|old| old.is_leaving).map(|old| old.gone.clone()));
        }
        _ = timeout(LAST_WORDS, join_all(leaving.iter().map(CancellationToken::cancelled))).await;
    }
}
