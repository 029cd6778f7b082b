//! How fast runs move, and what it costs to keep many waiting.

use std::{fs, time::Duration};

use anyhow::{Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use mountbus::{
    Bus, Home, actor,
    protocol::runs::{Change, DECIDE, Decide, GATES, List, MOUNT, START, Start, State},
};
use nix::sys::signal::Signal;

use crate::{
    host::BenchHome,
    link::Door,
    plan::Plan,
    provider::Provider,
    report::{Figures, Report},
    sample::{Sample, timed},
};

pub const ROWS: &[&str] = &["steps", "waiting"];

const STEPS: usize = 10;

struct Counter(usize);

#[actor]
impl Counter {
    #[op(write)]
    fn add(&mut self) -> usize {
        self.0 += 1;
        self.0
    }
}

pub async fn run(plan: &Plan, rows: &[&'static str], provider: &Provider) -> Report {
    let mut report = Report::default();
    if rows.contains(&"steps") {
        report.measure("steps", "1 run", steps(provider, 1, plan.size(200, 3))).await;
        report.measure("steps", "100 runs", steps(provider, plan.size(100, 4), plan.size(20, 2))).await;
    }
    if rows.contains(&"waiting") {
        report.measure("waiting", "100 runs", waiting(provider, plan.size(100, 5))).await;
        report.measure("waiting", "10,000 runs", waiting(provider, plan.size(10_000, 50))).await;
    }
    report
}

fn home_with(provider: &Provider, steps: &str) -> Result<BenchHome> {
    let home = BenchHome::new(provider)?;
    let file = Home::at(home.path()).config_file();
    fs::write(&file, format!("{}[tasks.job]\nsteps = [{steps}]\n", fs::read_to_string(&file)?))?;
    Ok(home)
}

/// Starts runs, and returns once each has reached the state.
async fn bring_to(state: State, bus: &Bus, runs: usize) -> Result<()> {
    let changes = bus.subscribe::<Change>(MOUNT).await?;
    let reached = changes.try_filter(|change| std::future::ready(change.state == state)).take(runs);
    let start = || Start { task: "job".into(), project: Some("bench".into()), ..Start::default() };
    let started = stream::iter(0..runs).map(|_| bus.ask(MOUNT, START, start())).buffer_unordered(100);
    tokio::try_join!(started.try_for_each(async |_| Ok(())), reached.try_for_each(async |_| Ok(())))?;
    Ok(())
}

async fn steps(provider: &Provider, at_once: usize, rounds: usize) -> Result<Figures> {
    let home = home_with(provider, &"{ call = 'counter:add' },".repeat(STEPS))?;
    let app = home.embed().await?;
    let bus = app.bus();
    bus.mount("counter", || Counter(0)).await?;
    let times =
        Sample::of(rounds, async || Ok(timed(bring_to(State::Complete, &bus, at_once)).await?.1)).await?;
    let count: usize = bus.ask("counter", "add", ()).await?;
    ensure!(count == rounds * at_once * STEPS + 1, "{count} calls were counted");
    app.shutdown().await;
    Ok(vec![("steps that write, a second", (at_once * STEPS) as f64 * 1e3 / times.median())])
}

async fn waiting(provider: &Provider, runs: usize) -> Result<Figures> {
    let home =
        home_with(provider, "{ gate = 'Publish the report of this run?' }, { link = '?mount=system.runs' }")?;
    let app = home.embed().await?;
    for batch in 0..runs.div_ceil(100) {
        bring_to(State::Waiting, &app.bus(), (runs - batch * 100).min(100)).await?;
    }
    app.shutdown().await;
    home.serve().await?.0.stop(Signal::SIGKILL).await?;

    let (server, endpoint) = home.serve().await?;
    tokio::time::sleep(Duration::from_millis(200)).await;
    let (resident_mb, mut link) = (server.meter.resident_mb()?, Door::Socket(endpoint).open().await?);
    let (page, list_ms) = timed(link.ask(MOUNT, GATES, List::default())).await?;
    ensure!(page.waiting == runs, "{} gates are waiting", page.waiting);
    let mut decisions = Vec::new();
    for gate in page.gates {
        let approval = Decide { gate_id: gate.gate_id, approve: true, note: String::new() };
        decisions.push(timed(link.ask(MOUNT, DECIDE, approval)).await?.1);
    }
    Ok(vec![
        ("start-up after `kill -9`, ms", server.ready_ms),
        ("idle after that, MB", resident_mb),
        ("a page of gates, ms", list_ms),
        ("a decision, ms", Sample(decisions).median()),
    ])
}
