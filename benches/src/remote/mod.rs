//! Calls to an actor that is behind a client's link or on another node, beside bare requests through NATS.

mod bare;
mod nats;
mod sites;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::{StreamExt, future::try_join_all, stream};
use mountbus::{Streamed, actor};

use self::{bare::Bare, nats::Nats, sites::Site};
use crate::{
    plan::Plan,
    report::{Figures, Report, Target},
    sample::{Sample, timed},
};

pub const ROWS: &[&str] = &["ask", "in-flight", "stream", "workers"];

const LINKED: &str = "linked";
const NODE: &str = "node";
const POOL: &str = "pool of 3";
const BARE: &str = "async-nats";
const BARE_ALONE: &str = "async-nats, one thread";

const ASK: &str = "time per ask, µs";
const MOUNT: &str = "bench.worker";
const WORK: Duration = Duration::from_millis(5);

const TARGETS: &[Target] = &[
    Target::at_most("ask", ASK, 1.5).of(NODE).times(BARE),
    Target::at_most("ask", ASK, 1.5).of(NODE).times(BARE_ALONE).aim(),
];

struct Worker;

#[actor]
impl Worker {
    #[op(read)]
    fn next(&self, number: u64) -> u64 {
        number + 1
    }

    #[op(read)]
    fn count(&self, to: u64) -> Streamed<(), u64> {
        Streamed::new((), stream::iter(0..to).map(Ok))
    }

    /// One call at a time, so that its capacity is fixed whatever the machine's cores.
    #[op(write)]
    async fn work(&mut self) {
        tokio::time::sleep(WORK).await;
    }
}

pub async fn run(plan: &Plan, rows: &[&'static str]) -> Result<Report> {
    let (mut report, nats) = (Report::against(TARGETS), Nats::start(plan).await?);
    for &row in rows {
        for column in [LINKED, NODE, POOL, BARE, BARE_ALONE] {
            let applies = !matches!(
                (row, column),
                ("stream" | "workers", BARE | BARE_ALONE) | ("workers", LINKED) | ("stream", POOL)
            );
            if applies && plan.wants(column) && (column == LINKED || nats.is_some()) {
                report.measure(row, column, measure(row, column, plan, nats.as_ref())).await;
            }
        }
    }
    Ok(report)
}

async fn measure(row: &str, column: &str, plan: &Plan, nats: Option<&Nats>) -> Result<Figures> {
    let site = match (column, nats) {
        (BARE | BARE_ALONE, Some(nats)) => {
            let bare = Bare::start(nats, column == BARE_ALONE).await?;
            return asks(row, plan, async |number| bare.next(number).await).await;
        }
        (NODE, Some(nats)) => Site::cluster(nats, 1).await?,
        (POOL, Some(nats)) => Site::cluster(nats, 3).await?,
        _ => Site::linked().await?,
    };
    let bus = &site.bus;
    match row {
        "stream" => {
            let items = plan.size(300_000, 2000) as u64;
            let rates = Sample::of(plan.size(3, 1), async || {
                let (began, mut expected) = (Instant::now(), 0);
                let mut numbers: Streamed<(), u64> = bus.stream(MOUNT, "count", items).await?;
                while let Some(number) = numbers.next().await {
                    ensure!(number? == expected, "an item is out of place");
                    expected += 1;
                }
                ensure!(expected == items, "items are missing");
                Ok(items as f64 / began.elapsed().as_secs_f64())
            });
            Ok(vec![("items a second", rates.await?.median())])
        }
        "workers" => {
            let work =
                async |number| Ok(bus.ask::<_, (), _>(MOUNT, "work", ()).await.map(|()| number + 1)?);
            Ok(vec![("calls a second", rate(48, plan.size(20, 1), &work).await?)])
        }
        _ => asks(row, plan, async |number| Ok(bus.ask(MOUNT, "next", number).await?)).await,
    }
}

async fn asks(row: &str, plan: &Plan, next: impl AsyncFn(u64) -> Result<u64>) -> Result<Figures> {
    let (callers, each) = if row == "ask" { (1, plan.size(2000, 20)) } else { (64, plan.size(200, 2)) };
    rate(callers, each, &next).await?;
    let rate = Sample::of(plan.size(5, 1), async || rate(callers, each, &next).await).await?.median();
    Ok(vec![if row == "ask" { (ASK, 1e6 / rate) } else { ("asks a second", rate) }])
}

async fn rate(callers: usize, each: usize, next: &impl AsyncFn(u64) -> Result<u64>) -> Result<f64> {
    let caller = async |_| {
        for number in 0..each as u64 {
            ensure!(next(number).await? == number + 1, "a wrong answer");
        }
        Ok(())
    };
    Ok((callers * each) as f64 * 1e3 / timed(try_join_all((0..callers).map(&caller))).await?.1)
}

/// A tokio runtime with threads of its own, which can be dropped inside another.
struct Threads(Option<tokio::runtime::Runtime>);

impl Threads {
    fn start(count: usize) -> Result<Self> {
        Ok(Self(Some(
            tokio::runtime::Builder::new_multi_thread().worker_threads(count).enable_all().build()?,
        )))
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        self.0.as_ref().expect("it is taken only when dropped").spawn(work).await?
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(tokio::runtime::Runtime::shutdown_background);
    }
}
