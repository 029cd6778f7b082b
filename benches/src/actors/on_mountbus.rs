use std::ops::Range;

use anyhow::Result;
use futures::future::try_join_all;
use mountbus::{Bus, Call, Error, Runtime, actor};

use super::trial::{Counter, Library, count_up, name};

const MOUNTS_AT_ONCE: usize = 1024;

pub struct Mountbus(Runtime);

pub struct ByMount {
    bus: Bus,
    mount: String,
}

#[derive(Default)]
struct Sum(u64);

/// Keeps a sum.
#[actor]
impl Sum {
    /// Adds to the sum, and returns it.
    #[op(write)]
    fn add(&mut self, amount: u64) -> u64 {
        self.0 += amount;
        self.0
    }
}

struct Neighbour;

/// Asks the first counter.
#[actor]
impl Neighbour {
    /// Asks it this many times.
    #[op(write)]
    async fn count(&mut self, asks: u64, call: &Call) -> mountbus::Result<()> {
        count_up(&ByMount { bus: call.bus().clone(), mount: name(0) }, asks).await.map_err(Error::failed)
    }
}

impl Counter for ByMount {
    async fn add(&self, amount: u64) -> Result<u64> {
        Ok(self.bus.ask(&self.mount, "add", amount).await?)
    }
}

impl Library for Mountbus {
    type Counter = ByMount;

    fn start() -> Result<Self> {
        Ok(Self(Runtime::start()?))
    }

    async fn spawn(&mut self, numbers: Range<u64>) -> Result<()> {
        // A mount waits for two other threads, so a million of them one by one would take a minute.
        for first in numbers.clone().step_by(MOUNTS_AT_ONCE) {
            let mount = |number| self.0.bus().mount(&name(number), Sum::default).into_future();
            try_join_all((first..numbers.end).take(MOUNTS_AT_ONCE).map(mount)).await?;
        }
        Ok(())
    }

    fn counter(&self, number: u64) -> ByMount {
        ByMount { bus: self.0.bus(), mount: name(number) }
    }

    async fn count_from_neighbour(&self, asks: u64) -> Result<()> {
        let (bus, mount) = (self.0.bus(), format!("bench.neighbour-{asks}"));
        bus.mount(&mount, || Neighbour).beside(&name(0)).await?;
        Ok(bus.ask(&mount, "count", asks).await?)
    }
}
