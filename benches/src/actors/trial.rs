//! One measurement of one library, in a process of its own.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use clap::Args;
use futures::future::try_join_all;

use super::{
    ACTIX, KAMEO, RACTOR, on_actix::Actix, on_kameo::Kameo, on_mountbus::Mountbus, on_ractor::Ractor,
};
use crate::process::Meter;

const IN_FLIGHT: u64 = 64;

/// Keeps counters: actors that add to a number, and answer with the sum.
pub trait Library: Sized {
    type Counter: Counter;

    fn start() -> Result<Self>;
    /// Starts counters, and keeps whatever it takes to reach them again. They are numbered from 0.
    async fn spawn(&mut self, numbers: Range<u64>) -> Result<()>;
    fn counter(&self, number: u64) -> Self::Counter;
    /// Runs [`count_up`] on counter 0 in the handler of another actor, on the same thread.
    async fn count_from_neighbour(&self, asks: u64) -> Result<()>;
}

pub trait Counter: Send + Sync + 'static {
    fn add(&self, amount: u64) -> impl Future<Output = Result<u64>> + Send;
}

pub fn name(number: u64) -> String {
    format!("bench.counter-{number}")
}

pub async fn count_up(counter: &impl Counter, asks: u64) -> Result<()> {
    let mut last = 0;
    for _ in 0..asks {
        let sum = counter.add(1).await?;
        ensure!(sum > last, "the sum went from {last} to {sum}");
        last = sum;
    }
    Ok(())
}

#[derive(Args)]
pub struct Trial {
    library: String,
    row: String,
    count: u64,
}

impl Trial {
    /// Prints the figure.
    pub fn run(&self) -> Result<()> {
        // kameo's and ractor's actors are tasks of the host's executor, so this is what puts them on one thread.
        let executor =
            if self.row == "one-thread" { crate::one_thread()? } else { tokio::runtime::Runtime::new()? };
        executor.block_on(async {
            match &*self.library {
                KAMEO => self.on::<Kameo>().await,
                RACTOR => self.on::<Ractor>().await,
                ACTIX => self.on::<Actix>().await,
                _ => self.on::<Mountbus>().await,
            }
        })
    }

    async fn on<L: Library>(&self) -> Result<()> {
        let mut library = L::start()?;
        library.spawn(0..1).await?;
        let figure = match &*self.row {
            "memory" => bytes_per_actor(&mut library, self.count).await?,
            "at-rest" => {
                self.ask(&library, self.count).await?;
                let before = Meter::own().cpu_us()?;
                tokio::time::sleep(Duration::from_millis(self.count)).await;
                (Meter::own().cpu_us()? - before) / self.count as f64
            }
            _ => self.nanoseconds_per_ask(&library).await?,
        };
        println!("{figure}");
        // Stopping a million actors in order is no part of the figure.
        std::process::exit(0)
    }

    async fn nanoseconds_per_ask(&self, library: &impl Library) -> Result<f64> {
        let warm_up = (self.count / 10).next_multiple_of(IN_FLIGHT);
        self.ask(library, warm_up).await?;
        let began = Instant::now();
        self.ask(library, self.count).await?;
        let (elapsed, sum) = (began.elapsed(), library.counter(0).add(0).await?);
        ensure!(sum == warm_up + self.count, "{sum} asks arrived, of {}", warm_up + self.count);
        Ok(elapsed.as_nanos() as f64 / self.count as f64)
    }

    async fn ask(&self, library: &impl Library, asks: u64) -> Result<()> {
        let tasks = match &*self.row {
            "one-thread" => return library.count_from_neighbour(asks).await,
            "in-flight" => IN_FLIGHT,
            _ => 1,
        };
        let askers = (0..tasks).map(|_| {
            let counter = library.counter(0);
            tokio::spawn(async move { count_up(&counter, asks / tasks).await })
        });
        try_join_all(askers).await?.into_iter().collect()
    }
}

async fn bytes_per_actor(library: &mut impl Library, actors: u64) -> Result<f64> {
    let before = Meter::own().resident_mb()?;
    library.spawn(1..actors + 1).await?;
    // Each answers once: it is alive, and has whatever its first message allocates.
    for batch in (1..=actors).step_by(IN_FLIGHT as usize) {
        let library = &*library;
        let asks = (batch..=actors).take(IN_FLIGHT as usize).map(async |number| {
            ensure!(library.counter(number).add(number).await? == number, "counter {number} is another's");
            Ok(())
        });
        try_join_all(asks).await?;
    }
    Ok((Meter::own().resident_mb()? - before) * 1e6 / actors as f64)
}
