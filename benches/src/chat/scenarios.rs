//! The load of each row. Every contender gets the same, on a server started for that row.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::try_join_all;

use super::{
    client::{Dialect, Service},
    contender::{Contender, Running},
};
use crate::{
    plan::Plan,
    provider::Provider,
    report::Figures,
    sample::{Sample, timed},
    script::{Script, Timing},
};

pub const CPU_PER_TOKEN: &str = "CPU per token, µs";
pub const CPU_PER_TURN: &str = "CPU per turn, ms";
pub const ADDED: &str = "time added to the first token, ms";
pub const PEAK_MEMORY: &str = "peak memory, MB";
pub const MEMORY: &str = "memory, MB";
pub const READY: &str = "time to ready, ms";
pub const LATE_FIRST_TOKEN: &str = "first token at turn 200, ms";

pub async fn run(row: &str, contender: &Contender, plan: &Plan, provider: &Provider) -> Result<Figures> {
    if row == "idle" {
        return idle(contender, plan, provider).await;
    }
    let server = contender.start(provider).await?;
    // Warms just-in-time compilers and connection pools.
    together(&server.service, plan.size(16, 2), plan.size(100, 2), 1).await?;
    match row {
        "paced" => paced(&server, plan).await,
        "burst" => burst(&server, plan).await,
        "turns" => turns(&server, plan).await,
        "first" => first(&server, plan, provider).await,
        "crowd" => crowd(&server, plan, 500).await,
        "crowd-5000" => crowd(&server, plan, 5000).await,
        "long" => long(&server, plan).await,
        _ => unreachable!("the plan names only known rows"),
    }
}

async fn together(service: &Service, streams: usize, tokens: usize, gap_ms: u64) -> Result<Vec<Timing>> {
    try_join_all(
        (0..streams).map(async |_| service.client().await?.turn(Script::paced(tokens, gap_ms)).await),
    )
    .await
}

async fn paced(Running { daemon, service, .. }: &Running, plan: &Plan) -> Result<Figures> {
    let (streams, tokens, before) = (plan.size(50, 3), plan.size(200, 3), daemon.meter.cpu_us()?);
    together(service, streams, tokens, 20).await?;
    Ok(vec![(CPU_PER_TOKEN, (daemon.meter.cpu_us()? - before) / (streams * tokens) as f64)])
}

async fn burst(Running { daemon, service, .. }: &Running, plan: &Plan) -> Result<Figures> {
    let (tokens, mut rates) = (plan.size(20_000, 300), Vec::new());
    let cpu = Sample::of(plan.size(3, 1), async || {
        let before = daemon.meter.cpu_us()?;
        let timing = service.client().await?.turn(Script::burst(tokens)).await?;
        rates.push(tokens as f64 / timing.total_ms * 1e3);
        Ok((daemon.meter.cpu_us()? - before) / tokens as f64)
    });
    Ok(vec![(CPU_PER_TOKEN, cpu.await?.median()), ("tokens a second", Sample(rates).median())])
}

async fn turns(Running { daemon, service, .. }: &Running, plan: &Plan) -> Result<Figures> {
    let (before, end) =
        (daemon.meter.cpu_us()?, Instant::now() + Duration::from_millis(plan.size(4000, 50) as u64));
    let chat = async |_| {
        let (mut client, mut turns) = (service.client().await?, 0);
        // Only whole sessions, so that a slow server's turns carry as much history as a fast one's.
        while turns == 0 || Instant::now() < end {
            client.new_session();
            for _ in 0..10 {
                client.turn(Script::burst(20)).await?;
                turns += 1;
            }
        }
        Ok(f64::from(turns))
    };
    let (counts, ms) = timed(try_join_all((0..plan.size(16, 2)).map(chat))).await?;
    let turns: f64 = counts.iter().sum();
    Ok(vec![
        (CPU_PER_TURN, (daemon.meter.cpu_us()? - before) / 1e3 / turns),
        ("turns a second", turns / ms * 1e3),
    ])
}

async fn first(server: &Running, plan: &Plan, provider: &Provider) -> Result<Figures> {
    let mut direct = Service::Events(provider.address, Dialect::Completions).client().await?;
    let (mut client, mut baseline) = (server.service.client().await?, Vec::new());
    // The pause keeps the first token from arriving together with the rest.
    let through = Sample::of(plan.size(100, 3), async || {
        baseline.push(direct.turn(Script::paced(2, 5)).await?.first_ms);
        Ok(client.new_session().turn(Script::paced(2, 5)).await?.first_ms)
    });
    let (through, baseline) = (through.await?, Sample(baseline).median());
    Ok(vec![(ADDED, through.median() - baseline), ("the same at p99, ms", through.percentile(99) - baseline)])
}

async fn crowd(Running { daemon, service, .. }: &Running, plan: &Plan, streams: usize) -> Result<Figures> {
    let (timings, ms) = timed(together(service, plan.size(streams, 10), plan.size(100, 2), 100)).await?;
    Ok(vec![
        (PEAK_MEMORY, daemon.meter.peak_mb()?),
        ("slowest first token, ms", timings.iter().map(|timing| timing.first_ms).fold(0.0, f64::max)),
        ("time until all are complete, s", ms / 1e3),
    ])
}

async fn idle(contender: &Contender, plan: &Plan, provider: &Provider) -> Result<Figures> {
    let mut ready = Vec::new();
    let memory = Sample::of(plan.size(3, 1), async || {
        let server = contender.start(provider).await?;
        ready.push(server.daemon.ready_ms);
        server.service.client().await?.turn(Script::burst(20)).await?;
        tokio::time::sleep(Duration::from_millis(plan.size(500, 0) as u64)).await;
        server.daemon.meter.resident_mb()
    });
    Ok(vec![(MEMORY, memory.await?.median()), (READY, Sample(ready).median())])
}

async fn long(server: &Running, plan: &Plan) -> Result<Figures> {
    let (mut client, late) = (server.service.client().await?, plan.size(200, 6));
    let Sample(firsts) =
        Sample::of(late + 4, async || Ok(client.turn(Script::burst(20)).await?.first_ms)).await?;
    let around = |turn: usize| Sample(firsts[turn - 5..turn + 4].to_vec()).median();
    Ok(vec![("first token at turn 5, ms", around(5)), (LATE_FIRST_TOKEN, around(late))])
}
